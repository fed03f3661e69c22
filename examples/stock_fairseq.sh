#!/usr/bin/env bash
# From pairs to scores and a model folder, through the stock fairseq commands.
# Usage: examples/stock_fairseq.sh PAIRS OUT [FAIRSEQ-TRAIN FLAGS...]
set -euo pipefail
data=$2/data plugin=(--user-dir fairseq_paraphrase --task adversarial_paraphrase)

fairseq-paraphrase prepare "$1" --out "$data"
fairseq-train "$data/bin" "${plugin[@]}" --save-dir "$2" --no-epoch-checkpoints \
  --arch conv_adv_generator_small --criterion penalized_nll \
  --generator-pretrain-epochs 6 --discriminator-pretrain-epochs 1 --adversarial-rounds 2 \
  --optimizer fused_adam --lr 3e-3 --lr-scheduler inverse_sqrt --warmup-updates 150 --clip-norm 1 \
  --max-tokens 2500 --best-checkpoint-metric ibleu "${@:3}"
fairseq-generate "$data/bin" "${plugin[@]}" --path "$2/checkpoint_best.pt" --beam 1 >"$2/test.out"
fairseq-paraphrase evaluate --source "$data/text/test.src" --reference "$data/text/test.tgt" \
  --hypothesis "$2/test.out"
fairseq-paraphrase export "$2/checkpoint_best.pt" --out "$2/model"
