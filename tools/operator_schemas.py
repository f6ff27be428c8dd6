"""Writes the table of operator schemas from the PyTorch that is installed.

    python tools/operator_schemas.py src/site/operators.txt.gz

Its first line is PyTorch's version, and each other line a schema: names, types and defaults, and no prose.
"""

import gzip
import importlib
import sys
from pathlib import Path

import torch

# These register more operators as they are imported.
MODULES = ("torch._inductor.lowering", "torch.distributed._functional_collectives", "torch.ao.quantization.fx._decomposed")
# TorchScript's own, which no graph calls.
LEFT_OUT = ("prim::", "static_runtime::", "_test::")


def main(out: Path) -> None:
    for module in MODULES:
        importlib.import_module(module)
    schemas = dict.fromkeys(str(schema) for schema in torch._C._jit_get_all_schemas())
    # Overloads keep PyTorch's order, in which the usual one comes first.
    lines = sorted((schema for schema in schemas if not schema.startswith(LEFT_OUT)), key=lambda line: line.split("(")[0].split(".")[0])
    out.write_bytes(gzip.compress("\n".join([torch.__version__, *lines]).encode(), mtime=0))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
