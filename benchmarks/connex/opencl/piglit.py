"""Runs piglit's OpenCL tests whose names match, and counts tests rather than subtests.

Usage: piglit.py PATTERN...   OCL_ICD_VENDORS names a folder with our driver alone.
"""

import bz2
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path


def outcome(test: dict[str, object]) -> str:
    """The worst result of a test and its subtests."""
    subtests = test["subtests"]
    assert isinstance(subtests, dict)
    results = [test["result"], *subtests.values()]
    order = ["crash", "timeout", "incomplete", "fail", "warn", "pass", "skip"]
    return next(result for result in order if result in results)


def main() -> None:
    filters = [word for pattern in sys.argv[1:] for word in ("-t", pattern)]
    with tempfile.TemporaryDirectory() as folder:
        command = ["piglit", "run", "cl", "-1", "--timeout", "30", *filters, "-o", folder]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        tests = json.loads(bz2.decompress(Path(folder, "results.json.bz2").read_bytes()))["tests"]
    for name, test in sorted(tests.items()):
        if outcome(test) != "pass":
            print(f"{outcome(test)}: {name}")
            print(*(test["err"] or test["out"]).splitlines()[-8:], sep="\n", file=sys.stderr)
    print(dict(Counter(map(outcome, tests.values()))), "of", len(tests))


if __name__ == "__main__":
    main()
