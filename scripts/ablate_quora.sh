#!/usr/bin/env bash
# What each part of the copy model brings, in short runs on 20,000 pairs, by validation scores.
#
#   scripts/ablate_quora.sh QUORA_TSV OUT [RUNS...]
set -euo pipefail
source "$(dirname "$0")/lib/common.sh"
[ $# -ge 2 ] || { sed -n '2,4s/^# \{0,1\}//p' "$0" >&2 && exit 2; }
out=$2 copy="--arch conv_copy_generator_small"
declare -A flags=(
  [plain]="--arch conv_adv_generator_small"
  [copy]=$copy
  [both]="$copy --both-directions"
  [clusters]="$copy --both-directions --cluster-pairs 1"
)

prepare_quora "$1" "$out/data" quora1
shift 2
if [ ! -d "$out/bin/tokenizer" ]; then
  for side in src tgt; do head -n 20000 "$out/data/tokens/train.$side" >"$out/train.$side"; done
  fairseq-preprocess -s src -t tgt --trainpref "$out/train" --validpref "$out/data/tokens/valid" \
    --srcdict "$out/data/bin/dict.src.txt" --joined-dictionary --destdir "$out/bin" >/dev/null 2>&1
  cp -r "$out/data/bin/tokenizer" "$out/bin"
fi
for run in ${@:-plain copy both clusters}; do
  [ -f "$out/$run/checkpoint_last.pt" ] || train "$out/$run.log" "$out/bin" --save-dir "$out/$run" \
    $(likelihood_only 750) ${flags[$run]} --max-tokens 1500 --save-interval 99 \
    --validate-interval 99 >/dev/null
  echo "$run: $(grep -F '| valid |' "$out/$run.log" | tail -n 1 | cut -d '|' -f 6-)"
done
