#!/usr/bin/env bash
# A German paraphraser from plain text, one sentence a line.
# Usage: examples/train_german.sh TEXT MODEL [TRAIN FLAGS...]
set -euo pipefail

# The model chooses the commonest words anew, except these, on which the meaning hangs. Add the
# nouns and verbs that are among your text's commonest words, as "Mann" is in image captions.
kept='nicht kein keine nie nichts ohne warum wann wo wer zwei mann frau'
fairseq-paraphrase train "$1" --out "$2" --minutes 10 \
  --fairseq="--common-words 30 --never-drop '$kept'" "${@:3}"
fairseq-paraphrase generate --model "$2" --language de -n 3 \
  "Ein Mann steht mit seinem Hund vor dem Haus." "Die 2 Kinder spielen z. B. in einem Garten."
