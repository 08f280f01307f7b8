"""Runs each `planish` command in the manual's shell blocks, and follows each link.

manual.py PLANISH SHARED

Each page gets a folder of its own, with the examples and the outside files that the manual names.
"""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PLANISH, SHARED = (Path(name).resolve() for name in sys.argv[1:])
# The names that the manual gives to a user's own files.
OUTSIDE = {
    "photo.png": "data/photos/large/camera-512.png",
    "frames": "data/photos/large",
    "haarcascade_frontalface_default.xml": "data/faces/haarcascade_frontalface_default.xml",
}
# The commands that are run. The others install, build or benchmark.
RUN = ("planish ", "python3 examples/")


def commands(text: str) -> Iterator[str]:
    for block in re.findall(r"^```sh\n(.*?)^```", text, re.M | re.S):
        yield from (line for line in block.replace("\\\n", "").splitlines() if line.startswith(RUN))


def broken_links(page: Path) -> Iterator[str]:
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.S)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        path = page.parent / target if target else page
        if not path.exists():
            yield f"{page}: there is no {target}"
        elif anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text().lower(), re.M)
            if anchor not in (re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in headings):
                yield f"{page}: {target} has no heading {anchor}"


def faults(page: Path) -> list[str]:
    found = list(broken_links(page))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "examples").symlink_to(ROOT / "examples")
        for name, source in OUTSIDE.items():
            Path(folder, name).symlink_to(SHARED / source)
        path = os.pathsep.join(
            [str(PLANISH.parent), str(Path(sys.executable).parent), os.environ["PATH"]]
        )
        settings = {**os.environ, "PATH": path, "XDG_CACHE_HOME": folder}
        for line in commands(page.read_text()):
            done = subprocess.run(
                ["bash", "-c", line], cwd=folder, env=settings, capture_output=True
            )
            if done.returncode:
                found.append(f"{page}: {line}\n{done.stderr.decode()}")
    return found


def main() -> None:
    pages = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        found = [fault for some in pool.map(faults, pages) for fault in some]
    count = sum(len(list(commands(page.read_text()))) for page in pages)
    if found or not count:
        sys.exit("\n".join(found) or "the manual shows no command")
    print(f"all {count} commands of the manual run, and its links hold")


if __name__ == "__main__":
    main()
