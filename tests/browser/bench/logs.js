// Makes large logs from the fixtures. A log that is already in the folder is used as it is.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { appendFileSync, closeSync, existsSync, mkdirSync, openSync, readFileSync, readdirSync, renameSync, rmSync, writeFileSync, writeSync } from "node:fs";
import path from "node:path";
import { gzipSync } from "node:zlib";
import { inflated } from "../harness.js";
import { profile } from "./profile.js";

const PROGRAMS = ["tour", "changing_state", "compiled_autograd", "many_guards", "cache_warm"];
const FRAMES_PER_PROGRAM = 40;
const RECORD = /^(V.*\n)((?:\t.*\n)*)/gm;
const HOLDS_A_GRAPH = /\] \{"(\w+_graph|inductor_output_code)"|"name": "\w+_graph"/;

const withFramesFrom = (first, text) => text.replace(/(?<="frame_id": )\d+/g, (frame) => first + Number(frame));

function withPayloadRepeated(times, envelope, payload) {
  const longer = payload.repeat(times);
  const checksum = createHash("md5").update(longer.slice(1, -1).replaceAll("\n\t", "\n"), "latin1").digest("hex");
  return envelope.replace(/(?<="has_payload": ")\w+/, checksum) + longer;
}

/** The programs' records, round after round, each round with new frame numbers. */
function* records(graphFactor) {
  const round = PROGRAMS.flatMap((program, index) => {
    const log = withFramesFrom(index * FRAMES_PER_PROGRAM, inflated(`torch-2.14/${program}.log.gz`).toString("latin1"));
    const lengthened = ([whole, envelope, payload]) => (payload && HOLDS_A_GRAPH.test(envelope) ? withPayloadRepeated(graphFactor, envelope, payload) : whole);
    return [...log.matchAll(RECORD)].map(lengthened);
  }).join("");
  for (let turn = 0; ; turn++) yield withFramesFrom(turn * PROGRAMS.length * FRAMES_PER_PROGRAM, round);
}

/** 64 ranks on 8 hosts, in a training loop of three collectives. */
function* collectives() {
  const everyRank = (text) => Array.from({ length: 64 }, (_, rank) => `host${rank >> 3}:${900 + rank}:${900 + rank} [${rank & 7}] NCCL INFO ${text(rank)}\n`).join("");
  const address = (base, offset) => `0x${(base + offset).toString(16)}`;
  yield everyRank((rank) => `comm ${address(0x5a0000000000, rank)} rank ${rank} nranks 64 cudaDev ${rank & 7} busId ${(rank & 7) + 1}a000 commId 0xfeed - Init COMPLETE`);
  for (let step = 0; ; step++) {
    const [kind, count] = [["ReduceScatter", "AllGather", "AllReduce"][step % 3], 512 * (1 + ((step * 7) % 23))];
    yield everyRank(
      (rank) =>
        `${kind}: opCount ${step.toString(16)} sendbuff ${address(0x7f0000000000, step * 64 + rank)} recvbuff ${address(0x7e0000000000, step * 64 + rank)} ` +
        `count ${count} datatype 9 op 0 root 0 comm ${address(0x5a0000000000, rank)} [nranks=64] stream ${address(0x5b0000000000, rank)}`,
    );
  }
}

const asRank = (rank, trace) => trace.replaceAll(', "frame_id":', `, "rank": ${rank}, "frame_id":`);

function ncclOfRank(rank, ranks, steps) {
  const comm = `comm 0x5a${rank.toString(16)}`;
  const start = `${comm} rank ${rank} nranks ${ranks} cudaDev ${rank & 7} busId ${(rank & 7) + 1}a000 commId 0xfeed - Init`;
  const link = (channel) => `Channel 0${channel}/0 : ${rank}[${rank & 7}] -> ${(rank + 1) % ranks}[${(rank + 1) & 7}] via ${(rank + 1) & 7 ? "P2P/CUMEM" : "NET/IB/0/GDRDMA"}`;
  const call = (step) => `AllReduce: opCount ${step.toString(16)} sendbuff 0x7f00 recvbuff 0x7e00 count ${512 << step % 9} datatype 9 op 0 root 0 ${comm} [nranks=${ranks}] stream 0x5b00`;
  const texts = [`${start} START`, ...[0, 1, 2, 3].map(link), `${start} COMPLETE`, ...Array.from({ length: steps }, (_, step) => call(step))];
  return texts.map((text) => `host${rank >> 3}:${900 + (rank & 7)}:${900 + (rank & 7)} [${rank & 7}] NCCL INFO ${text}\n`).join("");
}

/** 1,024 ranks behind torchrun's prefixes. One of them raises after `megabytes`, and the others print on. */
function* chatter(megabytes) {
  const line = (rank, step) =>
    `[default${rank & 7}]:2026-01-05 10:00:${10 + (step % 50)},123 [INFO] [trainer.py:412] Rank ${rank} step ${step} | ` +
    `loss ${(3 + Math.sin(step + rank)).toFixed(4)} | lr 3.0e-04 | 5,120 tokens/s\n`;
  const traceback = ["Traceback (most recent call last):", '  File "/work/train.py", line 7, in <module>', "    step()", "KeyError: 'a'"];
  for (let step = 0, written = 0; ; step++) {
    const round = Array.from({ length: 1024 }, (_, rank) => line(rank, step)).join("");
    const raises = written <= megabytes * 1e6 && written + round.length > megabytes * 1e6;
    written += round.length;
    yield raises ? round + traceback.map((text) => `[default1]:[rank777]: ${text}\n`).join("") : round;
  }
}

function writeUpTo(file, megabytes, parts) {
  const descriptor = openSync(file, "w");
  for (let written = 0; written < megabytes * 1e6; ) written += writeSync(descriptor, parts.next().value, null, "latin1");
  closeSync(descriptor);
}

export class Logs {
  constructor(folder) {
    this.folder = folder;
    mkdirSync(folder, { recursive: true });
  }

  #made(name, make) {
    const file = path.join(this.folder, name);
    if (!existsSync(file)) {
      make(`${file}.part`);
      renameSync(`${file}.part`, file);
    }
    return file;
  }

  /** `kind` is mixed, graphs, nccl or job. */
  plain(kind, megabytes) {
    const parts = { mixed: () => records(1), graphs: () => records(40), nccl: collectives, job: () => chatter(megabytes * 0.9) }[kind];
    return this.#made(`${kind}-${megabytes}.log`, (file) => writeUpTo(file, megabytes, parts()));
  }

  /** The folder of a hung job's dumps. */
  dumps(ranks, entries) {
    const script = path.join(import.meta.dirname, "dumps.py");
    return this.#made(`dumps-${ranks}`, (folder) => execFileSync("python3", [script, folder, `${ranks}`, `${entries}`]));
  }

  /** A trace of one graph: layers of ten modules, each of ten nodes, with a residual edge around each module. */
  graph(nodes) {
    const shape = '"f32[8, 1024, 768][786432, 768, 1]cuda:0"';
    const weight = (index) => `L_self_modules_h_modules_${Math.floor(index / 100)}_modules_part${(index / 10) % 10}_parameters_weight_`;
    const starts = Array.from({ length: nodes / 10 }, (_, index) => index * 10);
    const node = (start, step) => {
      const other = step === 0 ? weight(start) : `n${step === 9 ? start : start + step - 1}`;
      const comment = `# File: /home/user/project/model.py:${(start % 100) + step} in forward, code: x = f(x)`;
      return `${comment}\nn${start + step + 1}: ${shape} = torch.ops.aten.${["mul", "add", "sub"][step % 3]}.Tensor(n${start + step}, ${other})`;
    };
    const lines = starts.flatMap((start) => Array.from({ length: 10 }, (_, step) => node(start, step)));
    const text = [`def forward(self, n0: ${shape}, ${starts.map(weight).join(", ")}):`, ...lines, `return (n${nodes},)`].join("\n");
    const envelope = `{"dynamo_output_graph": {}, "has_payload": "${createHash("md5").update(text).digest("hex")}"}`;
    const log = `V0105 10:00:00.000000 7 torch/_dynamo/output_graph.py:1] ${envelope}\n\t${text.replaceAll("\n", "\n\t")}\n`;
    return this.#made(`graph-${nodes}.log`, (file) => appendFileSync(file, log));
  }

  /** A profile, alone in its folder. */
  profile(megabytes) {
    const folder = this.#made(`profile-${megabytes}`, (folder) => {
      mkdirSync(folder);
      for (const part of profile(megabytes)) appendFileSync(path.join(folder, "rank-0.json"), part);
    });
    return path.join(folder, "rank-0.json");
  }

  /** One digest of a job whose nodes have eight ranks each. Every rank has a trace and NCCL lines, and rank 7 hangs. */
  cluster(ranks, tlview) {
    return this.#made(`cluster-${ranks}.tlview`, (file) => {
      const [node, digests] = ["node", "digests"].map((name) => path.join(this.folder, `cluster-${name}`));
      [node, digests].forEach((folder) => rmSync(folder, { recursive: true, force: true }) ?? mkdirSync(folder));
      const trace = inflated("torch-2.14/break_in_loop.log.gz").toString("latin1");
      const digest = (...words) => execFileSync(tlview, ["digest", ...words], { stdio: "pipe" });
      for (let host = 0; host < ranks / 8; host++) {
        const files = Array.from({ length: 8 }, (_, local) => host * 8 + local).flatMap((rank) => [
          [`dedicated_log_torch_trace_rank_${rank}.log`, asRank(rank, trace).replace(/(?<=^V\S+ \S+ )\d+/gm, 900 + (rank & 7))],
          [`nccl-host${host}-${900 + (rank & 7)}.log`, ncclOfRank(rank, ranks, rank === 7 ? 99 : 100)],
        ]);
        files.forEach(([name, text]) => writeFileSync(path.join(node, name), text, "latin1"));
        digest(node, "--host", `host${host}`, "-o", path.join(digests, `host${host}.tlview`));
        files.forEach(([name]) => rmSync(path.join(node, name)));
      }
      digest(digests, "-o", file);
    });
  }

  gzipped(log) {
    return this.#made(`${path.basename(log)}.gz`, (file) => writeFileSync(file, gzipSync(readFileSync(log))));
  }

  /** Each rank's log is the start of `log`, up to a compile's first record. */
  ranks(count, megabytes, log) {
    const folder = this.#made(`ranks-${count}`, (folder) => {
      const text = readFileSync(log).toString("latin1", 0, 2 * megabytes * 1e6);
      const start = text.slice(0, text.lastIndexOf("\nV", text.indexOf('\t"name": "dynamo",', megabytes * 1e6)) + 1);
      mkdirSync(folder, { recursive: true });
      for (let rank = 0; rank < count; rank++) {
        const own = asRank(rank, start);
        writeFileSync(path.join(folder, `dedicated_log_torch_trace_rank_${rank}.log`), own, "latin1");
      }
    });
    return readdirSync(folder).map((name) => path.join(folder, name));
  }
}
