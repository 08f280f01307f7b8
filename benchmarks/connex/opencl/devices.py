"""Runs kernels of the form `run(a, b, out, n)` through PyOpenCL.

The loader must see both drivers: OCL_ICD_VENDORS names a folder with both .icd files.
"""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

PLANISH = "Planish"
POCL = "Portable Computing Language"
COUNT = 1024

Shorts = NDArray[np.int16]
Sizes = tuple[int, ...]


def inputs(seed: int, count: int = COUNT) -> tuple[Shorts, Shorts]:
    """The same numbers as the Rust tests make: a hash of each index."""
    mixed = (np.arange(2 * count, dtype=np.uint32) + np.uint32(seed * 4096 + 1)) * 2654435761
    mixed = (mixed ^ mixed >> 15) * 2246822519
    values = (mixed >> 13).astype(np.int16)
    return values[:count], values[count:]


def sizes(source: str) -> tuple[Sizes, Sizes]:
    """The global and local sizes, from a first line like `// global: 32 32 local: 16 8`."""
    found = re.match(r"// global: ([\d ]+) local: ([\d ]+)", source)
    if not found:
        return (COUNT,), (128,)
    return tuple(map(int, found[1].split())), tuple(map(int, found[2].split()))


@dataclass
class Run:
    out: Shorts
    event: Any


class Device:
    def __init__(self, platform: str) -> None:
        found = [it for it in cl.get_platforms() if it.name == platform]
        if not found:
            raise SystemExit(f"the loader finds no platform called {platform}")
        self.context = cl.Context(found[0].get_devices())
        self.queue = cl.CommandQueue(
            self.context, properties=cl.command_queue_properties.PROFILING_ENABLE
        )

    def buffer(self, values: NDArray[Any]) -> Any:
        return cl.Buffer(self.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)

    def build(self, source: str) -> Any:
        return cl.Program(self.context, source).build(["-w"])

    def run(self, source: str, a: Shorts, b: Shorts) -> Run:
        out = np.zeros_like(a)
        buffers = [self.buffer(values) for values in (a, b, out)]
        event = self.build(source).run(self.queue, *sizes(source), *buffers, np.int32(len(a)))
        cl.enqueue_copy(self.queue, out, buffers[2], wait_for=[event])
        return Run(out, event)
