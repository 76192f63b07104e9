// A large file is read ahead in parts. Whatever the browser's streams can do, no line is lost or read twice.

import assert from "node:assert/strict";
import { line, manyTasks } from "./logs.js";
import { pageTest } from "./suite.js";

/** Over 12 MB, so that the memory of parts is used again. */
const TASKS = manyTasks(35_000);
const STATUS = /^8 frameworks · 50 agents · 35,000 tasks/;

/** Runs in the worker. `read` stands in for the stream's, and is given that and the call's number. */
function watchReading(read) {
  const [stream, slices] = [ReadableStreamBYOBReader.prototype, FileReaderSync.prototype];
  const [ownRead, ownSlice] = [stream.read, slices.readAsArrayBuffer];
  let reads = 0;
  self.slicedBytes = 0;
  stream.read = function (room, options) {
    return read(ownRead.bind(this), ++reads, room, options);
  };
  slices.readAsArrayBuffer = function (slice) {
    self.slicedBytes += slice.size;
    return ownSlice.call(this, slice);
  };
}

const withRead = (read) => (context) =>
  context.route("**/worker*.js", async (route) => {
    const response = await route.fetch();
    await route.fulfill({ response, body: `(${watchReading})(${read});\n${await response.text()}` });
  });

const BROWSERS = [
  { habit: "streams as asked", streams: true, read: (read, _, room, options) => read(room, options) },
  { habit: "gives less than is asked", streams: true, read: (read, _, room) => read(room.subarray(0, 100_001)) },
  {
    habit: "fails in the middle of a stream",
    read: (read, number, room, options) => (number === 4 ? Promise.reject(new Error("failed")) : read(room, options)),
  },
  {
    habit: "cannot stream",
    read: () => {
      throw new TypeError("unsupported");
    },
  },
];

for (const { habit, read, streams = false } of BROWSERS) {
  pageTest(
    `a large log opens whole in a browser that ${habit}`,
    async (app, page) => {
      await app.load(TASKS);
      await app.shows("[role=status]", STATUS);
      await app.shows(".summary", /70,050 of 70,050 lines understood/);
      const sliced = await Promise.all(page.workers().map((worker) => worker.evaluate(() => self.slicedBytes ?? 0)));
      assert.equal(Math.max(...sliced) < TASKS.length / 2, streams, `${sliced} of ${TASKS.length} bytes in slices`);
    },
    { prepare: withRead(read) },
  );
}

pageTest("a line can reach over the end of a part", async (app) => {
  await app.load(line(0, "process", `Resuming ${"x".repeat(700_000)}`).repeat(9) + TASKS);
  await app.shows("[role=status]", STATUS);
  await app.shows(".summary", /70,050 of 70,059 lines understood, 9 ignored/);
});
