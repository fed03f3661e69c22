#!/usr/bin/env bash
# A German paraphraser from plain text, one sentence a line, such as Tatoeba's or Multi30k's.
# Usage: examples/train_german.sh TEXT MODEL [TRAIN FLAGS...]
set -euo pipefail

# The model chooses the commonest words anew, except these, on which the meaning hangs.
fairseq-paraphrase train "$1" --out "$2" --minutes 10 \
  --fairseq="--never-drop 'nicht kein keine nie nichts ohne warum wann wo wer'" "${@:3}"
fairseq-paraphrase generate --model "$2" --language de -n 3 \
  "Ein Mann steht mit seinem Hund vor dem Haus." "Die 2 Kinder spielen z. B. in einem Garten."
