"""fairseq's beam search, steered to write given token sequences and to avoid other tokens.

fairseq's own constrained search can demand a phrase, but cannot forbid a second copy or a suffix.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from fairseq.search import BeamSearch
from torch import Tensor

Tokens = tuple[int, ...]

BARRED = -1000.0  # finite, because fairseq fails on a sentence that has no way to end


class TokenClasses(NamedTuple):
    """What to add to each token's score: ``BARRED`` for the tokens in the class, else 0."""

    forbidden: Tensor  # unless a required phrase has them
    suffixes: Tensor  # would run on from a word
    endings: Tensor  # close a sentence


class Progress(NamedTuple):
    owed: tuple[Tokens, ...]  # in the order in which they must come
    begun: int = 0  # tokens of the first that have just been written
    completed: bool = False  # a phrase ended with the last token

    def after(self, token: int) -> "Progress":
        if not self.owed or token != self.owed[0][self.begun]:
            return Progress(self.owed).after(token) if self.begun else Progress(self.owed)
        if self.begun + 1 < len(self.owed[0]):
            return Progress(self.owed, self.begun + 1)
        return Progress(self.owed[1:], completed=True)


class SteeredSearch(BeamSearch):
    """Each token of an owed phrase earns ``bonus``, which is taken back if the phrase is left.

    With ``randoms``, one generator per sentence, Gumbel noise of size ``noise`` is added too.
    """

    def __init__(
        self,
        dictionary: Any,
        classes: TokenClasses,
        required: Sequence[tuple[Tokens, ...]],
        bonus: float,
        noise: float = 0.0,
        randoms: Sequence[torch.Generator] = (),
    ) -> None:
        super().__init__(dictionary)
        self.classes, self.required, self.bonus = classes, required, bonus
        self.noise, self.randoms = noise, randoms
        self.progress: dict[tuple[int, Tokens], Progress] = {}  # by sentence and prefix

    def step(
        self,
        step: int,
        lprobs: Tensor,  # B x beam x V
        scores: Tensor,
        prev_output_tokens: Any = None,
        original_batch_idxs: Any = None,
    ) -> Any:
        sentences, beam = original_batch_idxs.tolist(), lprobs.size(1)
        steered = lprobs + self.classes.forbidden
        if self.noise:
            self.add_noise(steered, sentences)
        if any(self.required[sentence] for sentence in sentences):
            prefixes = map(tuple, prev_output_tokens[:, 1:].tolist())
            keys = [(sentences[row // beam], prefix) for row, prefix in enumerate(prefixes)]
            self.progress = {key: self.progress_of(*key) for key in keys}
            states = [self.progress[key] for key in keys]
            self.steer(steered.view(len(keys), -1), lprobs.view(len(keys), -1), states)
        return super().step(step, steered, scores)

    def progress_of(self, sentence: int, prefix: Tokens) -> Progress:
        if not prefix:
            return Progress(self.required[sentence])
        return self.progress[sentence, prefix[:-1]].after(prefix[-1])

    def steer(self, steered: Tensor, lprobs: Tensor, states: Sequence[Progress]) -> None:
        def rows_where(flags: Sequence[object]) -> Tensor:
            rows = [row for row, flag in enumerate(flags) if flag]
            return torch.tensor(rows, dtype=torch.long, device=lprobs.device)

        steered[rows_where([state.completed for state in states])] += self.classes.suffixes
        rows, owing = rows_where([state.owed for state in states]), [s for s in states if s.owed]
        begun = rows.new_tensor([state.begun for state in owing])
        tokens = rows.new_tensor([state.owed[0][state.begun] for state in owing])
        steered[rows] += self.classes.endings - self.bonus * begun[:, None]
        # However unlikely the model finds the rest of a phrase, finishing it costs nothing.
        odds = lprobs[rows, tokens]
        floored = odds.clamp(min=-self.bonus).where((begun > 0) & odds.isfinite(), odds)
        steered[rows, tokens] = floored + self.bonus

    def add_noise(self, lprobs: Tensor, sentences: Sequence[int], choices: int = 16) -> None:
        """To the likeliest tokens alone, and the same whatever else is in the batch."""
        best = lprobs.topk(min(choices, lprobs.size(2)), dim=2).indices
        uniform = [torch.rand(best.shape[1:], generator=self.randoms[s]) for s in sentences]
        gumbel = -(-torch.stack(uniform).clamp(min=1e-9).log()).log()
        lprobs.scatter_add_(2, best, self.noise * gumbel.to(lprobs))
