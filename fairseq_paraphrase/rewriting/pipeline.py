"""A text's way through the package: segment, mask, generate, check, rank and put together."""

from collections.abc import Callable, Sequence
from itertools import islice

from fairseq_paraphrase.checks.labels import Move
from fairseq_paraphrase.results import Paraphrases
from fairseq_paraphrase.rewriting.assembly import put_together, take_apart
from fairseq_paraphrase.rewriting.masking import Part
from fairseq_paraphrase.rewriting.request import Request, Wanted
from fairseq_paraphrase.rewriting.rewriter import Rewriter


def paraphrase(wanted: Sequence[Wanted], request: Request, rewriter: Rewriter) -> list[Paraphrases]:
    """Texts that need the same number of paraphrases are searched together."""
    results = [Paraphrases.of(it.text, [], 0) for it in wanted]
    for n in {it.n for it in wanted} - {0}:
        rows = [row for row, it in enumerate(wanted) if it.n == n]
        found = paraphrase_alike([wanted[row] for row in rows], request._replace(n=n), rewriter)
        for row, own in zip(rows, found, strict=True):
            results[row] = own
    return results


def paraphrase_alike(
    wanted: Sequence[Wanted], request: Request, rewriter: Rewriter
) -> list[Paraphrases]:
    def fits(source: Wanted, own: list[Part]) -> Callable[[str], bool] | None:
        """Sentences that each keep a label may lose it together."""
        if not (labels := rewriter.labels) or not (label := source.label) or len(own) < 2:
            return None
        return lambda text: labels([Move(source.text.text, text, label)]) != [None]

    # Segment each text into sentences, and mask what must not change.
    parts = [list(take_apart(it, request, rewriter.generator)) for it in wanted]
    # Generate outputs for each sentence, check them, and rank them.
    candidates = iter(rewriter.rewrite([part for own in parts for part in own], request))
    # Put the best sentences together, with all that lay between them.
    return [
        put_together(it.text, own, list(islice(candidates, len(own))), request.n, fits(it, own))
        for it, own in zip(wanted, parts, strict=True)
    ]
