"""One system's scores, always with the copy baseline beside them."""

from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass
from importlib.metadata import version
from statistics import fmean
from typing import NamedTuple

import sacrebleu
from rouge_score.rouge_scorer import RougeScorer
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a
from tabulate import tabulate

from fairseq_paraphrase import __version__
from fairseq_paraphrase.evaluation.bleu import bleu_from, bleu_statistics, ibleu
from fairseq_paraphrase.evaluation.words import WORD
from fairseq_paraphrase.meaning import Meaning

HEADERS = ("BLEU-2", "BLEU-4", "vs source", "iBLEU", "ROUGE-1", "ROUGE-2", "copies %")


@dataclass(frozen=True)
class Scores:
    """All on a scale of 0 to 100. iBLEU goes below 0 for a copy of an unrelated source."""

    bleu2: float
    bleu4: float
    source_bleu: float
    ibleu: float
    rouge1: float
    rouge2: float
    copy_rate: float


class MeaningScores(NamedTuple):
    """Mean cosines with the sources. A copy has 1."""

    system: float
    references: float


@dataclass(frozen=True)
class Evaluation:
    system: Scores
    copy_baseline: Scores
    sentences: int
    signature: str
    meaning: MeaningScores | None = None

    def to_json(self) -> dict[str, object]:
        names = ("meaning", "reference_meaning")
        return {
            **asdict(self.system),
            **dict(zip(names, self.meaning or (), strict=False)),
            "copy_baseline": asdict(self.copy_baseline),
            "sentences": self.sentences,
            "signature": self.signature,
        }

    def __str__(self) -> str:
        rows = [("system", *astuple(self.system)), ("copy the input", *astuple(self.copy_baseline))]
        table = tabulate(rows, headers=("", *HEADERS), floatfmt=".2f")
        if self.meaning:
            table += "\n\nMeaning: system {:.3f}, references {:.3f}, copy 1".format(*self.meaning)
        return f"{table}\n\n{self.sentences:,} sentences; {self.signature}"


class RougeWords:
    """rouge-score's own tokens on ASCII text. Its tokeniser discards every other letter."""

    def tokenize(self, text: str) -> list[str]:
        return list(WORD.findall(text.lower()))


def rouge(hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> tuple[float, float]:
    """Mean ROUGE-1 and ROUGE-2 F1, each against the sentence's best reference."""
    scorer = RougeScorer(["rouge1", "rouge2"], tokenizer=RougeWords())
    best = [
        scorer.score_multi(refs, hyp) for hyp, *refs in zip(hypotheses, *references, strict=True)
    ]
    return (
        100 * fmean(scores["rouge1"].fmeasure for scores in best),
        100 * fmean(scores["rouge2"].fmeasure for scores in best),
    )


def copy_rate(hypotheses: Sequence[str], sources: Sequence[str]) -> float:
    """The share of outputs that BLEU cannot tell from their input: same tokens, case aside."""
    tokens = Tokenizer13a()
    pairs = zip(hypotheses, sources, strict=True)
    return 100 * fmean(tokens(hyp.lower()) == tokens(source.lower()) for hyp, source in pairs)


def score(
    sources: Sequence[str],
    references: Sequence[Sequence[str]],
    hypotheses: Sequence[str],
    alpha: float,
) -> Scores:
    statistics = bleu_statistics(hypotheses, references)
    bleu4, source_bleu = bleu_from(statistics), bleu_from(bleu_statistics(hypotheses, [sources]))
    values = (
        bleu_from(statistics, order=2),
        bleu4,
        source_bleu,
        ibleu(bleu4, source_bleu, alpha),
        *rouge(hypotheses, references),
        copy_rate(hypotheses, sources),
    )
    return Scores(*(round(value, 4) for value in values))


def meaning_scores(
    meaning: Meaning,
    sources: Sequence[str],
    references: Sequence[Sequence[str]],
    hypotheses: Sequence[str],
) -> MeaningScores:
    given = [pair for lines in references for pair in zip(sources, lines, strict=True) if pair[1]]
    cosines = meaning(sources, hypotheses), meaning(*zip(*given, strict=True))
    return MeaningScores(*(round(fmean(values), 4) for values in cosines))


def evaluate(
    sources: Sequence[str],
    references: Sequence[Sequence[str]],
    hypotheses: Sequence[str],
    alpha: float,
    meaning: Meaning | None = None,
) -> Evaluation:
    """``references`` holds one sequence per reference file, each aligned with ``sources``."""
    signature = (
        f"nrefs:{len(references)}|case:lc|tok:13a|smooth:exp|alpha:{alpha:g}|rouge:f1,nostem|"
        f"sacrebleu:{sacrebleu.__version__}|rouge-score:{version('rouge-score')}|"
        f"fairseq-paraphrase:{__version__}"
    )
    if meaning is not None:
        signature += f"|meaning:{meaning.name}"
    return Evaluation(
        system=score(sources, references, hypotheses, alpha),
        copy_baseline=score(sources, references, sources, alpha),
        sentences=len(sources),
        signature=signature,
        meaning=meaning and meaning_scores(meaning, sources, references, hypotheses),
    )
