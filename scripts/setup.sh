#!/usr/bin/env bash
# Install this checkout into .venv, creating it if need be. Usage: scripts/setup.sh [dev]
# PYTHON picks the interpreter, VENV another folder.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
venv=${VENV:-$root/.venv}
torch_version=2.13.0

pip_install() { "$venv/bin/python" -m pip install --quiet --disable-pip-version-check "$@"; }

find_python() {
  for candidate in ${PYTHON:-python3 python3.11 python3.12}; do
    if "$candidate" -c 'import sys; sys.exit(sys.version_info[:2] not in [(3, 11), (3, 12)])' \
      2>/dev/null; then
      echo "$candidate"
      return
    fi
  done
  echo "setup: needs Python 3.11 or 3.12; name one with PYTHON=/path/to/python" >&2
  return 1
}

# torch comes first: left to resolve it as a dependency, pip takes several GB of CUDA on Linux.
install_torch() {
  if [ "$(uname)" = Linux ] && ! nvidia-smi --list-gpus >/dev/null 2>&1; then
    pip_install "torch==$torch_version+cpu" 2>/dev/null && return
    pip_install "torch==$torch_version" --index-url https://download.pytorch.org/whl/cpu && return
    echo "setup: found no CPU build of torch; taking the default build" >&2
  fi
  pip_install "torch==$torch_version"
}

if [ ! -x "$venv/bin/pip" ]; then
  python=$(find_python)
  echo "setup: creating $venv" >&2
  "$python" -m venv "$venv"
fi
"$venv/bin/python" -c 'import importlib.util as u; exit(not u.find_spec("torch"))' || install_torch

# Not an editable install: fairseq finds --user-dir by name only in its own site-packages.
# setuptools would carry deleted files over from an old build folder.
rm -rf "$root/build"
echo "setup: installing fairseq-paraphrase" >&2
pip_install "$root${1:+[$1]}"

# fairseq asks for torchaudio, but text never needs it. A build that does not fit this torch would
# only crash the libraries that look for it.
"$venv/bin/python" -c 'import torchaudio' 2>/dev/null ||
  "$venv/bin/python" -m pip uninstall --quiet --yes torchaudio

# The tests compare --tokens fastbpe with the real package, which builds only beside Cython.
if [ "${1:-}" = dev ] && ! "$venv/bin/python" -c 'import fastBPE' 2>/dev/null; then
  { pip_install cython setuptools wheel && pip_install --no-build-isolation fastBPE==0.1.0; } ||
    echo "setup: fastBPE did not build, so one test will be skipped" >&2
fi
