#!/usr/bin/env bash
# The simulator against SciPy, and predicted noise against simulated noise, on every shared kernel.
set -euo pipefail
"$PYTHON" benchmarks/simulator/accuracy.py "$PLANISH" "$SHARED"
