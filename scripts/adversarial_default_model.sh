#!/usr/bin/env bash
# A round of adversarial penalization for the default model, with a pretrained discriminator.
#
#   scripts/adversarial_default_model.sh SENTENCES OUT [FAIRSEQ-TRAIN FLAGS...]
#
# SENTENCES has the columns kind and text. The outputs for them are judged without the check,
# which would hide a difference. Run it again to resume.
set -euo pipefail
source "$(dirname "$0")/lib/common.sh"
[ $# -ge 2 ] || { sed -n '2,7s/^# \{0,1\}//p' "$0" >&2 && exit 2; }
sentences=$1 out=$2 start=$root/fairseq_paraphrase/ready/english
shift 2
export PYTHONPATH=$root/scripts
mkdir -p "$out"

save "$out/written.tsv" python -m default_model.written_pairs
save "$out/pairs.tsv" awk 'NR % 20 == 1' "$out/written.tsv"
[ -d "$out/data" ] || fairseq-paraphrase prepare "$out/pairs.tsv" --split random \
  --tokenizer "$start" --out "$out/data"
flags=("$out/data/bin" $(bart_adapter) --pretrained-model "$start" --max-tokens 400 --clip-norm 1
  --discriminator-arch pretrained_token_discriminator --discriminator-lr 1e-3 --lr 2e-4
  --adversarial-lr 2e-4 --truncate-training 64 --num-workers 0 --generator-pretrain-epochs 0
  --discriminator-pretrain-epochs 0 --adversarial-rounds 0 "$@")
declare -A rounds=(
  [likelihood]="--generator-pretrain-epochs 1"
  [penalty]="--adversarial-rounds 1"
  [copy-penalty]="--adversarial-rounds 1 --copy-penalty 2"
)

train_once "$out/discriminator" "${flags[@]}" --discriminator-pretrain-epochs 1
for name in default likelihood penalty copy-penalty; do
  model=$start
  if [ $name != default ]; then
    model=$out/$name/model
    train_once "$out/$name" "${flags[@]}" ${rounds[$name]} --max-epoch 1 --disable-validation \
      --finetune-from-model "$out/discriminator/final.pt"
    [ -d "$model" ] || fairseq-paraphrase export "$out/$name/final.pt" --out "$model" \
      --tuning "$start/config.json"
  fi
  save "$out/$name.txt" python -m default_model.measure "$sentences" --model "$model" --no-check \
    --save "$out/$name.tsv"
  echo "$name:" && cat "$out/$name.txt"
done
