"""The vocabularies and embeddings of pretrained models, from the hub or from a folder."""

import json
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats.text import read_lines
from fairseq_paraphrase.hub import model_file
from fairseq_paraphrase.tokenizers.gpt2_pieces import ALPHABET, Gpt2Pieces
from fairseq_paraphrase.tokenizers.sentencepiece_pieces import SentencePieces

GPT2, BART, BERT = "openai-community/gpt2", "facebook/bart-base", "google-bert/bert-base-uncased"
T5 = "google/flan-t5-base"


def read_config(model: str, name: str = "config.json") -> dict[str, Any]:
    path = model_file(model, name)
    try:
        return dict(json.loads(path.read_text(encoding="utf-8-sig")))
    except (ValueError, TypeError) as error:
        raise InputError(f"{path}: not a JSON object ({error})") from None


def read_gpt2_ids(model: str) -> dict[str, int]:
    ids, path = read_config(model, "vocab.json"), model_file(model, "vocab.json")
    if set("".join(ids)) != ALPHABET.keys() or not ALPHABET.keys() <= ids.keys():
        raise InputError(f"{path}: not a byte-level BPE vocabulary like GPT-2's")
    return ids


def read_bart_pieces(model: str) -> Gpt2Pieces:
    """All of them, as the model knows them all. Its ids go by frequency, not in merging order."""
    ids, path = read_gpt2_ids(model), model_file(model, "merges.txt")
    merged = (line.replace(" ", "") for line in read_lines(path, "utf-8") if line[:8] != "#version")
    ranks = {
        piece: rank for rank, piece in enumerate(dict.fromkeys([*ALPHABET, *filter(None, merged)]))
    }
    if not ranks.keys() <= ids.keys():
        raise InputError(f"{path}: makes pieces that vocab.json does not have")
    return Gpt2Pieces(ranks, sorted(ranks, key=ids.__getitem__))


def read_t5_pieces(model: str) -> SentencePieces:
    path = model_file(model, "spiece.model")
    try:
        return SentencePieces(path.read_bytes())
    except (RuntimeError, ValueError):
        raise InputError(f"{path}: not a sentencepiece model") from None


def read_token_ids(model: str, family: str) -> dict[str, int]:
    return read_gpt2_ids(model) if family == "bart" else read_t5_pieces(model).ids


def read_bert_ids(model: str) -> dict[str, int]:
    lines = read_lines(model_file(model, "vocab.txt"), "utf-8")
    return {piece: index for index, piece in enumerate(lines)}


def read_vectors(model: str, table: str, rows: list[int]) -> np.ndarray:
    path = model_file(model, "model.safetensors")
    try:
        with safe_open(path, framework="np") as file:
            names = [name for name in list(file.keys()) if name.endswith(table)]
            if not names:
                raise InputError(f"{path}: holds no such embeddings ({table})")
            return np.asarray(file.get_tensor(names[0])[rows])
    except (SafetensorError, IndexError, TypeError) as error:
        raise InputError(f"{path}: cannot read the embeddings ({error})") from None
