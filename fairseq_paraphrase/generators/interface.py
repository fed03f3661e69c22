"""A generator as text in and text out. Masking, checking and ranking know no more of it."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from fairseq_paraphrase.generators.lexicon import Lexicon
from fairseq_paraphrase.tuning import Search, Tuning


class Prompt(NamedTuple):
    text: str
    # What an output must hold, in this order. Each begins with a space if the text has one there.
    constraints: Sequence[str] = ()
    avoid: Sequence[str] = ()  # earlier outputs, to which the copy penalty applies too


class Output(NamedTuple):
    text: str
    log_prob: float = 0.0  # the mean over its tokens
    tokens: int = 1
    rating: float = 0.75  # of an edit: how often such a one is good, if it passes the check


class Generator(Protocol):
    """A subclass needs only ``generate``, as these defaults suit ordinary text."""

    lexicon: Lexicon = Lexicon()
    tuning: Tuning = Tuning()
    longest_input: int = 64  # as the lexicon counts
    takes_hint: bool = False  # whether the model was trained to follow a search's ``overlap``

    @abstractmethod
    def generate(self, prompts: Sequence[Prompt], search: Search, seed: int) -> list[list[Output]]:
        """Some outputs for each prompt, usually ``search.beam`` of them.

        The constraints and all other settings are best effort, as the caller verifies every output.
        """
