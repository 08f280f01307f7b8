#!/usr/bin/env bash
# Builds the wheel, installs it, and tests the package and the report's page from outside the checkout.
set -euo pipefail

command -v chromium >/dev/null || { apt-get update -qq && apt-get install -qq -y chromium; } >/dev/null
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
pip=("$PYTHON" -m pip --quiet --disable-pip-version-check)
"${pip[@]}" install -r .ci/checks/python-requirements.txt
PATH="$(dirname "$PYTHON"):$PATH" "${pip[@]}" wheel --no-deps --no-build-isolation --wheel-dir "$work" .
"${pip[@]}" install --no-deps --force-reinstall "$work"/*.whl
cp -r crates/python/tests "$work"
{ echo "import planish"; awk '/^```/ { inside = $0 == "```python"; next } inside' docs/python.md; } >"$work/manual.py"
cd "$work"
"$PYTHON" -m pytest --quiet tests
XDG_CACHE_HOME=$work "$PYTHON" manual.py >/dev/null
