"""The searches that are made for a sentence, one after the other, until it has enough."""

from typing import NamedTuple

from fairseq_paraphrase.rewriting.ranking import Aim
from fairseq_paraphrase.rewriting.request import Request

HASTE = 0.7
FREE_OVERLAP = 0.7  # from here up, echoes of the source cost nothing


class Attempt(NamedTuple):
    beam: int
    bonus: float  # for protected tokens: a small one places them best, a large one for sure
    noise: float = 0.0
    echo: float = 0.0  # this and the next are described in decoding.prices
    haste: float = HASTE
    overlap: float | None = None  # that it aims for; None is content with any


def aim_for(overlap: float | None, hinted: bool) -> Aim | None:
    """A hint brings a corpus near the overlap by itself, so a sentence may stray to be better.

    Straying lifts the BLEU of the corpus, most of all a low one, so the aim is then set lower.
    """
    if overlap is None:
        return None
    if not hinted:
        return Aim(overlap, tolerance=0.06, weight=40.0)
    lift = 0.125 * max(0.0, 0.6 - overlap)
    return Aim(max(0.0, overlap - lift), tolerance=0.15, weight=4.0 + 60 * lift)


def attempts_for(request: Request, aim: Aim | None) -> list[Attempt]:
    beam = 2 * request.n + 6
    attempts = [
        Attempt(beam, 1.0),
        Attempt(beam + 4, 6.0, 0.3, haste=0.0),
        Attempt(beam + 16, 12.0, 0.7, haste=0.0),
    ]
    if aim:
        # The third is gentle, or rewards echoes, for sentences that the others pushed too far.
        wanted, echo = aim.overlap, 2 * max(0.0, FREE_OVERLAP - aim.overlap)
        attempts[:2] = [
            Attempt(beam, 1.0, 0.0, echo, HASTE, wanted),
            Attempt(beam, 6.0, 0.0, 3 * echo, HASTE / 2, wanted),
            Attempt(beam + 4, 12.0, 0.4, 1.5 * echo - 0.8, 0.0, wanted),
            attempts[1]._replace(echo=echo),
        ]
    if request.beam:  # a greedy search cannot plan for length: it would only add words at the end
        attempts = [attempts[0]._replace(beam=request.beam, haste=HASTE * (request.beam > 1))]
    return [attempt._replace(noise=max(attempt.noise, request.variety)) for attempt in attempts]
