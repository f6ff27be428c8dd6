// Stands in for a tunnel: it passes a local port on, at a rate that all connections share.

import { once } from "node:events";
import { connect, createServer } from "node:net";
import { pipeline } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";

export async function slowLink(port, bytesPerSecond) {
  let busyUntil = 0;
  async function* slowly(chunks) {
    for await (const chunk of chunks) {
      // The slack makes up for timers that fire late.
      busyUntil = Math.max(busyUntil, performance.now() - 20) + (chunk.length / bytesPerSecond) * 1000;
      await sleep(Math.max(0, busyUntil - performance.now()));
      yield chunk;
    }
  }
  const link = createServer((near) => pipeline(near, connect(port, "127.0.0.1"), slowly, near, () => near.destroy()));
  await once(link.listen(0, "127.0.0.1"), "listening");
  return link;
}
