#!/usr/bin/env bash
set -euo pipefail
"$PYTHON" .ci/checks/manual.py "$PLANISH" "$SHARED"
