"""The settings of searching and ranking that a fine-tuned model's folder gets."""

from dataclasses import asdict
from typing import Any

from fairseq_paraphrase.training.start import Start
from fairseq_paraphrase.tuning import FOR_PRETRAINED, Search

# Pairs have taught it how much to change, so its first search needs no push away from the input.
SEARCHES = (Search(8, early_end_penalty=0.5), *FOR_PRETRAINED.searches[1:])
FOR_FINE_TUNED = {
    "searches": list(map(asdict, SEARCHES)),
    "sure": 0.0,  # further searches would only find outputs that are nearer to the input
    "disagreement_weight": 12.0,
    "overlap_weight": 1.5,
    "shortness_weight": 3.0,
}


def tuning_for(start: Start, language: str) -> dict[str, Any]:
    """The start's own settings stand, apart from what the new pairs overturn."""
    tuning = (FOR_FINE_TUNED if start.is_pretrained else {}) | start.tuning
    tuning.pop("table_after", None)  # the phrase table learns nothing from the pairs
    if tuning.get("language", language) != language:
        del tuning["language"]  # or it would leave all text like the pairs unchanged
    return tuning
