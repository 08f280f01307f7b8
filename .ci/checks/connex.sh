#!/usr/bin/env bash
# The Connex compiler against gcc: the benchmark programs at three widths, then generated nests.
set -euo pipefail

"$PYTHON" -B benchmarks/connex/cycles.py "$PLANISH" "$SHARED/connex/c"
"$PYTHON" -B benchmarks/connex/against_gcc.py "$PLANISH" 200
