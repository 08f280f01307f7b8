"""Builds the C that `planish loop` writes, and checks what it computes."""

import ctypes
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

FUNCTIONS = ["sin", "cos", "exp", "log", "tanh"]
KERNEL = """
const N = 2051
kernel mixed {
    in x: f32[N + 2]
    in k: i32[N] within 0..=5
    out y: f32[N + 2, 2] = 4
    out total: f32 = 1
    out last: i32
    out grid: f32[8, 16]
    for n in 0..N {
        y[n + 1] = [sin(x[n] * 1e8) * x[n + 2], exp(x[k[n]])]
        total += x[n]^2
        last = xor(last * 3, k[n])
        for j in 0..2 {
            for i in 0..7 { grid[k[n] + j, k[n] + i] += x[n + j] * (i + x[n]) }
        }
    }
}
"""


def loop(*arguments: object) -> Any:
    words = [sys.argv[1], "loop", *map(str, arguments), "--json"]
    return json.loads(subprocess.run(words, check=True, stdout=subprocess.PIPE).stdout)


def library(code: str, path: Path) -> ctypes.CDLL:
    flags = ["-O2", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "-xc", "-"]
    subprocess.run(["gcc", *flags, "-o", str(path)], input=code.encode(), check=True)
    return ctypes.CDLL(str(path))


def pointer(array: NDArray[Any]) -> ctypes.c_void_p:
    return ctypes.c_void_p(array.ctypes.data)


def check_function(name: str, ulp: float, folder: Path) -> None:
    code = loop("function", name, "--ulp", ulp, "--emit", "c")["code"]
    function = getattr(library(code, folder / f"{name}{ulp}.so"), f"planish_{name}")
    x = np.arange(0, 2**32, 4099, dtype=np.uint64).astype(np.uint32).view(np.float32)
    y = np.full(len(x) + 1, 7, dtype=np.float32)
    function(pointer(x), pointer(y), ctypes.c_size_t(len(x)))
    with np.errstate(all="ignore"):
        exact = getattr(np, name)(x.astype(np.float64))
        rounded = exact.astype(np.float32)
        close = np.abs(y[:-1] - exact) <= ulp * np.spacing(np.abs(rounded)).astype(float)
    same = (y[:-1] == rounded) | (np.isnan(y[:-1]) & np.isnan(exact))
    if not np.all(close | same) or y[-1] != 7:
        sys.exit(f"{name} is not within {ulp} ulp, or writes past its end")


def check_kernel(folder: Path) -> None:
    source = folder / "mixed.loop"
    source.write_text(KERNEL)
    random = np.random.default_rng(0)
    x = random.uniform(-1, 1, 2053).astype(np.float32)
    k = random.integers(0, 6, 2051).astype(np.int32)
    np.savetxt(folder / "x", x)
    np.savetxt(folder / "k", k)
    inputs = [f"--input={name}={folder / name}" for name in "xk"]
    expected = loop("run", source, "--target", "avx2", *inputs)["outputs"].values()
    kinds = {"f32": np.float32, "i32": np.int32}
    wanted = [np.array(each["values"], kinds[each["element"]]) for each in expected]
    found = [np.zeros_like(array) for array in wanted]
    built = library(loop("build", source, "--emit", "c")["code"], folder / "mixed.so")
    built.planish_mixed(*map(pointer, [x, k, *found]))
    if not all(map(np.array_equal, found, wanted)):
        sys.exit("the kernel's C differs from its native code")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for function_name in FUNCTIONS:
            for tier in [3.5, 1]:
                check_function(function_name, tier, Path(scratch))
        check_kernel(Path(scratch))
    print("loops: the C files agree with numpy and with the native code")
