"""Running several models on the same sentences, and timing them."""

import gc
import time
import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

from fairseq_paraphrase.evaluation.comparison import Outputs
from fairseq_paraphrase.paraphraser import Paraphraser, load_engine
from fairseq_paraphrase.results import ShortfallWarning


class Contender(NamedTuple):
    model: str
    prompt: str | None = None

    @property
    def name(self) -> str:
        path = Path(self.model).resolve()
        return path.stem if path.is_file() else Path(self.model).name.strip(".") or path.name


def distinct(names: Iterable[str], reserved: Sequence[str]) -> Iterator[str]:
    """A name that is taken gets a number. Some file systems ignore case, and so does this."""
    taken = {it.lower() for it in reserved}
    for name in names:
        options = (name if number == 1 else f"{name}-{number}" for number in count(1))
        free = next(it for it in options if it.lower() not in taken)
        taken.add(free.lower())
        yield free


def speed_unit(device: str | None) -> str:
    from fairseq_paraphrase.devices import choose_device  # it needs torch

    on_cpu = choose_device(device).type == "cpu"
    return "sentences a second" + " of CPU time, which is per core" * on_cpu


def runs_of(
    contender: Contender,
    sources: Sequence[str],
    checks: Sequence[bool],
    device: str | None,
    language: str,
) -> Iterator[Outputs]:
    """The model's best paraphrase of each source, once for each of ``checks``."""
    gc.collect()  # the model before this one may still hold its gigabytes
    engine = load_engine(contender.model, device, prompt=contender.prompt)
    from fairseq_paraphrase.checks import ready  # these need torch
    from fairseq_paraphrase.generators.native.generator import NativeGenerator
    from fairseq_paraphrase.generators.native.round_trip import RoundTripEngine

    generator = NativeGenerator(engine)
    clock = time.process_time if engine.device.type == "cpu" else time.perf_counter
    for check in checks:
        paraphraser = Paraphraser(generator, check, device=device)
        # What is loaded on first use, such as the check, is loaded before the clock starts.
        first_outputs(paraphraser, [min(sources, key=len)], language, beam=1)
        if check:
            ready.check([(sources[0], sources[0])], language, engine.device)
        if isinstance(engine, RoundTripEngine):
            engine.known.clear()  # or a second run would get its pivots for nothing
        start = clock()
        outputs = first_outputs(paraphraser, sources, language)
        yield Outputs(outputs, len(sources) / max(clock() - start, 1e-6))


def first_outputs(
    model: Paraphraser, sources: Sequence[str], language: str, beam: int | None = None
) -> list[str]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ShortfallWarning)  # the scores show it, as copies
        return [found[0].text for found in model.paraphrase(sources, language=language, beam=beam)]
