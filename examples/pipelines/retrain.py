"""Retrain the dense tail of analognet2.pln on what the simulated chip counts.

The pipeline runs on the training digits, and on copies that are moved by a pixel. A 36-50-10
network is fitted to the counts, and replaces all that follows the pipeline's last comment.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Bytes = NDArray[np.uint8]

MARK = "# retrain.py writes the rest of this file.\n"
MOVES = [(0, 0), (0, 1), (0, -1), (1, 0), (-1, 0)]
# Only the middle of the array matters, and less is quicker to simulate.
ARRAY_SIZE = "40x40"
HIDDEN, CLASSES = 50, 10
BATCH, RATE, DECAY = 100, 0.01, 0.02
# Counts are shaken by so many events in training, which stands in for more digits.
JITTER = 1.0
LARGEST_WEIGHT = 127


def read_idx(path: Path) -> Bytes:
    data = path.read_bytes()
    shape = np.frombuffer(data, ">u4", data[3], 4)
    return np.frombuffer(data, np.uint8, offset=4 + 4 * data[3]).reshape(shape)


def simulate(planish: str, head: str, digits: Bytes, noise: str) -> Floats:
    """The counts that the pipeline's head gives for each digit."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "head.pln").write_text(head)
        header = bytes([0, 0, 8, 3]) + np.array(digits.shape, ">u4").tobytes()
        (folder / "digits").write_bytes(header + digits.tobytes())
        flags = ["--image", str(folder / "digits"), "--save", f"counts={folder / 'counts.npy'}"]
        command = [planish, "run", str(folder / "head.pln"), "--noise", noise, *flags]
        command += ["--size", ARRAY_SIZE]
        subprocess.run(command, check=True)
        counts: Floats = np.load(folder / "counts.npy")
    return counts


def gradients(layers: list[Floats], inputs: Floats, labels: Bytes) -> list[Floats]:
    """Of the mean cross-entropy, for each of the two weights and biases."""
    first, first_bias, second, second_bias = layers
    hidden = np.maximum(inputs @ first.T + first_bias, 0)
    scores = hidden @ second.T + second_bias
    error = np.exp(scores - scores.max(axis=1, keepdims=True))
    error /= error.sum(axis=1, keepdims=True)
    error[np.arange(len(labels)), labels] -= 1
    error /= len(labels)
    back = error @ second * (hidden > 0)
    return [back.T @ inputs, back.sum(axis=0), error.T @ hidden, error.sum(axis=0)]


def train(counts: Floats, labels: Bytes, steps: int) -> list[Floats]:
    """AdamW on standardised counts. The result takes the counts as they are."""
    random = np.random.default_rng(0)
    mean, spread = counts.mean(axis=0), counts.std(axis=0) + 1
    shapes = [(HIDDEN, counts.shape[1]), (HIDDEN,), (CLASSES, HIDDEN), (CLASSES,)]
    layers = [random.normal(0, 0.15, shape).astype(np.float32) for shape in shapes]
    moments = [np.zeros((2, *shape), np.float32) for shape in shapes]
    for step in range(steps):
        batch = random.integers(len(counts), size=BATCH)
        shaken = counts[batch] + JITTER * random.standard_normal(counts[batch].shape, np.float32)
        slopes = gradients(layers, (shaken - mean) / spread, labels[batch])
        for layer, moment, slope in zip(layers, moments, slopes, strict=True):
            moment[0] += 0.1 * (slope - moment[0])
            moment[1] += 0.01 * (slope**2 - moment[1])
            change = moment[0] / (np.sqrt(moment[1]) + 1e-8) + DECAY * layer
            layer -= RATE * (1 - step / steps) * change
    layers[0] /= spread
    layers[1] -= layers[0] @ mean
    return layers


def matrix(values: Floats) -> str:
    """Whole numbers of up to a byte, over a power of two."""
    divisor = 2.0 ** np.floor(np.log2(LARGEST_WEIGHT / np.abs(values).max()))
    rows = np.rint(np.atleast_2d(values) * divisor).astype(int)
    lines = "".join("    " + " ".join(map(str, row)) + "\n" for row in rows)
    return f"[\n{lines}] / {divisor:g}"


def tail(layers: list[Floats]) -> str:
    first, first_bias, second, second_bias = map(matrix, layers)
    return (
        f"hidden = relu(dense(counts, {first}, {first_bias}))\n"
        f"output digit = argmax(dense(hidden, {second}, {second_bias}))\n"
    )


def main() -> None:
    own = Path(__file__).with_name("analognet2.pln")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", type=Path, help="digits in an IDX file")
    parser.add_argument("labels", type=Path, help="their classes in an IDX file")
    parser.add_argument("--planish", default="planish", help="the program to run")
    parser.add_argument("--pipeline", type=Path, default=own)
    parser.add_argument("-o", "--output", type=Path, help="by default the pipeline itself")
    parser.add_argument("--noise", default="typical", help="the chip to train for")
    parser.add_argument("--copies", type=int, choices=range(1, 6), default=len(MOVES))
    parser.add_argument("--steps", type=int, default=30_000)
    flags = parser.parse_args()
    head = flags.pipeline.read_text().partition(MARK)[0] + MARK
    digits, labels = read_idx(flags.images), read_idx(flags.labels)
    moved = np.concatenate([np.roll(digits, move, (1, 2)) for move in MOVES[: flags.copies]])
    counts = simulate(flags.planish, head, moved, flags.noise)
    layers = train(counts, np.tile(labels, flags.copies), flags.steps)
    (flags.output or flags.pipeline).write_text(head + tail(layers))


if __name__ == "__main__":
    main()
