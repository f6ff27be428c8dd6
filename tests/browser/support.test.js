// Browsers that lack something, made by taking it away from Chromium.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { Site, command, fixture } from "./harness.js";

const site = await Site.start();
after(() => site.stop());

const HANG = fixture("nccl/hang.log");
const running = (script) => ({ prepare: (context) => context.addInitScript(script) });

test("without byte streams, as in Safari, files are read by range", () =>
  site.view(HANG, async (tab) => assert.match(await tab.text(), /Rank 2 never reached/), {
    prepare: (context) =>
      context.route("**/reader.js", async (route) => {
        const loader = await (await route.fetch()).text();
        await route.fulfill({ contentType: "text/javascript", body: `delete self.ReadableStreamBYOBReader;${loader}` });
      }),
  }));

for (const [lack, script] of Object.entries({
  "refuses to copy after a wait, as Safari does": () => (navigator.clipboard.writeText = () => Promise.reject(new DOMException("", "NotAllowedError"))),
  "has no clipboard, as on plain http": () => delete Navigator.prototype.clipboard,
})) {
  test(`where the browser ${lack}, the text is offered selected`, () =>
    site.view(HANG, async (tab) => {
      await tab.click("RCCL tables");
      await tab.click("Copy as text report");
      const selected = await tab.page.getByLabel("The text to copy").evaluate((field) => field.value.slice(field.selectionStart, field.selectionEnd));
      assert.equal(selected, command("rccl", HANG));
    }, running(script)));
}

test("without storage or a service worker, as in a private window, logs open and the theme switches", () =>
  site.view(HANG, async (tab) => {
    await tab.click("Theme");
    assert.equal(await tab.page.getAttribute("html", "data-theme"), "dark");
  }, running(() => {
    delete Navigator.prototype.serviceWorker;
    Object.defineProperty(window, "localStorage", { get: () => { throw new DOMException("", "SecurityError"); } });
  })));

for (const [lack, script] of Object.entries({
  WebAssembly: () => delete window.WebAssembly,
  "light-dark()": () => (CSS.supports = () => false),
})) {
  test(`a browser without ${lack} is told what it needs`, async (context) => {
    const page = await site.browser.newPage();
    context.after(() => page.close());
    await page.addInitScript(script);
    await page.goto(site.url);
    assert.match(await page.innerText("body[data-state=error]"), /could not start.*Chrome \d+, Firefox \d+, Safari [\d.]+, or newer/);
  });
}
