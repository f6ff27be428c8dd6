"""Digests of one machine's logs, and of those on every node of a Ray cluster."""

from __future__ import annotations

import contextlib
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from . import _native
from ._run import AnyPath, Run

FAN_IN = 16
"""So many digests are merged by one task."""
RETRIES = 3


def digest(
    *paths: AnyPath, out: AnyPath, host: str | None = None, expect: Sequence[str] = (), overwrite: bool = False
) -> Path:
    """Does what `tlview digest` does: writes a small summary of logs, or merges such summaries."""
    _native.save_digest(None, out, paths, overwrite)
    _native.save_digest(_native.digest(paths, [], host, expect), out, paths, overwrite)
    return Path(out)


def digest_cluster(*paths: AnyPath, out: AnyPath, timeout: float = 120, overwrite: bool = False) -> Run:
    """Digests `paths` on every node of the Ray cluster, merges the digests into `out`, and opens that.

    Each node expands `~` and environment variables in the paths for itself, and needs tlview installed. A node that is
    dead, or that has not answered after `timeout` seconds, is named as missing. One without logs is left out.
    """
    import ray

    _native.save_digest(None, out, [], overwrite)
    if not ray.is_initialized():
        ray.init(address="auto")
    nodes = ray.nodes()
    names = _names_of(nodes)
    of_node = ray.remote(num_cpus=0, max_retries=RETRIES)(_of_node)
    wanted = [os.fspath(path) for path in paths]
    living = [node["NodeID"] for node in nodes if node["Alive"]]
    tasks = {_on(node, of_node, may_move=False).remote(wanted, names[node]): node for node in living}
    finished = _finished(tasks, timeout)

    merged = ray.remote(num_cpus=0, max_retries=RETRIES)(_merged)
    while len(finished) > FAN_IN:
        level = list(finished)
        groups = [level[first : first + FAN_IN] for first in range(0, len(level), FAN_IN)]
        # A merge runs where one of its parts lies, on a node that has just answered, and elsewhere if that one dies.
        tasks = {_on(finished[own[0]], merged, may_move=True).remote(own, timeout): finished[own[0]] for own in groups}
        finished = _finished(tasks, 2 * timeout)

    branches = _fetched(list(finished), timeout)
    without_logs = {name for branch in branches for name in branch.without_logs}
    digests = [branch.digest for branch in branches if branch.digest]
    expected = [name for name in names.values() if name not in without_logs]
    if not digests:
        unheard = f" No answer came from {', '.join(expected)}." if expected else ""
        raise _native.NoLogError(f"no node has a log at {', '.join(wanted)}.{unheard}")
    _native.save_digest(_native.digest([], digests, None, expected), out, [], overwrite)
    return Run(out)


class _Branch(NamedTuple):
    """What some nodes have answered."""

    digest: bytes | None
    without_logs: list[str]


def _names_of(nodes: list[dict[str, Any]]) -> dict[str, str]:
    """Names each node after its host, and where several share one, also after its id."""
    hosts = {node["NodeID"]: node["NodeManagerHostname"] for node in nodes}
    sharing = Counter(hosts.values())
    return {node: host if sharing[host] == 1 else f"{host}-{node[:8]}" for node, host in hosts.items()}


def _on(node: str, task: Any, *, may_move: bool) -> Any:
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    return task.options(scheduling_strategy=NodeAffinitySchedulingStrategy(node, soft=may_move))


def _finished(tasks: dict[Any, str], timeout: float) -> dict[Any, str]:
    """Returns those that end in time, well or not, each with its node. The others are cancelled."""
    import ray

    done, late = ray.wait(list(tasks), num_returns=len(tasks), timeout=timeout, fetch_local=False)
    for task in late:
        ray.cancel(task, force=True)
    return {task: tasks[task] for task in done}


def _fetched(tasks: list[Any], timeout: float) -> list[_Branch]:
    """Leaves out what was lost with its node. An error of the task's own, such as a missing package, is raised."""
    import ray
    from ray.exceptions import RayError, RayTaskError

    branches = []
    for task in ray.wait(tasks, num_returns=len(tasks), timeout=timeout)[0]:
        try:
            branches.append(ray.get(task))
        except RayTaskError:
            raise
        except RayError:
            continue
    return branches


def _of_node(paths: list[str], name: str) -> _Branch:
    expanded = (os.path.expanduser(os.path.expandvars(path)) for path in paths)
    with contextlib.suppress(_native.NoLogError):
        return _Branch(_native.digest([path for path in expanded if os.path.exists(path)], [], name, []), [])
    return _Branch(None, [name])


def _merged(tasks: list[Any], timeout: float) -> _Branch:
    branches = _fetched(tasks, timeout)
    digests = [branch.digest for branch in branches if branch.digest]
    without_logs = [name for branch in branches for name in branch.without_logs]
    return _Branch(_native.digest([], digests, None, []) if digests else None, without_logs)
