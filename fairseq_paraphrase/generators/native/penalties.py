"""What a search pays for writing on as the source does, and for ending before it."""

import torch
import torch.nn.functional as F
from torch import Tensor

LONGEST_RUN = 3  # tokens before the next that BLEU's n-grams reach


class Penalties:
    """``tokens`` (B x S) holds each source, and then any other text that is not to be copied.

    Both penalties are given for each of those positions. ``copying`` is due in full after
    ``LONGEST_RUN`` tokens that stand there too, so a word in a new place is free and the content
    can stay. ``ending`` is due for each token that an output is shorter than ``lengths``.
    """

    def __init__(self, tokens: Tensor, copying: Tensor, ending: Tensor, lengths: Tensor) -> None:
        self.tokens = tokens
        self.copying, self.ending = copying[:, None] / LONGEST_RUN, ending[:, None]
        self.runs = torch.zeros_like(tokens)[:, None]  # B x k x S
        self.lacking = lengths[:, None, None] - 1  # the final mark is still to come

    @property
    def costs(self) -> Tensor:
        """Of writing each of the tokens next: B x k x S."""
        return self.runs * self.copying + self.lacking.clamp(min=0) * self.ending

    def cost_of(self, written: Tensor) -> Tensor:
        """B x k x N."""
        same = written[:, :, :, None] == self.tokens[:, None, None]
        return (same * self.costs[:, :, None]).sum(dim=3)

    def advance(self, parents: Tensor, written: Tensor) -> None:
        runs = self.runs.gather(1, parents[:, :, None].expand(-1, -1, self.tokens.size(1)))
        longer = (runs + 1).clamp(max=LONGEST_RUN) * (written[:, :, None] == self.tokens[:, None])
        self.runs, self.lacking = F.pad(longer[:, :, :-1], (1, 0)), self.lacking - 1

    def select(self, sentences: Tensor) -> None:
        for name, part in list(vars(self).items()):
            setattr(self, name, part[sentences])
