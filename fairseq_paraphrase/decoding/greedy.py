"""Greedy decoding and plain sampling.

It gives the tokens of fairseq's search at beam 1 without the beam's bookkeeping, which would
dominate here: the adversarial phases decode the whole training set in every epoch.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn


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


def greedy_decode(
    generator: Any,
    src_tokens: Tensor,
    src_lengths: Tensor,
    steps: int,
    choose: Callable[[Tensor], Tensor] | None = None,  # from logits, in place of the best token
) -> Tensor:
    """Right-padded sentences (B x at most ``steps``). One that was cut short has no end mark."""
    encoder, decoder = generator.encoder, generator.decoder
    pad, eos = decoder.dictionary.pad(), decoder.dictionary.eos()
    steps = min(steps, generator.max_decoder_positions())
    tokens = src_tokens.new_full((len(src_tokens), steps + 1), pad)
    tokens[:, 0] = eos  # fairseq starts a sentence with its end mark
    open_rows = torch.arange(len(tokens), device=tokens.device)
    state: dict[str, Any] = {}

    with evaluating(generator):
        encoder_out = encoder(src_tokens, src_lengths=src_lengths)
        for step in range(1, steps + 1):
            prefix = tokens[open_rows, :step]
            scores = decoder(prefix, encoder_out=encoder_out, incremental_state=state)[0][:, -1]
            scores[:, [pad, eos] if step == 1 else [pad]] = -math.inf
            best = choose(scores) if choose else scores.max(dim=-1).indices
            tokens[open_rows, step] = best

            (going_on,) = best.ne(eos).nonzero(as_tuple=True)
            if len(going_on) == 0:
                return tokens[:, 1 : step + 1]
            if len(going_on) < len(open_rows):
                open_rows = open_rows[going_on]
                encoder_out = encoder.reorder_encoder_out(encoder_out, going_on)
                decoder.reorder_incremental_state_scripting(state, going_on)
    return tokens[:, 1:]
