"""``fairseq_paraphrase.train``. torch and fairseq are imported when it is called."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Real
from pathlib import Path
from tempfile import TemporaryDirectory

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats.jsonl import to_json
from fairseq_paraphrase.formats.text import write_lines
from fairseq_paraphrase.paraphraser import Paraphraser
from fairseq_paraphrase.prompts import checked_prompt
from fairseq_paraphrase.rewriting.request import require_count

PathLike = str | os.PathLike[str]
LEAST_MINUTES = 0.1


def train(
    data: PathLike | Iterable[Sequence[str]],
    out: PathLike,
    *,
    start: PathLike | None = None,
    prompt: str | None = None,
    minutes: float | None = None,
    seed: int = 1,
    columns: Sequence[str] | None = None,
    overwrite: bool = False,
    fairseq: str = "",
    check: bool = True,
    judges: bool = True,
) -> Paraphraser:
    """Train as the command does, on a file or on (source, target) pairs, and load the result.

    ``start`` is the command's ``--from``. The others are its flags of those names, and ``check``
    also holds for the result. The same call resumes a run that was stopped.
    """
    from fairseq_paraphrase.training import plan, training  # slow to import

    require_count(seed, "seed", 0, 2**31 - 1)
    if minutes is not None and not (
        isinstance(minutes, Real) and LEAST_MINUTES <= minutes < math.inf
    ):
        raise InputError(f"minutes must be {LEAST_MINUTES} or more: {minutes!r}")
    with TemporaryDirectory() as folder:
        if isinstance(data, str | os.PathLike):
            path = Path(data).expanduser()
        else:
            write_lines(path := Path(folder) / "pairs.jsonl", json_lines(data))
        job = plan.Training(
            [path],
            Path(out).expanduser(),
            overwrite,
            seed=seed,
            columns=columns and [str(it) for it in columns],
            start=None if start is None else os.fspath(start),
            prompt=None if prompt is None else checked_prompt(prompt),
            minutes=minutes,
            fairseq=fairseq,
            check=check,
            judges=judges,
        )
        try:
            training.train(job)
        except OSError as error:
            raise InputError(f"{error.filename or out}: {error.strerror}") from None
    return Paraphraser.load(job.out, check=check)


def json_lines(pairs: Iterable[Sequence[str]]) -> Iterator[str]:
    for index, pair in enumerate(pairs):
        sides = (
            list(pair) if isinstance(pair, Iterable) and not isinstance(pair, str | Mapping) else []
        )
        if len(sides) != 2 or not all(isinstance(it, str) for it in sides):
            raise InputError(
                f"data[{index}] must be a source and a target, as strings: {pair!r:.80}"
            )
        yield to_json({"source": sides[0], "target": sides[1]})
