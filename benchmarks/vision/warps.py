"""Cycles of some warps, and their error under typical noise.

Usage: python warps.py PLANISH PHOTO
"""

import json
import subprocess
import sys
import tempfile

import numpy as np
from numpy.typing import NDArray
from PIL import Image

WARPS = ["--rotate 5", "--rotate 30", "--rotate 90", "--zoom 0.5", "--zoom 2"]


def warp(planish: str, photo: str, flags: str) -> tuple[NDArray[np.float64], int]:
    with tempfile.TemporaryDirectory() as folder:
        command = [planish, "warp", photo, *flags.split(), "-o", f"{folder}/out.png", "--json"]
        result = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
        return np.asarray(Image.open(f"{folder}/out.png"), dtype=np.float64), result["cycles"]


def main(planish: str, photo: str) -> None:
    for flags in WARPS:
        clean, cycles = warp(planish, photo, flags)
        noisy, _ = warp(planish, photo, f"{flags} --noise typical")
        print(f"| `{flags}` | {cycles:,} | {np.sqrt(np.mean((noisy - clean) ** 2)):.1f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
