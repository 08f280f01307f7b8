#!/usr/bin/env bash
# Pipelines against SciPy, networks against ONNX Runtime, and the written files through gcc.
set -euo pipefail

export OPENBLAS_NUM_THREADS=1
written=$(mktemp -d)
trap 'rm -r "$written"' EXIT
"$PYTHON" benchmarks/pipelines/examples.py "$PLANISH" "$SHARED" "$written" --size 40 &
pipelines=$!
"$PYTHON" benchmarks/networks/against_runtime.py "$PLANISH" "$SHARED" "$written"
wait "$pipelines"
g++ -std=c++11 -fsyntax-only -Wall -Werror -I .ci/checks/include "$written"/*.cpp "$written"/*/network.cpp
gcc -std=c99 -fsyntax-only -Wall -Werror "$written"/*/tail.c
