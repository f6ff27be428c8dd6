// Comparing two runs, writing reports, and reading ONNX reports.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { Site, command, fixture } from "./harness.js";

const site = await Site.start();
after(() => site.stop());

const trace = (name) => fixture(`torch-2.14/${name}.log.gz`);
const onnx = (name) => fixture(`onnx/${name}.md`);

test("a second run shows what changed, and why the cache missed", () =>
  site.view(trace("cache_changed"), async (tab) => {
    await tab.open(trace("cache_cold"), { input: "compare-files" });
    assert.match(await tab.text(".facts"), /Before\s+Run 2: cache_cold[^]*After\s+Run 1: cache_changed/);
    assert.deepEqual((await tab.rows("functions")).map(([name, , change]) => [name, change]), [["predict", "changed"], ["encode", "same"]]);
    await tab.click("Differs in the graph.");
    assert.match(await tab.text(".diff"), /relu[^]*exp|sigmoid/);
    await tab.page.goBack();
    await tab.settle();
    await tab.click(/^\W*changed$/);
    assert.match(await tab.text(".diff .added"), /silu/);
    await tab.click("Write a mismatch report");
    assert.match((await tab.download("Save")).text, /--- expected\n\+\+\+ actual\n@@ [^]*\n\+.*silu/);
  }));

test("an artifact is compared with another stage of its compile", () =>
  site.view(trace("cache_cold"), async (tab) => {
    await tab.go("#/compile/1/0");
    await tab.click("dynamo_output_graph");
    await tab.page.getByLabel("Compare with").selectOption({ label: "1/0 · aot_inference_graph" });
    await tab.settle();
    assert.match(await tab.text(".diff"), /torch\.ops\.aten/);
  }));

test("a finding becomes a report that is copied as it was previewed", () =>
  site.view(trace("backend_failure"), async (tab) => {
    await tab.click("Write a bug report");
    const copied = await tab.copied("Copy");
    assert.equal(await tab.page.locator(".document").textContent(), copied);
    assert.equal(copied, command("report", trace("backend_failure")));
    assert.match((await tab.download("Save")).name, /^compile-failure-\w+\.md$/);
    assert.match((await tab.download("Save the script alone")).text, /class Repro/);
    await tab.page.getByLabel("Leave out graphs and code").check();
    await tab.settle();
    assert.doesNotMatch(await tab.text(), /class Repro|Save the script/);
  }));

test("a pasted reproduction report opens, and its script is saved mended", () =>
  site.visit(async (tab) => {
    await tab.page.evaluate((text) => navigator.clipboard.writeText(text), readFileSync(onnx("reproduction"), "utf8"));
    await tab.page.keyboard.press("ControlOrMeta+V");
    await tab.reach("ready");
    assert.match(await tab.text(), /ONNX Runtime failed: NOT_IMPLEMENTED[^]*1\.32\.0/);
    assert.match((await tab.download("Save the mended script")).text, /import array, nan, float16, int16\n[^]*r"""/);
    await tab.click("Model text");
    assert.match(await tab.text(".code-window"), /y = Clip \(x\)/);
  }));

test("a mismatch opens at the slice of its greatest difference", () =>
  site.view(onnx("mismatch"), async (tab) => {
    const marked = () => tab.page.locator("[data-table=grid] .error").allInnerTexts();
    assert.deepEqual(await marked(), ["6.0000e+00 → 6.5000", "7.0000e+00 → 7.2500"]);
    await tab.page.getByLabel("Slice").selectOption({ index: 0 });
    await tab.settle();
    assert.deepEqual(await marked(), []);
  }));

test("several exporter reports are grouped, and NaN is a failure", () =>
  site.view([onnx("exporter"), onnx("exporter-nan")], async (tab) => {
    await tab.click("exporter-nan.md", "[data-table=onnx-reports]");
    assert.deepEqual((await tab.rows("steps")).at(-1), ["Validate model output accuracy", "failed: a difference is NaN"]);
    await tab.click(/^ONNX reports/);
    await tab.click("exporter.md", "[data-table=onnx-reports]");
    assert.equal((await tab.rows("operators"))[0][0], "demo.shift.default");
    await tab.click("Exported program");
    assert.match(await tab.text(".code-window"), /demo\.shift/);
  }));
