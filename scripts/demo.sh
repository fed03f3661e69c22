#!/usr/bin/env bash
# Set up, train for two minutes, and paraphrase. Usage: scripts/demo.sh [FILE [TRAIN FLAGS...]]
# Without FILE it uses the model-written sample corpus. Each run gets a new folder in runs/.
set -euo pipefail
export VENV=${VENV:-$(cd "$(dirname "$0")/.." && pwd)/.venv}
"$(dirname "$0")/setup.sh"
source "$(dirname "$0")/lib/common.sh"

[ $# -gt 0 ] || set -- "$root/fairseq_paraphrase/sample/model_written_pairs.tsv"
fairseq-paraphrase train --from scratch --no-check --no-judges --minutes 2 \
  --out "runs/demo-$(date +%Y%m%d-%H%M%S)" "$@"
echo "First: source $(printf %q "$VENV/bin/activate")"
