"""Checks `planish run` against SciPy, and `planish explain`'s noise against `planish run`'s.

Usage: accuracy.py PLANISH SHARED
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy.ndimage import correlate

Floats = NDArray[np.float64]

# Exact sums can need more bits than a float32 has.
MOST_ERROR = 1e-3
MOST_NOISE_ERROR = 0.1
# Photos are scaled so that no value saturates, which the prediction leaves out.
SAFE_RANGE = 100


def planish(*arguments: object) -> Any:
    command = [sys.argv[1], *map(str, arguments), "--json"]
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)


def kernels(entry: Any, depth: int, channels: int) -> Floats:
    """The weights of one output as rounded, shaped (channel, row, column)."""
    entry = entry if isinstance(entry, dict) else {"array": entry}
    rows = entry["array"]
    weights = np.zeros((channels, len(rows), max(map(len, rows))))
    for y, row in enumerate(rows):
        for x, cell in enumerate(row):
            values = cell if isinstance(cell, list) else [cell]
            weights[: len(values), y, x] = values
    scaled = weights * entry.get("scale", 1) * 2.0 ** entry.get("depth", 0)
    return np.asarray(np.floor(scaled * 2**depth + 0.5) / 2**depth)


def simulate(
    listing: Path, inputs: dict[str, Floats], outputs: list[str], *flags: object
) -> dict[str, Floats]:
    """The first input is a stack of frames, and each further one a single picture."""
    folder, words = listing.parent, []
    for index, (name, values) in enumerate(inputs.items()):
        path = folder / f"in-{name}.npy"
        np.save(path, values.astype(np.float32))
        words += ["--load", f"{name}={path}"] if index else ["--image", str(path)]
    for name in outputs:
        words += ["--save", f"{name}={folder / name}.npy"]
    planish("run", listing, *words, *flags)
    return {name: np.load(folder / f"{name}.npy").astype(np.float64) for name in outputs}


def judge(path: Path, photos: Floats, listing: Path) -> tuple[float, float]:
    """The largest error of a value, and the largest relative error of a predicted noise."""
    spec = json.loads(path.read_text())
    compiled = planish("compile", path, "--work", 300)
    listing.write_text(compiled["listing"])
    explained = planish("explain", listing)
    names = spec["registerAllocator"]["initialRegisters"]
    inputs = {name: photos[index] if index else photos for index, name in enumerate(names)}
    outputs, border = list(spec["filter"]), compiled["border"] + 1
    inside = (..., slice(border, -border), slice(border, -border))

    clean = simulate(listing, inputs, outputs)
    scale = SAFE_RANGE / 128 / max(explained["largest_magnitude"], 1)
    small = {name: values * scale for name, values in inputs.items()}
    first, second = (
        simulate(listing, small, outputs, "--noise", "typical", "--seed", seed) for seed in (1, 2)
    )
    errors, misses = [], []
    for name in outputs:
        weights = kernels(spec["filter"][name], compiled["approximation_depth"], len(names))
        expected = sum(
            correlate(np.broadcast_to(values, photos.shape), kernel[None])
            for values, kernel in zip(inputs.values(), weights, strict=True)
        )
        errors.append(np.abs(clean[name] - expected)[inside].max())
        measured = (first[name] - second[name])[inside].std() / np.sqrt(2)
        misses.append(abs(explained["registers"][name]["noise"] / measured - 1))
    return max(errors), max(misses)


def main() -> None:
    shared = Path(sys.argv[2])
    files = sorted((shared / "data/photos").glob("*.png"))
    photos = np.stack([np.asarray(Image.open(f).convert("L"), np.float64) - 128 for f in files])
    with tempfile.TemporaryDirectory() as folder:
        results = {
            path.stem: judge(path, photos, Path(folder) / "listing.txt")
            for path in sorted(shared.glob("kernels/*/*.json"))
        }
    error, miss = np.max(list(results.values()), axis=0)
    print(f"{len(results)} filters on {len(files)} photos: largest error {error:g}")
    print(f"predicted noise is off by at most {miss:.1%}")
    failed = {k: v for k, v in results.items() if v[0] > MOST_ERROR or v[1] > MOST_NOISE_ERROR}
    sys.exit(f"failed: {failed}" if failed else 0)


if __name__ == "__main__":
    main()
