#!/usr/bin/env bash
# The adversarial task with fairseq's own Transformer as the generator.
# Usage: examples/transformer_generator.sh PREPARED_DIR SAVE_DIR [FAIRSEQ-TRAIN FLAGS...]
set -euo pipefail

fairseq-train "$1/bin" --save-dir "$2" --user-dir fairseq_paraphrase \
  --task adversarial_paraphrase --criterion penalized_nll \
  --arch transformer_tiny --share-all-embeddings \
  --discriminator-arch conv_token_discriminator_tiny \
  --generator-pretrain-epochs 10 --discriminator-pretrain-epochs 1 --adversarial-rounds 1 \
  --optimizer adam --lr 1e-3 --max-tokens 1000 --no-epoch-checkpoints "${@:3}"
