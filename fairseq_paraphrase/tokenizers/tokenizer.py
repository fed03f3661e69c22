"""Text to subwords and back, and the folder in which a tokeniser is stored."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from fairseq_paraphrase.errors import MISREADINGS, InputError, check_format_version
from fairseq_paraphrase.formats.text import tidy
from fairseq_paraphrase.tokenizers.dictionary_pieces import DictionaryPieces
from fairseq_paraphrase.tokenizers.fastbpe_pieces import FastBpePieces
from fairseq_paraphrase.tokenizers.gpt2_pieces import Gpt2Pieces
from fairseq_paraphrase.tokenizers.pieces import Pieces
from fairseq_paraphrase.tokenizers.sentencepiece_pieces import SentencePieces
from fairseq_paraphrase.tokenizers.word_pieces import WordPieces

FOLDER = "tokenizer"  # beside fairseq's dictionaries
CONFIG = "config.json"
FORMAT_VERSION = 1
KINDS = {
    it.kind: it for it in (SentencePieces, Gpt2Pieces, DictionaryPieces, WordPieces, FastBpePieces)
}


@cache
def moses_rules(language: str) -> tuple[Any, Any]:
    from sacremoses import MosesDetokenizer, MosesTokenizer  # slow to import

    return MosesTokenizer(language), MosesDetokenizer(language)


def as_model_input(sentences: Iterable[str], lowercase: bool) -> list[str]:
    """The leading space gives a word the same pieces at the start as inside a sentence."""
    tidied = (tidy(sentence.lower() if lowercase else sentence) for sentence in sentences)
    return [f" {sentence}" if sentence else "" for sentence in tidied]


@dataclass(frozen=True)
class Tokenizer:
    """Has the ``encode`` and ``decode`` that fairseq expects of a BPE."""

    pieces: Pieces
    lowercase: bool
    moses: str | None = None  # the language whose rules split words before the pieces are made

    def encode(self, text: str) -> str:
        if self.moses:  # with the settings of fairseq's --tokenizer moses
            text = " ".join(moses_rules(self.moses)[0].tokenize(text, aggressive_dash_splits=True))
        return " ".join(self.pieces.split(as_model_input([text], self.lowercase)[0]))

    def decode(self, line: str) -> str:
        """One line of text. Symbols that spell nothing, such as ``<unk>``, are left out."""
        data = b"".join(self.pieces.to_bytes(piece) or b"" for piece in line.split())
        text = data.decode("utf-8", "replace")
        return tidy(moses_rules(self.moses)[1].detokenize(text.split()) if self.moses else text)

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        config = {
            "format_version": FORMAT_VERSION,
            "kind": self.pieces.kind,
            "lowercase": self.lowercase,
        } | ({"moses": self.moses} if self.moses else {})
        (folder / CONFIG).write_text(json.dumps(config, indent=2) + "\n", encoding="utf-8")
        self.pieces.save(folder)

    @classmethod
    def load(cls, folder: Path) -> "Tokenizer":
        try:
            config = json.loads((folder / CONFIG).read_text(encoding="utf-8"))
            check_format_version(folder, config["format_version"], FORMAT_VERSION)
            moses = str(config["moses"]) if "moses" in config else None
            return cls(KINDS[config["kind"]].load(folder), config["lowercase"], moses)
        except (*MISREADINGS, RuntimeError) as error:
            raise InputError(f"{folder}: not a readable tokeniser ({error!r})") from None
