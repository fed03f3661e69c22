#!/usr/bin/env bash
# Unsupervised translation between English and a cipher of it, with and without back-translation.
#
#   scripts/learn_cipher.sh ENGLISH_TEXT OUT [FAIRSEQ-TRAIN FLAGS...]
set -euo pipefail
source "$(dirname "$0")/lib/common.sh"
[ $# -ge 2 ] || { sed -n '2,4s/^# \{0,1\}//p' "$0" >&2 && exit 2; }
text=$1 out=$2
shift 2
use_task unsupervised_translation back_translation_loss
read -ra recipe <<<"$(small_unsupervised 500)"

[ -f "$out/test.cipher" ] || python "$root/scripts/lib/encipher.py" "$text" "$out"
[ -d "$out/data/bin" ] || fairseq-paraphrase prepare "$out"/unpaired.{plain,cipher} --split random \
  --two-languages --vocab-size 6000 --out "$out/data"
for variant in both:100 denoising:1000000; do
  run=$out/${variant%:*}
  train_once "$run" "$out/data/bin" "${recipe[@]}" --back-translation-from "${variant#*:}" "$@"
  save "$run/bleu.json" python "$root/scripts/lib/translation_bleu.py" "$run/final.pt" \
    "$out"/test.{plain,cipher}
done
tail -n +1 "$out"/*/bleu.json
