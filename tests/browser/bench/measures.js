// What the parts of the benchmark share: the site, the logs, and the ways to time a page or a command.

import { closeSync, openSync, readFileSync, readSync, statSync } from "node:fs";
import path from "node:path";
import { ROOT, Site } from "../harness.js";
import { timeReadingAlone, timeView, watchLoad } from "./clocks.js";
import { timeCommand } from "./commands.js";
import { Logs } from "./logs.js";

export const RUNS = Number(process.env.RUNS ?? 5);
export const TLVIEW = path.join(ROOT, "target/release/tlview");
export const PEER_RUNS = Math.min(RUNS, 3);
export const logs = new Logs(path.resolve(process.argv[2]));
export const site = await Site.start();

export const shown = (time) => (time < 1000 ? `${time.toFixed(0)} ms` : `${(time / 1000).toFixed(2)} s`);
export const ratio = (larger, smaller) => `${(larger / smaller).toFixed(1)} times`;
export const say = (measure, ...figures) => console.log(`${measure}: ${figures.join("; ")}`);

export async function repeated(runs, measure) {
  const results = [];
  while (results.length < runs) results.push(await measure());
  return results;
}

/** The median of each figure in `results`. */
export function middle(results) {
  const median = (key) => results.map((result) => result[key]).sort((a, b) => a - b)[results.length >> 1];
  return Object.fromEntries(Object.keys(results[0]).map((key) => [key, median(key)]));
}

export const medians = async (runs, measure) => middle(await repeated(runs, measure));

/** Brings a file into the page cache, from which a virtual machine may drop it within minutes. */
export function cache(file) {
  const [descriptor, buffer] = [openSync(file), Buffer.allocUnsafe(Math.min(statSync(file).size, 1 << 22))];
  while (readSync(descriptor, buffer) > 0);
  closeSync(descriptor);
}

/** Opens `files` in a clean profile. `then` adds figures of its own. The readers start only once the files are there, unless they are `picked` by hand. */
export async function load(files, then, { picked = false } = {}) {
  let figures;
  await site.visit(async (tab) => {
    [files].flat().forEach(cache);
    if (picked) await Promise.all([tab.page.waitForEvent("filechooser"), tab.page.locator("label", { has: tab.page.getByTestId("open-files") }).click()]);
    await tab.page.waitForTimeout(1000);
    await tab.page.evaluate(watchLoad);
    await tab.page.getByTestId("open-files").setInputFiles(files);
    const { first, ready } = await tab.page.evaluate(() => window.loaded);
    figures = { first, ready, ...(await then?.(tab)) };
  });
  return figures;
}

export async function checksumsVerified(tab) {
  await tab.go("#/health");
  await tab.page.getByText("still being verified").waitFor({ state: "detached", timeout: 600_000 });
}

export async function floor(tab) {
  await checksumsVerified(tab);
  return { floor: await tab.page.evaluate(timeReadingAlone) };
}

export const command = (runs, ...words) => medians(runs, () => timeCommand(logs.folder, ...words));

/** In MiB, on Linux only. */
export async function largestProcess() {
  const { processInfo } = await (await site.browser.newBrowserCDPSession()).send("SystemInfo.getProcessInfo");
  const peak = ({ id }) => readFileSync(`/proc/${id}/status`, "utf8").match(/VmHWM:\s*(\d+)/)[1] / 1024;
  return process.platform === "linux" ? Math.max(...processInfo.map(peak)) : 0;
}

/** Every view in the navigation, a compile's own, and code scrolled to its end. */
export async function tour(tab) {
  const [loading, whenReady] = [await tab.page.evaluate(() => window.longestTask), await largestProcess()];
  const links = (selector) => tab.page.$$eval(selector, (links) => links.map((link) => link.hash));
  const times = new Map();
  const visit = async (fragments) => {
    for (const fragment of fragments) {
      times.set(fragment, await tab.page.evaluate(timeView, fragment));
      await tab.settle();
    }
  };
  // A person reads the overview for longer than this, and the other views are fetched meanwhile.
  await tab.page.waitForTimeout(1000);
  const [overview, ...others] = await links(".sidebar a");
  await visit([...others, overview, "#/stacks", "#/compiles?compiles.page=1000000"]);
  await visit([(await links("[data-table=compiles] td:first-child a")).at(-1)]);
  await visit([...(await links(".tabs a")).slice(1), ...(await links("[data-table=artifacts] a")).slice(0, 3), "#/raw/0"]);
  await tab.page.evaluate(() => (window.longestTask = 0));
  await tab.page.hover(".code-scroll");
  for (let step = 0; step < 60; step++) await tab.page.mouse.wheel(0, step % 2 ? 100_000 : 300);
  await tab.settle();
  const scrolling = await tab.page.evaluate(() => window.longestTask);
  return { views: Object.fromEntries(times), loading, scrolling, whenReady, memory: await largestProcess() };
}

/** The time of each view in the navigation. */
export async function timeTabs(tab) {
  const [overview, ...others] = await tab.page.$$eval(".sidebar a", (links) => links.map((link) => link.hash));
  const times = new Map();
  for (const fragment of [...others, overview]) {
    times.set(fragment, await tab.page.evaluate(timeView, fragment));
    await tab.settle();
  }
  return times;
}
