#!/usr/bin/env bash
# Rebuild the default English model, its phrase table and its check, from corpora/ and public pairs.
#
#   scripts/build_default_model.sh OPEN_PAIRS OUT
#
# OPEN_PAIRS holds tatoeba.tsv.gz, sugarcrepe_pp.tsv.gz and nl2bash.tsv.gz, each with a header and
# a pair in its first two columns. Run it again to resume. The results replace those in
# fairseq_paraphrase/ready/ of this checkout.
set -euo pipefail
source "$(dirname "$0")/lib/common.sh"
[ $# -eq 2 ] || { sed -n '2,8s/^# \{0,1\}//p' "$0" >&2 && exit 2; }
open=$1 out=$2 ready=$root/fairseq_paraphrase/ready
export PYTHONPATH=$root:$root/scripts
plugin=(--user-dir "$root/fairseq_paraphrase" --task adversarial_paraphrase)
objective=(--criterion penalized_nll)
mkdir -p "$out"

step() { python -m "default_model.$1" "${@:2}"; }

# adapt STAGE RATE UPDATES FLAGS...: train BART's adapter on the data of that stage.
adapt() {
  train_once "$out/$1" "$out/$1/data/bin" $(bart_adapter) --adapter-rank 24 \
    --generator-pretrain-epochs 2 --discriminator-pretrain-epochs 0 --adversarial-rounds 0 \
    $(falling_rate "$2" "$3") --max-tokens 400 --truncate-training 64 "${@:4}"
}

for round in 1 2 3 4; do
  [ -f "$out/check$round.safetensors" ] ||
    step train_check "$out/check$round.safetensors" --round "$round" "${before[@]}"
  before=(--start "$out/check$round.safetensors")
done
cp "$out/check4.safetensors" "$ready/check-english/model.safetensors"

step rate_phrases >"$ready/phrase-table.tsv"

save "$out/written.tsv" step written_pairs
[ -d "$out/written/data" ] || fairseq-paraphrase prepare "$out/written.tsv" --split random \
  --tokens bart --out "$out/written/data"
adapt written 1e-3 1500 --warmup-updates 50

# The public pairs are mixed with as many written ones, which stand 20 lines apart in their file.
save "$out/public.tsv" step public_pairs 2500 "$open"/{tatoeba,sugarcrepe_pp,nl2bash}.tsv.gz
awk 'NR == FNR && FNR % 20 != 1 { next } 1' "$out/written.tsv" "$out/public.tsv" >"$out/mixed.tsv"
[ -d "$out/mixed/data" ] || fairseq-paraphrase prepare "$out/mixed.tsv" --split random \
  --tokenizer "$out/written/data" --out "$out/mixed/data"
[ -f "$out/mixed/checkpoint_last.pt" ] || start=(--finetune-from-model "$out/written/final.pt")
adapt mixed 2e-4 100 --warmup-updates 10 "${start[@]}"

[ -d "$out/exported" ] || fairseq-paraphrase export "$out/mixed/final.pt" --half \
  --tuning "$ready/english/config.json" --out "$out/exported"
[ -d "$out/model" ] || step calibrate "$out/exported" "$out/model"
cp -r "$out/model"/{config.json,model.safetensors,dict.txt,tokenizer} "$ready/english"
