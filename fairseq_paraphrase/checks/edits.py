"""Reading many small edits of one sentence for little more than the cost of one pair.

The model reads the sentence beside itself once. For each edit it then reads anew only the start
mark, the replaced tokens, the new ones and their two neighbours. These attend to the others as
they were without the edit. That is close enough to choose among edits, though it is no verdict.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from fairseq_paraphrase.checks.entailment import Entailment, Probabilities
from fairseq_paraphrase.networks.pretrained.layers import hiding
from fairseq_paraphrase.words import shared_ends

MOST_EDITS = 32  # in one bundle, whose attention grows with the square of its tokens


class Bundle(NamedTuple):
    """The N tokens of a sentence beside itself, and of its E edits."""

    tokens: list[int]
    distances: Tensor  # N x N
    seen: Tensor  # N x N
    starts: Tensor  # E: the start mark of each edit
    candidates: Tensor  # E x N: the tokens of the edited sentence


def bundle(model: Entailment, source: list[int], outputs: Sequence[list[int]]) -> Bundle:
    tokens, second = model.marked(source, source), len(source) + 2
    base = len(tokens)
    places, owners, starts = list(range(base)), [0] * base, []
    # Row 0 is for the sentence beside itself: no token of it is replaced, or moves.
    replaced = torch.zeros(len(outputs) + 1, base, dtype=torch.bool)
    moved = torch.zeros_like(replaced, dtype=torch.long)
    for owner, output in enumerate(outputs, 1):
        (before, after), pair = shared_ends(source, output), model.marked(source, output)
        first, start = [0, *range(1 + before, second - 1 - after)], second + max(0, before - 1)
        own = [*first, *range(start, len(pair) - after)]
        starts.append(len(tokens))
        tokens += [pair[place] for place in own]
        places += own
        owners += [owner] * len(own)
        replaced[owner, [*first, *range(start, base - after)]] = True
        moved[owner, base - after :] = len(pair) - base
    place, row = torch.tensor(places), torch.tensor(owners)
    seen = torch.arange(len(replaced))[:, None] == row
    seen[:, :base] = ~replaced
    keys = place.repeat(len(replaced), 1)
    keys[:, :base] += moved
    distances = place[:, None] - keys[row]
    return Bundle(tokens, distances, seen[row], torch.tensor(starts), seen[1:] & (place >= second))


def read(model: Entailment, bundles: Sequence[Bundle]) -> tuple[Tensor, Tensor | None]:
    """As ``Entailment.read``, for the edits of all bundles in turn."""
    runs = [model.run(1, it.distances, hiding(~it.seen)) for it in bundles]
    features = model.features([token for it in bundles for token in it.tokens], runs)
    parts = list(zip(bundles, features.split([len(it.tokens) for it in bundles]), strict=True))
    logits = model.classify(torch.cat([own[it.starts] for it, own in parts]))
    meaning = logits.log_softmax(dim=1)[:, model.entailed]
    if model.grammar is None:
        return meaning, None
    faults = (model.grammar(own).T + hiding(~it.candidates).to(own.device) for it, own in parts)
    return meaning, -torch.cat([it.logsumexp(dim=1) for it in faults])


@torch.inference_mode()
def edit_probabilities(
    model: Entailment, source: str, outputs: Sequence[str]
) -> list[Probabilities]:
    """Nearly those of ``model.probabilities``, where each output changes one short phrase."""
    own, *edited = map(model.tokens_of, (source, *outputs))
    groups = (edited[start : start + MOST_EDITS] for start in range(0, len(edited), MOST_EDITS))
    readings = (read(model, [bundle(model, own, group)]) for group in groups)
    return [found for it in readings for found in model.as_probabilities(*it)]
