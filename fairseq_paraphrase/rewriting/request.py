"""What a caller asks for, checked."""

from collections.abc import Iterable
from numbers import Real
from typing import Any, NamedTuple, TypedDict

from fairseq_paraphrase.annotated import AnnotatedText
from fairseq_paraphrase.checks.labels import Classes
from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.languages import language_code
from fairseq_paraphrase.tuning import WIDEST_BEAM

MOST_PARAPHRASES = 100


class Wanted(NamedTuple):
    """One text, with the settings that may differ from one text to the next."""

    text: AnnotatedText
    n: int
    label: str | None = None  # one of the request's classes
    keep: tuple[str, ...] = ()  # besides the request's terms


class Options(TypedDict, total=False):
    """The keyword arguments of ``Paraphraser.paraphrase``, for type checkers."""

    keep: Iterable[str]
    seed: int
    variety: float
    language: str
    beam: int | None
    overlap: float | None
    min_meaning: float | None


class Request(NamedTuple):
    n: int = 1
    keep: Iterable[str] = ()
    seed: int = 1
    variety: float = 0.0
    language: str = "en"
    beam: int | None = None
    overlap: float | None = None
    min_meaning: float | None = None
    classes: Classes | None = None  # of the data set that the texts are rows of

    def options(self) -> dict[str, Any]:
        """The arguments of ``Paraphraser.paraphrase``, which are also flags."""
        return {name: value for name, value in self._asdict().items() if name != "classes"}

    def checked(self) -> "Request":
        """With ``keep`` as a clean list, and ``language`` as a bare code."""
        require_count(self.n, "n", 1, MOST_PARAPHRASES)
        check_beam(self.beam, self.n)
        for name in ("variety", "overlap", "min_meaning"):
            value = getattr(self, name)
            unset = value is None and name != "variety"
            if not unset and not (isinstance(value, Real) and 0 <= float(value) <= 1):
                raise InputError(f"{name} must be from 0 to 1: {value!r}")
        terms = [self.keep] if isinstance(self.keep, str) else self.keep
        keep = [it.strip() for it in terms if require_text(it, "keep").strip()]
        return self._replace(keep=keep, language=language_code(self.language))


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
