#!/usr/bin/env bash
# Vizcarra and Ochoa-Luna on Quora: prepare, all three phases, test scores.
#
#   scripts/train_quora.sh small|paper QUORA_TSV OUT [FAIRSEQ-TRAIN FLAGS...]
#
# small is for two CPU cores, paper has the paper's size and settings and is for a GPU.
# Run it again to resume. MINUTES=5 trains for five more minutes, saves and stops.
# SPLIT=quora2 or quora3 picks another of the paper's sets.
set -euo pipefail
source "$(dirname "$0")/lib/common.sh"
usage() { sed -n '2,8s/^# \{0,1\}//p' "$0" >&2 && exit 2; }
[ $# -ge 3 ] || usage
size=$1 pairs=$2 out=$3 split=${SPLIT:-quora1}
shift 3

case $size in
small)
  # The rate falls to that of the rounds over the six epochs of pre-training.
  updates=$([ "$split" = quora1 ] && echo 3750 || echo 1875)
  recipe=(--arch conv_adv_generator_small --max-tokens 2500 --max-tokens-valid 8000
    --generator-pretrain-epochs 6 --discriminator-pretrain-epochs 1 --adversarial-rounds 2
    --lr 4e-3 --lr-scheduler polynomial_decay --warmup-updates 150 --total-num-update "$updates"
    --end-learning-rate 2e-4 --discriminator-lr 1e-3 --adversarial-lr 2e-4
    --adam-betas '(0.9, 0.98)' --clip-norm 1 --truncate-training 40 --num-workers 0)
  ;;
paper)
  recipe=(--arch conv_adv_generator --batch-size 250 --required-batch-size-multiple 1
    --generator-pretrain-epochs 20 --discriminator-pretrain-epochs 20 --adversarial-rounds 40
    --lr 1e-4 --discriminator-lr 1e-6 --adversarial-lr 2e-4 --penalty-k 2
    --truncate-training 30 --no-epoch-checkpoints)
  ;;
*) usage ;;
esac

prepare_quora "$pairs" "$out/data" "$split"

last=$out/checkpoint_last.pt
if [ -n "${MINUTES:-}" ]; then
  hours=$(python "$root/scripts/lib/run_state.py" "$last" --stop-after "$MINUTES")
  recipe+=(--stop-time-hours "$hours")
fi
train "$out/train.log" "$out/data/bin" --save-dir "$out" "${recipe[@]}" "$@"

state=$(python "$root/scripts/lib/run_state.py" "$last")
if [ "$state" = finished ]; then
  generate_and_score "$out/data" "$out/checkpoint_best.pt" "$out/test.out"
else
  echo "Stopped $state. Run the same command again to go on."
fi
