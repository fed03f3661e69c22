#!/usr/bin/env bash
# The residual VQ-VAE from facebook/bart-base, beside its variants at the same budget.
#
#   scripts/train_pretrained_vqvae.sh DATA OUT [FAIRSEQ-TRAIN FLAGS...]
#
# docs/papers/results.md describes DATA, which also needs ordinary/dev.tsv. Run it again to resume.
# SYSTEMS="residual plain" picks among residual, denoising, plain and fixed.
set -euo pipefail
source "$(dirname "$0")/lib/common.sh"
[ $# -ge 2 ] || { sed -n '2,7s/^# \{0,1\}//p' "$0" >&2 && exit 2; }
data=$1 out=$2
shift 2
export PYTHONPATH=$root:$root/scripts
declare -A variants=(
  [residual]=""
  [denoising]="--bottleneck continuous"
  [plain]="--bottleneck vq"
  [fixed]="--latent-positions 16"
)

mkdir -p "$out"
# Short sentences give the most updates for their time. A regression on four numbers needs few rows.
save "$out/news.txt" awk 'NF <= 25' "$data"/lm1b/news.en.heldout-0000[01]-of-00050
mrpc=$(every 14 "$out" "$data/mrpc/msr_paraphrase_train.txt")
sts=$(every 19 "$out" "$data/stsb/sts-train.csv")
save "$out/written.txt" cat "$root/corpora/sentences/mixed.tsv"
[ -d "$out/data/bin" ] || fairseq-paraphrase prepare "$out"/{news,written}.txt --unpaired \
  --split random --tokens bart --out "$out/data"

use_task vq_autoencoding residual_vq_loss
for system in ${SYSTEMS:-residual denoising plain fixed}; do
  run=$out/$system
  train_once "$run" "$out/data/bin" --arch pretrained_vqvae ${variants[$system]} --dropout 0 \
    --sampled-softmax 2000 --cpu-products "$(adapter_products)" $(falling_rate 1e-3 300) \
    --warmup-updates 20 --max-tokens 400 --required-batch-size-multiple 1 --log-interval 20 "$@"
  [ -d "$run/model" ] || fairseq-paraphrase export "$run/final.pt" --half --out "$run/model"
  save "$run/identification.txt" fairseq-paraphrase evaluate-identification --model "$run/model" \
    --mrpc "$mrpc" "$data/mrpc/msr_paraphrase_test.txt" \
    --sts "$sts" "$data/stsb/sts-test.csv" \
    --translations "$data"/multiref/newstest2020.zh-en.ref.*.en --sentences 50
  save "$run/usable.txt" python -m default_model.measure "$data/ordinary/dev.tsv" \
    --model "$run/model" --save "$run/outputs.tsv"
  echo "$system:" && cat "$run"/{identification,usable}.txt
done
