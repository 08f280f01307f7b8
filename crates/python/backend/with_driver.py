"""The wheel's build backend: maturin's, with the OpenCL driver added to the package.

The ICD loader opens the driver in programs that have no Python, so it is a library of its own, and
maturin builds only one.
"""

import json
import shutil
import subprocess
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any

import maturin
from maturin import (
    build_editable,
    get_requires_for_build_editable,
    get_requires_for_build_wheel,
    prepare_metadata_for_build_editable,
    prepare_metadata_for_build_wheel,
)

__all__ = [
    "UnsupportedOperation",
    "build_editable",
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_editable",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_editable",
    "prepare_metadata_for_build_wheel",
]

DRIVER = Path("crates/python/planish/driver")
LIBRARY_SUFFIXES = (".so", ".dylib", ".dll")


class UnsupportedOperation(Exception):
    """PEP 517's word for a backend that makes no source archive."""


def built_driver(maturin_arguments: list[str]) -> Path:
    profile = dict(pairwise(maturin_arguments)).get("--profile", "release")
    # With the whole workspace, dependencies get the same features here as in maturin's step, and
    # are built once.
    command = ["cargo", "build", "--workspace", "--locked", "--profile", profile]
    command.append("--message-format=json-render-diagnostics")
    lines = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.splitlines()
    files = (Path(name) for line in lines for name in json.loads(line).get("filenames", []))
    return next(f for f in files if "planish_opencl" in f.name and f.suffix in LIBRARY_SUFFIXES)


def build_wheel(
    wheel_directory: str,
    config_settings: Mapping[str, Any] | None = None,
    metadata_directory: str | None = None,
) -> str:
    DRIVER.mkdir(exist_ok=True)
    try:
        shutil.copy(built_driver(maturin.get_maturin_pep517_args(config_settings)), DRIVER)
        return str(maturin.build_wheel(wheel_directory, config_settings, metadata_directory))
    finally:
        shutil.rmtree(DRIVER)


def build_sdist(sdist_directory: str, config_settings: Mapping[str, Any] | None = None) -> str:
    raise UnsupportedOperation("maturin would leave out the driver; build from the repository")
