#!/usr/bin/env bash
# Set up, then run the linter, the type checker and the tests. Arguments go to pytest:
# -m slow runs the few long tests that are otherwise left out.
set -euo pipefail
cd "$(dirname "$0")/.."
unset PYTHONDONTWRITEBYTECODE # compiling what is imported is quicker than compiling all at install
PIP_COMPILE=0 scripts/setup.sh dev
export PATH=${VENV:-$PWD/.venv}/bin:$PATH

ruff check .
ruff format --check .
mypy & # beside the tests, as it uses one core
types=$!
status=0
pytest --numprocesses 2 --dist loadfile "$@" || status=$?
wait "$types"
exit "$status"
