#!/usr/bin/env bash
# An adapter for BART on Quora, tested without the check on a sample of Quora I and of Quora II.
#
#   scripts/train_quora_bart.sh QUORA_TSV OUT [FAIRSEQ-TRAIN FLAGS...]
#
# It learns the pairs that are in both training sets, so one model is fair on both test sets.
# Run it again to resume. SAMPLE sets the number of test pairs (5,000).
set -euo pipefail
source "$(dirname "$0")/lib/common.sh"
[ $# -ge 2 ] || { sed -n '2,7s/^# \{0,1\}//p' "$0" >&2 && exit 2; }
quora=$1 out=$2
shift 2

pairs_of() { paste "$out/$1/text/$2".{src,tgt}; }

for split in quora1 quora2; do prepare_quora "$quora" "$out/$split" $split; done
save "$out/shared.tsv" grep -Fxf <(pairs_of quora1 train) <(pairs_of quora2 train)
[ -d "$out/data" ] || fairseq-paraphrase prepare "$out/shared.tsv" --split random --tokens bart \
  --lowercase --out "$out/data"
train_once "$out" "$out/data/bin" $(bart_adapter) --adapter-rank 32 --both-directions \
  --generator-pretrain-epochs 2 --discriminator-pretrain-epochs 0 --adversarial-rounds 0 \
  $(falling_rate 1.5e-3 800) --warmup-updates 40 --max-tokens 600 --truncate-training 40 "$@"
[ -d "$out/model" ] || fairseq-paraphrase export "$out/final.pt" --half --out "$out/model" \
  --tuning "$root/scripts/lib/quora_tuning.json"

for split in quora2 quora1; do
  # prepare has shuffled the pairs, so the first ones are a random sample.
  for side in src tgt; do
    head -n "${SAMPLE:-5000}" "$out/$split/text/test.$side" >"$out/$split.$side"
  done
  save "$out/$split.out" fairseq-paraphrase generate --no-check --model "$out/model" \
    --input "$out/$split.src"
  echo "$split:"
  fairseq-paraphrase evaluate --source "$out/$split.src" --reference "$out/$split.tgt" \
    --hypothesis "$out/$split.out" --against "$out/$split.src" --meaning
done
