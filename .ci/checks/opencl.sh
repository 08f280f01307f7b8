#!/usr/bin/env bash
# The OpenCL driver through the ICD loader: clinfo, a C host program, and PyOpenCL against PoCL.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export XDG_CACHE_HOME="$work/cache"
eval "$("$PLANISH" opencl install "$work/vendors")"

clinfo >"$work/clinfo.txt"
grep -m 1 'Device Name.*Connex-S' "$work/clinfo.txt"
if grep -E '<.*(error|mismatch)' "$work/clinfo.txt"; then exit 1; fi

cc -o "$work/host" crates/connex/opencl/tests/host.c -lOpenCL -pthread
"$work/host"

cp /etc/OpenCL/vendors/pocl.icd "$work/vendors"
"$PYTHON" -B benchmarks/connex/opencl/against_pocl.py --generated 0 10 \
    "$SHARED/connex/opencl" examples/connex/opencl crates/connex/clc/tests/kernels
"$PYTHON" -B benchmarks/connex/opencl/accuracy.py
"$PYTHON" -B benchmarks/connex/opencl/cycles.py "$PLANISH"
