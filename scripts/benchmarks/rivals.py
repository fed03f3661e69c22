"""What the rivals of the default model share: their files, their batches and their choice."""

import json
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

from fairseq_paraphrase.checks.verdict import Pair
from fairseq_paraphrase.evaluation.usable import is_clearly_changed
from fairseq_paraphrase.formats.text import read_lines, wording

GENERATOR, CHECK, GRAMMAR, SETTINGS = "generator", "check", "grammar.safetensors", "settings.json"
WARM_UP = ["This sentence only gets the models loaded.", "So does this one, which is not timed."]


def timed(work: Callable[[list[str]], Any], file: str) -> Any:
    """Prints the rate for ``run_module``, and gives what ``work`` made of the file's lines."""
    lines = read_lines(Path(file))
    work(WARM_UP)
    start = time.perf_counter()
    result = work(lines)
    print(json.dumps({"rate": len(lines) / (time.perf_counter() - start)}))
    return result


def by_length(items: Sequence[Any], size: int, length: Callable[[Any], int]) -> Iterator[list[Any]]:
    ordered = sorted(items, key=length)
    return (ordered[start : start + size] for start in range(0, len(ordered), size))


def worth_checking(sources: Sequence[str], candidates: Sequence[Sequence[str]]) -> list[Pair]:
    both = zip(sources, candidates, strict=True)
    return list({(x, y): None for x, own in both for y in own if wording(x) != wording(y)})


def best_passing(
    sources: Sequence[str], candidates: Sequence[Sequence[str]], passed: Collection[Pair]
) -> list[str]:
    """The likeliest that passed and is clearly changed; failing that, any; or else the input."""

    def best(source: str, own: Sequence[str]) -> str:
        sound = (it for it in own if (source, it) in passed)
        return max(sound, key=lambda it: is_clearly_changed(source, it), default=source)

    return list(map(best, sources, candidates))
