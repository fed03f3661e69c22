"""Hiding a sentence's common words from an encoder, so that a decoder must choose its own."""

from collections.abc import Collection
from typing import Any

import torch
from torch import Tensor, nn

from fairseq_paraphrase.networks.hashing import uniform_from
from fairseq_paraphrase.tokenizers.word_starts import START_MARKS, WordFinder


class CommonWordDrop(nn.Module):
    """Works when generating too: a model that is shown the whole sentence copies it.

    In training every sentence gets a rate of its own between 0 and 1, mostly high, so a model works
    at any ``rate``. Otherwise the choice follows from the sentence alone, and not from its batch.
    """

    common: Tensor  # V: may be dropped where it is a whole word
    continues: Tensor  # V: joins the piece before it into a longer word
    continued: Tensor  # V: joins the piece after it

    def __init__(
        self,
        dictionary: Any,
        words: int,
        rate: float,
        never: str = "",
        only: Collection[str] | None = None,
    ) -> None:
        super().__init__()
        self.rate, self.pad = rate, dictionary.pad()
        finder, kept = WordFinder(dictionary.symbols), never.lower().split()
        spelt = [symbol.lstrip("".join(START_MARKS)).lower() for symbol in dictionary.symbols]
        ordinary = torch.arange(len(spelt)) >= dictionary.nspecial
        starts, continued = map(torch.from_numpy, (finder.may_start, finder.continued))
        letters = torch.tensor([any(map(str.isalpha, word)) for word in spelt]) & ordinary
        digits = torch.tensor([any(map(str.isdigit, word)) for word in spelt])
        common = starts & ~continued & letters & ~digits
        common &= common.cumsum(0) <= words  # fairseq's dictionaries list the commonest first
        common &= torch.tensor([it not in kept and (only is None or it in only) for it in spelt])
        self.register_buffer("common", common, persistent=False)
        self.register_buffer("continues", ~starts & (letters | digits), persistent=False)
        self.register_buffer("continued", continued, persistent=False)

    def is_whole(self, tokens: Tensor) -> Tensor:
        """Which tokens join neither of their neighbours into a longer word."""
        return ~self.continues[tokens.roll(-1, 1)] & ~self.continued[tokens.roll(1, 1)]

    def forward(self, tokens: Tensor) -> Tensor:
        """The remaining tokens, padded on the left. End marks remain."""
        real = tokens.ne(self.pad)
        if self.training:
            draws = torch.rand(len(tokens), tokens.size(1) + 1, device=tokens.device)
            chosen = draws[:, 1:] < draws[:, :1].sqrt()
        else:
            chosen = repeatable_draws(tokens, real) < self.rate
        stays = real & ~(self.common[tokens] & self.is_whole(tokens) & chosen)
        order = stays.to(torch.uint8).argsort(dim=1, stable=True)
        return tokens.where(stays, self.pad).gather(1, order)[:, -int(stays.sum(1).max()) :]


def repeatable_draws(tokens: Tensor, real: Tensor) -> Tensor:
    """A number in [0, 1) per token, hashed from its place and its sentence."""
    places = real.cumsum(1)
    return uniform_from((tokens * places * real).sum(1, keepdim=True) * 48_271 + places * 16_807)
