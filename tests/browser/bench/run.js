// The side-by-side benchmark. Usage: node run.js FOLDER [PART...]; docs/performance.md has the method.

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, readdirSync, rmSync, statSync } from "node:fs";
import path from "node:path";
import { gzipSync } from "node:zlib";
import { DIST, fixture } from "../harness.js";
import { panningRate, timeSearch, timeView, untilReady, watchLoad } from "./clocks.js";
import { slowLink } from "./link.js";
import { PEER_RUNS, RUNS, TLVIEW, cache, checksumsVerified, command, floor, largestProcess, load, logs } from "./measures.js";
import { medians, middle, ratio, repeated, say, shown, site, timeTabs, tour } from "./measures.js";

const chosen = process.argv.slice(3);

async function againstPeer(log, peer) {
  const ours = await medians(RUNS, () => load(log, floor));
  const picked = await medians(RUNS, () => load(log, undefined, { picked: true }));
  const theirs = await command(PEER_RUNS, ...peer);
  const first = ours.first < ours.ready && `first compiles in ${shown(ours.first)}`;
  const figures = [`ready in ${shown(ours.ready)}`, first, `reading alone ${shown(ours.floor)}`, `${peer[0]} ${shown(theirs.time)}`];
  say(path.basename(log), ...figures.filter(Boolean), `${ratio(theirs.time, ours.ready)} faster`);
  say("  picked by hand", shown(picked.ready), `${ratio(theirs.time, picked.ready)} faster`);
  return theirs;
}

async function trace(kind) {
  const flags = [logs.plain(kind, 300), "-p", "-o", "report", "--no-browser"];
  const theirs = await againstPeer(flags[0], ["tlparse", ...flags]);
  const ours = await command(PEER_RUNS, TLVIEW, ...flags);
  const memory = `${ours.memory.toFixed(0)} MiB against ${theirs.memory.toFixed(0)}`;
  spawnSync(TLVIEW, flags, { cwd: logs.folder });
  const report = path.join(logs.folder, "report");
  const copy = await command(PEER_RUNS, "cp", "-r", report, "copy");
  rmSync(report, { recursive: true });
  say(`  tlview -p -o`, shown(ours.time), `${ratio(theirs.time, ours.time)} faster`, memory, `copying its files ${shown(copy.time)}`);
}

/** From the start of the command to `ready`, in a tab that is open already, as it is on the user's own machine. */
async function throughTunnel(log) {
  let time;
  await site.visit(async (tab) => {
    await tab.page.goto("about:blank");
    const started = performance.now();
    const server = spawn(TLVIEW, [log, "--no-browser", "--port", "0"]);
    const url = new URL(String((await once(server.stdout, "data"))[0]));
    const link = await slowLink(url.port, 10e6);
    url.port = link.address().port;
    await tab.page.goto(url.href);
    await tab.page.evaluate(untilReady);
    time = performance.now() - started;
    server.kill();
    link.close();
  });
  return time;
}

const PARTS = {
  mixed: () => trace("mixed"),
  graphs: () => trace("graphs"),
  nccl: () => againstPeer(logs.plain("nccl", 100), ["xcl-lens", "-s", logs.plain("nccl", 100)]),

  async job() {
    const measure = async (tab) => {
      await tab.page.getByText("Rank 777 raised KeyError").waitFor();
      return { memory: await largestProcess(), ...(await floor(tab)) };
    };
    const { ready, floor: reading, memory } = await medians(PEER_RUNS, () => load(logs.plain("job", 1000), measure));
    say("job-1000.log", `ready in ${shown(ready)}`, `${ratio(ready, reading)} the ${shown(reading)} of reading alone`, `${memory.toFixed(0)} MiB`);
  },

  async flight() {
    const measure = async (tab) => {
      await tab.page.getByText("Rank 77 never reached").waitFor();
      return { memory: await largestProcess() };
    };
    const inPage = (runs, folder) => medians(runs, () => load(readdirSync(folder).map((name) => path.join(folder, name)), measure));
    const folder = logs.dumps(512, 2000);
    const [page, native] = [await inPage(PEER_RUNS, folder), await command(PEER_RUNS, TLVIEW, "summary", folder)];
    // The peer is a part of PyTorch, which is too large to install for it.
    const peer = spawnSync("torchfrtrace", ["--help"]).status === 0 && (await command(1, "torchfrtrace", "-p", "dump_", folder));
    const figures = (time, memory) => [shown(time), `${memory.toFixed(0)} MiB`, ...(peer ? [`${ratio(peer.time, time)} faster`] : [])];
    say("512 dumps, torchfrtrace", peer ? shown(peer.time) : "not on PATH");
    say("  the page", ...figures(page.ready, page.memory));
    say("  the command", ...figures(native.time, native.memory));
    const many = await inPage(1, logs.dumps(4096, 200));
    say("4,096 dumps of 200 entries", shown(many.ready), `${many.memory.toFixed(0)} MiB`);
  },

  async profile() {
    const measure = async (tab) => {
      await tab.page.getByText("GPU busy").waitFor();
      return { memory: await largestProcess() };
    };
    const file = logs.profile(500);
    const page = await medians(PEER_RUNS, () => load(file, measure));
    const peer = await command(1, "hta-python", path.join(import.meta.dirname, "breakdown.py"), path.dirname(file));
    say("a profile of 500 MB, HolisticTraceAnalysis", shown(peer.time), `${peer.memory.toFixed(0)} MiB`);
    say("  the page", shown(page.ready), `${page.memory.toFixed(0)} MiB`, `${ratio(peer.time, page.ready)} faster`);
    const huge = await load(logs.profile(5000), measure);
    say("a profile of 5 GB", shown(huge.ready), `${huge.memory.toFixed(0)} MiB`);
  },

  async drawing() {
    const measure = (fragment) => async (tab) => {
      await checksumsVerified(tab);
      const folded = await tab.page.evaluate(timeView, fragment);
      await tab.go("#/");
      const unfolded = await tab.page.evaluate(timeView, `${fragment}?all=1`);
      await tab.page.waitForTimeout(2000);
      return { folded, unfolded, rate: await tab.page.evaluate(panningRate) };
    };
    const graphs = [["GPT-2's backward graph", fixture("memory/gpt2.log.gz"), "#/graph/4969"], ["50,000 nodes", logs.graph(50_000), "#/graph/1"]];
    for (const [name, log, fragment] of graphs) {
      const { folded, unfolded, rate } = await medians(RUNS, () => load(log, measure(fragment)));
      say(name, `folded in ${shown(folded)}`, `unfolded in ${shown(unfolded)}`, `pans at ${rate.toFixed(0)} frames a second`);
    }
  },

  async gzip() {
    const log = logs.plain("mixed", 300);
    const [plain, packed] = [await medians(RUNS, () => load(log)), await medians(RUNS, () => load(logs.gzipped(log)))];
    say("gzipped", shown(packed.ready), `first compiles in ${shown(packed.first)}`, `${ratio(packed.ready, plain.ready)} the plain ${shown(plain.ready)}`);
  },

  async ranks() {
    const files = logs.ranks(256, 5, logs.plain("mixed", 300));
    const whole = logs.plain("mixed", Math.round(files.reduce((sum, file) => sum + statSync(file).size, 0) / 1e6));
    const [many, one] = [await medians(PEER_RUNS, () => load(files)), await medians(PEER_RUNS, () => load(whole))];
    say("256 ranks", shown(many.ready), `${ratio(many.ready, one.ready)} the ${shown(one.ready)} of ${path.basename(whole)}`);
  },

  async cluster() {
    for (const ranks of [16, 128, 1024, 16_384]) {
      const digest = logs.cluster(ranks, TLVIEW);
      const native = await command(PEER_RUNS, TLVIEW, "summary", digest);
      const measure = async (tab) => ({ memory: await largestProcess(), views: Object.fromEntries(await timeTabs(tab)) });
      const runs = await repeated(RUNS, () => load(digest, measure));
      const page = middle(runs.map(({ ready, memory }) => ({ ready, memory })));
      const [slowest, time] = Object.entries(middle(runs.map((run) => run.views))).sort(([, a], [, b]) => b - a)[0];
      const figures = [`the command ${shown(native.time)} in ${native.memory.toFixed(0)} MiB`, `the page ${shown(page.ready)} in ${page.memory.toFixed(0)} MiB`];
      say(`${ranks} ranks, ${(statSync(digest).size / 1e6).toFixed(2)} MB`, ...figures, `slowest view ${slowest} ${shown(time)}`);
    }
  },

  async tunnel() {
    const log = logs.plain("mixed", 5000);
    const runs = await repeated(RUNS, async () => {
      cache(log);
      const [{ time: native }, ready] = [await command(1, TLVIEW, "summary", log), await throughTunnel(log)];
      return { native, ready, later: ready - native };
    });
    const { native, ready, later } = middle(runs);
    const each = runs.map((run) => shown(run.later)).join(", ");
    say("5 GB over 10 MB/s", `ready in ${shown(ready)}`, `tlview summary ${shown(native)}`, `later by ${shown(later)} (${each})`);
  },

  async huge() {
    const [log, small] = [logs.plain("mixed", 5000), await medians(RUNS, () => load(logs.plain("mixed", 300)))];
    const runs = await repeated(PEER_RUNS, () => load(log, tour));
    const [{ first, ready }, views] = [middle(runs.map(({ first, ready }) => ({ first, ready }))), middle(runs.map((run) => run.views))];
    const worst = (figure) => Math.max(...runs.map((run) => run[figure]));
    say(path.basename(log), shown(ready), `first compiles in ${shown(first)}`, `${ratio(ready, small.ready)} the ${shown(small.ready)} of 300 MB`);
    const slowest = Object.entries(views).sort(([, a], [, b]) => b - a);
    say(`  ${slowest.length} views, slowest first`, slowest.map(([fragment, time]) => `${fragment} ${shown(time)}`).join(", "));
    say("  longest task over 50 ms", ...["loading", "scrolling"].map((name) => `${name} ${worst(name) ? shown(worst(name)) : "none"}`));
    say("  largest process", worst("memory") ? `${worst("whenReady").toFixed(0)} MiB when ready, ${worst("memory").toFixed(0)} after the views` : "not measured");
  },

  async search() {
    const search = (text) => async (tab) => {
      await checksumsVerified(tab);
      await tab.go("#/search");
      return tab.page.evaluate(timeSearch, text);
    };
    const { first, all } = await medians(RUNS, () => load(logs.plain("mixed", 300), search("recompile limit exceeded")));
    say("search", `first hit in ${shown(first)}`, `all in ${shown(all)}`);
  },

  async share() {
    const log = logs.plain("mixed", 300);
    const share = (...flags) => command(PEER_RUNS, TLVIEW, "share", log, "--overwrite", ...flags);
    const [redacted, plain] = [await share(), await share("--no-redact")];
    say("tlview share", shown(redacted.time), `${ratio(redacted.time, plain.time)} the ${shown(plain.time)} without redaction`);
    const preview = async (tab) => {
      await checksumsVerified(tab);
      await tab.page.getByTestId("share").click();
      await tab.page.getByRole("button", { name: "HTML file" }).click();
      const started = performance.now();
      await tab.page.getByRole("button", { name: "Preview" }).click();
      await tab.page.getByRole("button", { name: "Save the file" }).waitFor({ timeout: 600_000 });
      return { preview: performance.now() - started };
    };
    say("  in the page", shown((await medians(PEER_RUNS, () => load(log, preview))).preview));
  },

  async recording() {
    if (spawnSync("torchrun", ["--help"]).status !== 0) return say("tlview run", "torchrun is not on PATH");
    const job = ["torchrun", "--nproc-per-node=2", "--master-addr=127.0.0.1", path.join(import.meta.dirname, "recorded.py")];
    const timed = ([program, ...words]) => {
      const { stdout } = spawnSync(program, words, { cwd: site.scratch, encoding: "utf8" });
      const [first, later] = stdout.match(/seconds: ([\d.]+) ([\d.]+)/).slice(1).map((seconds) => seconds * 1000);
      return { first, later };
    };
    const pairs = await repeated(PEER_RUNS, () => [timed(job), timed([TLVIEW, "run", "--", ...job])]);
    const [plain, recorded] = [0, 1].map((side) => middle(pairs.map((pair) => pair[side])));
    say("tlview run", `first step ${shown(recorded.first)} against ${shown(plain.first)}`, `later ones ${recorded.later.toFixed(1)} ms against ${plain.later.toFixed(1)}`);
  },

  async download() {
    const size = (name) => gzipSync(readFileSync(path.join(DIST, name || "index.html"))).length;
    const names = () => new Set(site.requests.map(({ url }) => url.replace(new URL(site.url).pathname, "")));
    const megabytes = () => `${([...names()].reduce((sum, name) => sum + size(name), 0) / 1e6).toFixed(2)} MB`;
    site.requests.length = 0;
    await site.visit(async (tab) => {
      await tab.page.waitForTimeout(2000);
      const before = megabytes();
      await tab.page.evaluate(watchLoad);
      await tab.page.getByTestId("open-files").setInputFiles(fixture("torch-2.14/tour.log.gz"));
      await tab.page.evaluate(() => window.loaded);
      say("download, gzipped", `${before} before the drop`, `${megabytes()} at the first answer`);
    }, { serviceWorkers: "allow" });
  },
};

try {
  for (const part of chosen.length ? chosen : Object.keys(PARTS)) await PARTS[part]();
} finally {
  await site.stop();
}
