#!/usr/bin/env bash
# Times the image alignment example, dense and then sparse, as gcc -O3 builds it.
# Usage: alignment.sh PLANISH
set -euo pipefail
examples="$(dirname "$0")/../../examples/connex"
scratch="$(mktemp -d)"
trap 'rm -r "$scratch"' EXIT
TIMEFORMAT='%3U s of CPU'

"$1" connex sparse "$examples/overlap.map" -o "$scratch/overlap.h"
for stars in 50 200 800; do
    for walk in DENSE SPARSE; do
        gcc -O3 -I "$scratch" -DSTARS="$stars" -D"$walk" "$examples/align.c" -lm -o "$scratch/align"
        echo "$stars stars, $walk:"
        time "$scratch/align"
    done
done
