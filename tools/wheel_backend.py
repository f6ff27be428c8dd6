"""Python's way to build tlview: the site, and then through maturin a wheel of the command that embeds it."""

from __future__ import annotations

import subprocess
from typing import Any

import maturin

build_sdist = maturin.build_sdist
get_requires_for_build_wheel = maturin.get_requires_for_build_wheel


def build_wheel(
    wheel_directory: str, config_settings: dict[str, Any] | None = None, metadata_directory: str | None = None
) -> str:
    # `--config-settings site=built` takes dist/ as it is.
    if (config_settings or {}).get("site") != "built":
        subprocess.run(["make", "site"], check=True)
    return str(maturin.build_wheel(wheel_directory, None, metadata_directory))
