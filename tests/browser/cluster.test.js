// Digests in the page: dropped, served by the command, and beside a hosted log.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import path from "node:path";
import { after, test } from "node:test";
import { Site, command, inflated } from "./harness.js";

const site = await Site.start();
after(() => site.stop());

const TOUR = inflated("torch-2.14/tour.log.gz");

function digest(name, ...words) {
  const file = path.join(site.scratch, name);
  command("digest", ...words, "-o", file);
  return file;
}

async function showsGuards(tab) {
  await tab.go("#/compile/0/0");
  await tab.click("dynamo_cpp_guards_str");
  await tab.page.getByText("TREE_GUARD_MANAGER").first().waitFor();
}

test("a view that needs more than the digest names the file, and works once it is added", () => {
  const log = site.file("tour.log", TOUR);
  return site.view(digest("tour.tlview", log, "--host", "node7"), async (tab) => {
    assert.match(await tab.text(), /hit the recompile limit/);
    await tab.go("#/search?q=recompile");
    await tab.page.getByText(/tour\.log on node7: add it here/).waitFor();
    await tab.open(log, { input: "add-files" });
    await tab.go("#/");
    assert.doesNotMatch(await tab.text(), /Skipped/);
    await showsGuards(tab);
  });
});

test("a digest of many megabytes loses only its damaged part, and says that it is cut", () => {
  const partOf = (name, log) => {
    const bytes = readFileSync(digest(`${name}-part.tlview`, site.file(`${name}.log`, log)));
    return bytes.subarray(bytes.indexOf("\n") + 1);
  };
  const [tour, killed] = [partOf("tour", TOUR), partOf("killed", inflated("torch-2.14/killed.log.gz"))];
  const copies = Math.ceil((5 << 20) / tour.length);
  const head = Buffer.from(`tlview digest, version 1: parts ${copies + 3}, log bytes 1\n`);
  const parts = [...Array(copies).fill(tour), Buffer.from(tour).fill(0, 100, 200), killed];
  return site.view(site.file("long.tlview", Buffer.concat([head, ...parts])), async (tab) => {
    const overview = await tab.text();
    assert.match(overview, new RegExp(`part ${copies + 1} of the digest is damaged`));
    assert.match(overview, /the digest is cut short/);
    assert.match(overview, /hold 2 runs[^]*hit the recompile limit/);
  });
});

test("many ranks are searched, and those that behave alike are one entry", () => {
  const [usual, odd] = [1, 2].map((rank) => [rank, inflated(`torch-2.14/diverging_rank_${rank}.log.gz`).toString()]);
  const digests = Array.from({ length: 12 }, (_, rank) => {
    const [own, text] = rank === 10 ? odd : usual;
    const log = site.file(`trace_rank_${rank}.log`, text.replaceAll(`"rank": ${own}`, `"rank": ${rank}`));
    return digest(`${rank}.tlview`, log, "--host", rank < 8 ? "alpha" : "beta");
  });
  return site.view(digests, async (tab) => {
    const offered = () => tab.page.locator("dialog nav a").allInnerTexts();
    await tab.go("#/compiles");
    await tab.click("rank 0", ".top-bar");
    assert.deepEqual(await offered(), ["ranks 0-9, 11 · 11 alike", "rank 10 · differs in its collective schedule"]);
    await tab.page.getByRole("textbox", { name: "Find a rank" }).fill("beta");
    await tab.settle();
    assert.deepEqual(await offered(), [8, 9, 10, 11].map((rank) => `rank ${rank} on beta`));
    await tab.page.getByRole("textbox", { name: "Find a rank" }).fill("10");
    await tab.settle();
    await tab.page.keyboard.press("Enter");
    await tab.page.getByRole("button", { name: "rank 10" }).waitFor();
    assert.match(new URL(tab.page.url()).hash, /^#\/compiles/);
  });
});

test("a hosted log with its digest beside it is fetched in ranges, and one that has grown since is fetched whole", async () => {
  site.givesRanges = true;
  site.overlay.set("ci/tour.log.tlview", readFileSync(digest("hosted.tlview", site.file("hosted.log", TOUR))));
  const fetched = async (log) => {
    site.overlay.set("ci/tour.log", log);
    site.requests.length = 0;
    await site.visit((tab) => tab.reach("ready").then(() => showsGuards(tab)), { url: `${site.url}?log=ci/tour.log` });
    const ranges = site.requests.filter(({ url }) => url.endsWith("/ci/tour.log")).map(({ headers }) => headers.range.match(/\d+/g));
    return ranges.reduce((sum, [first, last]) => sum + Math.min(last, log.length - 1) - first + 1, 0);
  };
  assert((await fetched(TOUR)) < TOUR.length * 0.7);
  assert.equal(await fetched(Buffer.concat([TOUR, Buffer.from("more\n")])), TOUR.length + 5);
});
