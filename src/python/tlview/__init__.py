"""Says what went wrong in a PyTorch job, from the logs that it left. It does not import PyTorch."""

from ._digests import digest, digest_cluster
from ._native import VERSION as __version__
from ._native import Error, NoLogError
from ._recording import Recording, record
from ._records import Compile, Finding, Outcome, Rank
from ._run import Comparison, Run, diff, open

__all__ = [
    "Comparison",
    "Compile",
    "Error",
    "Finding",
    "NoLogError",
    "Outcome",
    "Rank",
    "Recording",
    "Run",
    "__version__",
    "diff",
    "digest",
    "digest_cluster",
    "open",
    "record",
]
