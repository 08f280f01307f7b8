#!/usr/bin/env bash
# Tests the installed wheel, the report's page and the manual's Python, from outside the checkout.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cp -r crates/python/tests "$work"
awk '/^```/ { inside = $0 == "```python"; next } inside' docs/python.md >"$work/manual.py"
cd "$work"
"$PYTHON" -m pytest --quiet tests
XDG_CACHE_HOME=$work "$PYTHON" manual.py >/dev/null
