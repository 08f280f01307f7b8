"""How time and memory grow when an input is ten times as long.

growth.py PLANISH
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np


def text(head: str, line: str, tail: str = "") -> Callable[[Path, int], object]:
    def write(path: Path, size: int) -> object:
        return path.write_text(
            head + "".join(line.replace("@", str(n)) for n in range(size)) + tail
        )

    return write


def kernel(path: Path, taps: int) -> None:
    np.savetxt(path, np.random.default_rng(0).integers(1, 8, (taps // 20, 20)), "%d")


def stack(path: Path, frames: int) -> None:
    np.save(path, np.zeros((frames, 256, 256), np.float32))


C_LOOP = "  for (int i = 0; i < 256; i++) a[i] += @;\n"
# What grows, its file and usual size, how to write it, and the command.
CASES: list[tuple[str, str, int, Callable[[Path, int], object], str]] = [
    ("taps of a kernel", "k.csv", 120, kernel, "compile k.csv --work=0"),
    ("lines of a listing", "l.txt", 1000, text("", "movx(B, A, north);\n"), "run l.txt"),
    ("frames", "s.npy", 100, stack, "run l0.txt --image s.npy --save B=out.npy"),
    (
        "loops in C",
        "p.c",
        50,
        text("short a[256];\nint main() {\n", C_LOOP, "}\n"),
        "connex run p.c",
    ),
    ("lines of assembly", "a.s", 5000, text("", "nop\n"), "connex asm a.s -o a.bin"),
]


def measured(command: list[str], folder: str) -> tuple[float, float]:
    """Seconds of processor time, and megabytes at the peak."""
    # A child of this process would report this process's memory as its own peak.
    report = Path(folder, "usage")
    timed = ["/usr/bin/time", "-f", "%U %S %M", "-o", os.fspath(report), *command]
    subprocess.run(timed, cwd=folder, check=True, capture_output=True)
    user, system, kilobytes = map(float, report.read_text().split())
    return user + system, kilobytes / 1024


def main() -> None:
    planish = os.path.abspath(sys.argv[1])
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "l0.txt").write_text("movx(B, A, north);\n")
        for name, file, usual, write, words in CASES:
            cells = []
            for size in (usual, 10 * usual):
                write(Path(folder, file), size)
                seconds, megabytes = measured([planish, *words.split()], folder)
                cells.append(f"{size}: {seconds:.2f} s, {megabytes:.0f} MB")
            print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
