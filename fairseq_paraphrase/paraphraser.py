"""The Python interface. torch and fairseq are imported when the first model is loaded."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, NamedTuple, overload

from fairseq_paraphrase.allocator import release_freed_memory
from fairseq_paraphrase.annotated import AnnotatedText
from fairseq_paraphrase.augmenting import in_memory
from fairseq_paraphrase.augmenting.balance import usual_n
from fairseq_paraphrase.augmenting.columns import Choice
from fairseq_paraphrase.checks.similarity import DEFAULT_MODEL, Meaning
from fairseq_paraphrase.errors import InputError, counted
from fairseq_paraphrase.generators.interface import Generator
from fairseq_paraphrase.hub import Base, check_early
from fairseq_paraphrase.languages import language_code
from fairseq_paraphrase.prompts import checked_prompt
from fairseq_paraphrase.quiet import quietly
from fairseq_paraphrase.results import PairScore, Paraphrases, ShortfallWarning
from fairseq_paraphrase.rewriting import pipeline
from fairseq_paraphrase.rewriting.request import Options, Request, Wanted, require_count
from fairseq_paraphrase.rewriting.rewriter import Rewriter
from fairseq_paraphrase.storage.location import DEFAULT, ENGLISH_CHECK, Pinned, find_model
from fairseq_paraphrase.threads import in_two_threads
from fairseq_paraphrase.tokenizers.pretrained import read_config
from fairseq_paraphrase.tuning import for_speed
from fairseq_paraphrase.workers import Workers

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from fairseq_paraphrase.generators.native.engine import Engine

WINDOW, LEAST_WINDOW = 2048, 128  # inputs that are batched by length together; fewer as n grows
SLOW_WINDOW = 64  # for a pretrained model or a check, which take seconds over so many
MOST_WORKERS = 256

Text = str | AnnotatedText


class Origin(NamedTuple):
    """What another process, or another machine, needs to load the same paraphraser."""

    model: Pinned
    device: str | None
    exact: bool
    meaning_model: str | None
    check: bool
    prompt: str | None
    fast: bool = False

    def load(self, workers: int | None) -> "Paraphraser":
        if (path := self.model.find()) == DEFAULT:  # while torch is imported, which takes seconds
            adapters = [read_config(str(path))["networks"]["generator"]]
            adapters += [read_config(str(ENGLISH_CHECK))] if self.check else []
            check_early(Base(**it["base"]) for it in adapters)
        engine = load_engine(path, self.device, self.exact, self.prompt)
        from fairseq_paraphrase.generators.native.generator import NativeGenerator  # needs torch

        generator = NativeGenerator(engine)
        if not self.check:  # the phrase table is blind to context
            generator.tuning = replace(generator.tuning, table_after=None)
        generator.tuning = for_speed(generator.tuning) if self.fast else generator.tuning
        loaded = Paraphraser(generator, self.check, self.meaning_model, self.device)
        count = workers if engine.device.type == "cpu" else 1
        # A pretrained model takes a gigabyte in each process, so two cores share one.
        loaded._slow = engine.model.is_pretrained
        loaded._threaded = engine.in_int8 and not engine.model.is_transformers
        loaded._workers = Workers(count, self.helper_work, cores_each=2 if loaded._slow else 1)
        loaded._origin = self
        return loaded

    def helper_work(self) -> Callable[[list[Wanted], Request], list[Paraphrases]]:
        return self.load(workers=1)._paraphrase_all


class Paraphraser:
    """Make one with ``Paraphraser.load``, or around a ``Generator`` of your own."""

    def __init__(
        self,
        generator: Generator,
        check: bool = True,
        meaning_model: str | None = None,
        device: str | None = None,
    ) -> None:
        from fairseq_paraphrase.devices import choose_device  # it needs torch

        if not hasattr(generator, "generate"):
            raise InputError(f"{generator!r:.80} is no Generator; Paraphraser.load opens a model")
        self._generator, self._device = generator, choose_device(device)
        self._checked, self._meaning_model = check, meaning_model
        self._slow, self._threaded, self._workers = True, False, Workers()
        self._origin: Origin | None = None

    @classmethod
    def load(
        cls,
        model: str | os.PathLike[str] | None = None,
        *,
        prompt: str | None = None,
        device: str | None = None,
        exact: bool = False,
        fast: bool = False,
        workers: int | None = None,
        meaning_model: str | os.PathLike[str] | None = None,
        check: bool = True,
    ) -> "Paraphraser":
        """Open a model folder, a checkpoint or a hub name, or else the default English model.

        It may be an encoder-decoder or a chat model of transformers. A pretrained model reads each
        sentence in place of the ``{}`` of ``prompt``.

        It runs on a GPU if there is one. ``exact`` switches the search's approximations off.
        ``fast`` searches less, and so leaves more inputs unchanged. On a CPU, long inputs are
        shared among ``workers`` processes, this one included: by default one per core, or per two
        for a pretrained model, and at most 8. ``check=False`` lets outputs through without the
        check of meaning and grammar. ``meaning_model`` names sentence embeddings for
        ``min_meaning``.
        """
        if workers is not None:
            require_count(workers, "workers", 1, MOST_WORKERS)
        embeddings = None if meaning_model is None else str(meaning_model)
        prompt = None if prompt is None else checked_prompt(prompt)
        origin = Origin(Pinned.of(model), device, exact, embeddings, check, prompt, fast)
        return origin.load(workers)

    def __reduce__(self) -> str | tuple[Any, ...]:
        """A loaded model is pickled as the way to load it again."""
        if self._origin is None:
            return super().__reduce__()
        return self._origin.load, (self._workers.count,)

    @cached_property
    def _embeddings(self) -> Meaning:
        return Meaning(self._meaning_model or DEFAULT_MODEL, str(self._device))

    def _rewriter(self, request: Request) -> Rewriter:
        from fairseq_paraphrase.checks import ready

        check = partial(ready.read_on, device=self._device) if self._checked else None
        by_cosine = request.min_meaning is not None and (self._meaning_model or not check)
        labels = None
        if check and request.classes:
            labels = ready.label_check(request.classes, request.language, self._device)
        screen = partial(ready.screen, device=self._device) if check else None
        similarity = self._embeddings if by_cosine else None
        return Rewriter(self._generator, check, similarity, labels, screen)

    @overload
    def paraphrase(  # type: ignore[overload-overlap]
        self, text: Text, n: int = ..., **options: "Unpack[Options]"
    ) -> Paraphrases: ...

    @overload
    def paraphrase(  # type: ignore[overload-overlap]
        self, text: Iterator[Text], n: int = ..., **options: "Unpack[Options]"
    ) -> Iterator[Paraphrases]: ...

    @overload
    def paraphrase(
        self, text: Iterable[Text], n: int = ..., **options: "Unpack[Options]"
    ) -> list[Paraphrases]: ...

    def paraphrase(
        self,
        text: Text | Iterable[Text],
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
        The spans of an ``AnnotatedText`` come through exactly, and each result says where they are.
        Terms in ``keep`` come through exactly, as numbers and names do anyway. ``variety``, from 0
        to 1, makes the search random. ``language`` picks the check and the sentence rules.
        ``beam`` fixes the width of the search, which otherwise grows until there are enough
        paraphrases; 1 is greedy and the fastest. ``overlap`` asks for that BLEU against the input,
        from 0 to 1. ``min_meaning`` drops sentences whose meaning score is lower.
        """
        request = Request(n, keep, seed, variety, language, beam, overlap, min_meaning).checked()
        if isinstance(text, Mapping) or hasattr(text, "columns"):
            raise InputError(
                f"text is a {type(text).__name__}, which would give its keys; "
                'pass its texts, such as table["text"]'
            )

        def results(texts: Iterator[Text]) -> Iterator[Paraphrases]:
            whole = (it if isinstance(it, AnnotatedText) else AnnotatedText(it) for it in texts)
            for found in self._in_windows((Wanted(it, n) for it in whole), request):
                if short := sum(bool(r.shortfall and r[0].text.strip()) for r in found):
                    inputs, wanted = counted(len(found), "input"), counted(n, "paraphrase")
                    message = f"{short} of {inputs} got fewer than {wanted}"
                    warnings.warn(message, ShortfallWarning, stacklevel=3)
                yield from found

        if isinstance(text, str) or not isinstance(text, Iterable):
            return next(results(iter([text])))
        return results(text) if isinstance(text, Iterator) else list(results(iter(text)))

    def augment(
        self,
        rows: Any,
        n: int | None = None,
        *,
        column: str | Iterable[str] = (),
        label: str | None = None,
        keep_column: str | Iterable[str] = (),
        balance: bool = False,
        **options: Any,
    ) -> Any:
        """Each row, followed by up to ``n`` paraphrased ones with its labels and annotations.

        Dictionaries give a list of dictionaries, and a pandas DataFrame gives a DataFrame. The
        arguments are the flags of the command ``augment``, and ``options`` are those of
        ``paraphrase``. ``n`` is 1 by default, or 8 with ``balance``.
        """
        n = usual_n(balance, options.get("beam")) if n is None else n
        choice, request = Choice.of(column, label, keep_column), Request(n, **options).checked()
        return in_memory.augment(rows, choice, balance, self.reword, request, self._checked)

    def reword(self, wanted: Iterator[Wanted], request: Request) -> Iterator[Paraphrases]:
        """For the package's own use: each text brings its own ``n``, label and terms."""
        return chain.from_iterable(self._in_windows(wanted, request.checked()))

    def _in_windows(
        self, wanted: Iterator[Wanted], request: Request
    ) -> Iterator[list[Paraphrases]]:
        slow = self._checked or self._slow
        size = SLOW_WINDOW if slow else max(LEAST_WINDOW, WINDOW // request.n)
        size *= 2 if self._is_threaded(request) else 1
        windows = iter(lambda: list(islice(wanted, size)), [])
        return self._workers.map(self._paraphrase_all, windows, request)

    def _paraphrase_all(self, wanted: list[Wanted], request: Request) -> list[Paraphrases]:
        def work(own: list[Wanted]) -> list[Paraphrases]:
            return pipeline.paraphrase(own, request, self._rewriter(request))

        found = in_two_threads(work, wanted) if self._is_threaded(request) else work(wanted)
        if self._slow and len(wanted) >= SLOW_WINDOW:
            release_freed_memory()
        return found

    def _is_threaded(self, request: Request) -> bool:
        """The tokenisers of sentence embeddings cannot serve two threads."""
        return self._threaded and request.classes is None and request.min_meaning is None

    def score(self, pairs: Iterable[tuple[str, str]], *, language: str = "en") -> list[PairScore]:
        """For each (source, target) pair, each side's probability and the check's verdict."""
        from fairseq_paraphrase.generators.native.generator import NativeGenerator  # needs torch
        from fairseq_paraphrase.scoring import score_pairs

        if not isinstance(self._generator, NativeGenerator):
            raise InputError("score needs a model's probabilities; open one with Paraphraser.load")
        return score_pairs(self._generator.engine, pairs, self._checked, language_code(language))


def load_engine(
    model: str | os.PathLike[str],
    device: str | None,
    exact: bool = False,
    prompt: str | None = None,
) -> "Engine":
    path = find_model(model)
    with quietly():
        from fairseq_paraphrase.generators.native.loading import (  # these need torch
            engine_of,
            read_model,
        )

    stored = read_model(path)
    if prompt is not None:
        stored.set_prompt(prompt)
    return engine_of(stored, device, exact)
