"""What ``Paraphraser`` returns."""

from collections.abc import Iterable
from dataclasses import dataclass

from fairseq_paraphrase.annotated import AnnotatedText, Span


@dataclass(frozen=True)
class Paraphrase:
    text: str
    score: float | None  # at most 0, and higher is better; None for an unchanged input
    unchanged: bool = False  # nothing acceptable was found, and this is the input itself
    meaning: float | None = None  # the check's score, from 0 to 1; None if unchanged or unchecked
    spans: tuple[Span, ...] = ()  # those of an ``AnnotatedText``, in its order, at their new places


class Paraphrases(list[Paraphrase]):
    """The results for one input, best first. Never empty: failing all else it holds the input."""

    def __init__(self, results: Iterable[Paraphrase] = (), shortfall: int = 0) -> None:
        super().__init__(results)
        self.shortfall = shortfall  # how many fewer paraphrases there are than were asked for

    @classmethod
    def of(cls, source: AnnotatedText, found: list[Paraphrase], n: int) -> "Paraphrases":
        unchanged = Paraphrase(source.text, None, unchanged=True, spans=source.spans)
        return cls(found or [unchanged], shortfall=n - len(found))


class ShortfallWarning(UserWarning):
    """Some input got fewer paraphrases than were asked for."""


@dataclass(frozen=True)
class PairScore:
    """The first four are natural logarithms. The counts behind the means include the end mark."""

    forward: float  # log P(target | source)
    backward: float  # log P(source | target)
    forward_per_token: float
    backward_per_token: float
    # The target's tokens and then the end mark, as "", each with the probability of being fake.
    discriminator: tuple[tuple[str, float], ...] | None
    # The check's verdict on the target as a paraphrase of the source; None if the check is off.
    meaning: float | None = None
    grammar: float | None = None  # also None where the text is not English
    accepted: bool | None = None
