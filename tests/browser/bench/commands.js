// Times native commands.

import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import path from "node:path";

// Node cannot tell a child's peak memory. Python, which the peers need anyway, can.
const MEASURE = `
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)`;

/** Runs in an empty folder under `scratch`. Returns milliseconds and MiB. */
export function timeCommand(scratch, ...command) {
  const cwd = mkdtempSync(path.join(scratch, "output-"));
  try {
    const [seconds, peak] = execFileSync("python3", ["-c", MEASURE, ...command], { cwd, encoding: "utf8" }).split(" ");
    return { time: seconds * 1000, memory: peak / (process.platform === "darwin" ? 1 << 20 : 1 << 10) };
  } finally {
    rmSync(cwd, { recursive: true });
    // What this run left for the disk to do must not slow the next.
    spawnSync("sync");
  }
}
