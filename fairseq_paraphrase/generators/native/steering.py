"""Steering a search to write given token sequences, and to avoid other tokens.

fairseq's own constrained search can demand a phrase, but cannot forbid a second copy or a suffix.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from fairseq_paraphrase.generators.native.batches import padded
from fairseq_paraphrase.generators.native.penalties import Penalties
from fairseq_paraphrase.generators.native.shortlist import Shortlist, best_columns
from fairseq_paraphrase.networks.hashing import uniform_from
from fairseq_paraphrase.tokenizers.vocabulary import PAD, Tokens

BARRED = -1000.0  # finite, so that a search with no other way can still end
NOISY_CHOICES = 16  # noise goes to the likeliest tokens alone


def token_bars(forbidden: Tensor, suffixes: Tensor, endings: Tensor) -> Tensor:
    """What to add to each token's score, for each of ``Progress.situations``: 4 x V.

    ``forbidden`` tokens come only in an owed phrase, ``suffixes`` never directly after one, and
    ``endings`` not before the last.
    """
    barred = [forbidden, forbidden | suffixes, forbidden | endings, forbidden | suffixes | endings]
    return BARRED * torch.stack(barred)


class Progress(NamedTuple):
    """How far the outputs (B x k) have come through the phrases that their sentences owe."""

    owed: Tensor  # B x N: the phrases' tokens in the order in which they must come, then padding
    offsets: Tensor  # B x N: each token's place in its phrase
    written: Tensor  # B x k
    completed: Tensor  # B x k: a phrase ended with the last token

    @classmethod
    def start(cls, required: Sequence[Sequence[Tokens]], device: torch.device) -> "Progress":
        owed = padded([(*(t for it in own for t in it), PAD) for own in required])
        places = [(*(i for it in own for i in range(len(it))), 0) for own in required]
        written = torch.zeros(len(required), 1, dtype=torch.long, device=device)
        return cls(owed.to(device), padded(places, 0).to(device), written, written.bool())

    @property
    def due(self) -> Tensor:
        return self.owed.gather(1, self.written)

    @property
    def begun(self) -> Tensor:
        """Tokens of the current phrase that have just been written."""
        return self.offsets.gather(1, self.written)

    @property
    def situations(self) -> Tensor:
        return self.completed + 2 * self.due.ne(PAD)

    def after(self, parents: Tensor, tokens: Tensor) -> "Progress":
        """For outputs that go on from ``parents`` with ``tokens``. A false start is taken back."""
        before = self._replace(written=self.written.gather(1, parents))
        before = before._replace(written=before.written - before.begun * before.due.ne(tokens))
        matched = before.due.eq(tokens) & tokens.ne(PAD)
        now = before._replace(written=before.written + matched)
        return now._replace(completed=matched & now.begun.eq(0))


class Steering:
    """Each token of an owed phrase earns ``bonus``, which is taken back if the phrase is left.

    Gumbel noise of size ``temperature`` is added too; it follows from each sentence's seed.
    """

    def __init__(
        self,
        bars: Tensor,
        required: Sequence[Sequence[Tokens]],
        bonus: float = 0.0,
        temperature: float = 0.0,
        seeds: Sequence[int] = (),
    ) -> None:
        self.bars, self.bonus, self.temperature = bars, bonus, temperature
        self.progress = Progress.start(required, bars.device)
        self.owes = any(required)
        self.penalties: Penalties | None = None
        self.seeds = torch.tensor(seeds if temperature else [0] * len(required), device=bars.device)

    def choices(
        self, lprobs: Tensor, shortlist: Shortlist, count: int, step: int
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Ways to go on (B x k x N): tokens, their log-probabilities, and their steered scores.

        ``lprobs`` is B x k x columns, and is overwritten.
        """
        progress, (sentences, beam, _) = self.progress, lprobs.shape
        head, tail = lprobs.split([shortlist.common, shortlist.rare.size(1)], dim=2)
        if self.owes:
            due, situations = shortlist.columns(progress.due)[:, :, None], progress.situations
            due_log_probs = lprobs.gather(2, due)
            lprobs.scatter_(2, due, -math.inf)
            bars = self.bars[:, : shortlist.common].index_select(0, situations.flatten())
            head += bars.view_as(head)
            tail += self.bars[situations[:, :, None], shortlist.rare[:, None]]
        else:
            head += self.bars[0, : shortlist.common]
            tail += self.bars[0][shortlist.rare[:, None]]

        if self.penalties is not None:
            costs = self.penalties.costs
            lprobs.scatter_add_(2, shortlist.own[:, None, : costs.size(2)].expand_as(costs), -costs)

        count = max(count, NOISY_CHOICES) if self.temperature else count
        log_probs, columns = best_columns(lprobs.flatten(0, 1), count)
        scores = log_probs = log_probs.view(sentences, beam, -1)
        tokens = shortlist.tokens(columns.view(sentences, -1)).view_as(log_probs)
        if self.penalties is not None:
            log_probs = log_probs + self.penalties.cost_of(tokens)
        if self.temperature:
            scores = scores + self.temperature * self.gumbel(tokens, step)
        if not self.owes:
            return tokens, log_probs, scores
        begun = progress.begun[:, :, None]
        # However unlikely the model finds the rest of a phrase, finishing it costs nothing.
        floored = due_log_probs.clamp(min=-self.bonus).where(
            (begun > 0) & due_log_probs.isfinite(), due_log_probs
        )
        return (
            torch.cat([tokens, progress.due[:, :, None]], dim=2),
            torch.cat([log_probs, due_log_probs], dim=2),
            torch.cat([scores - self.bonus * begun, floored + self.bonus], dim=2),
        )

    def gumbel(self, tokens: Tensor, step: int) -> Tensor:
        rows = torch.arange(tokens.size(1), device=tokens.device)[:, None]
        keys = self.seeds[:, None, None] + 48_271 * tokens + 16_807_003 * rows + 69_621_017 * step
        return -(-uniform_from(keys).clamp(min=1e-9).log()).log().float()

    def advance(self, parents: Tensor, tokens: Tensor) -> None:
        if self.owes:
            self.progress = self.progress.after(parents, tokens)
        if self.penalties is not None:
            self.penalties.advance(parents, tokens)

    def select(self, sentences: Tensor) -> None:
        self.progress = Progress(*(part[sentences] for part in self.progress))
        self.seeds = self.seeds[sentences]
        if self.penalties is not None:
            self.penalties.select(sentences)
