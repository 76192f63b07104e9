// One site for a file's tests, and a fresh page for each, whose console must stay free of errors.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startSite } from "./harness.js";

const site = await startSite();
after(() => site.stop());

export function pageTest(name, body, { options, prepare, allowsErrors } = {}) {
  test(name, async () => {
    const app = await site.open(options, prepare);
    try {
      await body(app, app.page);
      if (!allowsErrors) assert.deepEqual(app.errors, []);
    } finally {
      await app.page.context().close();
    }
  });
}
