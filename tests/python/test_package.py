"""`import tlview`, as installed from the wheel."""

import dataclasses
import json
import os
import signal
import sys
import threading
from pathlib import Path

import pandas
import pytest
import tlview


def test_results_are_those_of_the_command(python, root, traces):
    tour, healthy = traces / "tour.log.gz", traces / "healthy.log.gz"
    profile, memory = root / "tests/fixtures/profile/hot_kernel", root / "tests/fixtures/memory/leak.pickle.gz"
    run = tlview.open(tour)
    assert run.summary() == json.loads(python("-m", "tlview", "summary", tour, "--json"))
    assert str(run) == python("-m", "tlview", "summary", tour)
    assert run.report(2) == python("-m", "tlview", "report", tour, "--finding", 2)
    assert tlview.diff(healthy, run) == json.loads(python("-m", "tlview", "diff", healthy, tour, "--json"))
    assert tlview.open(profile).profile() == json.loads(python("-m", "tlview", "profile", profile, "--json"))
    assert tlview.open(memory).memory() == json.loads(python("-m", "tlview", "memory", memory, "--json"))


def test_records_have_the_keys_of_the_json_and_go_into_pandas(traces):
    run = tlview.open(traces / "tour.log.gz")
    summary = run.summary()
    assert [dataclasses.asdict(finding) for finding in run.findings] == summary["findings"]
    assert [dataclasses.asdict(rank) for rank in run.ranks] == summary["ranks"]
    assert dataclasses.asdict(run.outcome) == summary["outcome"]
    assert list(pandas.DataFrame(run.compiles)["id"]) == [own["id"] for own in summary["traces"][0]["compiles"]]
    assert len(pandas.DataFrame(run.tables("compiles")["compiles"]).select_dtypes("number")) == len(run.compiles)
    assert "breaks" in run.views
    assert all(isinstance(run.tables(view), dict) for view in run.views)


def test_failures_are_exceptions(traces):
    with pytest.raises(FileNotFoundError, match="missing.log"):
        tlview.open("missing.log")
    Path("notes.txt").write_text("no log\n")
    with pytest.raises(tlview.NoLogError, match="notes.txt"):
        tlview.open("notes.txt")
    with pytest.raises(tlview.Error, match="no run 2"):
        tlview.open(traces / "tour.log.gz", run=2)
    with pytest.raises(tlview.Error, match="nonsense"):
        tlview.open(traces / "tour.log.gz").tables("nonsense")


def test_sharing_replaces_only_a_shared_file_and_leaves_ctrl_c_to_python(traces):
    # A shell's background job starts with the signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    run = tlview.open(traces / "tour.log.gz")
    shared = tlview.open(run.share("bug.html"))
    assert [finding.kind for finding in shared.findings] == [finding.kind for finding in run.findings]
    with pytest.raises(tlview.Error, match="bug.html"):
        run.share("bug.html")
    with pytest.raises(tlview.Error, match="train.py"):
        run.share("train.py", overwrite=True)
    with pytest.raises(KeyboardInterrupt):
        signal.raise_signal(signal.SIGINT)


def test_other_threads_run_while_it_reads(traces):
    os.mkfifo("pipe")
    # With Python's lock held, the writer would never get to its second part.
    def write():
        log = (traces / "tour.log.gz").read_bytes()
        with open("pipe", "wb", buffering=0) as pipe:
            pipe.write(log[:100])
            pipe.write(log[100:])

    threading.Thread(target=write).start()
    assert tlview.open("pipe").findings


def test_log_text_stays_text_in_a_cell_and_in_a_terminal():
    Path("job.log").write_text('Traceback (most recent call last):\n  File "<b>.py", line 1, in f\nKeyError: <img src=x>\u202e\n')
    run = tlview.open("job.log")
    assert "&lt;img src=x&gt;" in run._repr_html_()
    assert "<img" not in run._repr_html_()
    assert "\\u202e" in str(run.findings[0])


def test_it_does_not_import_torch(python):
    assert python("-c", "import sys, tlview; print('torch' in sys.modules)") == "False\n"


def test_the_stubs_match_the_module(python):
    assert "Success" in python("-m", "mypy.stubtest", "tlview._native")


@pytest.mark.skipif(sys.platform != "linux", reason="it is about glibc")
def test_the_wheel_runs_on_old_systems(python, root):
    [wheel] = (root / "target/wheel").glob("tlview-*-cp39-abi3-*manylinux_2_17_*.whl")
    assert 'platform tag: "manylinux_2_17_' in " ".join(python("-m", "auditwheel", "show", wheel).split())


def test_a_digest_opens_like_its_log_and_names_a_missing_node(traces):
    log = traces / "tour.log.gz"
    digest = tlview.digest(log, out="a.tlview", host="a")
    assert tlview.open(digest).findings == tlview.open(log).findings
    merged = tlview.open(tlview.digest(digest, out="all.tlview", expect=["a", "b"]))
    assert merged.unread == ["b: no digest came from this node"]
    with pytest.raises(tlview.Error, match="a.tlview"):
        tlview.digest(log, out="a.tlview")
