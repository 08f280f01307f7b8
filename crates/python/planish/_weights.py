"""Weights in any of their forms, as the content of a filter file."""

from __future__ import annotations

import io
import json
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from ._errors import InputError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

File: TypeAlias = "str | os.PathLike[str]"
Weights: TypeAlias = "ArrayLike | Mapping[str, Any] | File"

# What messages call weights that come from no file.
NAME = "weights"


class Source(NamedTuple):
    """A file's path, or a name with what such a file would hold."""

    name: str
    content: bytes | None


def source(weights: Weights) -> Source:
    if isinstance(weights, str | os.PathLike):
        return Source(os.fspath(weights), None)
    if isinstance(weights, Mapping):
        bank = weights
        if "filter" not in weights:
            bank = {"filter": {str(name): _rows(kernel) for name, kernel in weights.items()}}
            bank["registerAllocator"] = _inputs(weights)
        text = json.dumps(bank, indent=1, default=lambda value: numbers(value).tolist())
        return Source(NAME, text.encode())
    return Source(NAME, npy(numbers(weights)))


def numbers(values: Any) -> NDArray[Any]:
    """Takes a PyTorch tensor too, wherever it lives and whether or not it has a gradient."""
    # Imported here, so that the command starts without it.
    import numpy as np

    if hasattr(values, "detach"):
        tensor = values.detach().cpu()
        # NumPy lacks some of PyTorch's floats. Bytes stay bytes, which are grey levels.
        values = (tensor.double() if tensor.is_floating_point() else tensor).numpy()
    try:
        array = np.asarray(values)
    except ValueError as cause:
        raise InputError("the rows differ in length: give every row the same") from cause
    if array.dtype.kind not in "biuf":
        raise InputError(f"expected real numbers, but the array holds {array.dtype}")
    return array


def npy(array: NDArray[Any]) -> bytes:
    import numpy as np

    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def _rows(kernel: ArrayLike) -> Any:
    """A file has the channels innermost, where PyTorch has them first."""
    array = numbers(kernel).astype(float)
    if array.ndim not in (1, 2, 3):
        raise InputError(f"a kernel has the shape {array.shape}: give H x W, or in x H x W")
    return (
        array.transpose(1, 2, 0) if array.ndim == 3 else array.reshape(-1, array.shape[-1])
    ).tolist()


def _inputs(kernels: Mapping[str, ArrayLike]) -> dict[str, list[str]]:
    shapes = [numbers(kernel).shape for kernel in kernels.values()]
    channels = max((shape[0] for shape in shapes if len(shape) == 3), default=1)
    return {"initialRegisters": list("ABCDEF"[:channels])} if channels > 1 else {}
