"""Measures the error of each mathematical built-in against doubles, in units of the last place.

Fails if one passes the bound of OpenCL 1.2's full profile, or differs on a zero, infinity or NaN.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyopencl as cl
from devices import PLANISH, Device
from numpy.typing import NDArray
from scipy import special

COUNT = 4096
EDGES = [0, 1, 0.5, 2, 3, 1e-45, 1e-38, 3.4e38, 88.7, 89.2, 103, 0.99999994, np.inf, np.nan]

# Each call with its bound and its reference.
FUNCTIONS: dict[str, tuple[float, Callable[..., Any]]] = {
    "sqrt(x)": (0.5, np.sqrt),
    "rsqrt(x)": (2, lambda x: 1 / np.sqrt(x)),
    "cbrt(x)": (2, np.cbrt),
    "exp(x)": (3, np.exp),
    "exp2(x)": (3, np.exp2),
    "exp10(x)": (3, lambda x: 10**x),
    "expm1(x)": (3, np.expm1),
    "log(x)": (3, np.log),
    "log2(x)": (3, np.log2),
    "log10(x)": (3, np.log10),
    "log1p(x)": (2, np.log1p),
    "pow(x, y)": (16, np.power),
    "hypot(x, y)": (4, np.hypot),
    "fmod(x, y)": (0, np.fmod),
    "sin(x)": (4, np.sin),
    "cos(x)": (4, np.cos),
    "tan(x)": (5, np.tan),
    "asin(x)": (4, np.arcsin),
    "acos(x)": (4, np.arccos),
    "atan(x)": (5, np.arctan),
    "atan2(x, y)": (6, np.arctan2),
    "sinh(x)": (4, np.sinh),
    "cosh(x)": (4, np.cosh),
    "tanh(x)": (5, np.tanh),
    "asinh(x)": (4, np.arcsinh),
    "acosh(x)": (4, np.arccosh),
    "atanh(x)": (5, np.arctanh),
    "erf(x)": (16, special.erf),
    "erfc(x)": (16, special.erfc),
}


def operands() -> list[NDArray[np.float32]]:
    """Every pair of edge cases, then any bits, then numbers of everyday sizes."""
    random = np.random.default_rng(1)
    edges = np.array(EDGES + [-float(edge) for edge in EDGES])
    return [
        np.concatenate(
            [
                pairs.ravel().astype(np.float32),
                random.integers(2**32, size=COUNT // 4, dtype=np.uint32).view(np.float32),
                (random.normal(size=COUNT) * 2 ** random.uniform(-6, 6, COUNT)).astype(np.float32),
            ]
        )[:COUNT]
        for pairs in np.meshgrid(edges, edges)
    ]


def errors(found: NDArray[np.float32], exact: NDArray[np.float64]) -> NDArray[np.float64]:
    rounded = exact.astype(np.float32)
    step = 2.0 ** (np.maximum(np.frexp(exact)[1], -125) - 24)
    agrees = (found.view(np.uint32) == rounded.view(np.uint32)) | np.isnan(found) & np.isnan(exact)
    is_special = ~np.isfinite(rounded) | ~np.isfinite(found) | (exact == 0)
    return np.where(is_special, np.where(agrees, 0, np.inf), abs(found - exact) / step)


def main() -> None:
    device, (x, y), failures = Device(PLANISH), operands(), []
    for call, (bound, reference) in FUNCTIONS.items():
        source = f"""kernel void run(global float *xs, global float *ys) {{
            float x = xs[get_global_id(0)], y = ys[get_global_id(0)];
            xs[get_global_id(0)] = {call};
        }}"""
        found, buffers = np.empty_like(x), [device.buffer(x), device.buffer(y)]
        event = device.build(source).run(device.queue, (COUNT,), None, *buffers)
        cl.enqueue_copy(device.queue, found, buffers[0])
        with np.errstate(all="ignore"):
            given = [x.astype(float), y.astype(float)][: 1 + call.count(",")]
            error = errors(found, reference(*given))
        at, cycles = error.argmax(), (event.profile.end - event.profile.start) / 10 / (COUNT / 128)
        print(
            f"{call:12} {error[at]:5.2f} ulp at {x[at]:.9g}, {y[at]:.9g}; {cycles:.0f} cycles a row"
        )
        failures += [call] if error[at] > bound else []
    if failures:
        raise SystemExit(f"past their bounds: {', '.join(failures)}")


if __name__ == "__main__":
    main()
