"""What search and scoring ask of a network. Sources are padded left, and targets right."""

from collections.abc import Sequence
from typing import Protocol

from torch import Tensor

from fairseq_paraphrase.networks.weights import Dense

MAX_POSITIONS = 1024


class Decoding(Protocol):
    """The state of B sentences with k outputs each; k starts at 1."""

    def step(self, tokens: Tensor) -> Tensor:
        """From each output's last token (B x k), the features of its next: B*k x C.

        An output whose token is padding is idle, and its features may be anything.
        """

    def select(self, rows: Tensor, sentences: Tensor | None) -> None:
        """Go on with these of the B*k outputs, which belong to these sentences (None: to all)."""


class Searchable(Protocol):
    @property
    def output(self) -> Dense | None:
        """From features to logits; None where the features are logits already.

        Features that are wider than its input end in a pointer: see ``networks.pointer``.
        """

    @property
    def most_positions(self) -> int: ...

    def start(self, source: Tensor, overlap: float | None = None) -> Decoding:
        """``overlap`` is a hint of how close to stay to the source, if it ``takes_hint``."""


class Network(Searchable, Protocol):
    @property
    def takes_hint(self) -> bool: ...

    def features(
        self, source: Tensor, prefixes: Sequence[Tensor], sentences: Tensor | None = None
    ) -> list[Tensor]:
        """N x T x C for each batch of decoder inputs. ``sentences`` names each row's source."""
