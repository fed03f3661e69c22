"""What a caller asks for, checked."""

from collections.abc import Iterable
from typing import NamedTuple

from fairseq_paraphrase.errors import InputError

MOST_PARAPHRASES = 100
WIDEST_BEAM = 256


class Request(NamedTuple):
    n: int
    keep: list[str]
    seed: int
    variety: float
    language: str
    beam: int | None

    @classmethod
    def checked(
        cls, n: int, keep: Iterable[str], seed: int, variety: float, language: str, beam: int | None
    ) -> "Request":
        require_count(n, "n", 1, MOST_PARAPHRASES)
        check_beam(beam, n)
        if not 0 <= variety <= 1:
            raise InputError(f"variety must be from 0 to 1: {variety!r}")
        terms = [require_text(t, "keep") for t in ([keep] if isinstance(keep, str) else keep)]
        return cls(n, [it.strip() for it in terms if it.strip()], seed, variety, language, beam)


def check_beam(beam: int | None, n: int) -> None:
    if beam is not None:
        require_count(beam, "beam", 1, WIDEST_BEAM)
        if beam < n:
            raise InputError(f"a beam of {beam} cannot give {n} paraphrases; widen it or lower n")


def require_count(value: object, argument: str, least: int, most: int) -> None:
    if not isinstance(value, int) or not least <= value <= most:
        raise InputError(f"{argument} must be a whole number from {least} to {most}: {value!r}")


def require_text(value: object, argument: str) -> str:
    if not isinstance(value, str):
        raise InputError(f"{argument} must hold strings, not {type(value).__name__}: {value!r:.80}")
    return value
