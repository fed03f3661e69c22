"""Drawing small training sets, augmenting them, and summing up over the draws."""

import random
import warnings
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import stats

from fairseq_paraphrase import Paraphraser, ShortfallWarning
from fairseq_paraphrase.checks.verdict import Pair, Verdict
from fairseq_paraphrase.generators.interface import Output, Prompt
from fairseq_paraphrase.rewriting.request import Request
from fairseq_paraphrase.rewriting.rewriter import Rewriter
from fairseq_paraphrase.tuning import Search

SEEDS = range(1, 6)
NOISE = 0.1  # of the words are swapped, and as many deleted, as in Wei and Zou's EDA

Row = dict[str, Any]


def draw(rows: Sequence[Row], size: int, seed: int) -> list[Row]:
    """So many rows of each label. A class with fewer gives all that it has."""
    shuffled = random.Random(seed).sample(rows, len(rows))
    labels = sorted({row["label"] for row in rows})
    return [it for label in labels for it in [r for r in shuffled if r["label"] == label][:size]]


def random_edit(words: list[Any], rng: random.Random, free: Callable[[Any], bool] = bool) -> list:
    """Swaps and deletions among the words that are ``free``."""
    words, places = list(words), [i for i, word in enumerate(words) if free(word)]
    for _ in range(max(1, round(NOISE * len(words))) if places else 0):
        first, second = rng.choices(places, k=2)
        words[first], words[second] = words[second], words[first]
    return [it for it in words if not free(it) or rng.random() >= NOISE] or words


def interval(values: np.ndarray, sign: str = "") -> str:
    half = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)
    return f"{values.mean():{sign}.1f} ± {half:.1f}"


class Remembering(Paraphraser):
    """Gives what ``augment`` gives, but searches and checks a sentence once for all draws."""

    def __init__(self, model: str) -> None:
        self.model, self.known = Paraphraser.load(model)._generator, dict[Hashable, Any]()
        self.lexicon, self.tuning = self.model.lexicon, self.model.tuning
        self.longest_input, self.takes_hint = self.model.longest_input, self.model.takes_hint
        super().__init__(self)
        warnings.simplefilter("ignore", ShortfallWarning)

    def recall(self, items: Sequence[Any], key: Hashable, work: Callable[[list], list]) -> list:
        new = [it for it in items if (key, repr(it)) not in self.known]
        self.known.update(zip([(key, repr(it)) for it in new], work(new), strict=True))
        return [self.known[key, repr(it)] for it in items]

    def generate(self, prompts: Sequence[Prompt], search: Search, seed: int) -> list[list[Output]]:
        return self.recall(prompts, search, lambda new: self.model.generate(new, search, seed))

    def _rewriter(self, request: Request) -> Rewriter:
        rewriter = super()._rewriter(request)
        check = rewriter.check
        assert check

        def remembering(pairs: Sequence[Pair], earlier: Sequence[Any], code: str) -> list[Verdict]:
            def read(new: list[Any]) -> list[Verdict]:
                return check([pair for pair, _ in new], [it for _, it in new], code)

            return self.recall(list(zip(pairs, earlier, strict=True)), code, read)

        return replace(rewriter, check=remembering)
