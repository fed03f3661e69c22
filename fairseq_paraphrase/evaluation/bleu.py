"""Corpus BLEU through sacrebleu (13a, lowercased), and iBLEU."""

from collections.abc import Sequence
from typing import Any

from sacrebleu.metrics.bleu import BLEU
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

from fairseq_paraphrase.words import spaced

IBLEU_ALPHA = 0.9
ORDER = 4
STATISTICS = 2 + 2 * ORDER  # the two lengths, then matches and totals per n-gram order
TOKENS = Tokenizer13a()  # one for all, as each remembers the last 65,000 sentences


def tokenized(text: str) -> str:
    """13a alone would make one token of a whole Chinese sentence."""
    return str(TOKENS(spaced(text)))


def sentence_statistics(
    hypotheses: Sequence[str], references: Sequence[Sequence[str]]
) -> list[list[int]]:
    """Each sentence's counts. ``references`` holds one sequence per reference file."""
    metric: Any = BLEU(lowercase=True, force=True)
    metric.tokenizer = tokenized
    # sacrebleu takes None for a missing reference; an empty one would count as the shortest.
    present = [[line or None for line in lines] for lines in references]
    given = present if len(references) > 1 else references
    # sacrebleu's own bootstrap gets the counts in this way, which computes no score for each.
    return list(metric._extract_corpus_statistics(hypotheses, given))


def against_itself(statistics: Sequence[Sequence[int]]) -> list[list[int]]:
    """The counts that each of those hypotheses would have as its own reference."""
    return [[it[0], it[0], *it[-ORDER:], *it[-ORDER:]] for it in statistics]


def bleu_statistics(hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> list[int]:
    """The counts of a batch, which add up to those of the corpus."""
    return [sum(it) for it in zip(*sentence_statistics(hypotheses, references), strict=True)]


def bleu_from(statistics: Sequence[int], order: int = ORDER) -> float:
    system_length, reference_length, *rest = statistics
    return float(
        BLEU.compute_bleu(
            correct=rest[:order],
            total=rest[ORDER : ORDER + order],
            sys_len=system_length,
            ref_len=reference_length,
            smooth_method="exp",
            max_ngram_order=order,
        ).score
    )


def ibleu(reference_bleu: float, source_bleu: float, alpha: float = IBLEU_ALPHA) -> float:
    """Sun and Zhou's score: it rewards likeness to the reference and punishes copying."""
    return alpha * reference_bleu - (1 - alpha) * source_bleu
