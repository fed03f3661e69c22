"""Greedy decoding and plain sampling.

It gives the tokens of fairseq's search at beam 1 without the beam's bookkeeping, which would
dominate here: the adversarial phases decode the whole training set in every epoch.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

from fairseq_paraphrase.generators.native.pruning import remaining
from fairseq_paraphrase.generators.native.shortlist import Shortlist, best_columns
from fairseq_paraphrase.networks.network import Network
from fairseq_paraphrase.tokenizers.vocabulary import EOS, PAD


@contextmanager
def evaluating(network: nn.Module) -> Iterator[None]:
    """No dropout and no gradient for the length of the block."""
    was_training = network.training
    network.eval()
    try:
        with torch.no_grad():
            yield
    finally:
        network.train(was_training)


def draw_columns(logits: Tensor, random: torch.Generator | None = None) -> Tensor:
    """A column for each row (N x 1), by its probability; far faster than ``torch.multinomial``."""
    cumulative = logits.float().softmax(dim=1).cumsum(dim=1)
    points = torch.rand(len(logits), 1, generator=random, device=logits.device)
    return torch.searchsorted(cumulative, (1 - points) * cumulative[:, -1:])


def greedy_decode(
    network: Network,
    source: Tensor,
    shortlist: Shortlist,
    steps: int,
    choose: Callable[[Tensor], Tensor] | None = None,  # a column, from logits, in place of the best
) -> Tensor:
    """Right-padded sentences (B x at most ``steps``). One that was cut short has no end mark."""
    steps = min(steps, network.most_positions)
    decoding, output = network.start(source), source.new_full((len(source), steps), PAD)
    sentences = torch.arange(len(source), device=source.device)
    last = source.new_full((len(source), 1), EOS)  # fairseq starts a sentence with its end mark
    finished = torch.zeros_like(sentences, dtype=torch.bool)

    for step in range(steps):
        logits = shortlist.logits(decoding.step(last))
        logits[:, PAD] = -math.inf
        if step == 0:
            logits[:, EOS] = -math.inf
        last = shortlist.tokens(choose(logits) if choose else best_columns(logits, 1)[1])
        output[sentences, step] = last[:, 0].masked_fill(finished, PAD)
        finished |= last[:, 0].eq(EOS)
        if (rest := remaining(finished, step)) is not None:
            if len(rest) == 0:
                break
            sentences, last, finished = sentences[rest], last[rest], finished[rest]
            decoding.select(rest, rest)
            shortlist.select(rest)
    return output[:, : int(output.ne(PAD).sum(dim=1).max())]
