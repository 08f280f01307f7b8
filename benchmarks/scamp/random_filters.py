"""Compiles seeded random filters, and has an independent checker judge each listing.

random_filters.py PLANISH CHECK_KERNEL.py COUNT
"""

import json
import random
import runpy
import subprocess
import sys
import tempfile
from typing import Any

NAMES = "ABCDEFGHIJKL"
SETS = [["--ops=all"], ["--ops=all"], ["--ops=basic"], ["--ops=bus", "--objective=cycles"]]


def random_filter(draw: random.Random) -> dict[str, Any]:
    """It leaves three registers spare, so a program always exists."""
    inputs, outputs = draw.choice([1, 1, 1, 2, 3]), draw.choice([1, 1, 2, 3])
    registers = list(NAMES[: max(6, inputs + outputs + 3)])
    most, density = draw.choice([1, 2, 4, 8, 20]), draw.uniform(0.2, 1) / inputs

    def cell() -> list[int]:
        return [draw.randint(-most, most) * (draw.random() < density) for _ in range(inputs)]

    def kernel() -> dict[str, Any]:
        rows, columns = (draw.choice([1, 2, 3, 3, 3, 4, 5]) for _ in range(2))
        array = [[cell() for _ in range(columns)] for _ in range(rows)]
        return {"depth": -draw.randint(0, 4), "array": array}

    return {
        "filter": {name: kernel() for name in draw.sample(registers, outputs)},
        "registerAllocator": {
            "availableRegisters": registers,
            "initialRegisters": draw.sample(registers, inputs),
        },
    }


def main() -> None:
    planish, checker, count = sys.argv[1:]
    check = runpy.run_path(checker)["check"]
    for seed in range(int(count)):
        draw = random.Random(seed)
        spec, flags = random_filter(draw), draw.choice(SETS)
        with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
            json.dump(spec, file)
            file.flush()
            command = [planish, "compile", file.name, "--work=200", "--threads=1", *flags]
            done = subprocess.run(command, capture_output=True, text=True)
        try:
            done.check_returncode()
            check(spec, done.stdout, "--ops=basic" in flags)
        except Exception as fault:
            sys.exit(f"seed {seed}: {fault}\n{json.dumps(spec)}\n{done.stderr}")
    print(f"the independent checker accepts the listings of all {count} random filters")


if __name__ == "__main__":
    main()
