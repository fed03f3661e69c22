#!/usr/bin/env bash
# Fine-tune BART on 2,000 Quora pairs, distil it into a conv student, and compare the two.
#
#   scripts/distill_bart.sh QUORA_TSV OUT [SENTENCES]
#
# BART paraphrases SENTENCES (8,000) further questions for the student. Run it again to resume.
set -euo pipefail
source "$(dirname "$0")/lib/common.sh"
[ $# -ge 2 ] || { sed -n '2,6s/^# \{0,1\}//p' "$0" >&2 && exit 2; }
out=$2

few_quora_pairs "$1" "$out"
tail -n +$(($(wc -l <"$out/pairs.src") + 1)) "$out/data/text/train.src" >"$out/unpaired.txt"
[ -d "$out/bart" ] || fairseq-paraphrase train "$out"/pairs.{src,tgt} --lowercase --split random \
  --out "$out/bart" --minutes 10 --tokens bart --no-check --no-judges >"$out/bart.log"
[ -d "$out/student" ] || fairseq-paraphrase distill "$out/unpaired.txt" --model "$out/bart" \
  --out "$out/student" --temperature 0 --sentences "${3:-8000}" --minutes 3 \
  --tokens gpt2 --lowercase --no-check --no-judges >"$out/student.log"

try_on_few "$out" bart bart-greedy --beam 1
try_on_few "$out" student student-greedy --beam 1
try_on_few "$out" student student
for model in bart student; do
  echo -n "$model, greedy, sentences a second: "
  PYTHONPATH=$root/scripts python -m benchmarks.run_paraphraser "$out/$model" "$out/test.src" 1
done
