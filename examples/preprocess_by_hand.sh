#!/usr/bin/env bash
# The last step of `fairseq-paraphrase prepare`, with the stock command.
# Usage: examples/preprocess_by_hand.sh PREPARED_DIR NEW_BIN_DIR
set -euo pipefail
tokens=$1/tokens

# Without --srcdict, fairseq would keep only the pieces seen in training and make the rest <unk>.
fairseq-preprocess --source-lang src --target-lang tgt \
  --trainpref "$tokens/train" --validpref "$tokens/valid" --testpref "$tokens/test" \
  --joined-dictionary --srcdict "$tokens/dict.txt" --destdir "$2"

# With the tokeniser beside the dictionaries, the task reads and prints plain text.
cp -r "$1/bin/tokenizer" "$2/"
