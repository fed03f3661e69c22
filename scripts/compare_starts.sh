#!/usr/bin/env bash
# With 2,000 Quora pairs: starting from BART against starting from scratch.
#
#   scripts/compare_starts.sh QUORA_TSV OUT [RUNS...]
#
# The test pairs are 500 of Quora II, whose questions are not in training.
set -euo pipefail
source "$(dirname "$0")/common.sh"
[ $# -ge 2 ] || { sed -n '2,6s/^# \{0,1\}//p' "$0" >&2 && exit 2; }
out=$2 text=$2/data/text
declare -A flags=(
  [scratch]="--minutes 3"
  [plain]="--minutes 3 --fairseq=--arch=conv_adv_generator_small"
  [bart]="--minutes 10 --tokens bart"
)

prepare_quora "$1" "$out/data" quora2
shift 2
for side in src tgt; do
  head -n 2222 "$text/train.$side" >"$out/pairs.$side" # train holds out a tenth
  head -n 500 "$text/test.$side" >"$out/test.$side"
done
for run in ${@:-scratch plain bart}; do
  [ -d "$out/$run" ] || fairseq-paraphrase train "$out/pairs.src" "$out/pairs.tgt" --lowercase \
    --out "$out/$run" ${flags[$run]} >"$out/$run.log"
  save "$out/$run.out" fairseq-paraphrase generate --model "$out/$run" --input "$out/test.src"
  echo "$run:"
  fairseq-paraphrase evaluate --source "$out/test.src" --reference "$out/test.tgt" \
    --hypothesis "$out/$run.out" --meaning
done
