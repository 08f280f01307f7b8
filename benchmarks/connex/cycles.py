"""Runs the benchmark programs at several widths, checks them against gcc, and tables the cycles.

Usage: cycles.py PLANISH PROGRAM_FOLDER [--paper-sizes | CASE...]
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

LANES = [32, 128, 1024]
# Without F16C, the largest products of halves are very slow. Fusing would change their rounding.
GCC_FLAGS = ["-O2", "-march=native", "-ffp-contract=off"]
# The most cycles at 128 lanes.
LIMITS = {"matmul_bt": 140_000, "matmul_bt_512": 6_000_000}
PAPER_SIZES = [
    "dot_f16 -DN=65536",
    "covariance_f16 -DN=128",
    "correlation_f16 -DN=128",
    "filter2d -DN=1024",
    *(
        f"matmul_bt{kind} -DN={size}"
        for kind in ["", "_i32", "_f16"]
        for size in [128, 170, 256, 512, 1024]
    ),
    *(
        f"{name} -DN=2048{kind}"
        for kind in ["", " -DTYPE=int", " -DTYPE=_Float16 -DLEVELS=5"]
        for name in ["ssd", "sad"]
    ),
]


def measure(planish: str, folder: Path, case: str) -> list[int]:
    """The cycles at each width."""
    name, *defines = case.split()
    source = folder / f"{name}.c"
    with tempfile.TemporaryDirectory() as scratch:
        native = Path(scratch) / "native"
        subprocess.run(["gcc", *GCC_FLAGS, source, *defines, "-o", native, "-lm"], check=True)
        expected = subprocess.run([native], capture_output=True, check=True).stdout
    cycles = []
    for lanes in LANES:
        flags = [*defines, "--lanes", str(lanes), "--json"]
        ours = subprocess.run([planish, "connex", "run", source, *flags], capture_output=True)
        if ours.stdout != expected:
            sys.exit(f"{case} at {lanes} lanes differs from gcc: {ours.stderr.decode()}")
        statistics = json.loads(ours.stderr.splitlines()[-1])
        if statistics["loops_vectorised"] == 0 or statistics["fallbacks"] > 0:
            sys.exit(f"{case} at {lanes} lanes ran on the host")
        cycles.append(statistics["cycles"])
    return cycles


def main() -> None:
    planish, folder = sys.argv[1], Path(sys.argv[2])
    cases = sys.argv[3:] or sorted(source.stem for source in folder.glob("*.c"))
    if "--paper-sizes" in sys.argv:
        cases = PAPER_SIZES
    if not cases:
        sys.exit(f"there is no C program in {folder}")
    print("| Program |", " | ".join(f"{lanes} lanes" for lanes in LANES), "|")
    print("|---|" + "--:|" * len(LANES))
    for case in cases:
        cycles = measure(planish, folder, case)
        print(f"| `{case}` |", " | ".join(f"{count:,}" for count in cycles), "|", flush=True)
        if case in LIMITS and cycles[LANES.index(128)] > LIMITS[case]:
            sys.exit(f"{case} takes over {LIMITS[case]} cycles")


if __name__ == "__main__":
    main()
