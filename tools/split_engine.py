"""Splits the engine's WebAssembly in two: what a load and the overview need, and `worker_more.wasm`.

The parts share one memory. The engine enters the second only through the functions of its module `more`, and only
once that has been fetched. Every function that anything else can call, directly or by pointer, stays in the first.
"""

from __future__ import annotations

import re
import subprocess
from pathlib import Path

MODULE = "tlview::workers::engine::more::"
GATE = re.compile(rf'"?{MODULE}\w+::h[0-9a-f]+"?$')
FEATURES = ("simd", "bulk-memory", "nontrapping-float-to-int", "sign-ext", "reference-types", "multivalue")
EMPTY_MODULE = b"\0asm\1\0\0\0"
# The first part imports a stand-in for each gate. The second part replaces them all when it is instantiated.
IMPORTS = "const imports = __wbg_get_imports();"
WITH_STAND_INS = "const imports = { ...__wbg_get_imports(), placeholder: new Proxy({}, { get: () => () => {} }) };"


def binaryen(tool: str, *arguments: str | Path) -> str:
    command = [tool, *(f"--enable-{feature}" for feature in FEATURES), *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def needed_later(module: Path) -> list[str]:
    """The names of the functions that only the gates lead to."""
    name = r'\$("[^"]*"|[^\s)]+)'
    calls: dict[str, list[str]] = {}
    pending: list[str] = []
    for item in binaryen("wasm-dis", module).split("\n (")[1:]:
        if function := re.match(f"func {name}", item):
            calls[function[1]] = re.findall(rf"\((?:call|return_call|ref\.func) {name}", item)
        elif item.startswith(("elem", "export", "start")):
            pending += re.findall(name, item)
    while pending:
        pending += [callee for callee in calls.pop(pending.pop(), []) if not GATE.match(callee)]
    if not any(map(GATE.match, calls)):
        raise SystemExit(f"{module} calls nothing in the module `more`, so it cannot be split")
    return [name.strip('"').replace("\\\\", "\\") for name in calls]


def split_engine(site: Path, is_release: bool) -> None:
    first, more, glue, names = (site / f"worker{ending}" for ending in ("_bg.wasm", "_more.wasm", ".js", ".txt"))
    if not is_release:
        more.write_bytes(EMPTY_MODULE)
        return
    binaryen("wasm-opt", first, "--debuginfo", f"--no-inline={MODULE}*", "-Oz", "--reorder-functions-by-name", "-o", first)
    names.write_text("\n".join(needed_later(first)))
    binaryen("wasm-split", first, f"--split-funcs=@{names}", "-o1", first, "-o2", more)
    names.unlink()
    glue.write_text(glue.read_text().replace(IMPORTS, WITH_STAND_INS))
