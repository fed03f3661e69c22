"""What each choice of ``--tokens`` makes of the training text: pieces, and vectors for them."""

from collections.abc import Callable, Container, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.tokenizers import pretrained
from fairseq_paraphrase.tokenizers.fastbpe_pieces import FastBpePieces
from fairseq_paraphrase.tokenizers.gpt2_pieces import Gpt2Pieces
from fairseq_paraphrase.tokenizers.pieces import Pieces
from fairseq_paraphrase.tokenizers.sentencepiece_pieces import SentencePieces
from fairseq_paraphrase.tokenizers.word_pieces import WordPieces, entry_of
from fairseq_paraphrase.tokenizers.word_vectors import COMMONEST_WORDS, read_word_vectors


class Order(NamedTuple):
    text: Sequence[str]
    pretrained: str | None
    size: int | None
    lowercase: bool


Made = tuple[Pieces, np.ndarray | None]


def sentencepiece(order: Order) -> Made:
    return SentencePieces.learn(order.text, order.size), None


def fastbpe(order: Order) -> Made:
    codes = Path(order.pretrained) if order.pretrained else None
    return FastBpePieces.learn(order.text, order.size, codes), None


def gpt2(order: Order) -> Made:
    model = order.pretrained or pretrained.GPT2
    pieces = Gpt2Pieces.learn(pretrained.read_gpt2_ids(model), order.text, order.size)
    rows = [pieces.ids[piece] for piece in pieces.vocabulary]
    return pieces, pretrained.read_vectors(model, "wte.weight", rows)


def bart(order: Order) -> Made:
    return pretrained.read_bart_pieces(order.pretrained or pretrained.BART), None


def t5(order: Order) -> Made:
    return pretrained.read_t5_pieces(order.pretrained or pretrained.T5), None


def bert(order: Order) -> Made:
    model = order.pretrained or pretrained.BERT
    ids = pretrained.read_bert_ids(model)
    if not order.lowercase and "A" not in ids:
        raise InputError(f"--pretrained {model}: knows no capitals; add --lowercase")
    pieces, entries = word_pieces(ids, order)
    rows = [ids[entry] for entry in entries]
    return pieces, pretrained.read_vectors(model, "word_embeddings.weight", rows)


def fasttext(order: Order) -> Made:
    if not order.pretrained:
        raise InputError("--tokens fasttext needs --pretrained FILE, a .vec file of vectors")
    vectors = read_word_vectors(
        Path(order.pretrained), order.size or COMMONEST_WORDS, order.lowercase
    )
    words = {word for word in vectors if not word.startswith("##")}  # no pieces, whatever they seem
    pieces, entries = word_pieces(words, order)
    return pieces, np.stack([vectors[entry] for entry in entries])


def word_pieces(known: Container[str], order: Order) -> tuple[WordPieces, list[str]]:
    pieces = WordPieces.learn(known, order.text)
    if not pieces.vocabulary:
        raise InputError(f"--pretrained {order.pretrained}: knows no word of the training text")
    return pieces, [entry_of(piece, known) or "" for piece in pieces.vocabulary]


REPRESENTATIONS: dict[str, Callable[[Order], Made]] = {
    make.__name__: make for make in (sentencepiece, gpt2, bart, t5, bert, fasttext, fastbpe)
}
