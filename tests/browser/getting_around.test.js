// Closing, going back, the keyboard, and the small things that a newcomer meets first.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { Site, fixture, inflated } from "./harness.js";

const site = await Site.start();
after(() => site.stop());

const TOUR = fixture("torch-2.14/tour.log.gz");
const HEALTHY = fixture("torch-2.14/healthy.log.gz");
const HANG = fixture("nccl/hang.log");
const scrolled = (tab) => tab.page.$eval("main > .page", (page) => page.scrollTop);
const focused = (tab) => tab.page.evaluate(() => document.activeElement.textContent);
const hash = (tab) => new URL(tab.page.url()).hash;

test("the logs can be closed, and after a reload the next file opens on its overview", () =>
  site.view(TOUR, async (tab) => {
    await tab.go("#/compile/0/1");
    await tab.page.reload();
    await tab.open(HANG);
    await tab.page.getByRole("heading", { name: "Overview" }).waitFor();
    await tab.go("#/hangs");
    await tab.click("Close the logs");
    await tab.reach("empty");
    assert.match(`${hash(tab)} ${await tab.text()}`, /^#\/ Drop a log/);
  }));

test("Back returns to the same spot among search hits, and to the folds that were open", () =>
  site.view(TOUR, async (tab) => {
    await tab.page.locator("main summary").nth(1).click();
    const folds = () => tab.page.$$eval("main details", (all) => all.map((fold) => fold.open));
    const open = await folds();
    await tab.go("#/search?q=frame_id");
    const hit = tab.page.locator(".hits a").nth(120);
    await hit.scrollIntoViewIfNeeded();
    const top = await scrolled(tab);
    await hit.click();
    await tab.page.locator(".line.marked mark").first().waitFor();
    await tab.page.goBack();
    await tab.page.waitForFunction((top) => top > 0 && document.querySelector("main > .page").scrollTop === top, top);
    await tab.page.goBack();
    await tab.settle();
    assert(open.includes(true));
    assert.deepEqual(await folds(), open);
  }));

test("a hit in a record's JSON opens marked and on screen, and no letter after / is lost", () =>
  site.view(TOUR, async (tab) => {
    await tab.page.keyboard.type("/python_version");
    await tab.page.locator(".hits a").first().click();
    const mark = tab.page.locator(".line.marked mark").first();
    assert.equal(await mark.innerText(), "python_version");
    const { y } = await mark.boundingBox();
    assert(y > 0 && y < 900);
  }));

test("a comparison keeps its swap, also in a link and in a snapshot", () =>
  site.view(TOUR, async (tab) => {
    await tab.open(HEALTHY, { input: "compare-files" });
    await tab.click("Swap before and after");
    const before = async (tab) => (await tab.text(".facts")).match(/Before\s+Run \d: (tour|healthy)/)[1];
    const swapped = await before(tab);
    await tab.click("Overview", ".sidebar");
    await tab.click("Comparison", ".sidebar");
    assert.equal(await before(tab), swapped);
    await tab.share("Snapshot link");
    assert.match(await tab.text("dialog .preview"), new RegExp(`Before: Run \\d: ${swapped}.*After: Run`));
    await tab.click("View link", "dialog");
    await site.view([TOUR, HEALTHY], async (other) => {
      assert.equal(await before(other), swapped);
      assert.doesNotMatch(await other.text(), /made from other logs/);
    }, { url: await tab.copied("Copy link") });
  }));

test("the focus stays in a dialog, returns from it, and no key works behind it", () =>
  site.view(HEALTHY, async (tab) => {
    await tab.share("HTML file");
    await tab.click("Preview");
    await tab.page.keyboard.press("]");
    assert.deepEqual([await focused(tab), hash(tab)], ["Preview", ""]);
    await tab.page.keyboard.press("Tab");
    assert.equal(await tab.page.evaluate(() => getComputedStyle(document.activeElement).outlineOffset), "2px");
    await tab.download("Save the file");
    assert.equal(await focused(tab), "Save the file");
    await tab.click("Close", "dialog");
    assert.equal(await focused(tab), "Share");
  }));

test("a sort stays with its column when Verbose adds others", () =>
  site.view(fixture("nccl/all-sections.log"), async (tab) => {
    await tab.go("#/tables");
    await tab.click("count", "[data-table=graphs]");
    await tab.page.getByLabel("Verbose").check();
    await tab.page.locator("[data-table=graphs] th", { hasText: "host" }).waitFor();
    assert.equal(await tab.text("[data-table=graphs] th[aria-sort]"), "count");
  }));

test("the timeline finds phases and compiles, says when it finds nothing, and follows the pointer", () =>
  site.view(TOUR, async (tab) => {
    await tab.go("#/time");
    const status = tab.page.locator(".timeline [role=status]");
    const whole = await status.innerText();
    for (const text of ["2/0", "Code generation", "no such span"]) {
      const earlier = await status.innerText();
      await tab.fill("Find a span", text);
      await tab.page.keyboard.press("Enter");
      await status.filter({ hasText: text.startsWith("no") ? "No span matches" : "Showing", hasNotText: earlier }).waitFor();
    }
    await tab.fill("Find a span", "");
    await tab.page.locator("canvas").press("0");
    await status.filter({ hasText: whole }).waitFor();
    const range = async (act) => {
      const earlier = hash(tab);
      await act();
      await tab.page.waitForFunction((earlier) => location.hash !== earlier && /timeline\.\w+=\d/.test(location.hash), earlier);
      return hash(tab).match(/[\d.]{3,}/g).map(Number);
    };
    await tab.page.waitForFunction(() => !location.hash.includes("timeline."));
    const { x, y } = await tab.page.locator("canvas").boundingBox();
    await tab.page.mouse.move(x + 600, y + 5);
    await tab.page.keyboard.down("Control");
    const [start, end] = await range(() => tab.page.mouse.wheel(0, -50));
    await tab.page.keyboard.up("Control");
    await tab.page.mouse.down();
    const [later, laterEnd] = await range(() => tab.page.mouse.move(x + 500, y + 5));
    assert(start > 0 && later > start && Math.abs(laterEnd - later - (end - start)) < 3, `${[start, end, later, laterEnd]}`);
  }));

test("an address that the browser refuses to change, as Safari may, loses no control's state", () =>
  site.view(fixture("nccl/all-sections.log"), async (tab) => {
    await tab.go("#/tables");
    await tab.page.evaluate(() => (history.replaceState = () => { throw new DOMException("too often", "SecurityError"); }));
    await tab.fill("Ranks", "0 - 1");
    await tab.page.getByLabel("Verbose").check();
    await tab.page.evaluate(() => delete history.replaceState);
    await tab.page.waitForURL(/ranks=0\+-\+1&verbose=1/);
  }));

test("a path is cut at a folder, a library's at its package, and copying gives all of it", () => {
  const long = "/home/user/env/lib/python3.12/site-packages/transformers/models/gpt2";
  const log = site.file("library.log", inflated("torch-2.14/shape_error.log.gz").toString().replaceAll("/home/user/project", long));
  return site.view(log, async (tab) => {
    const visible = function own(part) {
      if (part.nodeType === 3) return part.data;
      return getComputedStyle(part).fontSize === "0px" ? "" : [...part.childNodes].map(own).join("");
    };
    const path = tab.page.locator(".finding header .path").first();
    assert.deepEqual([await path.evaluate(visible), await path.textContent()], ["models/gpt2/shape_error.py:7", `${long}/shape_error.py:7`]);
    assert((await tab.page.locator(".open-title").boundingBox()).width > 120);
  });
});
