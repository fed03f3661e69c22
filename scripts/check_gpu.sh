#!/usr/bin/env bash
# Try everything that runs on a GPU, in steps of under ten minutes that need no network.
#
#   scripts/check_gpu.sh DATA OUT STEP...
#
# fetch downloads the models and prepares the data into OUT. It alone needs a network, and no GPU.
# The other steps are tests, attention, benchmark-default, benchmark-small, and a slice of each
# paper-size recipe: quora, grid, vqvae, supervised and unsupervised. Run a slice again to go on.
# DATA is as in docs/papers/results.md, with quora/quora_duplicates.tsv and ordinary/dev.tsv.
set -euo pipefail
source "$(dirname "$0")/lib/common.sh"
usage() { sed -n '2,9s/^# \{0,1\}//p' "$0" >&2 && exit 2; }
[ $# -ge 3 ] || usage
data=$(realpath "$1") out=$(realpath -m "$2") seconds=${SLICE_SECONDS:-540}
quora=$data/quora/quora_duplicates.tsv
shift 2
mkdir -p "$out"
export HF_HUB_CACHE=${HF_HUB_CACHE:-$out/hub}
cd "$root"

# slice COMMAND...: a recipe that is stopped by the clock goes on from its last checkpoint.
slice() { timeout "$seconds" "$@" || { [ $? -eq 124 ] && echo "Stopped after $seconds s."; }; }
often="--save-interval-updates 100 --keep-interval-updates 1"
benchmark() { timeout "$seconds" python scripts/benchmark.py --quick --json "$@"; }

step() {
  [ "$1" = fetch ] || export HF_HUB_OFFLINE=1
  case $1 in
  fetch)
    prepare_quora "$quora" "$out/quora/data" quora1
    prepare_quora "$quora" "$out/grid/paper/quora3/data-gpt2" quora3
    # The nets have the papers' sizes, but they read the small corpus.
    [ -f "$out/lm1b/text/lm1b.en" ] ||
      python scripts/lib/translation_corpus.py small "$data" "$out/lm1b/text"
    echo "How do I fetch the models?" >"$out/sentence.txt"
    fairseq-paraphrase compare "$out/sentence.txt" --model default --model facebook/bart-base \
      --out "$out/fetched" --overwrite
    ;;
  tests) timeout "$seconds" pytest -m '' -k gpu -rs ;;
  attention) python scripts/lib/attention_backends.py ;;
  benchmark-default)
    benchmark --data "$out/quora/data" --sentences "$data/ordinary/dev.tsv" --only usable finetune
    ;;
  benchmark-small) benchmark --data "$out/quora/data" --only train round decode beam quantizer ;;
  quora) slice scripts/train_quora.sh paper "$quora" "$out/quora" $often ;;
  grid)
    slice python scripts/adversarial_grid.py paper "$quora" "$out/grid" --splits quora3 \
      --no-meteor --systems transformer reinforce monte-carlo --fairseq="$often"
    ;;
  vqvae | supervised | unsupervised)
    SYSTEMS=${1/vqvae/residual} slice scripts/train_lm1b.sh paper "$data" "$out/lm1b" $often
    ;;
  *) usage ;;
  esac
}

for name in "$@"; do
  (step "$name") 2>&1 | tee "$out/$name.log"
done
