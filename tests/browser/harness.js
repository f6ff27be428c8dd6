// Serves dist/ under a sub-path, as GitHub Pages does, and drives a browser against it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import path from "node:path";
import { gunzipSync } from "node:zlib";
import { chromium, firefox } from "playwright-core";

export const ROOT = path.resolve(import.meta.dirname, "../..");
export const CORPUS = path.join(ROOT, "../shared/corpus");
export const DIST = process.env.TLVIEW_DIST ?? path.join(ROOT, "dist");
/** `tools/python_test.sh` installs the wheel there. */
export const PYTHON_ENVIRONMENT = path.join(ROOT, "target/python");
const BASE = "/some/sub-path/";
const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".wasm": "application/wasm", ".svg": "image/svg+xml", ".webmanifest": "application/manifest+json" };

export const fixture = (name) => path.join(ROOT, "tests/fixtures", name);
export const inflated = (name) => gunzipSync(readFileSync(fixture(name)));
export const command = (...args) =>
  execFileSync(path.join(ROOT, "target/release/tlview"), args, { encoding: "utf8", maxBuffer: 1 << 28, stdio: "pipe" });

const installed = (name) => realpathSync(path.join(process.env.TLVIEW_TOOLS, `bin/tlview-${name}`));
const BROWSERS = {
  chromium: { launch: () => chromium.launch({ executablePath: installed("chromium"), channel: "chromium" }), permissions: ["clipboard-read", "clipboard-write"] },
  // This channel drives a stock Firefox, where the default needs Playwright's own build.
  // From version 1.65, Playwright sends a command that Firefox 153 does not have.
  firefox: { launch: () => firefox.launch({ executablePath: installed("firefox"), channel: "moz-firefox" }), permissions: [] },
};

export class Site {
  static async start(browser = "chromium") {
    const site = new Site();
    site.browser = await BROWSERS[browser].launch();
    site.permissions = BROWSERS[browser].permissions;
    site.requests = [];
    site.server = createServer((request, response) => site.serve(request, response));
    await new Promise((listening) => site.server.listen(0, "127.0.0.1", listening));
    site.url = `http://127.0.0.1:${site.server.address().port}${BASE}`;
    site.scratch = mkdtempSync(path.join(tmpdir(), "tlview-"));
    return site;
  }

  /** Files in `overlay` stand before those of dist/. */
  overlay = new Map();
  isOffline = false;
  givesRanges = false;

  async serve(request, response) {
    if (this.isOffline) return request.destroy();
    this.requests.push(request);
    const { pathname } = new URL(request.url, "http://localhost");
    const name = decodeURIComponent(pathname.slice(BASE.length)) || "index.html";
    try {
      assert(pathname.startsWith(BASE));
      const body = this.overlay.has(name) ? await this.overlay.get(name) : readFileSync(path.join(DIST, name));
      const type = { "content-type": TYPES[path.extname(name)] ?? "application/octet-stream" };
      const [first, last] = (this.givesRanges && request.headers.range?.match(/\d+/g).map(Number)) || [];
      if (first === undefined) return response.writeHead(200, type).end(body);
      const part = body.subarray(first, last + 1);
      response.writeHead(206, { ...type, "content-range": `bytes ${first}-${first + part.length - 1}/${body.length}` }).end(part);
    } catch {
      response.writeHead(404).end();
    }
  }

  async stop() {
    await this.browser.close();
    this.server.close();
    this.server.closeAllConnections();
    rmSync(this.scratch, { recursive: true });
  }

  /** Writes a file that lasts as long as the site does. */
  file(name, contents) {
    const file = path.join(this.scratch, name);
    writeFileSync(file, contents);
    return file;
  }

  /** Runs `use` on the start page in a clean profile, and fails if the console shows an error. */
  async visit(use, { url = this.url, prepare, expectedError, ...options } = {}) {
    const { permissions } = this;
    const context = await this.browser.newContext({ viewport: { width: 1440, height: 900 }, permissions, serviceWorkers: "block", ...options });
    try {
      await prepare?.(context);
      const page = await context.newPage();
      const errors = [];
      page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
      page.on("pageerror", (error) => errors.push(String(error)));
      await page.goto(url);
      await page.waitForSelector(".top-bar");
      await use(new Tab(page));
      assert.deepEqual(errors.filter((error) => !expectedError?.test(error)), []);
    } finally {
      await context.close();
    }
  }

  /** The same, with `files` open. */
  view(files, use, options) {
    return this.visit(async (tab) => {
      await tab.open(files);
      await use(tab);
    }, options);
  }
}

class Tab {
  constructor(page) {
    this.page = page;
    this.clicks = 0;
  }

  async open(files, { input = "open-files", state = "ready" } = {}) {
    // The state of the last load must not be taken for this one's.
    await this.page.evaluate(() => delete document.body.dataset.state);
    await this.page.getByTestId(input).setInputFiles(files);
    await this.reach(state);
  }

  async reach(state) {
    await this.page.waitForSelector(`body[data-state=${state}]`, { timeout: 120_000 });
    await this.settle();
  }

  /** Waits until the view has what the last action asked for. */
  async settle() {
    await this.page.evaluate(() => new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn))));
    await this.page.waitForSelector("main:not([aria-busy=true], :has([aria-busy=true]))");
  }

  async go(fragment) {
    await this.page.evaluate((hash) => (location.hash = hash), fragment);
    await this.settle();
  }

  /** Clicks the first link or button of that name. */
  async click(name, within = "body") {
    const scope = this.page.locator(within);
    const exact = typeof name === "string";
    await scope.getByRole("link", { name, exact }).or(scope.getByRole("button", { name, exact })).first().click();
    this.clicks += 1;
    await this.settle();
  }

  async fill(label, text) {
    await this.page.getByLabel(label).first().fill(text);
    await this.settle();
  }

  text(selector = "main") {
    return this.page.locator(selector).first().innerText();
  }

  /** The cells of a table, row by row. */
  rows(table) {
    return this.page.$$eval(`[data-table=${table}] tbody tr`, (rows) => rows.map((row) => [...row.cells].map((cell) => cell.innerText.trim())));
  }

  async download(name, within) {
    const [download] = await Promise.all([this.page.waitForEvent("download"), this.click(name, within)]);
    return { name: download.suggestedFilename(), path: await download.path(), text: readFileSync(await download.path(), "utf8") };
  }

  /** Opens the dialog at one of its ways to share. */
  async share(way) {
    await this.page.getByTestId("share").click();
    await this.click(way, "dialog");
  }

  async copied(name, within) {
    await this.click(name, within);
    await this.page.getByRole("button", { name: "Copied" }).first().waitFor();
    return this.page.evaluate(() => navigator.clipboard.readText());
  }
}
