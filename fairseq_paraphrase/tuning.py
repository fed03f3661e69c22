"""The weights and limits of searching and ranking. A model folder may bring its own."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from fairseq_paraphrase.errors import InputError

WIDEST_BEAM = 256
MOST_SEARCHES = 8
FAST_BEAM, FAST_LOCAL_BEAM = 2, 4


@dataclass(frozen=True)
class Search:
    """One run of a generator. Bonuses and penalties are in units of log-probability."""

    beam: int
    constraint_bonus: float = 1.0  # a small one places protected text best, a large one for sure
    copy_penalty: float = 0.0  # for a word that continues a run of the source's words
    early_end_penalty: float = 0.0  # for each token that an output is shorter than its source
    temperature: float = 0.0
    overlap: float | None = None  # the BLEU against the source that it aims for
    local: bool = False  # each output rewords one phrase, and those that pass are combined
    least_probability: float = 0.003  # of a phrase that a local search finds


@dataclass(frozen=True)
class Tuning:
    language: str | None = None  # the only one that the model knows; others are left unchanged
    shortlist: int = 2048  # the commonest tokens, which a search may write besides the source's
    # These are made in turn until a sentence has enough paraphrases. The beams are for n = 1.
    searches: tuple[Search, ...] = (
        Search(8),
        Search(12, constraint_bonus=6.0, temperature=0.3),
        Search(24, constraint_bonus=12.0, temperature=0.7),
    )
    table_after: int | None = None  # searches that come before the English phrase table, if any
    most_lost: float = 1.0  # of the input's uncommon words; an output that loses more is dropped
    least_change: float = 0.0  # of the words, against the input and against better paraphrases
    sure: float = 0.0  # below this product of the check's scores, the second search is made too
    # The rest are the weights of the costs that ranking takes off the mean log-probability.
    meaning_weight: float = 1.0  # -log of the check's meaning score
    grammar_weight: float = 1.0  # -log of its grammar score
    drift_weight: float = 20.0  # a labelled row's drift from its class
    novelty_weight: float = 0.6  # a bonus, for each word that is new to a labelled row
    overlap_weight: float = 0.0  # BLEU against the input
    disagreement_weight: float = 0.0  # 1 less the expected n-gram F-score against the other outputs
    shortness_weight: float = 0.0  # the share of the input's length that is missing
    loss_weight: float = 0.0  # the share of uncommon words lost
    addition_weight: float = 0.0  # each uncommon word added beyond those


# A pretrained generator writes well from the start, but copies unless it is pushed.
FOR_PRETRAINED = Tuning(
    shortlist=12288,
    searches=(
        Search(3, copy_penalty=0.4, early_end_penalty=0.5),
        Search(8, local=True),
        Search(8, constraint_bonus=3.0, copy_penalty=1.2, early_end_penalty=0.7, temperature=0.4),
    ),
    least_change=0.16,
    sure=0.7,
    meaning_weight=2.0,
    grammar_weight=4.0,
)
# An auto-encoder needs a harder push, under which it would leave words out if that were cheap.
FOR_AUTOENCODER = replace(
    FOR_PRETRAINED,
    searches=(
        Search(6, copy_penalty=1.5, early_end_penalty=2.5),
        Search(16, local=True, least_probability=0.0004),
        Search(10, constraint_bonus=3.0, copy_penalty=3.0, early_end_penalty=3.0, temperature=0.4),
    ),
)


def for_speed(tuning: Tuning) -> Tuning:
    """Any local search, and then a narrow one. An output needs only to pass the check.

    Where the phrase table comes first, it leaves little for those to do.
    """
    first, *others = tuning.searches
    local = [it for it in others if it.local][:1]
    searches = (*local, replace(first, beam=min(first.beam, FAST_BEAM)))
    if local and tuning.table_after is not None:
        searches = (replace(local[0], beam=min(local[0].beam, FAST_LOCAL_BEAM)),)
    return replace(
        tuning,
        searches=searches,
        table_after=tuning.table_after and 0,
        sure=0.0,
        # Smaller weights change the leader less often, so the check reads fewer outputs.
        meaning_weight=tuning.meaning_weight / 4,
        grammar_weight=tuning.grammar_weight / 4,
    )


def tuning_with(changes: Mapping[str, Any], defaults: Tuning) -> Tuning:
    """``changes`` is the ``tuning`` of a config.json."""
    try:
        tuning = replace(defaults, **changes)
        if "searches" in changes:
            tuning = replace(tuning, searches=tuple(Search(**it) for it in changes["searches"]))
    except TypeError as error:
        raise InputError(f"its tuning cannot be read ({error})") from None
    if not 1 <= len(tuning.searches) <= MOST_SEARCHES:
        raise InputError(f"its tuning must have from 1 to {MOST_SEARCHES} searches")
    parts: list[Tuning | Search] = [tuning, *tuning.searches]
    for part in parts:
        for item in fields(part):
            if not is_allowed(item.name, value := getattr(part, item.name)):
                raise InputError(f"its tuning cannot be used ({item.name} is {value!r:.40})")
    return tuning


def is_allowed(name: str, value: Any) -> bool:
    if name == "searches" or (value is None and name in ("language", "overlap", "table_after")):
        return True
    if name == "local":
        return isinstance(value, bool)
    if name == "language":
        return isinstance(value, str)
    if name == "table_after":
        return isinstance(value, int) and value >= 0
    if name in ("beam", "shortlist"):
        return isinstance(value, int) and 1 <= value <= (WIDEST_BEAM if name == "beam" else 2**24)
    return isinstance(value, int | float) and math.isfinite(value) and value >= 0
