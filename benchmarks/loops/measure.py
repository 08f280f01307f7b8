"""Measures the loop compiler: `measure.py PLANISH functions|mri|graphs|plans|errors`."""

import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
MRI = HERE.parent.parent / "examples" / "loops" / "mri.loop"
FUNCTIONS = ["sin", "cos", "exp", "log", "tanh"]
TIERS = {"fast": "3.5", "precise": "1"}
# Instructions for random graphs, with the number of registers that each reads.
OPERANDS = {"fa": 2, "fm": 2, "fma": 3, "a": 2, "xor": 2, "selb": 3, "mpy": 2}
OPERANDS |= {"shl": 2, "fi": 2, "shufb": 3, "rotqby": 2, "frest": 1}


def output(*command: object) -> str:
    words = [str(word) for word in command]
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


def loop(planish: str, *arguments: object) -> Any:
    return json.loads(output(planish, "loop", *arguments, "--json"))


def functions(planish: str, folder: Path) -> None:
    """Both tiers' C files against libmvec and SLEEF (Debian's libsleef-dev)."""
    for name in FUNCTIONS:
        for tier, ulp in TIERS.items():
            code = loop(planish, "function", name, "--ulp", ulp, "--emit", "c")["code"]
            renamed = code.replace(f"planish_{name}", f"{tier}_{name}")
            (folder / f"{tier}_{name}.c").write_text(renamed)
    sources = [HERE / "functions.c", *folder.glob("*.c")]
    flags = ["-O2", "-mavx2", "-mfma", "-lmvec", "-lsleef", "-lm"]
    output("gcc", *sources, *flags, "-o", folder / "bench")
    rows = [line.split() for line in output(folder / "bench").splitlines()]
    print("ns per element: 3.5 ulp, libmvec, 1 ulp, SLEEF u10")
    print("\n".join(" ".join(row) for row in rows))
    for label, ours in [("3.5 ulp over libmvec", 1), ("1 ulp over SLEEF", 3)]:
        ratios = [float(row[ours + 1]) / float(row[ours]) for row in rows]
        print(f"{label}: {statistics.geometric_mean(ratios):.2f} times as fast")


def mri(planish: str, folder: Path) -> None:
    """The MRI loop, as C and as native code, against the fastest plain C."""
    loop(planish, "build", MRI, "--emit", "c", "-o", folder / "mri.c")
    output("gcc", "-O2", "-c", folder / "mri.c", "-o", folder / "mri.o")
    generated: list[float] = []
    plain: list[float] = []
    for extra in [[], ["-ffast-math"]]:
        flags = ["-O3", "-march=native", *extra, "-lm"]
        output("gcc", HERE / "mri.c", folder / "mri.o", *flags, "-o", folder / "bench")
        ours, *others = map(float, output(folder / "bench").split())
        generated.append(ours)
        plain += others
    native = loop(planish, "run", MRI, "--repeat", 5000)["ns_per_iteration"]
    print("plain C, ns per sample:", *(f"{each:.1f}" for each in plain))
    for label, each in [("C file", min(generated)), ("native code", native)]:
        print(f"{label}: {each:.1f} ns, {min(plain) / each:.2f} times as fast")


def random_graph(seed: int) -> str:
    """20 to 100 instructions with carries. Each unused value goes to an output."""
    choose = random.Random(seed)
    carries = [f"c{index}" for index in range(choose.randint(0, 4))]
    names, lines, used = ["x", "y", *carries], [], set()
    for index in range(choose.randint(20, 100)):
        mnemonic, count = choose.choice(list(OPERANDS.items()))
        operands = choose.choices(names[-choose.choice([6, 100]) :], k=count)
        lines.append(f"t{index} = {mnemonic} {', '.join(operands)}")
        used.update(operands)
        names.append(f"t{index}")
    lines += [f"next {carry} = {choose.choice(names)}" for carry in carries]
    lines += [f"out z{n}\nstore z{n}, {n}" for n in names if n not in used]
    declared = [f"carry {carry} = 1.5" for carry in carries]
    return "\n".join(["graph 1", "iterations 50", "in x, y", *declared, *lines])


def graphs(planish: str, folder: Path) -> None:
    """How many random graphs reach their bound. Each also runs against the interpreter."""
    excess = []
    for seed in range(500):
        (folder / "random.graph").write_text(random_graph(seed))
        routine = loop(planish, "run", folder / "random.graph")["routines"][0]
        excess.append(routine["interval"] - routine["bound"])
    print(f"{excess.count(0)} of {len(excess)} at their bound; worst: +{max(excess)}")


def plans(planish: str, folder: Path) -> None:
    """A ring of eight cores that fetch, compute, hand on and answer: a million steps."""
    lines = ["plan 1"]
    for core in range(8):
        after, before = (core + 1) % 8, (core - 1) % 8
        lines.append(f"core {core}")
        for turn in range(12500):
            block = (turn * 8 + core) * 1024
            lines += [
                f"get 0+1024 from main {block} tag 0",
                f"put 4096+1024 to core {after} 8192 tag 1",
                f"signal core {after} bit 0 tag 1 fence",
                "wait 0 1",
                "await 0",
                "call step reads 0+1024 8192+1024 writes 4096+1024 2048+1024",
                f"signal core {before} bit 1 tag 2",
                f"put 2048+1024 to main {block} tag 3",
                "await 1",
                "wait 2 3",
            ]
    (folder / "ring.plan").write_text("\n".join(lines))
    seconds = []
    for _ in range(5):
        start = time.perf_counter()
        steps = loop(planish, "verify", folder / "ring.plan")["steps"]
        seconds.append(time.perf_counter() - start)
    print(f"{steps} steps read and verified in {min(seconds):.2f} s")


def errors(planish: str, _: Path) -> None:
    """Each AVX2 function's error over all 2^32 inputs."""
    for name in [*FUNCTIONS, "sincos"]:
        for ulp in TIERS.values():
            found = loop(planish, "function", name, "--ulp", ulp, "--exhaustive")
            print(name, ulp, found["max_ulp"], found["worst_input"], flush=True)


if __name__ == "__main__":
    jobs = {job.__name__: job for job in [functions, mri, graphs, plans, errors]}
    with tempfile.TemporaryDirectory() as scratch:
        jobs[sys.argv[2]](sys.argv[1], Path(scratch))
