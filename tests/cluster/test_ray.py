"""A real Ray cluster of several nodes on one machine."""

import os
import signal
import threading

import pytest
import ray
import tlview
from ray.cluster_utils import Cluster

SMALL = {"num_cpus": 1, "object_store_memory": 80 << 20}
STALL = """
import os, pathlib, sys, time

def stall(event, arguments):
    if event == "import" and arguments[0] == "tlview":
        pathlib.Path(os.environ["STALLED"]).touch()
        time.sleep(600)

sys.addaudithook(stall)
"""


@pytest.fixture
def start(node_folders, monkeypatch, tmp_path):
    """Starts a head without logs, and a node for each folder. The last may stall when it is asked for its digest."""
    cluster = Cluster()
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setattr("tlview._digests.FAN_IN", 2)

    def start(is_last_stalled=False):
        cluster.add_node(include_dashboard=False, **SMALL)
        for folder in node_folders:
            with monkeypatch.context() as own:
                own.setenv("JOB_LOGS", str(folder))
                if is_last_stalled and folder == node_folders[-1]:
                    (tmp_path / "sitecustomize.py").write_text(STALL)
                    own.setenv("PYTHONPATH", str(tmp_path))
                    own.setenv("STALLED", str(tmp_path / "stalled"))
                last = cluster.add_node(**SMALL)
        ray.init(address=cluster.address)
        return cluster, last

    yield start
    ray.shutdown()
    cluster.shutdown()


def told(run):
    return [(finding.kind, finding.ranks) for finding in run.findings]


def assert_names_only(run, node):
    [missing] = [finding for finding in run.findings if finding.kind == "missing-node"]
    assert missing.title.startswith("No digest came from 1 node") and missing.title.endswith(node.node_id[:8])
    assert all(3 not in finding.ranks for finding in run.findings)
    assert run.summary()["flight"]["ranks"] == [0, 1, 2]


def test_one_call_gives_the_findings_of_every_nodes_logs(start, node_folders, tmp_path):
    start()
    run = tlview.digest_cluster("$JOB_LOGS", out=tmp_path / "job.tlview")
    assert told(run) == told(tlview.open(*node_folders))
    assert run.summary()["flight"]["ranks"] == [0, 1, 2, 3]


def test_a_node_that_is_killed_part_way_is_missing_and_not_blamed(start, tmp_path, wait_for):
    cluster, last = start(is_last_stalled=True)

    def kill():
        wait_for((tmp_path / "stalled").exists)
        cluster.remove_node(last, allow_graceful=False)

    killer = threading.Thread(target=kill)
    killer.start()
    run = tlview.digest_cluster("$JOB_LOGS", out=tmp_path / "job.tlview", timeout=90)
    killer.join()
    assert_names_only(run, last)


def test_a_node_that_does_not_answer_is_missing_and_not_blamed(start, tmp_path):
    _, last = start()
    raylet = last.all_processes["raylet"][0].process.pid
    os.kill(raylet, signal.SIGSTOP)
    try:
        run = tlview.digest_cluster("$JOB_LOGS", out=tmp_path / "job.tlview", timeout=20)
    finally:
        os.kill(raylet, signal.SIGCONT)
    assert_names_only(run, last)
