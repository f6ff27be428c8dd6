import gzip
import json
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest

FIXTURES = Path(__file__).parents[1] / "fixtures"


def pytest_configure():
    # Both engines listen on every address that they find.
    if [name for _, name in socket.if_nameindex() if is_up(name)] != ["lo"]:
        pytest.exit("run these through `make cluster-test`, which gives them a network of their own", 2)


def is_up(interface):
    shown = subprocess.run(["ip", "-json", "link", "show", interface], capture_output=True, check=True).stdout
    return "UP" in json.loads(shown)[0]["flags"]


@pytest.fixture
def node_folders(tmp_path):
    """Four nodes' own disks. Each has one rank's dump of a job in which rank 3 passed another size."""
    folders = [tmp_path / f"disk{node}" for node in range(4)]
    dumps = sorted(path for path in (FIXTURES / "flight/different-size").iterdir() if path.name != "truth.json")
    for folder, dump in zip(folders, dumps):
        folder.mkdir()
        shutil.copy(dump, folder)
    for rank, folder in enumerate(folders[:3]):
        trace = gzip.decompress((FIXTURES / f"torch-2.14/diverging_rank_{rank}.log.gz").read_bytes())
        (folder / f"dedicated_log_torch_trace_rank_{rank}.log").write_bytes(trace)
    return folders


@pytest.fixture
def wait_for():
    def wait(condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "it did not come about in time"
            time.sleep(0.2)

    return wait
