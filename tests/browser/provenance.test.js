// From a source line to its kernel, the words of a graph, and signatures.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { Site, command, fixture } from "./harness.js";

const site = await Site.start();
after(() => site.stop());

const EXACT = fixture("torch-2.14/provenance_jit.log.gz");
const marked = (tab, pane) => tab.page.locator(`[data-pane=${pane}] .marked code`);

async function follow(tab, line) {
  await tab.click("Kernels");
  await tab.click(/inference$/, ".links");
  await tab.page.locator("[data-pane=source] .linked").getByText(line).first().click();
  await marked(tab, "code").first().waitFor();
}

test("a line leads to its kernel on a provenance log, and the link keeps the selection", () =>
  site.view(EXACT, async (tab) => {
    await follow(tab, /sigmoid/);
    assert.match(await tab.text(".note"), /exact/);
    assert.match(await marked(tab, "code").innerText(), /^\s*cpp_fused_mul_relu_sigmoid_0\(/);
    assert.equal(await marked(tab, "post").count(), 2);
    const { hash } = new URL(tab.page.url());
    await tab.go("#/");
    await tab.go(hash);
    const [line, pane] = [await marked(tab, "code").boundingBox(), await tab.page.locator("[data-pane=code]").boundingBox()];
    assert(line.y > pane.y && line.y < pane.y + pane.height, "the kernel is scrolled into view");
  }));

test("a line leads to its kernel on a default log", () =>
  site.view(fixture("torch-2.14/cache_cold.log.gz"), async (tab) => {
    await follow(tab, /head/);
    assert.match(await tab.text(".note"), /approximate/);
    assert.match((await marked(tab, "code").allInnerTexts()).join(), /cpp_fused_/);
  }));

test("a pane is resized by its corner", () =>
  site.view(EXACT, async (tab) => {
    await follow(tab, /sigmoid/);
    const pane = tab.page.locator("[data-pane=source]");
    const { x, y, width, height } = await pane.boundingBox();
    await tab.page.mouse.move(x + width - 4, y + height - 4);
    await tab.page.mouse.down();
    await tab.page.mouse.move(x + width - 104, y + height + 46);
    await tab.page.mouse.up();
    const resized = await pane.boundingBox();
    assert.deepEqual([width - resized.width, resized.height - height].map(Math.round), [100, 50]);
  }));

test("the real file fills the source in, with its breaks, guards and kernels in the margin", () =>
  site.view([fixture("torch-2.16/classifier.log.zst"), fixture("programs/classifier.py")], async (tab) => {
    await tab.click("Kernels");
    await tab.click(/^cpp_fused/);
    await tab.page.locator("[data-pane=source]").getByText("class Classifier").waitFor({ state: "attached" });
    const notes = (await tab.page.$$eval(".margin i", (marks) => marks.map((mark) => mark.title))).join("\n");
    for (const note of [/Graph break/, /Recompiled for the value of temperature/, /Kernel cpp_fused/]) assert.match(notes, note);
  }));

test("a node shows its shape and uses, and a call its signature, by pointer and by keyboard", () =>
  site.view([EXACT, fixture("torch/_torch_docs.py")], async (tab) => {
    site.requests.length = 0;
    await tab.go("#/compile/0/0");
    await tab.click("inductor_post_grad_graph");
    assert(!site.requests.some(({ url }) => url.includes("operators")));
    await tab.page.locator("[data-start]", { hasText: /^relu$/ }).first().click();
    assert.match(await tab.text(".inspector"), /Shape\s+\[8, 16\]\s+Dtype\s+f32/);
    assert.equal(await tab.page.locator(".line:has(.selected)").count(), 2);
    await tab.page.keyboard.press("Tab");
    assert.match(await tab.text(".inspector:has(table)"), /aten::relu\(Tensor self\)[^]*self\s+Tensor\s+addmm\s+what goes in[^]*PyTorch 2\.\d+/);
    await tab.page.locator(".call", { hasText: "permute" }).first().hover();
    assert.match(await tab.text(".inspector:has-text('aten::permute')"), /dims\s+int\[\]\s+\[1, 0\]/);
    const boxes = await tab.page.$$eval(".inspector", (cards) => cards.map((card) => card.getBoundingClientRect().toJSON()));
    const overlap = (a, b) => a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    assert(!boxes.some((a) => boxes.some((b) => overlap(a, b))), JSON.stringify(boxes));
  }));

test("a torch folder's signatures are searched and saved", () =>
  site.view(["_torch_docs.py", "_tensor_docs.py"].map((name) => fixture(`torch/${name}`)), async (tab) => {
    await tab.click("Signatures");
    await tab.fill("Filter signatures", "last line");
    assert.deepEqual((await tab.rows("signatures")).map(([name]) => name), ["Tensor.fill_(value)", "value"]);
    assert.equal((await tab.download("Save as JSON")).text, command("signatures", fixture("torch")));
  }));
