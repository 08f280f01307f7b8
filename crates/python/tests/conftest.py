import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def command():
    """Runs the command that the wheel installs, and returns what it prints."""

    def run(*words):
        line = [Path(sys.executable).with_name("planish"), *words]
        return subprocess.run(line, check=True, stdout=subprocess.PIPE, text=True).stdout

    return run
