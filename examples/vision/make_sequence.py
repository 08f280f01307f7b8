"""Cuts frames with known motion from a photo, for `planish odometry`.

Writes OUT, which is an .npy stack or a folder of PNG files, and the true poses as CSV beside it.
The view wanders over the photo, which should be about 512 pixels a side or more.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

SIDE = 256
Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Motion:
    frames: int = 200
    speed: float = 2.6
    roll: float = 0.0
    zoom: float = 1.0
    moving_object: bool = False
    seed: int = 0
    object_photo: Path | None = None


def poses(motion: Motion, photo_side: int) -> Floats:
    """Rows of x, y, roll and zoom. The view's centre goes round an ellipse about the photo's."""
    random = np.random.default_rng(motion.seed)
    turn = np.radians(min(abs(motion.roll), 45))
    view = SIDE / 2 * (np.cos(turn) + np.sin(turn)) / min(motion.zoom, 1)
    radius = max(0.9 * (photo_side / 2 - view), 1)
    angle = random.uniform(0, 2 * np.pi) + np.arange(motion.frames) * motion.speed / radius
    path = radius * (np.cos(angle) + 1j * random.uniform(0.6, 1) * np.sin(angle))
    path *= np.exp(1j * random.uniform(0, np.pi))
    share = np.linspace(0, 1, motion.frames)
    return np.column_stack([path.real, path.imag, motion.roll * share, motion.zoom**share])


def view_of(photo: Floats, pose: Floats) -> Floats:
    x, y, roll, zoom = pose
    down, across = np.mgrid[:SIDE, :SIDE] - (SIDE - 1) / 2
    place = (across + 1j * down) * np.exp(1j * np.radians(roll)) / zoom + x + 1j * y
    rows, columns = place.imag + (photo.shape[0] - 1) / 2, place.real + (photo.shape[1] - 1) / 2
    view: Floats = ndimage.map_coordinates(photo, [rows, columns], order=1, mode="reflect")
    return view


def read_photo(path: Path) -> Floats:
    return np.asarray(Image.open(path).convert("L"), dtype=np.float64)


def sequence(path: Path, motion: Motion) -> tuple[NDArray[np.uint8], Floats]:
    """The frames, and their poses against the first."""
    photo = read_photo(path)
    truth = poses(motion, min(photo.shape))
    frames = np.stack([view_of(photo, pose) for pose in truth])
    if motion.object_photo:
        # Four tiles show another photo. It slides by whole pixels, so it matches perfectly.
        patch = read_photo(motion.object_photo)
        for number, frame in enumerate(frames):
            frame[128:, :128] = view_of(patch, np.array([number, 0, 0, 1.0]))[64:192, 64:192]
    elif motion.moving_object:
        # Four tiles show the photo upside down, sliding on a course of its own.
        other = poses(Motion(motion.frames, 1.5, seed=motion.seed + 1), min(photo.shape))
        for frame, pose in zip(frames, other, strict=True):
            frame[128:, :128] = view_of(photo[::-1], pose)[64:192, 64:192]
    truth[:, :2] -= truth[0, :2]
    return frames.round().astype(np.uint8), truth


def save_stack(path: Path, frames: NDArray[np.uint8]) -> None:
    """As values in -128..127, which `planish run` takes too."""
    np.save(path, (frames.astype(np.int16) - 128).astype(np.int8))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--frames", type=int, default=Motion.frames)
    parser.add_argument("--speed", type=float, default=Motion.speed, help="most pixels a frame")
    parser.add_argument("--roll", type=float, default=0, help="degrees anticlockwise, in all")
    parser.add_argument("--zoom", type=float, default=1, help="the last frame's, such as 1.2")
    parser.add_argument("--moving-object", action="store_true", help="over a quarter of the view")
    parser.add_argument("--object-photo", type=Path, help="the same, cut from this photo")
    parser.add_argument("--seed", type=int, default=0, help="chooses the path")
    options = vars(parser.parse_args())
    photo, out = options.pop("photo"), options.pop("out")
    if options["frames"] < 2 or options["zoom"] <= 0:
        parser.error("give at least two frames, and a zoom above 0")
    frames, truth = sequence(photo, Motion(**options))
    if out.suffix == ".npy":
        save_stack(out, frames)
    else:
        out.mkdir(parents=True, exist_ok=True)
        for number, frame in enumerate(frames):
            Image.fromarray(frame).save(out / f"{number:04}.png")
    table = np.column_stack([np.arange(len(truth)), truth])
    header, formats = "frame,x,y,roll_deg,zoom", ["%d"] + ["%.5f"] * 4
    np.savetxt(out.with_suffix(".truth.csv"), table, formats, ",", header=header, comments="")


if __name__ == "__main__":
    main()
