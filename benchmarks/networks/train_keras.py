"""Train small digit networks with Keras, and export them as users do.

Usage: train_keras.py SHARED FOLDER. Needs tensorflow and tf2onnx.
"""

import sys
from pathlib import Path
from typing import Any

import keras
from digits import read_digits
from keras import layers

EPOCHS, BATCH = 3, 50


def models() -> dict[str, list[Any]]:
    return {
        # The shape of the example in Keras's own documentation.
        "keras-wide": [
            *[layers.Conv2D(32, 3, activation="relu"), layers.MaxPooling2D()],
            *[layers.Conv2D(64, 3, activation="relu"), layers.MaxPooling2D()],
            *[layers.Flatten(), layers.Dropout(0.5)],
        ],
        "keras-normalised": [
            layers.Rescaling(2, -1),
            layers.Conv2D(8, 3, padding="same", activation="relu"),
            *[layers.BatchNormalization(momentum=0.9), layers.MaxPooling2D()],
            layers.Conv2D(12, 3, strides=2, padding="same"),
            *[layers.BatchNormalization(momentum=0.9), layers.ReLU()],
            layers.AveragePooling2D(2, padding="same"),
            *[layers.Flatten(), layers.Dense(32, activation="relu")],
        ],
    }


def main() -> None:
    keras.utils.set_random_seed(0)
    shared, folder = map(Path, sys.argv[1:3])
    images, labels = read_digits(shared, "train5000")
    for name, body in models().items():
        ends = keras.Input((28, 28, 1)), layers.Dense(10, activation="softmax")
        model = keras.Sequential([ends[0], *body, ends[1]])
        model.compile("adam", "sparse_categorical_crossentropy")
        model.fit(images[..., None], labels, BATCH, EPOCHS, verbose=0)
        model.export(folder / f"{name}.onnx", format="onnx")


if __name__ == "__main__":
    main()
