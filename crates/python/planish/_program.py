"""A compiled program."""

from __future__ import annotations

import html
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ._errors import InputError
from ._process import run_on_arrays
from ._weights import numbers

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True, repr=False)
class Program:
    """A verified SCAMP-5 program. `details` is the object of `planish compile --json`."""

    details: dict[str, Any]
    warnings: tuple[str, ...] = ()

    @property
    def listing(self) -> str:
        """The code, ready to paste."""
        return str(self.details["listing"])

    @property
    def macros(self) -> int:
        return int(self.details["macros"])

    @property
    def cycles(self) -> int:
        return int(self.details["cycles"])

    @property
    def error(self) -> float:
        """The sum of absolute differences between the weights asked for and those achieved."""
        return float(self.details["error"])

    @property
    def border(self) -> int:
        """The width of the edge in which an output may be wrong."""
        return int(self.details["border"])

    @property
    def filter(self) -> dict[str, Any]:
        """The weights achieved, as a filter file. `compile` and `check` take it."""
        return dict(self.details["filter"])

    @property
    def inputs(self) -> list[str]:
        return list(self.filter["registerAllocator"]["initialRegisters"])

    @property
    def outputs(self) -> list[str]:
        return list(self.details["writes"])

    def run(
        self, image: ArrayLike | Mapping[str, ArrayLike], noise: str = "none", seed: int = 0
    ) -> NDArray[Any]:
        """Simulates the program on an array the size of `image`.

        `image` is H x W, in x H x W, or a dict of input register to H x W. Its values are the
        registers' own, -128..127, but `uint8` means grey levels, from which 128 is taken. The
        result is H x W for one output, and otherwise out x H x W in the order of `outputs`.
        """
        if "mode" in self.details:
            raise InputError("for whole numbers, use planish.run(file, load=..., save=...)")
        if not isinstance(image, Mapping):
            channels = numbers(image)
            channels = channels[None] if channels.ndim == 2 else channels
            if channels.ndim != 3 or len(channels) != len(self.inputs):
                expected = f"{len(self.inputs)} x H x W" if len(self.inputs) > 1 else "H x W"
                raise InputError(f"the image has the shape {channels.shape}: give {expected}")
            image = dict(zip(self.inputs, channels, strict=True))
        if missing := [name for name in self.inputs if name not in image]:
            raise InputError(f"the program reads {', '.join(missing)}: give an image for each")
        return run_on_arrays(self._stages(), image, noise=noise, seed=seed)

    def _stages(self) -> list[tuple[str, list[str]]]:
        """Each listing that starts from the inputs, with the registers of its outputs."""
        if "passes" not in self.details or self.details["parked"]:
            return [(self.listing, self.outputs)]
        homes = {
            name: (one["listing"], [home])
            for one in self.details["passes"]
            for name, home in one["outputs"].items()
        }
        return [homes[name] for name in self.outputs]

    def __repr__(self) -> str:
        return (
            f"<planish.Program: {self.macros} macros, {self.cycles} cycles, error {self.error:.4g}>"
        )

    def __str__(self) -> str:
        return self.listing

    def _repr_html_(self) -> str:
        size = (
            f"<b>{self.macros} macros</b>, {self.cycles} cycles, error {self.error:.4g}, verified"
        )
        return f"<p>{size}</p><pre>{html.escape(self.listing)}</pre>"
