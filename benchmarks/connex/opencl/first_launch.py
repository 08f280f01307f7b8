"""Times source to first finished launch, ours against PoCL's with its cache off.

Usage: first_launch.py FILE...   Each kernel gets a new process for each driver, and the time
is taken twice in it: cold, and again for the same kernel under another name once all is loaded.
"""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pyopencl as cl
from devices import COUNT, PLANISH, POCL, Device, inputs, sizes

ROUNDS = 3


def measure(platform: str, source: str) -> None:
    """Calls the driver through PyOpenCL's thin layer, whose upper one generates Python code."""
    device = Device(platform)
    a, b = inputs(0)
    arguments = [device.buffer(a), device.buffer(b), device.buffer(a), np.int32(COUNT)]
    for name in ("cold", "warm"):
        start = time.perf_counter()
        program = cl._cl._Program(device.context, source)
        program._build(options=f"-w -Drun={name}".encode())
        (kernel,) = program.all_kernels()
        for index, argument in enumerate(arguments):
            kernel.set_arg(index, argument)
        cl.enqueue_nd_range_kernel(device.queue, kernel, *sizes(source)).wait()
        print(1000 * (time.perf_counter() - start))


def milliseconds(platform: str, path: Path) -> list[float]:
    command = [sys.executable, "-B", __file__, "--measure", platform, str(path)]
    environment = os.environ | {"POCL_KERNEL_CACHE": "0"}
    runs = [subprocess.check_output(command, env=environment).split() for _ in range(ROUNDS)]
    return [statistics.median(map(float, times)) for times in zip(*runs, strict=True)]


def main() -> None:
    if sys.argv[1] == "--measure":
        return measure(sys.argv[2], Path(sys.argv[3]).read_text())
    print("| Kernel | Ours, cold | PoCL, cold | Ratio | Ours, warm | PoCL, warm | Ratio |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for path in map(Path, sys.argv[1:]):
        pairs = zip(milliseconds(PLANISH, path), milliseconds(POCL, path), strict=True)
        cells = [f"{ours:.1f} ms | {theirs:.0f} ms | {theirs / ours:.0f}" for ours, theirs in pairs]
        print(f"| `{path.stem}` | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
