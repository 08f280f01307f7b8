"""Accuracy and cost of ONNX models on the test digits, as rows of a Markdown table."""

import argparse
import time
from pathlib import Path

from digits import evaluate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("planish")
    parser.add_argument("shared", type=Path)
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--frames", default="2000")
    parser.add_argument("--noise", nargs="+", default=["none", "typical", "measured"])
    flags = parser.parse_args()
    print("| Model | Noise | Cycles | Float | Simulated | Out of range | Seconds |")
    for model in flags.models:
        for noise in flags.noise:
            start, extra = time.monotonic(), ["--noise", noise, "--frames", flags.frames]
            report = evaluate(flags.planish, flags.shared, model, *extra)
            print(
                f"| {model.stem} | {noise} | {report['cycles']:,} | {report['float_accuracy']:.2%} "
                f"| {report['accuracy']:.2%} | {report['out_of_range_share']:.6%} "
                f"| {time.monotonic() - start:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
