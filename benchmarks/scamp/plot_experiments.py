"""Draws the CSV that the `experiments` example prints: plot_experiments.py RESULTS.csv OUT.png"""

import csv
import statistics
import sys
from collections import defaultdict

import matplotlib.pyplot as plt

PANELS = {
    "Traversals": ("Traversals, on pairs of 3x3 kernels", "states expanded"),
    "Size": ("Kernel size", "side of the kernel"),
    "Sparsity": ("Sparsity, in 5x5 kernels", "share of weights zeroed"),
    "Count": ("Number of 3x3 kernels", "kernels"),
}
NAMES = {
    "Cain": "Cain's order",
    "DepthFirst": "depth first",
    "BreadthFirst": "breadth first",
    "HeirOrdered": "heir-ordered",
    "AStar": "A*",
}


def main(results: str, output: str) -> None:
    lengths: dict[tuple[str, str], dict[float, list[int]]] = defaultdict(lambda: defaultdict(list))
    with open(results, newline="") as file:
        for row in csv.DictReader(file):
            lengths[row["experiment"], row["series"]][float(row["x"])].append(int(row["macros"]))
    figure, grid = plt.subplots(2, 2, figsize=(10, 7), layout="constrained")
    for axes, (panel, (title, label)) in zip(grid.flat, PANELS.items(), strict=True):
        for (experiment, series), points in lengths.items():
            if experiment == panel:
                means = [statistics.mean(macros) for macros in points.values()]
                axes.plot(list(points), means, marker="o", label=NAMES.get(series, series))
                axes.set_xscale("log" if panel == "Traversals" else "linear")
                axes.set_xticks(list(points), [f"{x:g}" for x in points])
        axes.set(title=title, xlabel=label, ylabel="mean macros")
        axes.grid(alpha=0.3)
        axes.legend()
    figure.savefig(output, dpi=90)


if __name__ == "__main__":
    main(*sys.argv[1:])
