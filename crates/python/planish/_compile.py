"""The main job."""

from __future__ import annotations

import json
import warnings

from . import _native
from ._errors import PlanishWarning, UsageError, from_exit_code
from ._flags import flags
from ._program import Program
from ._weights import Source, Weights, source


def compile(weights: Weights, time: float | None = None, **options: object) -> Program:
    """Compiles convolution kernels to a short, verified SCAMP-5 program.

    `weights` is an array (H x W, or PyTorch's out x in x H x W), a dict of output register to
    array, or a filter file. The search takes `time` seconds: by default the file's own, or 1.0.
    Other threads run meanwhile, and Ctrl-C raises `KeyboardInterrupt`.
    """
    program = compile_source(source(weights), flags({"time": time, **options}))
    for message in program.warnings:
        warnings.warn(message, PlanishWarning, stacklevel=2)
    return program


def compile_source(filter_source: Source, words: list[str]) -> Program:
    if "--emit=filter" in words:
        raise UsageError("leave out `emit`: every program has the filter as `.filter`")
    code, text, notes = _native.compile(filter_source.name, filter_source.content, words)
    if code:
        raise from_exit_code(code, text)
    return Program(json.loads(text), tuple(notes))
