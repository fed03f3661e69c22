# Sourced by the other scripts: finds the commands and holds the steps that they share.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# An active virtual environment wins over the one that setup.sh makes.
export PATH=${VENV:-${VIRTUAL_ENV:-$root/.venv}}/bin:$PATH
# fairseq and hydra print dozens of deprecation warnings that a user can do nothing about.
export PYTHONWARNINGS=${PYTHONWARNINGS:-ignore}

plugin=(--user-dir fairseq_paraphrase --task adversarial_paraphrase)
objective=(--criterion penalized_nll --best-checkpoint-metric ibleu)

# train LOG ARGUMENTS...: fairseq-train with its whole log in LOG and its progress on the screen.
train() {
  local log=$1
  shift
  fairseq-train "$@" "${plugin[@]}" "${objective[@]}" --optimizer fused_adam \
    --log-format simple 2>&1 | tee -a "$log" |
    { grep --line-buffered -E '\| (valid|train_inner|WARNING) \||rror' || true; } ||
    { echo "training failed; see $log" >&2 && return 1; }
}

# save FILE COMMAND...: run the command unless FILE holds its output already.
save() {
  local file=$1
  shift
  [ -s "$file" ] || { "$@" >"$file.unfinished" && mv "$file.unfinished" "$file"; }
}

# generate_and_score DATA CHECKPOINT OUT: decode the test set greedily, as the paper does.
generate_and_score() {
  fairseq-generate "$1/bin" "${plugin[@]}" --path "$2" --beam 1 --max-len-a 2 --max-len-b 10 \
    --max-tokens 6000 --num-workers 0 --no-progress-bar >"$3" 2>"$3.log" ||
    { cat "$3.log" >&2 && return 1; }
  fairseq-paraphrase evaluate --source "$1/text/test.src" --reference "$1/text/test.tgt" \
    --hypothesis "$3"
}

# prepare_quora QUORA_TSV FOLDER SPLIT: unless the folder holds that split already.
prepare_quora() {
  if [ ! -d "$2/bin" ]; then
    fairseq-paraphrase prepare "$1" --out "$2" --split "$3" --tokens gpt2 --lowercase
  elif grep -qF "\"split\": \"$3\"" "$2/prepare.json"; then
    echo "Using the $3 data prepared earlier in $2"
  else
    echo "$2 holds another split than $3; choose another OUT" >&2
    return 1
  fi
}

# few_quora_pairs QUORA_TSV OUT: 2,000 pairs of Quora II to train on, and 500 to test.
few_quora_pairs() {
  prepare_quora "$1" "$2/data" quora2
  for side in src tgt; do
    head -n 2222 "$2/data/text/train.$side" >"$2/pairs.$side" # train holds out a tenth
    head -n 500 "$2/data/text/test.$side" >"$2/test.$side"
  done
}

# try_on_few OUT MODEL NAME [GENERATE FLAGS...]: score OUT/MODEL on those 500, by way of OUT/NAME.out.
try_on_few() {
  save "$1/$3.out" fairseq-paraphrase generate --no-check --model "$1/$2" --input "$1/test.src" "${@:4}"
  echo "$3:"
  fairseq-paraphrase evaluate --source "$1/test.src" --reference "$1/test.tgt" \
    --hypothesis "$1/$3.out" --meaning
}

# likelihood_only UPDATES: the flags for a small generator that trains with no discriminator.
likelihood_only() {
  echo --generator-pretrain-epochs 1000 --discriminator-pretrain-epochs 0 --adversarial-rounds 0 \
    --max-update "$1" --total-num-update "$1" --lr 4e-3 --lr-scheduler polynomial_decay \
    --warmup-updates 100 --adam-betas '(0.9,0.98)' --clip-norm 1 --truncate-training 40 \
    --max-tokens-valid 8000 --num-workers 0 --no-epoch-checkpoints
}

# use_task TASK CRITERION: for the calls of train that follow.
use_task() {
  plugin=(--user-dir fairseq_paraphrase --task "$1")
  objective=(--criterion "$2" --adam-betas '(0.9, 0.98)')
}

# train_once FOLDER ARGUMENTS...: train or resume there, unless FOLDER/final.pt shows it finished.
train_once() {
  local folder=$1
  shift
  [ ! -f "$folder/final.pt" ] || return 0
  mkdir -p "$folder"
  train "$folder/train.log" "$@" --save-dir "$folder" --no-epoch-checkpoints \
    --save-interval-updates 500 --keep-interval-updates 1
  mv "$folder/checkpoint_last.pt" "$folder/final.pt"
}

# falling_rate RATE UPDATES: the schedule of the small Transformers.
falling_rate() {
  echo --lr "$1" --lr-scheduler polynomial_decay --warmup-updates 100 --total-num-update "$2" \
    --max-update "$2" --clip-norm 1 --num-workers 0 --disable-validation
}

# small_unsupervised UPDATES: the flags for unsupervised translation on a CPU.
small_unsupervised() {
  echo --arch unsupervised_transformer_small "$(falling_rate 2e-3 "$1")" --max-tokens 500 \
    --truncate-training 48 --back-translation-from $(($1 / 5)) --denoising-decay $(($1 / 2))
}

# adapter_products: the fastest --cpu-products for an adapter on this machine.
adapter_products() {
  python -c 'import platform, torch
print("int8" if platform.machine() == "x86_64" and not torch.cuda.is_available() else "float32")'
}

# bart_adapter: the flags for training an adapter for BART on pairs.
bart_adapter() {
  echo --arch pretrained_generator --pretrained-model facebook/bart-base --dropout 0 \
    --sampled-softmax 2000 --cpu-products "$(adapter_products)" --adam-betas '(0.9,0.98)' \
    --discriminator-arch conv_token_discriminator_tiny --required-batch-size-multiple 1
}

# every N FOLDER FILES...: copies every Nth line of each to FOLDER, and prints the copies' names.
every() {
  for file in "${@:3}"; do
    awk "NR % $1 == 1" "$file" >"$2/part-${file##*/}" && echo "$2/part-${file##*/}"
  done
}
