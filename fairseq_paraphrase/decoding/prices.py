"""What a search pays for writing on as the source does, and for ending before it."""

import torch
import torch.nn.functional as F
from torch import Tensor

from fairseq_paraphrase.data.vocabulary import PAD

LONGEST_RUN = 3  # tokens before the next that BLEU's n-grams reach


class Prices:
    """Both are on the source's own tokens, and are given for each of its positions (B x S).

    ``echo`` is due in full after ``LONGEST_RUN`` tokens that the source has there too, so a word in
    a new place is free and the content can stay. ``haste`` is due for each token that an output is
    shorter than its source.
    """

    def __init__(self, source: Tensor, echo: Tensor, haste: Tensor) -> None:
        self.source, self.echo, self.haste = source, echo[:, None] / LONGEST_RUN, haste[:, None]
        self.runs = torch.zeros_like(source)[:, None]  # B x k x S
        self.lacking = source.ne(PAD).sum(dim=1)[:, None, None] - 2  # the final mark and the end

    @property
    def costs(self) -> Tensor:
        """Of writing each source token next: B x k x S."""
        return self.runs * self.echo + self.lacking.clamp(min=0) * self.haste

    def cost_of(self, tokens: Tensor) -> Tensor:
        """B x k x N."""
        same = tokens[:, :, :, None] == self.source[:, None, None]
        return (same * self.costs[:, :, None]).sum(dim=3)

    def advance(self, parents: Tensor, tokens: Tensor) -> None:
        runs = self.runs.gather(1, parents[:, :, None].expand(-1, -1, self.source.size(1)))
        longer = (runs + 1).clamp(max=LONGEST_RUN) * (tokens[:, :, None] == self.source[:, None])
        self.runs, self.lacking = F.pad(longer[:, :, :-1], (1, 0)), self.lacking - 1

    def select(self, sentences: Tensor) -> None:
        for name, part in list(vars(self).items()):
            setattr(self, name, part[sentences])
