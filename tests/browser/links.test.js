// The address: what it holds, back and forward, hosted logs, and the links of earlier releases.

import assert from "node:assert/strict";
import { eventually, projectFile, sampleText } from "./harness.js";
import { pageTest } from "./suite.js";

const THREE = await sampleText("three-frameworks");
const STATUS = "[role=status]";
const stored = async (name) => (await projectFile(`tests/stored/version-1/${name}.link`)).toString().trim();
const has = (page, part) => eventually(() => assert.match(page.url(), part));
const clock = (page, wanted) =>
  eventually(async () => assert.equal(await page.getByLabel("Cursor time").inputValue(), wanted));

pageTest("links of version 1 open, and one that is cut or newer says so", async (app, page) => {
  const [address, comparison] = [page.url(), await stored("comparison")];
  await page.goto(address + comparison);
  await app.shows(".comparison tr:has-text('wéb & co') td", /^2 ms\n6 s → 3 s/);
  await page.goto(address + (await stored("place")));
  await app.shows(".about h2", /^Framework .*0002/);
  await clock(page, "11:39:38.000");
  await eventually(async () => assert.deepEqual(await app.range(), [10, 30]));
  await app.shows("[aria-label='Group rows by'] [aria-pressed=true]", "Agent");
  await page.goto(address + (await stored("queues")));
  await app.shows(STATUS, /^Capacity Scheduler/);

  for (const damaged of [comparison.slice(0, -40), "#of=1&from=x&to=2&at=1&v=1", "#tab=none&v=1", "#b=%E0%A4&v=1"]) {
    await page.goto(address + damaged);
    await app.shows("[role=alert]", /link is damaged/);
    await app.click("Dismiss");
  }
  await page.goto(address + comparison.replace("v=1", "v=2"));
  await app.shows("[role=alert]", /newer fairscope/);
});

pageTest(
  "the address holds tab, range, cursor and selection, and back and forward go through them",
  async (app, page) => {
    await app.click(/^Three frameworks/);
    await app.state("ready");
    await app.click("Zoom in");
    await app.setCursor("11:39:34");
    await page.locator(".rows .label-text").nth(0).click();
    await has(page, /is=tenant:.*0000/);
    await page.locator(".rows .label-text").nth(1).click();
    await has(page, /is=tenant:.*0001/);
    const [range, link] = [await app.range(), page.url()];
    await app.click("Queues");
    await has(page, /tab=queues/);
    await app.click("Simulate");
    await has(page, /#b=/);

    await page.goBack();
    await app.shows(STATUS, /^Capacity Scheduler/);
    await page.goBack();
    await app.shows(".about h2", /0001/);
    await page.goBack();
    await app.shows(".about h2", /0000/);
    await page.goForward();
    await app.shows(".about h2", /0001/);
    assert.equal(page.url(), link);

    await page.reload();
    await app.shows(".about h2", /0001/);
    await clock(page, "11:39:34.000");
    await eventually(async () => assert.deepEqual(await app.range(), range));
  },
);

pageTest("a link to a place in a log of one's own waits for that log", async (app, page) => {
  await app.load(THREE);
  await app.setCursor("11:39:34");
  await has(page, /&at=15628391&/);
  await page.reload();
  await app.shows(".awaits-log", /Open the same log/);
  await app.load(THREE);
  await clock(page, "11:39:34.000");

  await page.locator(".rows .label-text").nth(1).click();
  await has(page, /is=tenant/);
  await app.click("Queues");
  await app.click("Analyze");
  await app.shows(".about h2", /0001/);

  await app.choose(await sampleText("hoarding"));
  await eventually(() => assert.doesNotMatch(page.url(), /is=tenant/));
  await page.goBack();
  await app.shows(".awaits-log", /Open the same log/);
  await page.goForward();
  await page.locator(".timeline").waitFor();
});

pageTest(
  "a log on another origin is fetched only once the user agrees, and only over HTTPS",
  async (app, page) => {
    const [address, asked] = [page.url(), []];
    await page.context().route("https://logs.example/**", (route) => {
      asked.push(route.request());
      const isThere = route.request().url().endsWith("/master.log?a=1&b=2");
      return route.fulfill({
        status: isThere ? 200 : 404,
        body: THREE,
        headers: { "access-control-allow-origin": "*" },
      });
    });
    await page.goto(`${address}#log=https://logs.example/master.log?a=1&b=2`);
    await app.shows(".consent strong", "https://logs.example");
    await app.isAccessible("the question");
    await app.click("Not now");
    assert.equal(asked.length, 0);
    await page.reload();
    await app.click("Fetch the log");
    await app.shows(STATUS, /^3 frameworks/);
    await app.shows(".source", "master.log");
    assert.deepEqual(
      asked.map((request) => [request.method(), request.headers().referer ?? ""]),
      [["GET", ""]],
    );

    await page.goto(`${address}#log=https://logs.example/gone.log`);
    await app.click("Fetch the log");
    await app.shows("[role=alert]", /gone\.log could not be fetched \(the server answers 404\)/);
    await page.goto(`${address}#log=http://logs.example/master.log`);
    await app.shows("[role=alert]", /only over HTTPS/);
    await page.goto(`${address}#log=samples/yarn-am-limit.log.gz`);
    await app.shows(STATUS, /^2 applications/);
  },
  { allowsErrors: true },
);

pageTest(
  "on a phone, the rows of a link that selects something are not under the drawer",
  async (app, page) => {
    await page.goto(page.url() + (await stored("place")));
    await app.shows(".about h2", /^Framework .*0002/);
    await app.state("ready");
    await eventually(async () => {
      const [rows, drawer] = await Promise.all([".rows", ".drawer"].map((part) => page.locator(part).boundingBox()));
      assert.ok(rows.height > 0 && rows.y >= 0 && rows.y + rows.height <= drawer.y + 1);
    });
  },
  { options: { viewport: { width: 390, height: 844 } } },
);
