"""The shares of outputs that are usable and that are broken. No references are needed."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from enum import Enum
from typing import NamedTuple

from tabulate import tabulate

from fairseq_paraphrase.errors import InputError, counted
from fairseq_paraphrase.evaluation.bleu import bleu_from, bleu_statistics
from fairseq_paraphrase.formats.text import wording
from fairseq_paraphrase.words import changed_share, numbers_in

MEANING_JUDGE, FLUENCY_JUDGE = "facebook/bart-large-mnli", "openai-community/gpt2"
COPYING = "copy the input"
LEAST_CHANGE = 0.15
LEAST_ENTAILMENT = 0.5
MOST_ADDED_SURPRISE = 1.5  # nats a token


class Grade(Enum):
    USABLE = "usable"
    BROKEN = "broken"
    TOO_CLOSE = "too_close"  # sound, but hardly changed
    UNCHANGED = "unchanged"


class Judges(NamedTuple):
    entailment: Callable[[Sequence[tuple[str, str]]], list[float]]
    surprise: Callable[[Sequence[str]], list[float]]
    signature: str

    @classmethod
    def load(cls, meaning: str = MEANING_JUDGE, fluency: str = FLUENCY_JUDGE) -> "Judges":
        from fairseq_paraphrase.checks.ready import base_names  # these two need torch
        from fairseq_paraphrase.evaluation.judges import EntailmentJudge, FluencyJudge

        if meaning in base_names():
            raise InputError(f"{meaning} is the check's own model, and cannot also be the judge")
        signature = f"meaning:{meaning},{LEAST_ENTAILMENT}|fluency:{fluency},{MOST_ADDED_SURPRISE}"
        return cls(EntailmentJudge(meaning), FluencyJudge(fluency), signature)


def grades(sources: Sequence[str], outputs: Sequence[str], judges: Judges) -> list[Grade]:
    """Each test sees only the pairs that have passed the cheaper ones."""
    pairs = list(zip(sources, outputs, strict=True))
    changed = [(x, y) for x, y in pairs if wording(x) != wording(y)]
    sound = [(x, y) for x, y in changed if wording(y) and numbers_in(x) == numbers_in(y)]
    texts = [text for pair in sound for text in pair]
    surprise = dict(zip(texts, judges.surprise(texts), strict=True))
    sound = [(x, y) for x, y in sound if surprise[y] - surprise[x] <= MOST_ADDED_SURPRISE]
    for order in (1, -1):
        entailed = judges.entailment([(it[::order][0], it[::order][1]) for it in sound])
        sound = [it for it, p in zip(sound, entailed, strict=True) if p >= LEAST_ENTAILMENT]
    found = dict.fromkeys(changed, Grade.BROKEN)
    found |= {it: Grade.USABLE if is_clearly_changed(*it) else Grade.TOO_CLOSE for it in sound}
    return [found.get(pair, Grade.UNCHANGED) for pair in pairs]


def is_clearly_changed(first: str, second: str) -> bool:
    return changed_share(first, second) >= LEAST_CHANGE


@dataclass(frozen=True)
class Shares:
    """Per cent of the inputs, and the outputs' BLEU against them."""

    usable: float
    broken: float
    too_close: float
    unchanged: float
    source_bleu: float

    @classmethod
    def of(cls, sources: Sequence[str], outputs: Sequence[str], found: Sequence[Grade]) -> "Shares":
        counts, overlap = Counter(found), bleu_from(bleu_statistics(outputs, [sources]))
        shares = {grade.value: round(100 * counts[grade] / len(found), 4) for grade in Grade}
        return cls(**shares, source_bleu=round(overlap, 4))


@dataclass(frozen=True)
class Usability:
    system: Shares
    against: Shares | None
    copy_baseline: Shares
    sentences: int
    signature: str

    def to_json(self) -> dict[str, object]:
        parts = {key: value for key, value in asdict(self).items() if value is not None}
        return {**parts.pop("system"), **parts}

    def __str__(self) -> str:
        named = {
            "system": self.system,
            "against": self.against,
            COPYING: self.copy_baseline,
        }
        rows = [[name, *asdict(shares).values()] for name, shares in named.items() if shares]
        headers = ["", "usable %", "broken %", "too close %", "unchanged %", "BLEU-4 vs source"]
        table = tabulate(rows, headers, floatfmt=".1f")
        return f"{table}\n\n{counted(self.sentences, 'sentence')}; {self.signature}"


def usability(
    sources: Sequence[str], outputs: Sequence[str], judges: Judges, rival: Sequence[str] | None
) -> Usability:
    def shares(texts: Sequence[str]) -> Shares:
        return Shares.of(sources, texts, grades(sources, texts, judges))

    against = shares(rival) if rival else None
    return Usability(shares(outputs), against, shares(sources), len(sources), judges.signature)
