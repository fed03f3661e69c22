"""Tiny pretrained models with random weights, which transformers itself builds and saves."""

import io
import json

import sentencepiece
import torch
import transformers
from helpers import SAMPLE, write

from fairseq_paraphrase.formats.text import read_lines
from fairseq_paraphrase.tokenizers.gpt2_pieces import ALPHABET
from fairseq_paraphrase.tokenizers.vocabulary import SPECIAL

MERGES = ["h e", "Ġ t", "Ġt he", "e r", "Ġ h", "o w", "Ġh ow"]
PIECES = [*SPECIAL, *(merge.replace(" ", "") for merge in reversed(MERGES)), *ALPHABET, "<mask>"]


def save_byte_tokenizer(folder):
    write(folder / "vocab.json", json.dumps({piece: i for i, piece in enumerate(PIECES)}))
    write(folder / "merges.txt", "\n".join(["#version: 0.2", *MERGES, ""]))


def save_bart(folder, seed=1, kind=transformers.BartForConditionalGeneration, **settings):
    sizes = {"layers": 2, "ffn_dim": 24, "attention_heads": 2}
    sizes = {f"{side}_{name}": n for side in ("encoder", "decoder") for name, n in sizes.items()}
    torch.manual_seed(seed)
    settings = {"vocab_size": len(PIECES), "d_model": 16, "init_std": 0.3, **sizes, **settings}
    kind(transformers.BartConfig(**settings)).save_pretrained(folder)
    save_byte_tokenizer(folder)
    return folder


def save_t5(folder, **settings):
    sizes = {"d_model": 16, "d_kv": 12, "d_ff": 24, "num_layers": 2, "num_heads": 2}
    torch.manual_seed(1)
    config = transformers.T5Config(vocab_size=128, decoder_start_token_id=0, **sizes, **settings)
    transformers.T5ForConditionalGeneration(config).save_pretrained(folder)
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(read_lines(SAMPLE)),
        model_writer=(model := io.BytesIO()),
        vocab_size=120,
        minloglevel=2,
        **{"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1},
    )
    (folder / "spiece.model").write_bytes(model.getvalue())
    return folder
