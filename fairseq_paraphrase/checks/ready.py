"""The check that is on by default: our own for English, and a multilingual one for other text."""

import json
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from threading import Lock
from typing import Any

import torch
from safetensors.torch import load_file

from fairseq_paraphrase.checks.edits import edit_probabilities
from fairseq_paraphrase.checks.entailment import Entailment
from fairseq_paraphrase.checks.labels import Classes, LabelCheck, embedding_model
from fairseq_paraphrase.checks.similarity import Meaning
from fairseq_paraphrase.checks.verdict import Pair, Verdict
from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.hub import Base
from fairseq_paraphrase.languages import language_of
from fairseq_paraphrase.networks.pretrained import int8
from fairseq_paraphrase.networks.pretrained.adapters import fill_for_inference
from fairseq_paraphrase.storage.location import CONFIG, ENGLISH_CHECK, READY, WEIGHTS

ENGLISH, MULTILINGUAL = ENGLISH_CHECK, READY / "check-multilingual"
DIGITS = 4
LOADING = Lock()  # or two threads would each load a model


def config_of(folder: Path) -> dict[str, Any]:
    return dict(json.loads((folder / CONFIG).read_text(encoding="utf-8")))


def base_names() -> list[str]:
    return [config_of(folder)["base"]["name"] for folder in (ENGLISH, MULTILINGUAL)]


class FolderCheck:
    """A folder names an entailment model and the least scores, and may hold an adapter for it."""

    def __init__(self, folder: Path, device: torch.device) -> None:
        self.config = config = config_of(folder)
        trained = load_file(folder / WEIGHTS) if (folder / WEIGHTS).exists() else {}
        try:
            self.model = Entailment(Base(**config["base"]), grammar=bool(trained))
            in_int8 = config["int8"] and int8.is_available(device)
            fill_for_inference(self.model, self.model.reader(), trained, in_int8)
        except InputError as error:
            raise InputError(f"{error}; it is for the check, which --no-check skips") from None
        self.model.to(device)

    def __call__(self, pairs: Sequence[Pair], earlier: Sequence[Verdict | None]) -> list[Verdict]:
        """A pair with an earlier verdict is read in the other order."""
        orders = [(y, x) if it else (x, y) for (x, y), it in zip(pairs, earlier, strict=True)]
        found = zip(self.model.probabilities(orders), earlier, strict=True)
        return [
            self.verdict(it.meaning * meaning, it.grammar)
            if it
            else self.verdict(meaning, grammar)._replace(partial=True)
            for (meaning, grammar), it in found
        ]

    def verdict(self, meaning: float, grammar: float | None) -> Verdict:
        meaning, grammar = round(meaning, DIGITS), grammar and round(grammar, DIGITS)
        fluent = grammar is None or grammar >= self.config["least_grammar"]
        return Verdict(meaning, grammar, fluent and meaning >= self.config["least_meaning"])


loaded = cache(FolderCheck)  # once in a process, for all its paraphrasers


def check(pairs: Sequence[Pair], language: str, device: torch.device) -> list[Verdict]:
    """The whole verdict on each pair."""
    firsts = read_on(pairs, [None] * len(pairs), language, device)
    return read_on(pairs, firsts, language, device)


def read_on(
    pairs: Sequence[Pair], earlier: Sequence[Verdict | None], language: str, device: torch.device
) -> list[Verdict]:
    """Reads each pair in one more order."""
    folders = [folder_for(source, language) for source, _ in pairs]
    verdicts: dict[int, Verdict] = {}
    for folder in dict.fromkeys(folders):
        own = [index for index, it in enumerate(folders) if it == folder]
        found = check_in(folder, device)([pairs[it] for it in own], [earlier[it] for it in own])
        verdicts.update(zip(own, found, strict=True))
    return [verdicts[index] for index in range(len(pairs))]


def screen(pairs: Sequence[Pair], language: str, device: torch.device) -> list[Verdict]:
    """Nearly the first order's verdicts, for edits of one input."""
    if not pairs:
        return []
    own = check_in(folder_for(source := pairs[0][0], language), device)
    found = edit_probabilities(own.model, source, [output for _, output in pairs])
    return [own.verdict(*it)._replace(partial=True) for it in found]


def folder_for(source: str, language: str) -> Path:
    return ENGLISH if language_of(source, language) == "en" else MULTILINGUAL


def check_in(folder: Path, device: torch.device) -> FolderCheck:
    """Each model is loaded when the first pair needs it."""
    with LOADING:
        return loaded(folder, device)


@cache
def label_embeddings(language: str, device: torch.device) -> Meaning:
    try:
        return Meaning(embedding_model(language), str(device))
    except InputError as error:
        raise InputError(f"{error}; it checks labels, which --label none skips") from None


@lru_cache(maxsize=1)  # every window of a data set brings the same classes
def label_check(classes: Classes, language: str, device: torch.device) -> LabelCheck:
    return LabelCheck(classes, label_embeddings(language, device).vectors)
