"""The settings of searching, ranking and checking that a fine-tuned model's folder gets."""

from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from statistics import quantiles
from typing import Any

from fairseq_paraphrase.checks import ready
from fairseq_paraphrase.devices import choose_device
from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats.text import read_lines
from fairseq_paraphrase.training.start import Start
from fairseq_paraphrase.tuning import FOR_PRETRAINED, Search

# Pairs have taught it how much to change, so its first search needs no push away from the input.
SEARCHES = (Search(8, early_end_penalty=0.5), *FOR_PRETRAINED.searches[1:])
FOR_FINE_TUNED = {
    "searches": list(map(asdict, SEARCHES)),
    "disagreement_weight": 12.0,
    "overlap_weight": 1.5,
    "shortness_weight": 3.0,
}
CHECKED_PAIRS, FEWEST_PAIRS = 64, 16
LOWEST_LIMIT = 0.1  # below this, most outputs lose or reverse something


def tuning_for(start: Start, language: str, check: bool, text: Path) -> dict[str, Any]:
    """The start's own settings stand, apart from what the new pairs overturn."""
    tuning = (FOR_FINE_TUNED if start.is_pretrained else {}) | start.tuning
    if tuning.get("language", language) != language:
        del tuning["language"]  # or it would leave all text like the pairs unchanged
    if start.is_pretrained and language == "en" and check:
        with suppress(InputError):  # The test says so if the check's model is missing.
            return with_limit_for(tuning, text)
    return tuning


def with_limit_for(tuning: dict[str, Any], text: Path) -> dict[str, Any]:
    """A check that rejects the pairs would also reject all that the model has learnt from them.

    So its limit on meaning comes down until three quarters of the pairs pass it.
    """
    sides = (read_lines(text / f"train.{it}")[:CHECKED_PAIRS] for it in ("src", "tgt"))
    if len(pairs := list(zip(*sides, strict=True))) < FEWEST_PAIRS:
        return tuning
    quartile = quantiles(it.meaning for it in ready.check(pairs, "en", choose_device(None)))[0]
    if quartile >= ready.config_of(ready.ENGLISH)["least_meaning"]:
        return {key: it for key, it in tuning.items() if key not in ("least_meaning", "sure")}
    # Few outputs would be sure, so further searches would only find ones nearer to the input.
    return tuning | {"least_meaning": round(max(LOWEST_LIMIT, quartile), 2), "sure": 0.0}
