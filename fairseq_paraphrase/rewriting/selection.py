"""Taking the best drafts, while the check sees as few of them as it can.

A verdict can only lower a draft's score, and so can the second half of a partial one. So once the
draft in the lead has its whole verdict, no other can overtake it, and the rest need no more.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from fairseq_paraphrase.checks.verdict import Verdict
from fairseq_paraphrase.generators.interface import Output
from fairseq_paraphrase.tuning import Tuning
from fairseq_paraphrase.words import changed_share, words_of

SIMILARITY_COST = 10.0  # puts a draft that is hardly new behind all that are
LEAST_SCORE = 1e-4  # of a verdict, which is rounded


class Candidate(NamedTuple):
    text: str
    score: float
    meaning: float | None = None
    starts: tuple[int, ...] = ()  # of the protected spans


class Selection:
    """``verdicts`` is filled by the caller, and is None where there is no check."""

    def __init__(
        self,
        source: str,
        scores: Mapping[str, float],
        verdicts: Mapping[str, Verdict] | None,
        tuning: Tuning,
        n: int,
        only_new: bool,
        novelty: float = 0.0,  # the bonus for a word that neither the source nor a chosen text has
    ) -> None:
        self.verdicts, self.tuning, self.n, self.only_new = verdicts, tuning, n, only_new
        self.scores, self.similar = dict(scores), set[str]()
        self.paid: dict[str, Verdict] = {}  # those whose doubt has been taken off a score
        self.chosen: list[Candidate] = []
        self.novelty, self.words = novelty, set(words_of(source))
        for text in self.scores if novelty else ():
            self.scores[text] += novelty * len(set(words_of(text)) - self.words)
        self.set_back_those_like(source)

    def expect(self, text: str, guess: Verdict | None) -> None:
        """Until it has a verdict, the text ranks as if it had this one, and so may go unread."""
        if guess and text in self.scores:
            self.scores[text] -= doubt(guess, self.tuning)
            self.paid[text] = guess

    def advance(self) -> str | None:
        """Chooses as far as it can, and gives the text that must be checked next, if any."""
        while self.scores and len(self.chosen) < self.n:
            text = max(self.scores, key=self.scores.__getitem__)
            verdict = None if self.verdicts is None else self.verdicts.get(text)
            if verdict and not verdict.accepted:
                del self.scores[text]
            elif verdict and (paid := self.paid.get(text)) is not verdict:
                self.scores[text] += doubt(paid, self.tuning) if paid else 0.0
                self.scores[text] -= doubt(verdict, self.tuning)
                self.paid[text] = verdict
            elif self.verdicts is not None and (verdict is None or verdict.partial):
                return text
            else:
                meaning = verdict.meaning if verdict else None
                self.chosen.append(Candidate(text, round(self.scores.pop(text), 4), meaning))
                self.set_back_those_like(text)
                self.use_up_words(text)
        return None

    def use_up_words(self, text: str) -> None:
        """A word earns its bonus only once, so the chosen texts differ from each other."""
        new = set(words_of(text)) - self.words
        self.words |= new
        for other in self.scores if self.novelty else ():
            self.scores[other] -= self.novelty * len(new.intersection(words_of(other)))

    def set_back_those_like(self, text: str) -> None:
        least = self.tuning.least_change
        others: Sequence[str] = [it for it in self.scores if least and it not in self.similar]
        for other in others if len(self.chosen) < self.n else ():
            if (change := changed_share(text, other)) < least:
                self.similar.add(other)
                self.scores[other] -= SIMILARITY_COST * (2 - change / least)
                if self.only_new:
                    del self.scores[other]


def surest(verdicts: Mapping[Output, Verdict], tuning: Tuning) -> list[Output]:
    """Those that were accepted, the surest first."""
    accepted = (it for it in verdicts if verdicts[it].accepted)
    weight = tuning.meaning_weight
    return sorted(
        accepted, key=lambda it: doubt(verdicts[it], tuning) - weight * math.log(it.rating)
    )


def doubt(verdict: Verdict, tuning: Tuning) -> float:
    grammar = 1.0 if verdict.grammar is None else verdict.grammar
    weighted = (tuning.meaning_weight, verdict.meaning), (tuning.grammar_weight, grammar)
    costs = (-weight * math.log(max(score, LEAST_SCORE)) for weight, score in weighted)
    return sum(costs) + tuning.drift_weight * verdict.drift
