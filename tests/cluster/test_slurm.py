"""A real Slurm of several `slurmd` on one machine, which runs the recipes of docs/clusters.md as they stand."""

import getpass
import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
import tlview

RECIPES = re.findall(r"```bash\n(.*?)```", (Path(__file__).parents[2] / "docs/clusters.md").read_text(), re.DOTALL)
CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={home}/munge.socket
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool-%n
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd-%n.pid
SlurmctldLogFile={home}/slurmctld.log
SlurmdLogFile={home}/slurmd-%n.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
Epilog={home}/epilog
NodeName=node[0-3] NodeHostname={host} NodeAddr=127.0.0.1 Port=[17000-17003] CPUs=1
PartitionName=all Nodes=ALL Default=YES
"""


def recipe(word, folder):
    """The nodes share one disk here, so each one's logs get its name."""
    [text] = [text for text in RECIPES if word in text]
    return text.replace("/tmp/logs", f"{folder}/$SLURMD_NODENAME").replace("/shared/", f"{folder}/")


def shell(script, folder):
    return subprocess.run(["bash", "-c", script], cwd=folder, capture_output=True, text=True, check=False, timeout=120)


@pytest.fixture
def slurm(node_folders, tmp_path, monkeypatch, wait_for):
    """Starts Slurm, and returns the `slurmd` of each node."""
    for node, folder in enumerate(node_folders):
        (tmp_path / f"node{node}").symlink_to(folder)
    host = socket.gethostname().split(".")[0]
    (tmp_path / "slurm.conf").write_text(CONFIGURATION.format(host=host, user=getpass.getuser(), home=tmp_path))
    (tmp_path / "munge.key").write_bytes(os.urandom(128))
    (tmp_path / "epilog").write_text("#!/bin/sh\n")
    (tmp_path / "epilog").chmod(0o755)
    monkeypatch.setenv("SLURM_CONF", str(tmp_path / "slurm.conf"))
    monkeypatch.setenv("PATH", os.environ["PATH"] + ":/usr/sbin")
    own = [f"--{name}={tmp_path}/munge.{end}" for name, end in [("socket", "socket"), ("key-file", "key")]]
    own += [f"--{name}-file={tmp_path}/munge.{name}" for name in ["pid", "log", "seed"]]
    daemons = [subprocess.Popen(["munged", "--foreground", "--force", *own])]
    try:
        wait_for((tmp_path / "munge.socket").exists)
        daemons += [subprocess.Popen(["slurmctld", "-D"])]
        daemons += [subprocess.Popen(["slurmd", "-D", "-N", f"node{node}"]) for node in range(4)]
        wait_for(lambda: shell("sinfo -h -t idle -o '%D %t'", tmp_path).stdout.strip() == "4 idle")
        yield daemons[2:]
    finally:
        for daemon in reversed(daemons):
            daemon.kill()
            daemon.wait()


def told(run):
    return [(finding.kind, finding.ranks) for finding in run.findings]


def test_one_srun_line_digests_every_node(slurm, node_folders, tmp_path):
    (tmp_path / "job.sh").write_text(recipe("srun", tmp_path))
    ran = shell("salloc --nodes 4 bash job.sh", tmp_path)
    [digest] = tmp_path.glob("job-*.tlview")
    assert told(tlview.open(digest)) == told(tlview.open(*node_folders)), ran.stderr


def test_a_node_that_hangs_is_missing_and_not_blamed(slurm, tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    stalling = f'#!/bin/sh\n[ "$SLURMD_NODENAME" = node3 ] && exec sleep 600\nexec {shutil.which("tlview")} "$@"\n'
    (tmp_path / "bin/tlview").write_text(stalling)
    (tmp_path / "bin/tlview").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    (tmp_path / "job.sh").write_text(recipe("srun", tmp_path).replace("--wait=60", "--wait=5"))
    shell("salloc --nodes 4 bash job.sh", tmp_path)
    run = tlview.open(*tmp_path.glob("job-*.tlview"))
    assert "No digest came from 1 node: node3" in [finding.title for finding in run.findings]
    assert all(3 not in finding.ranks for finding in run.findings)


def test_the_epilogue_digests_a_job_that_was_killed(slurm, node_folders, tmp_path, wait_for):
    epilogue = recipe("SLURM_JOB_USER", tmp_path).replace("/usr/local/bin/tlview", shutil.which("tlview"))
    (tmp_path / "epilog").write_text(epilogue)
    job = shell("sbatch --parsable --nodes 4 --wrap 'touch started; srun sleep 600'", tmp_path).stdout.strip()
    wait_for((tmp_path / "started").exists)
    shell(f"scancel {job}", tmp_path)
    folder = tmp_path / "digests" / getpass.getuser() / job
    wait_for(lambda: len(list(folder.glob("*.tlview"))) == 4)
    assert told(tlview.open(folder)) == told(tlview.open(*node_folders))
