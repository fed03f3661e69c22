"""Moses's word splitting, with the settings of fairseq's ``--tokenizer moses``."""

from functools import cache
from typing import Any


@cache
def rules(language: str) -> tuple[Any, Any]:
    from sacremoses import MosesDetokenizer, MosesTokenizer  # slow to import

    return MosesTokenizer(language), MosesDetokenizer(language)


def split_words(text: str, language: str) -> str:
    return str(rules(language)[0].tokenize(text, aggressive_dash_splits=True, return_str=True))


def join_words(text: str, language: str) -> str:
    return str(rules(language)[1].detokenize(text.split()))
