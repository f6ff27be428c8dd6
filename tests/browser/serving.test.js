// `tlview PATH...`, as built and as installed with pip.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, chmodSync, existsSync, mkdirSync, readFileSync, readdirSync, statSync } from "node:fs";
import { request } from "node:http";
import path from "node:path";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { PYTHON_ENVIRONMENT, ROOT, Site, command, fixture, inflated } from "./harness.js";

const site = await Site.start();
after(() => site.stop());

const BUILT = path.join(ROOT, "target/release/tlview");
const FAILURE = fixture("torch-2.14/backend_failure.log.gz");

async function serving(program, args, use, env = {}) {
  const server = spawn(program, [...args, "--port", "0", "--no-browser"], { cwd: site.scratch, env: { ...process.env, ...env } });
  try {
    const [url] = await Promise.race([once(createInterface(server.stdout), "line"), once(server, "exit").then(() => assert.fail("it exited"))]);
    await use(url, createInterface(server.stderr), server);
  } finally {
    server.kill();
  }
}

const shows = (url, check) =>
  site.visit(async (tab) => {
    await tab.reach("ready");
    await check(tab);
  }, { url });

/** `target` goes out as it is written, which `fetch` would not allow. */
async function get(url, target, options = {}) {
  const [response] = await once(request(url, { path: target, ...options }).end(), "response");
  return [response.statusCode, Buffer.concat(await response.toArray()).toString(), response.headers["content-range"]];
}

test("it serves the viewer with the logs open, and keeps its address out of links", () => {
  const long = site.file("long.log", Buffer.concat([Buffer.from(`${" ".repeat(1023)}\n`.repeat(17 << 10)), inflated("torch-2.14/killed.log.gz")]));
  return serving(BUILT, [long, fixture("nccl/hang.log")], (url) =>
    shows(url, async (tab) => {
      assert.match(await tab.text(), /Rank 2 never reached[^]*never finished compiling/);
      await tab.share("Snapshot link");
      const link = await tab.copied("Copy link");
      assert.match(link, /^#\/snapshot\/1\./);
      await site.visit(async (other) => {
        await other.page.evaluate((text) => navigator.clipboard.writeText(text), link);
        await other.page.keyboard.press("ControlOrMeta+V");
        await other.page.getByText("never finished compiling").waitFor();
      });
    }));
});

test("the page waits while a large log is being indexed", () => {
  const large = site.file("large.log", Buffer.concat([Buffer.alloc(260 << 20, `${" ".repeat(1023)}\n`), inflated("torch-2.14/killed.log.gz")]));
  return serving(BUILT, [large], (url) =>
    site.visit(async (tab) => {
      await tab.reach("ready");
      assert.match(await tab.text(), /never finished compiling/);
    }, { url, prepare: (context) => context.route("**/digest", (route) => route.fulfill({ status: 202 }), { times: 3 }) }));
});

const edited = () => site.file("edited.log", inflated("torch-2.14/healthy.log.gz").toString().replace("mul.relu()", "mul.tanh()"));

test("the command verifies the checksums of the right log, once the first screen is up", () => {
  const packed = site.file("edited.log.gz", gzipSync(readFileSync(edited())));
  return serving(BUILT, [fixture("nccl/hang.log"), FAILURE, packed], (url) =>
    shows(url, async (tab) => {
      await tab.go("#/health");
      await tab.page.locator("[data-table=problems]").getByText("checksum").first().waitFor();
      const damaged = (await tab.rows("problems")).filter(([, , kind]) => /checksum/.test(kind));
      assert.deepEqual(damaged.map(([file]) => path.basename(file)), ["edited.log.gz"]);
      assert.doesNotMatch(await tab.text(), /still being verified/);
    }));
});

test("checksums that a stopped command did not verify are not called sound", () =>
  serving(BUILT, [edited()], (url) =>
    site.visit(async (tab) => {
      await tab.reach("ready");
      await tab.go("#/health");
      await tab.page.getByText("before its checksums were verified").waitFor();
    }, { url, prepare: (context) => context.route("**/checksums", (route) => route.abort()), expectedError: /ERR_FAILED/ })));

test("a large file that is no log ends the serving, with the cause", () =>
  serving(BUILT, [site.file("blank.log", Buffer.alloc(260 << 20, `${" ".repeat(1023)}\n`))], async (_, errors, server) => {
    const told = [];
    errors.on("line", (line) => told.push(line));
    assert.deepEqual(await once(server, "close"), [2, null]);
    assert.match(told.join("\n"), /blank\.log: .*\nExpected /);
  }));

test("a digest that is served beside its log has the log's text", () => {
  const [log, digest] = [site.file("whole.log", inflated("torch-2.14/tour.log.gz")), path.join(site.scratch, "whole.tlview")];
  command("digest", log, "-o", digest);
  return serving(BUILT, [digest, log], (url) =>
    shows(url, async (tab) => {
      await tab.go("#/search?q=TREE_GUARD_MANAGER");
      await tab.page.locator(".hits a").first().waitFor();
    }));
});

test("it answers only with the token, to loopback names, and with the named files", () => {
  site.file("neighbour.log", "private");
  const text = "0123456789\nTraceback (most recent call last):\nKeyError: 7\n";
  return serving(BUILT, [site.file("named.log", text)], async (url) => {
    const { hostname, pathname } = new URL(url);
    assert.match(`${hostname}${pathname}`, /^127\.0\.0\.1\/[0-9a-f]{32}\/$/);
    const log = `${pathname}logs/0`;
    assert.deepEqual(await get(url, log), [200, text, undefined]);
    assert.deepEqual(await get(url, log, { headers: { range: "bytes=2-4" } }), [206, "234", `bytes 2-4/${text.length}`]);
    const refused = [
      get(url, "/"),
      get(url, "/logs/0"),
      get(url, `/${"0".repeat(32)}/logs/0`),
      get(url, log, { headers: { host: "rebound.invalid" } }),
      get(url, log, { method: "POST" }),
      ...["logs/1", "neighbour.log", "logs/../neighbour.log", "build-/../../Cargo.toml"].map((name) => get(url, pathname + name)),
    ];
    assert.deepEqual((await Promise.all(refused)).map(([status]) => status), refused.map(() => 404));
  });
});

test("of a folder it serves only what the loader uses", () => {
  mkdirSync(path.join(site.scratch, "job"));
  site.file("job/.env", "KEY=secret\n");
  site.file("job/id_rsa", "private\n");
  site.file("job/output", inflated("torch-2.14/healthy.log.gz"));
  site.file("job/train.py", "import torch\n");
  return serving(BUILT, ["job"], async (url) => {
    const { pathname } = new URL(url);
    assert.match((await get(url, `${pathname}digest`))[1], /^tlview digest, version 1: parts 2,/);
    assert.equal((await get(url, `${pathname}logs/1`))[1], "import torch\n");
    assert.equal((await get(url, `${pathname}logs/2`))[0], 404);
  });
});

test("the page fetches the digest, and of a packed log only the ranges that it shows", () => {
  const log = site.file("tour.log", inflated("torch-2.14/tour.log.gz"));
  return serving(BUILT, [fixture("torch-2.14/killed.log.gz"), log], (url) =>
    site.visit(async (tab) => {
      await tab.reach("ready");
      await tab.go("#/raw/0");
      await tab.page.getByText("chromium_event").first().waitFor();
      const requests = await tab.page.workers()[0].evaluate(() => performance.getEntriesByType("resource").map(({ name }) => name));
      assert.deepEqual(requests.filter((name) => /\/logs\/\d/.test(name)).map((name) => name.at(-1)), ["0"]);
      site.file("tour.log", "written anew\n".repeat(300_000));
      await tab.go("#/raw/1");
      await tab.page.getByText(/tour\.log could not be read: its server has stopped, or the file has changed/).waitFor();
    }, { url, expectedError: /ERR_/ }));
});

test("the browser is given a private page that leads to the viewer, and not the token", async () => {
  mkdirSync(path.join(site.scratch, "bin"));
  const noted = path.join(site.scratch, "arguments");
  chmodSync(site.file("bin/xdg-open", `#!/bin/sh\necho "$@" > ${noted}.new && mv ${noted}.new ${noted}\n`), 0o755);
  const env = { PATH: `${site.scratch}/bin:${process.env.PATH}`, TMPDIR: site.scratch };
  const server = spawn(BUILT, [FAILURE, "--port", "0"], { env });
  const exited = once(server, "exit");
  let page;
  try {
    while (!existsSync(noted) && server.exitCode === null) await sleep(20);
    page = readFileSync(noted, "utf8").trim();
    assert.doesNotMatch(page, /[0-9a-f]{32}/);
    assert.equal(statSync(page).mode & 0o777, 0o600);
    await site.visit(async (tab) => {
      await tab.page.goto(pathToFileURL(page).href, { waitUntil: "commit" });
      await tab.page.getByText("failed in").first().waitFor();
    });
  } finally {
    server.kill("SIGINT");
  }
  assert.deepEqual(await exited, [null, "SIGINT"]);
  assert(!existsSync(page));
});

test("a shared file is replaced only by a whole one, which keeps its permissions", () => {
  mkdirSync(path.join(site.scratch, "shared"));
  const file = path.join(site.scratch, "shared/bug.html");
  command("share", FAILURE, "-o", file);
  chmodSync(file, 0o600);
  const earlier = readFileSync(file);
  const again = ["share", fixture("nccl/hang.log"), "-o", file, "--overwrite"];
  assert.throws(() => execFileSync("bash", ["-c", 'ulimit -f 64; exec "$@"', "-", BUILT, ...again], { stdio: "pipe" }), /File too large/);
  assert(readFileSync(file).equals(earlier));
  command(...again);
  assert(!readFileSync(file).equals(earlier));
  assert.deepEqual([readdirSync(path.dirname(file)), statSync(file).mode & 0o777], [["bug.html"], 0o600]);
});

test("under SSH it prints the tunnel", () =>
  serving(BUILT, [FAILURE], async (url, messages) => {
    const { port } = new URL(url);
    for await (const line of messages) {
      if (line.includes("ssh -N")) return assert.equal(line.trim(), `ssh -N -L ${port}:127.0.0.1:${port} -p 2222 me@192.0.2.9`);
    }
  }, { SSH_CONNECTION: "192.0.2.1 50000 192.0.2.9 2222", USER: "me" }));

test("--latest takes the newest run of a folder", () => {
  mkdirSync(path.join(site.scratch, "runs"));
  site.file("runs/a.log", inflated("torch-2.14/healthy.log.gz"));
  site.file("runs/b.log", inflated("torch-2.14/killed.log.gz"));
  return serving(BUILT, ["runs", "--latest"], (url) => shows(url, async (tab) => assert.match(await tab.text(".open-title"), /^a\.log/)));
});

test("--follow reads what is appended and new files, and the page keeps its place", () => {
  mkdirSync(path.join(site.scratch, "live"));
  site.file("live/.env", "KEY=secret\n");
  const whole = inflated("torch-2.14/tour.log.gz");
  const middle = whole.indexOf('"dynamo_output_graph"', whole.length / 2);
  return serving(BUILT, ["live", "--follow"], (url, _, server) =>
    site.visit(async (tab) => {
      const sees = (text) => tab.page.getByText(text).first().waitFor();
      const ranges = [];
      tab.page.on("request", (request) => request.url().includes("logs/0") && ranges.push(request.headers().range));
      await sees("Waiting for the job's logs");
      const trace = site.file("live/trace.log", whole.subarray(0, middle));
      await sees("is being compiled");
      assert.doesNotMatch(await tab.text(), /never finished|is cut/);

      await tab.go("#/compiles");
      const before = await tab.rows("compiles");
      assert(before.at(-1).includes("compiling"));
      const scroll = (to) => tab.page.$eval("main .page", (page, top) => (top && page.scrollTo(0, top), page.scrollTop), to);
      assert.equal(await scroll(60), 60);
      appendFileSync(trace, whole.subarray(middle));
      await tab.page.locator("[data-table=compiles] tbody tr").nth(before.length).waitFor({ state: "attached" });
      assert.deepEqual([await scroll(), new URL(tab.page.url()).hash], [60, "#/compiles"]);
      assert.deepEqual(ranges, [`bytes=0-${middle - 1}`, `bytes=${middle}-${whole.length - 1}`]);

      await tab.go("#/");
      site.file("live/job.log", 'Traceback (most recent call last):\n  File "/work/train.py", line 9, in <module>\nKeyError: 7\n');
      await sees("raised KeyError");
      site.file("live/job.log", 'Traceback (most recent call last):\n  File "/work/train.py", line 9, in <module>\nIndexError: written anew\n');
      await sees("raised IndexError: written anew");
      assert.doesNotMatch((await get(url, `${new URL(url).pathname}logs.txt`))[1], /\.env/);
      server.kill();
      await sees("No longer following");
      assert.match(await tab.text(), /IndexError/);
    }, { url, viewport: { width: 1440, height: 300 }, expectedError: /ERR_CONNECTION/ }));
});

function environment(name) {
  const folder = path.join(site.scratch, name);
  execFileSync("python3", ["-m", "venv", folder]);
  const pip = (...args) => execFileSync(path.join(folder, "bin/pip"), [...args, "--quiet"], { cwd: site.scratch, stdio: "pipe" });
  return { pip, tlview: path.join(folder, "bin/tlview") };
}

const assertShowsALog = (tlview) => serving(tlview, [FAILURE], (url) => shows(url, async (tab) => assert.match(await tab.text(), /failed in/)));

test("the wheel holds the command with the viewer in it", () => assertShowsALog(path.join(PYTHON_ENVIRONMENT, "bin/tlview")));

test("pip builds the same from a git address", { skip: !process.env.TLVIEW_TEST_FROM_SOURCE && "it builds everything again" }, () => {
  const { pip, tlview } = environment("from-git");
  pip("install", `git+${pathToFileURL(ROOT)}`);
  return assertShowsALog(tlview);
});
