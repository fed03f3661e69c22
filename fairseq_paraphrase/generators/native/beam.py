"""Beam search by fairseq's rules, with no work per sentence on the host.

Unsteered, in fp32 and over the whole vocabulary, it finds what ``fairseq-generate`` finds.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from fairseq_paraphrase.generators.native.pruning import remaining
from fairseq_paraphrase.generators.native.shortlist import Shortlist
from fairseq_paraphrase.generators.native.steering import BARRED, Steering
from fairseq_paraphrase.networks.network import Searchable
from fairseq_paraphrase.tokenizers.vocabulary import EOS, PAD, Tokens


class Hypothesis(NamedTuple):
    tokens: Tokens
    score: float  # the mean log-probability of the tokens and the end mark, without steering


class Beams(NamedTuple):
    sentences: Tensor  # B: places in the first batch
    limits: Tensor  # B: most tokens
    ended: Tensor  # B: outputs that are complete
    tokens: Tensor  # B x k x T
    log_probs: Tensor  # B x k
    scores: Tensor  # B x k: the log-probabilities as steered


def beam_search(
    network: Searchable,
    source: Tensor,
    shortlist: Shortlist,
    steering: Steering,
    beam: int,
    limits: Sequence[int],
    overlap: float | None = None,
) -> list[list[Hypothesis]]:
    """Up to ``beam`` outputs of each sentence, best first; none that holds a barred token."""
    count, device = len(source), source.device
    limits = [min(limit, network.most_positions - 1) for limit in limits]
    shortest, longest = min(limits), max(limits)
    sentences, zeros = torch.arange(count, device=device), torch.zeros(count, 1, device=device)
    empty = source.new_full((count, 1, longest + 1), PAD)
    beams = Beams(sentences, source.new_tensor(limits), 0 * sentences, empty, zeros, zeros)
    # The last slot takes the writes of all that does not end.
    outputs = empty.repeat(1, beam + 1, 1)
    totals = torch.full((count, beam + 1), -math.inf, device=device)
    decoding, last = network.start(source, overlap), source.new_full((count, 1), EOS)

    for step in range(longest + 1):
        lprobs = shortlist.logits(decoding.step(last)).log_softmax(dim=1, dtype=torch.float32)
        lprobs = lprobs.view(*last.shape, -1)
        lprobs[:, :, PAD] = -math.inf
        if step == 0:
            lprobs[:, :, EOS] = -math.inf
        if step >= shortest:
            for part in (lprobs[:, :, :EOS], lprobs[:, :, EOS + 1 :]):
                part += torch.where(beams.limits <= step, -math.inf, 0.0)[:, None, None]

        # An output has one way to end, so beam + 1 choices hold enough ways to go on.
        tokens, log_probs, scores = steering.choices(lprobs, shortlist, beam + 1, step)
        scores = (scores + beams.scores[:, :, None]).flatten(1)
        scores, best = scores.topk(min(2 * beam, scores.size(1)))
        parents = best.div(tokens.size(2), rounding_mode="floor")
        log_probs = (log_probs + beams.log_probs[:, :, None]).flatten(1).gather(1, best)
        tokens = tokens.flatten(1).gather(1, best)

        rows = last.size(1) * torch.arange(len(last), device=device)[:, None]
        prefixes = beams.tokens.flatten(0, 1)
        ends = (tokens.eq(EOS) & scores.isfinite())[:, :beam]
        slots = beams.ended[:, None] + ends.cumsum(dim=1) - 1
        places = beams.sentences[:, None], slots.clamp_(max=beam).where(ends, beam)
        outputs[places], totals[places] = prefixes[rows + parents[:, :beam]], log_probs[:, :beam]
        ended = (beams.ended + ends.sum(dim=1)).masked_fill_(beams.limits <= step, beam)

        going_on = tokens.eq(EOS).to(torch.uint8).argsort(dim=1, stable=True)[:, :beam]
        parents, last, log_probs, scores = (
            x.gather(1, going_on) for x in (parents, tokens, log_probs, scores)
        )
        rows = rows + parents
        beams = Beams(beams.sentences, beams.limits, ended, prefixes[rows], log_probs, scores)
        beams.tokens[:, :, step] = last
        steering.advance(parents, last)

        if (rest := remaining(ended >= beam, step)) is not None:
            if len(rest) == 0:
                break
            beams, last, rows = Beams(*(part[rest] for part in beams)), last[rest], rows[rest]
            shortlist.select(rest)
            steering.select(rest)
        if beam > 1 or rest is not None:
            decoding.select(rows.flatten(), rest)
    return hypotheses(outputs[:, :beam], totals[:, :beam])


def hypotheses(outputs: Tensor, totals: Tensor) -> list[list[Hypothesis]]:
    lengths = outputs.ne(PAD).sum(dim=2)
    means, order = (totals / (lengths + 1)).sort(dim=1, descending=True, stable=True)
    columns = (outputs, lengths, totals > BARRED, means, order)
    return [
        [
            Hypothesis(tuple(rows[slot][: sizes[slot]]), mean)
            for slot, mean in zip(slots, ranked, strict=True)
            if allowed[slot]
        ]
        for rows, sizes, allowed, ranked, slots in zip(*(c.tolist() for c in columns), strict=True)
    ]
