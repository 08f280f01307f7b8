"""Times one bus step in `planish run` and in NumPy, on one thread.

Usage: speed.py PLANISH
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

SIDE = 256
REPEATS = 40
FRAMES = 10
TRIALS = 5

# The steps of examples/scamp/sobel.txt with its output in D, so that it can repeat: the register
# written, those read, and how many rows and columns the value moves.
LISTING = """movx(B, A, north); add(B, A, B); movx(C, B, south); add(B, B, C);
movx(C, B, east); subx(D, B, west, C);"""
STEPS = [
    *[("T", "A", 1, 0), ("B", "T", 0, 0), ("T", "AB", 0, 0), ("B", "T", 0, 0)],
    *[("T", "B", -1, 0), ("C", "T", 0, 0), ("T", "BC", 0, 0), ("B", "T", 0, 0)],
    *[("T", "B", 0, -1), ("C", "T", 0, 0), ("T", "B", 0, 1), ("D", "TC", 0, 0)],
]


def seconds(work: Callable[[], object]) -> float:
    """The least time of several trials."""
    times = []
    for _ in range(TRIALS):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def span(move: int) -> slice:
    return slice(max(move, 0), SIDE + min(move, 0))


def numpy_frame(is_noisy: bool, counts_range: bool) -> int:
    random = np.random.default_rng(0)
    planes = {name: random.standard_normal((SIDE, SIDE), np.float32) for name in "ABCDT"}
    fixed, outside = planes["A"] * 0.09 + 20, 0
    for written, read, down, across in STEPS * REPEATS:
        value = -planes[read[0]]
        for name in read[1:]:
            value -= planes[name]
        if down or across:
            moved = np.zeros_like(value)
            moved[span(down), span(across)] = value[span(-down), span(-across)]
            value = moved
        if is_noisy:
            value = value * 0.99965 + fixed + 0.16 * random.standard_normal(value.shape, np.float32)
        if counts_range:
            outside += int(np.count_nonzero(np.abs(value) > 128))
        planes[written] = np.clip(value, -160, 160) if is_noisy else value
    return outside


def main() -> None:
    steps = len(STEPS) * REPEATS
    with tempfile.TemporaryDirectory() as folder:
        listing = Path(folder) / "listing.txt"
        listing.write_text(LISTING * REPEATS)
        for noise in ("none", "typical"):
            command = [sys.argv[1], "run", str(listing), "--noise", noise, "--threads", "1"]
            command += ["--frames", str(FRAMES)]
            run = partial(subprocess.run, command, check=True, capture_output=True)
            ours = seconds(run) / FRAMES / steps * 1e6
            print(f"{noise}: planish {ours:.1f} us a step")
            for counts_range in (True, False):
                theirs = seconds(partial(numpy_frame, noise != "none", counts_range)) / steps * 1e6
                kind = "counting" if counts_range else "not counting"
                print(f"  NumPy, {kind} the range: {theirs:.1f} us, {theirs / ours:.1f} times")


if __name__ == "__main__":
    main()
