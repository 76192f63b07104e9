// A large file is read ahead in parts. Whatever the browser's streams can do, no byte is lost or read twice.

import assert from "node:assert/strict";
import { line, manyTasks } from "./logs.js";
import { pageTest } from "./suite.js";

/** About 13 MB, so that each part's memory is used again. The long lines reach over the ends of parts. */
const LOG = manyTasks(15_000) + line(200, "process", `Resuming ${"x".repeat(700_000)}`).repeat(9) + manyTasks(0);
const COUNTS = /30,100 of 30,109 lines understood, 9 ignored/;

/** Runs in the worker, and puts `read` in the place of the browser's. It is given the browser's, and the call's number. */
function replaceRead(read) {
  const { prototype } = ReadableStreamBYOBReader;
  const own = prototype.read;
  self.reads = 0;
  prototype.read = function (room, options) {
    return read(own.bind(this), ++self.reads, room, options);
  };
}

const BROWSERS = {
  "streams as asked": (read, _, room, options) => read(room, options),
  "gives less than is asked": (read, _, room) => read(room.subarray(0, 100_001)),
  "fails in the middle of a stream": (read, number, room, options) =>
    number < 4 ? read(room, options) : Promise.reject(new Error("failed")),
  "cannot stream": () => {
    throw new TypeError("unsupported");
  },
};

for (const [habit, read] of Object.entries(BROWSERS)) {
  const prepare = (context) =>
    context.route("**/worker*.js", async (route) => {
      const response = await route.fetch();
      await route.fulfill({ response, body: `(${replaceRead})(${read});\n${await response.text()}` });
    });
  pageTest(
    `a large log opens whole in a browser that ${habit}`,
    async (app, page) => {
      await app.load(LOG);
      await app.shows("[role=status]", /^8 frameworks · 50 agents · 15,000 tasks/);
      await app.shows(".summary", COUNTS);
      const reads = await Promise.all(page.workers().map((worker) => worker.evaluate(() => self.reads)));
      assert.ok(reads.some((count) => count > 0));
    },
    { prepare },
  );
}
