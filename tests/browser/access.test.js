// Every view is accessible, in light and dark, fits 800 pixels, and works by keyboard.
// With SHOTS set to a folder, a screenshot of each is left there.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import path from "node:path";
import { after, test } from "node:test";
import axe from "axe-core";
import { ROOT, Site, fixture } from "./harness.js";

const site = await Site.start();
after(() => site.stop());

const trace = (name) => fixture(`torch-2.14/${name}.log.gz`);
const LOOKS = [["light", 1440], ["dark", 800]];
const OTHER_LOOKS = [["dark", 1440], ["light", 800]];

/** What sticks out of the window, or makes a whole page or a table scroll sideways. */
const overflowing = (page) =>
  page.$$eval("html, .top-bar, main, .page, dialog, .table-scroll", (all) => all.filter((box) => box.scrollWidth > box.clientWidth).map((box) => `${box.ariaLabel ?? box.localName}.${box.className} overflows`));

async function faultsOf(tab, name) {
  const { page } = tab;
  if (!(await page.evaluate("!!window.axe"))) await page.evaluate(axe.source);
  const faults = [];
  for (const [colorScheme, width] of process.env.SHOTS ? [...LOOKS, ...OTHER_LOOKS] : LOOKS) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 900 });
    await tab.settle();
    const { violations } = await page.evaluate("axe.run({ resultTypes: ['violations'] })");
    const grave = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
    const found = [...grave.map(({ id, nodes: [first] }) => `${id}: ${first.html} ${first.failureSummary}`), ...(await overflowing(page))];
    faults.push(...found.map((fault) => `${name}, ${colorScheme}: ${fault}`));
    if (process.env.SHOTS) await page.screenshot({ path: path.join(process.env.SHOTS, `${name}-${colorScheme}-${width}.png`) });
  }
  return faults;
}

const viewOf = (link) => /^#\/([\w-]*)/.exec(link)[1];
const checked = new Set();

/** Follows links from `start`, and checks the first page of each view that has not been checked yet. */
async function crawl(tab, start = ["#/"]) {
  const [pending, followed, faults] = [[...start], new Set(), []];
  for (const link of pending) {
    if (followed.has(viewOf(link))) continue;
    followed.add(viewOf(link));
    await tab.go(link);
    pending.push(...(await tab.page.$$eval("a[href^='#/']", (links) => links.map((each) => each.getAttribute("href")))));
    if (!checked.has(viewOf(link))) faults.push(...(await faultsOf(tab, viewOf(link) || "overview")));
    checked.add(viewOf(link));
  }
  assert.deepEqual(faults, []);
}

const LOGS = {
  "a trace": trace("tour"),
  "a failure": trace("backend_failure"),
  "two runs": [trace("cache_cold"), trace("cache_changed")],
  "several ranks": [0, 1, 2].map((rank) => trace(`diverging_rank_${rank}`)),
  "an export": trace("draft_export"),
  vLLM: trace("vllm_synthetic"),
  "a job that died": fixture("jobs/root-cause-names-victim/job.log.gz"),
  autotuning: site.file("tuning.log", "AUTOTUNE mm(8x8, 8x8)\n  mm 0.2000 ms 100.0% \n  triton_mm_1 0.2500 ms 80.0% A=1\n"),
  dumps: [0, 1, 2, 3].map((rank) => fixture(`flight/mesh-subgroup/trace_${rank}`)),
  "a profile": ["profile.json.gz", "trace.log.gz"].map((name) => fixture(`profile/training/${name}`)),
  "a training graph": fixture("memory/written.log.gz"),
  "a memory snapshot": fixture("memory/leak_until_full.pickle.gz"),
  "a hang": fixture("nccl/hang.log"),
  RCCL: fixture("nccl/all-sections.log"),
  "ONNX reports": ["mismatch", "exporter", "reproduction"].map((name) => fixture(`onnx/${name}.md`)),
  "a torch folder": fixture("torch/_torch_docs.py"),
};
for (const [name, files] of Object.entries(LOGS)) test(`the views of ${name}`, () => site.view(files, crawl));

test("a snapshot by itself", () =>
  site.visit((tab) => crawl(tab, ["#" + readFileSync(fixture("shared-v1/snapshot-links.txt"), "utf8").split("\n")[0].split("#")[1]])));

test("those were all the views", () => {
  const declared = readFileSync(path.join(ROOT, "src/api/view.rs"), "utf8").matchAll(/^ +[A-Z]\S* = "(.*?)" =>/gm);
  assert.deepEqual([...checked].sort(), [...declared].map(([, view]) => view).sort());
});

test("the start page, a refusal, a dead link and the dialogs", () =>
  site.visit(async (tab) => {
    const faults = await faultsOf(tab, "start");
    const check = async (name) => faults.push(...(await faultsOf(tab, name)));
    await tab.open(site.file("empty.log", ""), { state: "error" });
    await check("refusal");
    await tab.open(trace("healthy"));
    await check("healthy");
    await tab.go("#/compile/9/9");
    await check("dead-link");
    await tab.go("#/");
    for (const [name, open] of Object.entries({
      shortcuts: () => tab.page.keyboard.press("?"),
      jump: () => tab.page.keyboard.press("Control+k"),
      "share-snapshot": () => tab.share("Snapshot link"),
      "share-view": () => tab.share("View link"),
      "share-file": () => tab.share("HTML file").then(() => tab.click("Preview")),
    })) {
      await open();
      await tab.settle();
      await check(name);
      await tab.click("Close", "dialog");
    }
    assert.deepEqual(faults, []);
  }));

test("the keyboard alone leads from a finding to its graph, and the focus always shows", () =>
  site.view(trace("backend_failure"), async (tab) => {
    const press = (key) => tab.page.keyboard.press(key).then(() => tab.settle());
    async function tabTo(label) {
      for (let presses = 0; presses < 60; presses++) {
        await press("Tab");
        const [text, outline] = await tab.page.$eval(":focus", (focused) => [focused.textContent, getComputedStyle(focused).outlineStyle]);
        assert.equal(outline, "solid", text);
        if (text === label) return press("Enter");
      }
      assert.fail(`Tab does not reach ${label}`);
    }
    await press("]");
    assert.match(await tab.text(".sidebar [aria-current]"), /^Compiles/);
    await tabTo("0/0");
    await tabTo("dynamo_output_graph");
    assert.match(await tab.text(".code-window"), /class GraphModule/);
    await press("?");
    assert.match(await tab.text("dialog"), /\[ and \]\s+The previous or next view/);
  }));
