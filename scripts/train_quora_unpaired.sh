#!/usr/bin/env bash
# The _small VQ-VAE on Quora's questions without their pairing, scored on Quora I's test pairs.
#
#   scripts/train_quora_unpaired.sh DUPLICATES_TSV NONDUPLICATES_TSV OUT [FAIRSEQ-TRAIN FLAGS...]
#
# No question of the validation or test pairs is trained on. Run it again to resume.
set -euo pipefail
source "$(dirname "$0")/lib/common.sh"
[ $# -ge 3 ] || { sed -n '2,6s/^# \{0,1\}//p' "$0" >&2 && exit 2; }
duplicates=$1 others=$2 out=$3
shift 3
use_task vq_autoencoding residual_vq_loss
prepare() { [ -d "$out/$1/bin" ] || fairseq-paraphrase prepare "${@:2}" --out "$out/$1"; }

prepare split "$duplicates" --split quora1 --lowercase
save "$out/questions.txt" python "$root/scripts/lib/unpaired_questions.py" "$duplicates" "$others" \
  --held-out "$out"/split/text/{valid,test}.{src,tgt}
prepare data "$out/questions.txt" --unpaired --split random --tokens gpt2 --vocab-size 16000 --lowercase
prepare pairs "$duplicates" --split quora1 --tokenizer "$out/data"

if [ ! -f "$out/model/config.json" ]; then
  train "$out/train.log" "$out/data/bin" --arch residual_vqvae_transformer_small \
    --lr 3e-3 --lr-scheduler polynomial_decay --warmup-updates 100 --total-num-update 4000 \
    --max-update 4000 --max-tokens 1000 --clip-norm 1 \
    --truncate-training 64 --num-workers 0 --disable-validation --save-dir "$out" \
    --no-epoch-checkpoints --save-interval-updates 1000 --keep-interval-updates 1 "$@"
  fairseq-paraphrase export "$out/checkpoint_last.pt" --out "$out/model"
fi
generate_and_score "$out/pairs" "$out/checkpoint_last.pt" "$out/test.out"
