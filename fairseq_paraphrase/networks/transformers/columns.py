"""From a transformers model's token ids to those of our dictionary, and back."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from fairseq_paraphrase.tokenizers.transformers_tokenizer import TransformersPieces
from fairseq_paraphrase.tokenizers.vocabulary import EOS, PAD, SPECIAL, UNK

NEVER = -1e4  # a logit; it is finite so that sums over impossible outputs stay numbers


class Columns(nn.Module):
    """No probability is lost: what spells nothing counts as padding, which no search writes."""

    theirs: Tensor
    moved: Tensor

    def __init__(self, pieces: TransformersPieces, outputs: int, ends: Sequence[int]) -> None:
        super().__init__()
        unknown = [it for it in [pieces.unknown] if it is not None and it not in ends]
        marks = {it for it in range(outputs) if str(it) not in pieces.tokens}
        self.groups = {EOS: list(ends), UNK: unknown, PAD: sorted(marks - {*ends, *unknown})}
        self.shared = min(outputs, pieces.size)
        first = [ends[0]] * UNK + [(unknown or ends)[0]]
        own = [it if it < outputs else first[UNK] for it in range(pieces.size)]
        moved = [it + len(SPECIAL) for it in {*marks, *ends} if it < self.shared]
        self.register_buffer("theirs", torch.tensor(first + own))
        self.register_buffer("moved", torch.tensor(moved, dtype=torch.long))

    def forward(self, logits: Tensor) -> Tensor:
        ours = logits.new_full((*logits.shape[:-1], len(self.theirs)), NEVER)
        ours[..., len(SPECIAL) : len(SPECIAL) + self.shared] = logits[..., : self.shared]
        ours[..., self.moved] = NEVER
        for token, ids in self.groups.items():
            ours[..., token] = logits[..., ids].logsumexp(dim=-1).clamp(min=NEVER)
        return ours
