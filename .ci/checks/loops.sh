#!/usr/bin/env bash
# The C files of `planish loop`, built by gcc, against numpy and against the native code.
set -euo pipefail
if ! grep -qw avx2 /proc/cpuinfo; then
    echo "loops: skipped, as this processor lacks AVX2"
    exit 0
fi
"$PYTHON" .ci/checks/loops_c.py "$PLANISH"
