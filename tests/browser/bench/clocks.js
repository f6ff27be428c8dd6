// Functions that run in the page, and time it by its own clock.

/** Resolves `window.loaded` with the files, and the milliseconds from choosing them to the first compiles and to `ready`. */
export function watchLoad() {
  window.longestTask = 0;
  const note = (tasks) => (window.longestTask = Math.max(window.longestTask, ...tasks.getEntries().map((task) => task.duration)));
  new PerformanceObserver(note).observe({ type: "longtask" });
  window.loaded = new Promise((done) => {
    const onChoice = ({ target, timeStamp }) => {
      const timing = { files: [...target.files] };
      const observer = new MutationObserver(() => {
        const isReady = document.body.dataset.state === "ready";
        if (isReady || document.querySelector("[data-table=first-compiles] td")) timing.first ??= performance.now() - timeStamp;
        if (!isReady) return;
        observer.disconnect();
        done({ ...timing, ready: performance.now() - timeStamp });
      });
      observer.observe(document.body, { attributes: true, childList: true, subtree: true });
    };
    addEventListener("change", onChoice, { capture: true, once: true });
  });
}

/** Playwright would poll for this, ever more slowly. */
export function untilReady() {
  return new Promise((done) => {
    const look = () => document.body.dataset.state === "ready" && done();
    new MutationObserver(look).observe(document.body, { attributeFilter: ["data-state"] });
    look();
  });
}

/** The floor: one worker that reads the chosen files, and does nothing with them. */
export async function timeReadingAlone() {
  const read = async ({ data: files }) => {
    const start = performance.now();
    let buffer = new ArrayBuffer(2 << 20);
    for (const file of files) {
      const reader = file.stream().getReader({ mode: "byob" });
      for (let step = {}; !step.done; buffer = step.value.buffer) step = await reader.read(new Uint8Array(buffer));
    }
    postMessage(performance.now() - start);
  };
  const worker = new Worker(URL.createObjectURL(new Blob([`onmessage = ${read}`])));
  worker.postMessage((await window.loaded).files);
  return new Promise((done) => (worker.onmessage = ({ data }) => done(data)));
}

/** From following a link to the frame after the view has all it asked for. */
export async function timeView(fragment) {
  const start = performance.now();
  const main = document.querySelector("main");
  await new Promise((done) => {
    const observer = new MutationObserver(() => main.ariaBusy === "false" && done(observer.disconnect()));
    observer.observe(main, { attributeFilter: ["aria-busy"] });
    location.hash = fragment;
  });
  await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
  return performance.now() - start;
}

/** Moves a drawing once in each frame for two seconds, and counts the frames of a second. */
export async function panningRate() {
  const frame = document.querySelector(".stage .picture-frame");
  const start = performance.now();
  let frames = 0;
  for (; performance.now() - start < 2000; frames++) {
    frame.dispatchEvent(new WheelEvent("wheel", { deltaY: 20, bubbles: true, cancelable: true }));
    await new Promise(requestAnimationFrame);
  }
  return (frames * 1000) / (performance.now() - start);
}

/** From typing to the first hit, and to the end of the logs. */
export function timeSearch(text) {
  const [start, timing] = [performance.now(), {}];
  return new Promise((done) => {
    const observer = new MutationObserver(() => {
      if (document.querySelector(".hits li")) timing.first ??= performance.now() - start;
      const status = document.querySelector(".search [role=status]")?.textContent;
      if (!status || status.includes("in the first")) return;
      observer.disconnect();
      done({ ...timing, all: performance.now() - start });
    });
    observer.observe(document.querySelector(".search"), { childList: true, subtree: true, characterData: true });
    const field = document.querySelector(".search input");
    field.value = text;
    field.dispatchEvent(new InputEvent("input", { bubbles: true }));
  });
}
