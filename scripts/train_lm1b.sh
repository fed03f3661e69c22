#!/usr/bin/env bash
# Tables 1 and 2 of Roy and Grangier: train each system, evaluate it, and write OUT/tables.md.
#
#   scripts/train_lm1b.sh small|paper DATA OUT [FAIRSEQ-TRAIN FLAGS...]
#
# docs/papers/results.md describes DATA. small is for a CPU, and paper for a GPU. Run it again to resume.
# SYSTEMS="residual plain" picks among supervised, pretrained, unsupervised and residual, their
# students, such as residual-distilled, and multilingual, denoising, plain and checklist.
set -euo pipefail
source "$(dirname "$0")/lib/common.sh"
usage() { sed -n '2,8s/^# \{0,1\}//p' "$0" >&2 && exit 2; }
[ $# -ge 3 ] || usage
size=$1 data=$2 out=$3 text=$3/text
shift 3
extra=("$@")

case $size in
small) # the paper's shapes at the width of the _small presets
  tokens="--tokens gpt2 --vocab-size 16000" joint="--vocab-size 8000" ranked="--sentences 200"
  autoencoder="--arch residual_vqvae_transformer_small --latent-positions 16 --checklist off
    --common-words 0 --word-shuffle 0 --encoder-layers 2 --decoder-layers 2 --codebook-size 4096
    $(falling_rate 2e-3 6000) --max-tokens 1000 --truncate-training 64"
  supervised="--arch transformer --dropout 0 $(falling_rate 2e-3 4000) --max-tokens 1000"
  for part in encoder decoder; do
    supervised+=" --$part-embed-dim 192 --$part-ffn-embed-dim 512 --$part-layers 2
      --$part-attention-heads 4 --$part-normalize-before"
  done
  unsupervised=$(small_unsupervised 2500) copying=300
  multilingual="$(small_unsupervised 2000) --back-translation-from 1500 --denoising-decay 1
    --word-shuffle 0 --word-drop 0 --word-blank 0" wide="--vocab-size 16000"
  student="--sentences 30000 --minutes ${STUDENT_MINUTES:-10}" pivots=2
  fewer="--sentences 8000 --minutes ${STUDENT_MINUTES:-5}"
  ;;
paper) # Transformer base's schedule: 100,000 updates of 25,000 tokens
  tokens="--vocab-size 32000" joint=$tokens ranked=""
  base="--lr 7e-4 --lr-scheduler inverse_sqrt --warmup-updates 4000 --max-update 100000
    --max-tokens 12500 --update-freq 2"
  autoencoder="--arch residual_vqvae_transformer $base --truncate-training 256"
  supervised="--arch transformer $base" copying=0
  unsupervised="--arch unsupervised_transformer --encoder-layers 4 --decoder-layers 4 $base
    --lr 1e-4 --max-tokens 2000 --update-freq 1 --max-update 300000 --truncate-training 175"
  multilingual="$unsupervised --back-translation-from 10000" wide=$joint
  student="--minutes ${STUDENT_MINUTES:-1440}" fewer="" pivots=4
  ;;
*) usage ;;
esac
declare -A bottlenecks=(
  [residual]="--bottleneck residual"
  [plain]="--bottleneck vq"
  [denoising]="--bottleneck continuous --word-drop 0.1 --word-shuffle 3"
  [checklist]="--latent-positions 0 --checklist on --common-words 60 --word-shuffle 1
    --encoder-layers 1 --decoder-layers 3 --codebook-size 1024 --lr 3e-3"
)
# What our own tasks tell glibc. fairseq's translation task otherwise loses a sixth to page faults.
export MALLOC_MMAP_MAX_=${MALLOC_MMAP_MAX_:-0}
export MALLOC_TRIM_THRESHOLD_=${MALLOC_TRIM_THRESHOLD_:-2147483647}

# The recipes above are split into words on purpose.
prepare() { [ -d "$out/$1/bin" ] || fairseq-paraphrase prepare --split random --out "$out/$1" "${@:2}"; }

# learn_to_copy FOLDER FLAGS...: each side of the parallel text as its own translation. Without this
# start, a short run ends before its decoder has learnt to look at the source.
learn_to_copy() {
  mkdir -p "$1/bin"
  cp "$out/parallel/bin/dict.src.txt" "$1/bin"
  for end in bin idx; do
    cp "$out/parallel/bin/train.src-tgt.src.$end" "$1/bin/train.src-src.src.$end"
    cp "$out/parallel/bin/train.src-tgt.tgt.$end" "$1/bin/train1.src-src.src.$end"
  done
  train_once "$1" "$1/bin" -s src -t src --upsample-primary 1 "${@:2}"
}

# make_model SYSTEM: writes OUT/SYSTEM/model, unless it is there.
make_model() {
  local run=$out/$1 teacher=${1%-distilled}
  [ ! -f "$run/model/config.json" ] || return 0
  case $1 in
  supervised)
    prepare parallel "$text"/parallel.{en,de} $joint
    use_task translation label_smoothed_cross_entropy
    local flags=($supervised --share-all-embeddings --label-smoothing 0.1
      --skip-invalid-size-inputs-valid-test)
    if [ $copying -gt 0 ]; then
      learn_to_copy "$run/copy" "${flags[@]}" --max-update $copying "${extra[@]}"
      flags+=(--finetune-from-model "$run/copy/final.pt")
    fi
    for way in there:src:tgt back:tgt:src; do
      IFS=: read -r name source target <<<"$way"
      train_once "$run/$name" "$out/parallel/bin" -s "$source" -t "$target" "${flags[@]}" "${extra[@]}"
    done
    fairseq-paraphrase round-trip "$run"/{there,back}/final.pt --out "$run/model" --pivots $pivots
    ;;
  supervised-distilled | unsupervised-distilled | residual-distilled)
    make_model "$teacher"
    # A greedy auto-encoder would only teach copying.
    fairseq-paraphrase distill "$text/lm1b.en" --model "$out/$teacher/model" --out "$run/model" \
      --temperature "$([ "$teacher" = residual ] && echo 1 || echo 0)" $student $tokens \
      --fairseq="${extra[*]}"
    ;;
  pretrained)
    fairseq-paraphrase round-trip google-t5/t5-small google/flan-t5-small --out "$run/model" \
      --pivots 1 --prompts 'translate English to German: {}' 'translate German to English: {}'
    ;;
  pretrained-distilled) # short sentences give the most pairs for the teacher's time
    make_model pretrained
    save "$text/short.en" awk 'NF <= 20' "$text/lm1b.en"
    fairseq-paraphrase distill "$text/short.en" --model "$out/pretrained/model" --out "$run/model" \
      --temperature 0 $student $fewer $tokens --no-judges --fairseq="${extra[*]}"
    ;;
  unsupervised)
    prepare unpaired "$text"/unpaired.{en,de} --two-languages $joint
    use_task unsupervised_translation back_translation_loss
    train_once "$run" "$out/unpaired/bin" $unsupervised "${extra[@]}"
    fairseq-paraphrase export "$run/final.pt" --out "$run/model" --pivots $pivots
    ;;
  multilingual) # unsupervised too, as mBERT has seen no parallel text
    prepare mbert "$text"/unpaired.{en,de} --two-languages $wide \
      --pretrained google-bert/bert-base-multilingual-cased
    save "$out/mbert/translation.json" \
      python "$root/scripts/lib/dictionary_bleu.py" "$out/mbert" "$text"/test.{en,de}
    use_task unsupervised_translation back_translation_loss
    train_once "$run" "$out/mbert/bin" $multilingual --word-by-word --embeddings frozen \
      "${extra[@]}"
    fairseq-paraphrase export "$run/final.pt" --out "$run/model" --pivots $pivots
    ;;
  residual | plain | denoising | checklist)
    prepare data "$text/lm1b.en" --unpaired $tokens
    use_task vq_autoencoding residual_vq_loss
    train_once "$run" "$out/data/bin" $autoencoder ${bottlenecks[$1]} "${extra[@]}"
    fairseq-paraphrase export "$run/final.pt" --out "$run/model"
    ;;
  *) usage ;;
  esac
}

[ -f "$text/lm1b.en" ] || python "$root/scripts/lib/translation_corpus.py" "$size" "$data" "$text"
all=({supervised,pretrained,unsupervised}{,-distilled} multilingual denoising plain residual{,-distilled})
for system in ${SYSTEMS:-${all[*]}}; do
  make_model "$system"
  run=$out/$system
  evaluate() {
    save "$run/$1.json" fairseq-paraphrase "evaluate-$2" --model "$run/model" --json "${@:3}"
  }
  references=("$data"/multiref/newstest2020.zh-en.ref.*.en) tests=("$text"/test.{en,de})
  rated=("$data/mrpc/msr_paraphrase_train.txt" "$data/stsb/sts-train.csv")
  ranking=(--translations "${references[@]}" $ranked) seeds=5
  if [[ $size == small && $system == pretrained ]]; then # a CPU has time only for samples
    ranking+=(--sentences 30) seeds=1
    mapfile -t references < <(every 4 "$text" "${references[@]}")
    mapfile -t tests < <(every 10 "$text" "${tests[@]}")
    mapfile -t rated < <(every 14 "$text" "${rated[@]}")
  fi
  if [[ $system =~ ^((un)?supervised|pretrained|multilingual)$ ]]; then
    save "$run/translation.json" \
      python "$root/scripts/lib/translation_bleu.py" "$run/model" "${tests[@]}"
  fi
  evaluate identification identification "${ranking[@]}" \
    --mrpc "${rated[0]}" "$data/mrpc/msr_paraphrase_test.txt" \
    --sts "${rated[1]}" "$data/stsb/sts-test.csv"
  evaluate generation generation --translations "${references[@]}"
  evaluate sst2 augmentation --seeds $seeds --train "$data/sst2/sst2-cased.train.tsv" \
    --test "$data/sst2/sst2-cased.test.tsv"
  evaluate trec augmentation --seeds $seeds --train "$data/trec/train_5500.label" \
    --test "$data/trec/TREC_10.label"
  python "$root/scripts/lib/lm1b_tables.py" "$out" >"$out/tables.md"
done
cat "$out/tables.md"
