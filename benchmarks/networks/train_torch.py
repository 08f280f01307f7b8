"""Train small digit networks with PyTorch, and export them as users do.

Usage: train_torch.py SHARED FOLDER [NAME...]. Needs torch, onnx and onnxscript.
"""

import sys
from pathlib import Path
from typing import Any

import torch
from digits import read_digits
from torch import nn

EPOCHS, BATCH = 4, 50


def models() -> dict[str, Any]:
    def block(inputs: int, outputs: int, size: int, **rest: Any) -> list[Any]:
        return [nn.Conv2d(inputs, outputs, size, **rest), nn.BatchNorm2d(outputs), nn.ReLU()]

    def head(inputs: int) -> list[Any]:
        return [nn.Flatten(), nn.Linear(inputs, 10)]

    return {
        "digits": nn.Sequential(
            *block(1, 4, 3, padding=1),
            nn.MaxPool2d(2),
            *block(4, 8, 3),
            nn.MaxPool2d(2),
            *head(288),
        ),
        "lenet": nn.Sequential(
            *[nn.Conv2d(1, 6, 5, padding=2), nn.ReLU(), nn.AvgPool2d(2)],
            *[nn.Conv2d(6, 16, 5), nn.MaxPool2d(2), nn.ReLU()],
            *[nn.Flatten(), nn.Linear(400, 120), nn.ReLU(), nn.Linear(120, 84), nn.ReLU()],
            *[nn.Dropout(0.1), nn.Linear(84, 10), nn.LogSoftmax(1)],
        ),
        "separable": nn.Sequential(
            *block(1, 8, 3, stride=2, padding=1),
            *block(8, 8, 3, padding=1, groups=8),
            *block(8, 16, 1),
            *block(16, 24, 3, stride=2, padding=1, groups=2),
            *[nn.ZeroPad2d((0, 1, 0, 1)), nn.AvgPool2d(2), *head(384)],
        ),
        "deep": nn.Sequential(
            *block(1, 16, 3, padding=1),
            nn.MaxPool2d(3, 2, 1),
            *block(16, 16, 3, padding=1),
            nn.MaxPool2d(2),
            *block(16, 32, 3, padding=1),
            *[nn.AdaptiveAvgPool2d(1), *head(32)],
        ),
    }


def train(model: Any, images: Any, labels: Any) -> None:
    optimiser = torch.optim.Adam(model.parameters(), 0.005)
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(images)).split(BATCH):
            optimiser.zero_grad()
            nn.functional.cross_entropy(model(images[batch]), labels[batch]).backward()
            optimiser.step()
    model.eval()


def main() -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    shared, folder = map(Path, sys.argv[1:3])
    pixels, classes = read_digits(shared, "train5000")
    images, labels = torch.tensor(pixels[:, None]), torch.tensor(classes).long()
    for name, model in models().items():
        if name not in (sys.argv[3:] or [name]):
            continue
        train(model, images, labels)
        batch = {"input_names": ["image"], "dynamic_axes": {"image": {0: "batch"}}}
        torch.onnx.export(model, (images[:1],), folder / f"{name}.onnx", dynamo=False, **batch)
        torch.onnx.export(model, (images[:2],), folder / f"{name}-dynamo.onnx", dynamo=True)


if __name__ == "__main__":
    main()
