#!/usr/bin/env bash
# Set up, then run the linter, the type checker and the tests. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/setup.sh dev
export PATH=${VENV:-$PWD/.venv}/bin:$PATH

ruff check .
ruff format --check .
mypy
pytest --numprocesses 2 --dist loadfile "$@"
