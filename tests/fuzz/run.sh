#!/usr/bin/env bash
# Fuzzes one target, seeded from the fixtures. Needs cargo-fuzz. Usage: run.sh TARGET [SECONDS]
set -euo pipefail
cd "$(dirname "$0")"
target=$1 seeds=corpus/$1
mkdir -p "$seeds"

# Short pieces mutate best, so long lines are shortened or left out.
pieces() { split -l 12 -a 4 - "$seeds/$1-"; }
records() {
  for log in "$@"; do
    gzip -dc "$log" | sed -E 's/^V[^]]*\] /@/; s/"[a-z]+_config": "([^"\\]|\\.)*", //g' | grep -Ev '^.{3000}' | pieces "$(basename "$log")"
  done
}
case $target in
  trace | folder) records ../fixtures/torch-2.6/*_*.log.gz ../fixtures/torch-2.14/{pinned_dimension,uncacheable}.log.gz ;;
  ranks) records ../fixtures/torch-2.14/diverging_rank_2.log.gz ;;
  export) records ../fixtures/torch-2.14/{draft_export,export_raised}.log.gz ;;
  vllm) records ../fixtures/torch-2.14/vllm_synthetic.log.gz ;;
  sharing)
    records ../fixtures/torch-2.14/backend_failure.log.gz
    gzip -dcf ../fixtures/jobs/{two-nodes,chained}/*.gz ../fixtures/nccl/*.log | pieces lines ;;
  output) gzip -dcf ../fixtures/jobs/*/*.gz ../fixtures/jobs/known-messages.txt | split -l 40 -a 4 - "$seeds/output-" ;;
  onnx) cp ../fixtures/onnx/* "$seeds" ;;
  signatures) cat ../fixtures/torch/*.py | split -l 40 -a 4 - "$seeds/source-" ;;
  digest) for digest in ../fixtures/digest-v1/*; do (tail -n +2 "$digest" | tail -c +5 | gzip -dcq || true) >"$seeds/$RANDOM"; done ;;
  console) gzip -dc ../fixtures/torch-2.14/console_*.log.gz | sed -E 's/^[^ ]*[VW][0-9]{4} [^]]*\] /@/' | awk 'NR <= 3000' | pieces console ;;
  nccl) cat ../fixtures/nccl/*.log | pieces nccl ;;
  flight) for dump in ../fixtures/flight/{mesh-subgroup,different-size}/trace_*; do tail -c +5 "$dump" >"$seeds/$RANDOM"; done ;;
  memory) for snapshot in ../fixtures/memory/{fragmented,full}.pickle.gz; do gzip -dc "$snapshot" | tail -c +3 >"$seeds/$RANDOM"; done ;;
  profile) gzip -dc ../fixtures/profile/{training,slow_rank}/*.json.gz | tr -d '\n' | tr -s ' ' | sed 's/}, *{/},\n{/g' | pieces profile ;;
  containers)
    head -n 30 ../fixtures/nccl/all-sections.log >"$seeds/plain"
    (cd "$seeds" && gzip -kf plain && zstd -qf plain && xz -kf plain && bzip2 -kf plain && zip -q plain.zip plain plain.gz && tar -cf plain.tar plain.zst && iconv -t UTF-16 plain >plain.utf16) ;;
esac
cargo fuzz run --fuzz-dir . --sanitizer none --debug-assertions "$target" -- -max_total_time="${2:-600}" -max_len=12000 -timeout=20
