#!/usr/bin/env bash
# Roy and Grangier's monolingual systems: train each on LM1B, then run the three evaluations.
#
#   scripts/train_lm1b.sh small|paper DATA OUT [FAIRSEQ-TRAIN FLAGS...]
#
# DATA holds lm1b/, mrpc/, stsb/, sst2/, trec/ and multiref/, as docs/results.md describes.
# small is for a CPU, paper has the paper's size and is for a GPU. Run it again to resume.
# SYSTEMS="residual plain" picks among residual, plain, denoising and checklist (the _small preset).
set -euo pipefail
source "$(dirname "$0")/common.sh"
usage() { sed -n '2,8s/^# \{0,1\}//p' "$0" >&2 && exit 2; }
[ $# -ge 3 ] || usage
size=$1 data=$2 out=$3
shift 3
plugin=(--user-dir fairseq_paraphrase --task vq_autoencoding)
objective=(--criterion residual_vq_loss --adam-betas '(0.9, 0.98)')

case $size in
small) # the paper's shape at the width of the _small preset
  tokens=(--tokens gpt2 --vocab-size 16000) ranked=(--sentences 200)
  recipe=(--arch residual_vqvae_transformer_small --latent-positions 16 --checklist off
    --common-words 0 --word-shuffle 0 --encoder-layers 2 --decoder-layers 2 --codebook-size 4096
    --lr 2e-3 --lr-scheduler polynomial_decay --warmup-updates 100 --total-num-update 6000
    --max-update 6000 --max-tokens 1000 --clip-norm 1 --truncate-training 64 --num-workers 0
    --disable-validation)
  ;;
paper) # Transformer base's schedule: 100,000 updates of 25,000 tokens
  tokens=(--vocab-size 32000) ranked=(--seed 1)
  recipe=(--arch residual_vqvae_transformer --lr 7e-4 --lr-scheduler inverse_sqrt
    --warmup-updates 4000 --max-update 100000 --max-tokens 12500 --update-freq 2
    --truncate-training 256)
  ;;
*) usage ;;
esac
declare -A systems=(
  [residual]="--bottleneck residual"
  [plain]="--bottleneck vq"
  [denoising]="--bottleneck continuous --word-drop 0.1 --word-shuffle 3"
  [checklist]="--latent-positions 0 --checklist on --common-words 60 --word-shuffle 1 \
    --encoder-layers 1 --decoder-layers 3 --codebook-size 1024 --lr 3e-3"
)
translations=(--translations "$data"/multiref/newstest2020.zh-en.ref.*.en)

[ -d "$out/data/bin" ] ||
  fairseq-paraphrase prepare "$data"/lm1b/* --unpaired --out "$out/data" "${tokens[@]}"
for system in ${SYSTEMS:-residual plain denoising}; do
  read -ra flags <<<"${systems[$system]}"
  run=$out/$system
  mkdir -p "$run"
  if [ ! -f "$run/model/config.json" ]; then
    train "$run/train.log" "$out/data/bin" --save-dir "$run" --no-epoch-checkpoints \
      --save-interval-updates 1000 --keep-interval-updates 1 "${recipe[@]}" "${flags[@]}" "$@"
    fairseq-paraphrase export "$run/checkpoint_last.pt" --out "$run/model"
  fi
  evaluate() { save "$run/$1.txt" fairseq-paraphrase "evaluate-$2" --model "$run/model" "${@:3}"; }
  evaluate identification identification "${translations[@]}" "${ranked[@]}" \
    --mrpc "$data"/mrpc/msr_paraphrase_{train,test}.txt --sts "$data"/stsb/sts-{train,test}.csv
  evaluate generation generation "${translations[@]}"
  evaluate sst2 augmentation --train "$data/sst2/sst2-cased.train.tsv" \
    --test "$data/sst2/sst2-cased.test.tsv"
  evaluate trec augmentation --train "$data/trec/train_5500.label" --test "$data/trec/TREC_10.label"
  tail -n +1 "$run"/{identification,generation,sst2,trec}.txt
done
