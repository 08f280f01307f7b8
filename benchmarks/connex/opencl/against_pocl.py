"""Compares our results with PoCL's: against_pocl.py [--generated FIRST COUNT] FOLDER..."""

import argparse
import zlib
from pathlib import Path

import numpy as np
from devices import PLANISH, POCL, Device, inputs
from generated import generate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--generated", nargs=2, type=int, default=(0, 0))
    parser.add_argument("folders", nargs="*", type=Path)
    arguments = parser.parse_args()
    first, count = arguments.generated
    files = [path for folder in arguments.folders for path in sorted(folder.glob("*.cl"))]
    sources = {path.name: path.read_text() for path in files}
    sources |= {f"seed {seed}": generate(seed) for seed in range(first, first + count)}
    ours, theirs = Device(PLANISH), Device(POCL)
    failures = 0
    for name, source in sources.items():
        run, expected = ours.run(source, *inputs(0)), theirs.run(source, *inputs(0)).out
        wrong = np.flatnonzero(run.out != expected)
        time = run.event.profile.end - run.event.profile.start
        verdict = f"{len(wrong)} values differ, first at {wrong[0]}" if len(wrong) else "equal"
        print(f"{name:24} {time:>11} ns  crc {zlib.crc32(expected.tobytes()):08x}  {verdict}")
        failures += len(wrong) > 0
    if failures or not sources:
        raise SystemExit(f"{failures} of {len(sources)} kernels differ")


if __name__ == "__main__":
    main()
