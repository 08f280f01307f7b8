"""Makes the README's picture: a photo, and its Sobel filter without noise and with it.

Usage: picture.py PLANISH PHOTO OUT.png
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

SIDE = 256
GAP = 8


def main() -> None:
    planish, photo, out = sys.argv[1:]
    panels = [Image.open(photo).convert("L")]
    with tempfile.TemporaryDirectory() as folder:
        for noise in ("none", "measured"):
            path = Path(folder) / f"{noise}.png"
            # Divided by 4, so that the result fits the range.
            command = [planish, "run", "examples/scamp/sobel.json", "--scale", "1/4"]
            command += ["--max-depth", "2", "--work", "20000", "--image", photo]
            subprocess.run([*command, "--noise", noise, "--save", f"A={path}"], check=True)
            panels.append(Image.open(path).copy())
    sheet = Image.new("L", (len(panels) * (SIDE + GAP) - GAP, SIDE), 255)
    for index, panel in enumerate(panels):
        sheet.paste(panel, (index * (SIDE + GAP), 0))
    sheet.save(out, optimize=True)


if __name__ == "__main__":
    main()
