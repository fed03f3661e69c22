#!/usr/bin/env bash
# Set up, then train, generate and evaluate. Usage: scripts/demo.sh [PAIRS [PREPARE FLAGS...]]
# Without PAIRS it uses the model-written sample corpus. Each run gets a new folder in runs/.
set -euo pipefail
export VENV=${VENV:-$(cd "$(dirname "$0")/.." && pwd)/.venv}
"$(dirname "$0")/setup.sh"
source "$(dirname "$0")/common.sh"

[ $# -gt 0 ] || set -- "$root/fairseq_paraphrase/sample/model_written_pairs.tsv"
out=runs/demo-$(date +%Y%m%d-%H%M%S)
fairseq-paraphrase prepare "$@" --out "$out/data"

# Small data gets more epochs and smaller batches: about 9,000 pairs are seen, or one epoch.
pairs=$(wc -l <"$out/data/text/train.src")
epochs=$((9000 / pairs))
epochs=$((epochs < 1 ? 1 : epochs > 20 ? 20 : epochs))
train "$out/train.log" "$out/data/bin" --arch conv_adv_generator_small --save-dir "$out" \
  --generator-pretrain-epochs $epochs --discriminator-pretrain-epochs 1 --adversarial-rounds 1 \
  --lr 3e-3 --lr-scheduler inverse_sqrt --warmup-updates 60 --adam-betas '(0.9, 0.98)' \
  --clip-norm 1 --max-tokens $((pairs < 10000 ? 500 : 2000)) --truncate-training 100 \
  --max-tokens-valid 4000 --no-epoch-checkpoints --num-workers 0

echo
generate_and_score "$out/data" "$out/checkpoint_best.pt" "$out/test.out"
echo
awk -F '\t' '/^S-/ { source = $2 } /^D-/ && n++ % 8 == 0 && shown++ < 5 {
  print "  " source "\n    -> " $3 }' "$out/test.out"
cat <<END

Try sentences of your own:
  source $(printf %q "$VENV/bin/activate")
  fairseq-interactive $out/data/bin ${plugin[*]} --path $out/checkpoint_best.pt
END
