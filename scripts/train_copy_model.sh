#!/usr/bin/env bash
# The copy model on Quora, as in examples/models/quora-small: prepare, train, export, test scores.
#
#   scripts/train_copy_model.sh QUORA_TSV OUT [FAIRSEQ-TRAIN FLAGS...]
#
# Run it again to resume. SPLIT=quora2 picks the set without leakage.
set -euo pipefail
source "$(dirname "$0")/lib/common.sh"
[ $# -ge 2 ] || { sed -n '2,6s/^# \{0,1\}//p' "$0" >&2 && exit 2; }
pairs=$1 out=$2 split=${SPLIT:-quora1}
shift 2
updates=$([ "$split" = quora1 ] && echo 8000 || echo 3000)

prepare_quora "$pairs" "$out/data" "$split"
if [ ! -d "$out/model" ]; then
  train "$out/train.log" "$out/data/bin" --save-dir "$out" --arch conv_copy_generator_small \
    --both-directions --cluster-pairs 1 $(likelihood_only "$updates") --max-tokens 2500 \
    --save-interval-updates 250 --keep-interval-updates 4 --disable-validation "$@"
  mapfile -t latest < <(ls -t "$out"/checkpoint_*_*.pt)
  fairseq-paraphrase export "${latest[0]}" --average "${latest[@]:1}" --half --out "$out/model" \
    --tuning "$root/examples/models/quora-small/config.json"
fi
save "$out/test.out" fairseq-paraphrase generate --no-check --model "$out/model" \
  --input "$out/data/text/test.src"
python "$root/scripts/lib/seen_and_unseen.py" "$out/data" "$out/test.out"
