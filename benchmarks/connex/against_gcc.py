"""Runs generated loop nests on the simulated array and compares their output with gcc's.

Usage: against_gcc.py PLANISH COUNT [FIRST_SEED]
"""

import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import nests

# Small local stores make rows leave and come back, and loops run in tiles.
ARRAYS = [(32, 1), (32, 2), (32, 64), (64, 4), (128, 256), (128, 8), (1024, 2048)]


def check(planish: str, seed: int, folder: Path) -> int | None:
    """The number of loops that ran on the array, or None after a mismatch."""
    source, native = folder / "nest.c", folder / "nest"
    source.write_text(nests.program(seed))
    subprocess.run(["gcc", "-w", "-fwrapv", "-pipe", source, "-o", native], check=True)
    expected = subprocess.run([native], capture_output=True, check=True).stdout
    lanes, memory = random.Random(seed).choice(ARRAYS)
    flags = ["--lanes", str(lanes), "--memory", str(memory), "--json"]
    ours = subprocess.run([planish, "connex", "run", source, *flags], capture_output=True)
    if ours.returncode != 0 or ours.stdout != expected:
        print(f"seed {seed} differs with {' '.join(flags)}: {ours.stderr.decode()[:200]}")
        return None
    return int(json.loads(ours.stderr.splitlines()[-1])["loops_vectorised"])


def main() -> int:
    planish, count = sys.argv[1], int(sys.argv[2])
    first = int(sys.argv[3]) if len(sys.argv) > 3 else 0
    with tempfile.TemporaryDirectory() as folder:
        results = [check(planish, seed, Path(folder)) for seed in range(first, first + count)]
    mismatches, loops = results.count(None), sum(result or 0 for result in results)
    print(f"{count} programs, {loops} loops on the array, {mismatches} mismatches")
    return int(mismatches > 0 or loops < count)


if __name__ == "__main__":
    sys.exit(main())
