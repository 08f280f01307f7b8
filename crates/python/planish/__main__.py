"""The `planish` command."""

import os
import signal
import sys
from pathlib import Path

from . import _native


def main() -> int:
    # Python's handler would only take note of Ctrl-C until the command had ended.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    for driver in Path(__file__).with_name("driver").glob("*planish_opencl*"):
        os.environ.setdefault("PLANISH_OPENCL_LIBRARY", str(driver))
    return _native.command_line(["planish", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
