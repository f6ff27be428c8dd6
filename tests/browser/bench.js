// Times a log in Chromium, beside a worker that only reads it. Usage: node bench.js LOG [RUNS]

import { Site } from "./harness.js";

const [log, runs = 5] = process.argv.slice(2);
if (!log) throw new Error("Usage: node bench.js LOG [RUNS]");

/** In the page: resolves `window.timing` with the file and the milliseconds from choosing it to the first full answer. */
function startClock() {
  window.timing = new Promise((done) => {
    const onChoice = ({ target, timeStamp }) => {
      const [file] = target.files;
      const onState = () => document.body.dataset.state === "ready" && done({ file, ready: performance.now() - timeStamp });
      new MutationObserver(onState).observe(document.body, { attributes: true });
    };
    addEventListener("change", onChoice, { capture: true, once: true });
  });
}

/** In a worker: the floor. */
async function readOnly({ data: file }) {
  const start = performance.now();
  const reader = file.stream().getReader({ mode: "byob" });
  let read = { value: new Uint8Array(2 << 20), done: false };
  while (!read.done) read = await reader.read(new Uint8Array(read.value.buffer));
  postMessage(performance.now() - start);
}

async function timeFloor(source) {
  const worker = new Worker(URL.createObjectURL(new Blob([`onmessage = ${source}`])));
  worker.postMessage((await window.timing).file);
  return new Promise((done) => (worker.onmessage = ({ data }) => done(data)));
}

function report(name, times) {
  const seconds = times.toSorted((a, b) => a - b).map((time) => (time / 1000).toFixed(2));
  console.log(`${name}: median ${seconds[seconds.length >> 1]} s, from ${seconds[0]} to ${seconds.at(-1)}`);
}

const site = await Site.start();
const [ready, floor] = [[], []];
for (let run = 0; run < runs; run++) {
  await site.visit(async (tab) => {
    // A person takes longer than this to pick a file, and the worker starts meanwhile.
    await tab.page.waitForTimeout(1000);
    await tab.page.evaluate(startClock);
    await tab.open(log);
    ready.push(await tab.page.evaluate(async () => (await window.timing).ready));
    // Checksums are verified after the first screen, and would compete with the floor for a core.
    await tab.page.waitForTimeout(ready.at(-1));
    floor.push(await tab.page.evaluate(timeFloor, readOnly.toString()));
  });
}
await site.stop();
report("ready", ready);
report("reading alone", floor);
