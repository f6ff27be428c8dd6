#!/usr/bin/env bash
# Tests the installed wheel on real Slurm and Ray clusters, in a network that has nothing but its own loopback.
set -euo pipefail
cd "$(dirname "$0")/.."
export PATH=$PWD/target/python/bin:$PATH:/usr/sbin

for program in slurmd slurmctld munged ip; do
  command -v $program >/dev/null || { echo "$program is missing. On Debian: apt install slurm-wlm iproute2" >&2; exit 2; }
done
pip install --quiet --disable-pip-version-check 'ray>=2.40'
# Ending the first process of a process namespace ends whatever the daemons leave behind.
# With no address but 127.0.0.1, the C library resolves nothing for Slurm.
exec unshare --net --pid --fork --mount-proc bash -c \
  'ip link set lo up && ip address add 127.0.0.2/8 dev lo && pytest -p no:cacheprovider tests/cluster "$@"' - "$@"
