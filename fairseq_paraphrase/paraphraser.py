"""The Python interface. torch and fairseq are imported when the first model is loaded."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, overload

from fairseq_paraphrase.errors import InputError, counted
from fairseq_paraphrase.meaning import DEFAULT_MODEL
from fairseq_paraphrase.quiet import quietly
from fairseq_paraphrase.results import PairScore, Paraphrase, Paraphrases, ShortfallWarning
from fairseq_paraphrase.rewriting.assembly import put_together, take_apart
from fairseq_paraphrase.rewriting.request import Request, require_count, require_text
from fairseq_paraphrase.storage.location import find_model, modified
from fairseq_paraphrase.workers import Workers

if TYPE_CHECKING:
    from fairseq_paraphrase.decoding.engine import Engine
    from fairseq_paraphrase.rewriting.rewriter import Rewriter

DIGITS = 4  # later ones are noise: they depend on the rest of the batch
WINDOW, LEAST_WINDOW = 2048, 128  # inputs that are batched by length together; fewer as n grows
MOST_WORKERS = 256


class Paraphraser:
    """Make one with ``Paraphraser.load``."""

    def __init__(
        self, engine: "Engine", workers: Workers | None = None, meaning_model: str = DEFAULT_MODEL
    ) -> None:
        self._engine, self._workers = engine, workers or Workers()
        self._meaning_model = meaning_model

    @classmethod
    def load(
        cls,
        model: str | os.PathLike[str],
        *,
        device: str | None = None,
        exact: bool = False,
        workers: int | None = None,
        meaning_model: str | os.PathLike[str] = DEFAULT_MODEL,
    ) -> "Paraphraser":
        """Open a model folder, a checkpoint or a hub name, by default on a GPU if there is one.

        ``exact`` switches the search's approximations off. On a CPU, long inputs are shared among
        ``workers`` processes, this one included: by default one per core, and at most 8.
        ``meaning_model`` is loaded only once ``min_meaning`` is asked for.
        """
        if workers is not None:
            require_count(workers, "workers", 1, MOST_WORKERS)
        path = find_model(model).absolute()
        engine = load_engine(path, device, exact)
        prepare = partial(helper_work, path, exact, modified(path), str(meaning_model))
        count = workers if engine.device.type == "cpu" else 1
        return cls(engine, Workers(count, prepare), str(meaning_model))

    @cached_property
    def _rewriter(self) -> "Rewriter":
        from fairseq_paraphrase.rewriting.rewriter import Rewriter

        return Rewriter(self._engine, self._meaning_model)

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
        beam: int | None = ...,
        overlap: float | None = ...,
        min_meaning: float | None = ...,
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
        beam: int | None = ...,
        overlap: float | None = ...,
        min_meaning: float | None = ...,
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
        beam: int | None = ...,
        overlap: float | None = ...,
        min_meaning: float | None = ...,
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
        beam: int | None = None,
        overlap: float | None = None,
        min_meaning: float | None = None,
    ) -> Paraphrases | list[Paraphrases] | Iterator[Paraphrases]:
        """``n`` different paraphrases, none of them the input, or a ``ShortfallWarning``.

        A string gives its results, a list gives a list of them, and an iterator gives them lazily.
        Terms in ``keep`` come through exactly, as numbers and names do anyway. ``variety``, from 0
        to 1, makes the search random. ``language`` picks the rules for splitting sentences.
        ``beam`` fixes the width of the search, which otherwise grows until there are enough
        paraphrases; 1 is greedy and the fastest. ``overlap`` asks for that BLEU against the input,
        from 0 to 1. ``min_meaning`` drops sentences whose meaning score is lower.
        """
        request = Request(n, keep, seed, variety, language, beam, overlap, min_meaning).checked()

        def results(texts: Iterator[str]) -> Iterator[Paraphrases]:
            size = max(LEAST_WINDOW, WINDOW // n)
            windows = iter(lambda: [require_text(t, "text") for t in islice(texts, size)], [])
            for found in self._workers.map(self._paraphrase_all, windows, request):
                if short := sum(bool(r.shortfall and r[0].text.strip()) for r in found):
                    inputs, wanted = counted(len(found), "input"), counted(n, "paraphrase")
                    message = f"{short} of {inputs} got fewer than {wanted}"
                    warnings.warn(message, ShortfallWarning, stacklevel=3)
                yield from found

        if isinstance(text, str) or not isinstance(text, Iterable):
            return next(results(iter([text])))
        return results(text) if isinstance(text, Iterator) else list(results(iter(text)))

    def _paraphrase_all(self, texts: list[str], request: Request) -> list[Paraphrases]:
        n, keep, language = request.n, list(request.keep), request.language
        lexicon, longest = self._rewriter.lexicon, self._engine.longest_input
        parts = [list(take_apart(text, keep, lexicon, longest, language)) for text in texts]
        sentences = [
            (text[part.start : part.end], part.masked)
            for text, own in zip(texts, parts, strict=True)
            for part in own
        ]
        candidates = iter(self._rewriter.rewrite(sentences, request))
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


def load_engine(model: str | os.PathLike[str], device: str | None, exact: bool = False) -> "Engine":
    path = find_model(model)
    with quietly():
        from fairseq_paraphrase.decoding.opening import engine_of, read_model

        return engine_of(read_model(path), device, exact)


def helper_work(
    path: Path, exact: bool, stamp: int, meaning_model: str
) -> Callable[[list[str], Request], list[Paraphrases]]:
    engine = load_engine(path, "cpu", exact)
    if modified(path) != stamp:
        raise InputError(f"{path}: has changed since it was loaded")
    return Paraphraser(engine, None, meaning_model)._paraphrase_all
