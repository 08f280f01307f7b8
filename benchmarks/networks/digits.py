"""The shared MNIST digits, and `planish net` on them."""

import json
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


def files(shared: Path, name: str) -> tuple[Path, Path]:
    folder = shared / "data/mnist"
    return folder / f"{name}-images-idx3-ubyte", folder / f"{name}-labels-idx1-ubyte"


def read_digits(shared: Path, name: str) -> tuple[NDArray[np.float32], NDArray[np.uint8]]:
    """Pixels over 255, and labels."""
    images, labels = files(shared, name)
    pixels = np.fromfile(images, np.uint8, offset=16).reshape(-1, 28, 28)
    return (pixels / 255).astype(np.float32), np.fromfile(labels, np.uint8, offset=8)


def evaluate(planish: str, shared: Path, model: Path, *flags: str) -> dict[str, Any]:
    """Calibrates on the training digits, and runs the test digits."""
    images, labels = files(shared, "test2000")
    data = ["--calibrate", files(shared, "train5000")[0], "--eval", images, "--labels", labels]
    command = [planish, "net", str(model), *map(str, data), "--json", *flags]
    report: dict[str, Any] = json.loads(subprocess.check_output(command))
    return report
