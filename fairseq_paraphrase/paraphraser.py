"""The Python interface. torch and fairseq are imported when the first model is loaded."""

import os
import warnings
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, overload

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.quiet import quietly
from fairseq_paraphrase.results import PairScore, Paraphrase, Paraphrases, ShortfallWarning
from fairseq_paraphrase.rewriting.assembly import put_together, take_apart
from fairseq_paraphrase.storage.location import find_model

if TYPE_CHECKING:
    from fairseq_paraphrase.decoding.engine import Engine
    from fairseq_paraphrase.rewriting.rewriter import Rewriter

MOST_PARAPHRASES = 100
DIGITS = 4  # later ones are noise: they depend on the rest of the batch
WINDOW = 512  # inputs that are read ahead, and batched by length


class Paraphraser:
    """Make one with ``Paraphraser.load``."""

    def __init__(self, engine: "Engine") -> None:
        self._engine = engine

    @classmethod
    def load(cls, model: str | os.PathLike[str], *, device: str | None = None) -> "Paraphraser":
        """Open a model folder, a checkpoint or a hub name, by default on a GPU if there is one."""
        return cls(load_engine(model, device))

    @cached_property
    def _rewriter(self) -> "Rewriter":
        from fairseq_paraphrase.rewriting.rewriter import Rewriter

        return Rewriter(self._engine)

    @overload
    def paraphrase(  # type: ignore[overload-overlap]
        self,
        text: str,
        n: int = ...,
        *,
        keep: Iterable[str] = ...,
        seed: int = ...,
        variety: float = ...,
        language: str = ...,
    ) -> Paraphrases: ...

    @overload
    def paraphrase(  # type: ignore[overload-overlap]
        self,
        text: Iterator[str],
        n: int = ...,
        *,
        keep: Iterable[str] = ...,
        seed: int = ...,
        variety: float = ...,
        language: str = ...,
    ) -> Iterator[Paraphrases]: ...

    @overload
    def paraphrase(
        self,
        text: Iterable[str],
        n: int = ...,
        *,
        keep: Iterable[str] = ...,
        seed: int = ...,
        variety: float = ...,
        language: str = ...,
    ) -> list[Paraphrases]: ...

    def paraphrase(
        self,
        text: str | Iterable[str],
        n: int = 1,
        *,
        keep: Iterable[str] = (),
        seed: int = 1,
        variety: float = 0.0,
        language: str = "en",
    ) -> Paraphrases | list[Paraphrases] | Iterator[Paraphrases]:
        """``n`` different paraphrases, none of them the input, or a ``ShortfallWarning``.

        A string gives its results, a list gives a list of them, and an iterator gives them lazily.
        Terms in ``keep`` come through exactly, as numbers and names do anyway. ``variety``, from 0
        to 1, makes the search random. ``language`` picks the rules for splitting sentences.
        """
        if not isinstance(n, int) or not 1 <= n <= MOST_PARAPHRASES:
            raise InputError(f"n must be a whole number from 1 to {MOST_PARAPHRASES}: {n!r}")
        if not 0 <= variety <= 1:
            raise InputError(f"variety must be from 0 to 1: {variety!r}")
        terms = [require_text(t, "keep") for t in ([keep] if isinstance(keep, str) else keep)]
        terms = [term.strip() for term in terms if term.strip()]

        def results(texts: Iterator[str]) -> Iterator[Paraphrases]:
            while window := [require_text(one, "text") for one in islice(texts, WINDOW)]:
                found = self._paraphrase_all(window, n, terms, seed, variety, language)
                if short := sum(bool(r.shortfall and r[0].text.strip()) for r in found):
                    message = f"{short} of {len(window)} inputs got fewer than {n} paraphrases"
                    warnings.warn(message, ShortfallWarning, stacklevel=3)
                yield from found

        if isinstance(text, str) or not isinstance(text, Iterable):
            return next(results(iter([text])))
        return results(text) if isinstance(text, Iterator) else list(results(iter(text)))

    def _paraphrase_all(
        self, texts: list[str], n: int, keep: list[str], seed: int, variety: float, language: str
    ) -> list[Paraphrases]:
        lexicon, longest = self._rewriter.lexicon, self._engine.longest_input
        parts = [list(take_apart(text, keep, lexicon, longest, language)) for text in texts]
        sentences = [
            (text[part.start : part.end], part.masked)
            for text, own in zip(texts, parts, strict=True)
            for part in own
        ]
        candidates = iter(self._rewriter.rewrite(sentences, n, seed, variety))
        results = []
        for text, own in zip(texts, parts, strict=True):
            found = put_together(text, own, list(islice(candidates, len(own))), n)
            items = [Paraphrase(*one) for one in found] or [Paraphrase(text, None, unchanged=True)]
            results.append(Paraphrases(items, shortfall=n - len(found)))
        return results

    def score(self, pairs: Iterable[tuple[str, str]]) -> list[PairScore]:
        """How likely each side of each (source, target) pair is, given the other."""
        engine, tokens = self._engine, []
        for number, pair in enumerate(pairs, 1):
            if isinstance(pair, str) or len(pair) != 2:
                raise InputError(f"pair {number} is not a source and a target: {pair!r:.80}")
            if cause := engine.too_long([require_text(text, "pairs") for text in pair]):
                raise InputError(f"pair {number}: {cause}")
            source, target = pair
            tokens.append((engine.encode(source), engine.encode(target)))
        forward, backward = map(engine.score_tokens, (tokens, [(y, x) for x, y in tokens]))
        verdicts: list[tuple[tuple[str, float], ...] | None] = [None] * len(tokens)
        if engine.discriminator is not None:
            spelt = self._rewriter.lexicon.spellings
            verdicts = [
                tuple(
                    zip(
                        [*(spelt[token] for token in y), ""],
                        (round(p, DIGITS) for p in fake),
                        strict=True,
                    )
                )
                for (_, y), fake in zip(tokens, engine.fake_probabilities(tokens), strict=True)
            ]
        return [
            PairScore(
                forward=round(there.total, DIGITS),
                backward=round(back.total, DIGITS),
                forward_per_token=round(there.per_token, DIGITS),
                backward_per_token=round(back.per_token, DIGITS),
                discriminator=verdict,
            )
            for there, back, verdict in zip(forward, backward, verdicts, strict=True)
        ]


def load_engine(model: str | os.PathLike[str], device: str | None) -> "Engine":
    path = find_model(model)
    with quietly():
        from fairseq_paraphrase.decoding.engine import Engine

        return Engine.load(path, device)


def require_text(value: object, argument: str) -> str:
    if not isinstance(value, str):
        raise InputError(f"{argument} must hold strings, not {type(value).__name__}: {value!r:.80}")
    return value
