"""Text with spans: the one form in which every kind of annotation passes through rewording."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

from fairseq_paraphrase.errors import InputError


class Span(NamedTuple):
    """The characters ``text[start:end]``, and whatever the caller knows about them."""

    start: int
    end: int
    payload: Any = None


@dataclass(frozen=True)
class AnnotatedText:
    """The text of each span comes through exactly. Spans may nest or overlap."""

    text: str
    spans: tuple[Span, ...] = ()

    def __post_init__(self) -> None:
        if not isinstance(text := self.text, str):
            raise InputError(f"text must hold strings, not {type(text).__name__}: {text!r:.80}")
        object.__setattr__(self, "spans", tuple(Span(*span) for span in self.spans))
        for start, end, _ in self.spans:
            whole = all(isinstance(edge, Integral) for edge in (start, end))
            if not (whole and 0 <= start < end <= len(text)):
                raise InputError(f"the span from {start!r} to {end!r} is not inside {text!r:.80}")
