// The views of an NCCL or RCCL log.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { Site, command, fixture } from "./harness.js";

const site = await Site.start();
after(() => site.stop());

const ALL_SECTIONS = fixture("nccl/all-sections.log");
const HANG = fixture("nccl/hang.log");

test("the nine tables filter by host and rank, and copy as the command's report", () =>
  site.view(ALL_SECTIONS, async (tab) => {
    await tab.click("RCCL tables");
    assert.equal(await tab.page.locator("main h2").count(), 9);
    assert.match(await tab.text("[data-table=environment] tr.odd"), /NCCL_BUFFSIZE/);
    assert.match(await tab.text(), /Switch on Verbose/);
    await tab.page.getByLabel("Verbose").check();
    await tab.fill("Hosts", "node-b");
    await tab.fill("Ranks", "6");
    assert.deepEqual((await tab.rows("channels")).map((row) => row.slice(0, 7).join(" ")), [
      "node-b 2 6 00/0 6 7 P2P/direct pointer",
      "node-b 2 6 01 6 5 SHM/direct/direct",
    ]);
    assert.equal(await tab.copied("Copy as text report"), command("rccl", ALL_SECTIONS, "--verbose", "--hosts", "node-b", "--ranks", "6"));
  }));

test("a hang names its rank, marks it in the tables, and links to its line", () =>
  site.view(HANG, async (tab) => {
    assert.match(await tab.text(".finding"), /Rank 2 never reached AllReduce of 1048576 float32/);
    await tab.click("Its last call");
    assert.match(await tab.text(".line.marked"), /^node-b:4002:4002 \[0\] NCCL INFO Broadcast/);
    await tab.click("Hangs");
    assert.match(await tab.text("[data-table=watchdog0] tr.odd"), /^2\s+no word/);
    assert.match(await tab.text("[data-table=calls0] tr.odd"), /never reached/);
  }));

test("the raw log filters by host, rank and level", () =>
  site.view(HANG, async (tab) => {
    const lines = () => tab.page.locator(".line code").allInnerTexts();
    await tab.go("#/raw/0");
    await tab.fill("Hosts", "node-b");
    assert((await lines()).every((line) => /^(node-b|\[rank3\])/.test(line)));
    await tab.fill("Ranks", "2");
    assert.equal((await lines()).length, 8);
    await tab.fill("Ranks", "");
    await tab.page.getByLabel("Level").selectOption("WARN");
    await tab.settle();
    assert.match((await lines()).join("\n"), /^(\[rank3\].*\n){2}.*Connection closed.*$/);
  }));

test("the four pictures are drawn, and a link in them leads to its line", () =>
  site.view(HANG, async (tab) => {
    await tab.click("Topology");
    assert.equal(await tab.page.locator(".picture svg").count(), 4);
    await tab.page.locator("rect", { hasText: "1 to 2 via NET/IB/0/GDRDMA" }).click();
    await tab.settle();
    assert.match(await tab.text(".line.marked"), /1\[1\] -> 2\[0\] \[send\]/);
  }));
