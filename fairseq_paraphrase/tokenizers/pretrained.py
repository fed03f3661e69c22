"""The vocabularies and embeddings of pretrained models, from the hub or from a folder."""

import json
from base64 import b64decode
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open

from fairseq_paraphrase.errors import MISREADINGS, InputError
from fairseq_paraphrase.formats.text import read_lines
from fairseq_paraphrase.hub import find_file, model_file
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
    with reading_tokenizer(model):
        is_apart = find_file(model, "vocab.json")
        ids = read_config(model, "vocab.json") if is_apart else in_one_file(model)["model"]["vocab"]
        if set("".join(ids)) != ALPHABET.keys() or not ALPHABET.keys() <= ids.keys():
            raise InputError(f"{model}: has no byte-level BPE vocabulary like GPT-2's")
    return dict(ids)


def read_bart_pieces(model: str) -> Gpt2Pieces:
    """All of them, as the model knows them all. Its ids go by frequency, not in merging order."""
    ids, path = read_gpt2_ids(model), find_file(model, "merges.txt")
    with reading_tokenizer(model):
        merges = read_lines(path, "utf-8") if path else in_one_file(model)["model"]["merges"]
        merged = ("".join(it).replace(" ", "") for it in merges if it and it[:8] != "#version")
        ranks = {piece: rank for rank, piece in enumerate(dict.fromkeys([*ALPHABET, *merged]))}
        return Gpt2Pieces(ranks, sorted(ranks, key=ids.__getitem__))


def read_t5_pieces(model: str) -> SentencePieces:
    with reading_tokenizer(model):
        path = find_file(model, "spiece.model")
        return SentencePieces(path.read_bytes() if path else as_sentencepiece(in_one_file(model)))


def in_one_file(model: str) -> dict[str, Any]:
    """From version 5 on, transformers saves a tokeniser in no other form."""
    return read_config(model, "tokenizer.json")


def as_sentencepiece(tokenizer: dict[str, Any]) -> bytes:
    from sentencepiece import sentencepiece_model_pb2  # slow to import

    proto = sentencepiece_model_pb2.ModelProto()  # type: ignore[attr-defined]
    kinds = {"<pad>": "CONTROL", "</s>": "CONTROL", "<unk>": "UNKNOWN"}
    for piece, score in tokenizer["model"]["vocab"]:
        if not piece.startswith("<extra_id_"):  # these come last, and spell nothing
            proto.pieces.add(piece=piece, score=score, type=kinds.get(piece, "NORMAL"))
    normalizer = tokenizer["normalizer"] or {}
    for step in normalizer.get("normalizers", [normalizer]):
        if table := step.get("precompiled_charsmap"):
            proto.normalizer_spec.precompiled_charsmap = b64decode(table)
    return bytes(proto.SerializeToString())


@contextmanager
def reading_tokenizer(model: str) -> Iterator[None]:
    try:
        yield
    except (*MISREADINGS, RuntimeError) as error:
        raise InputError(f"{model}: its tokeniser cannot be read ({error!r:.100})") from None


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
