"""The searches that are made for a sentence, one after the other, until it has enough."""

from dataclasses import replace

from fairseq_paraphrase.rewriting.ranking import Aim
from fairseq_paraphrase.rewriting.request import Request
from fairseq_paraphrase.tuning import FOR_PRETRAINED, Search, Tuning

FREE_OVERLAP = 0.7  # from here up, copying costs nothing
EARLY_END_PENALTY = 0.7  # or the cheapest way to a low overlap would be to stop
TABLE_SPARE = 1  # combinations of the phrase table's edits beyond those asked for


class Lookup(Search):
    """Combining the phrase table's edits, with neither the generator nor the screen."""


def aim_for(overlap: float | None, hinted: bool) -> Aim | None:
    """A model that is told the overlap reaches it on average, so it gets a wider tolerance.

    Straying lifts the BLEU of the corpus, most of all a low one, so the aim is then set lower.
    """
    if overlap is None:
        return None
    if not hinted:
        return Aim(overlap, tolerance=0.06, weight=40.0)
    lift = 0.125 * max(0.0, 0.6 - overlap)
    return Aim(max(0.0, overlap - lift), tolerance=0.15, weight=4.0 + 60 * lift)


def searches_for(request: Request, tuning: Tuning, aim: Aim | None) -> list[Search]:
    searches = list(tuning.searches)
    if (request.variety or request.beam) and all(it.local for it in searches):
        searches.insert(0, FOR_PRETRAINED.searches[0])  # these two are about whole sentences
    searches = [replace(it, beam=it.beam + 2 * (request.n - 1)) for it in searches]
    if aim:
        # The third is gentle, or rewards copying, for sentences that the others pushed too far.
        beam, penalty = searches[0].beam, 2 * max(0.0, FREE_OVERLAP - aim.overlap)
        searches[:2] = [
            Search(beam, 1.0, penalty, EARLY_END_PENALTY, 0.0, aim.overlap),
            Search(beam, 6.0, 3 * penalty, EARLY_END_PENALTY / 2, 0.0, aim.overlap),
            Search(beam + 4, 12.0, 1.5 * penalty - 0.8, 0.0, 0.4, aim.overlap),
            *(replace(it, copy_penalty=penalty) for it in searches[1:2]),
        ]
    if request.beam:  # a greedy search cannot plan for length: it would only add words at the end
        ending = searches[0].early_end_penalty * (request.beam > 1)
        searches = [replace(searches[0], beam=request.beam, early_end_penalty=ending)]
    if uses_table(request, tuning):
        searches.insert(tuning.table_after or 0, Lookup(request.n + TABLE_SPARE))
    return [replace(it, temperature=max(it.temperature, request.variety)) for it in searches]


def uses_table(request: Request, tuning: Tuning) -> bool:
    """It cannot be steered. For labelled rows it comes first, in place of the pool, or never."""
    is_steered = request.overlap is not None or request.beam or request.variety
    if tuning.table_after is None or is_steered:
        return False
    return tuning.table_after == 0 or not request.classes
