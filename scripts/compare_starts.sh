#!/usr/bin/env bash
# With 2,000 Quora pairs: starting from BART against starting from scratch.
#
#   scripts/compare_starts.sh QUORA_TSV OUT [RUNS...]
#
# The test pairs are 500 of Quora II, whose questions are not in training.
set -euo pipefail
source "$(dirname "$0")/lib/common.sh"
[ $# -ge 2 ] || { sed -n '2,6s/^# \{0,1\}//p' "$0" >&2 && exit 2; }
out=$2
declare -A flags=(
  [scratch]="--minutes 3"
  [plain]="--minutes 3 --fairseq=--arch=conv_adv_generator_small"
  [bart]="--minutes 10 --tokens bart"
)

few_quora_pairs "$1" "$out"
shift 2
for run in ${@:-scratch plain bart}; do
  [ -d "$out/$run" ] || fairseq-paraphrase train "$out"/pairs.{src,tgt} --lowercase --split random \
    --out "$out/$run" --no-check --no-judges ${flags[$run]} >"$out/$run.log"
  try_on_few "$out" "$run" "$run"
done
