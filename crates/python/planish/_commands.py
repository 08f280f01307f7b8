"""The other commands. Each returns the object that it prints with `--json`."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from ._process import command
from ._program import Program
from ._weights import File, Source, Weights, source


class Verdict(dict[str, Any]):
    """True only if the listing computes the filter."""

    def __bool__(self) -> bool:
        return bool(self["equal"])


@contextmanager
def _on_disk(given: Source) -> Iterator[Path]:
    if given.content is None:
        yield Path(given.name)
        return
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, given.name).write_bytes(given.content)
        yield Path(folder, given.name)


def _listing(listing: Program | File) -> Source:
    """A string is code if it holds a call and names no file."""
    if isinstance(listing, Program):
        return Source("listing", listing.listing.encode())
    is_code = isinstance(listing, str) and ("\n" in listing or listing.rstrip("; ").endswith(")"))
    return Source("listing", str(listing).encode()) if is_code else source(listing)


def check(listing: Program | File, weights: Weights, **options: object) -> dict[str, Any]:
    """Proves that `listing`, as a program, text or file, computes `weights`.

    The result is true only if it does. Otherwise its `difference` says where they part.
    """
    with _on_disk(_listing(listing)) as code, _on_disk(source(weights)) as kernels:
        return Verdict(command(["check"], [code, kernels], **options))


def explain(listing: Program | File, **options: object) -> dict[str, Any]:
    """The kernel, depth, border and noise of each register at the end of `listing`."""
    with _on_disk(_listing(listing)) as code:
        return command(["explain"], [code], **options)


def run(file: File, **options: object) -> dict[str, Any]:
    """Simulates a listing, a C++ program, a filter or a pipeline, from files to files."""
    return command(["run"], [file], **options)


def pipeline(file: File, **options: object) -> dict[str, Any]:
    """Builds a `.pln` pipeline into C++ for the vendor's SDK."""
    return command(["build"], [file], **options)


def network(model: File, **options: object) -> dict[str, Any]:
    """Compiles an ONNX model, and with `eval` and `labels` measures its accuracy."""
    return command(["net"], [model], **options)


def connex(
    action: Literal["cc", "run", "asm", "disasm", "sparse"], file: File, **options: object
) -> dict[str, Any]:
    """Compiles or runs a program for the Connex array."""
    return command(["connex", action], [file], **options)


def loop(
    action: Literal["build", "run", "function", "verify"], subject: File, **options: object
) -> dict[str, Any]:
    """Builds, runs or verifies a loop kernel, or generates the special function `subject`."""
    return command(["loop", action], [subject], **options)
