"""Monte-Carlo search: what a judge of whole sentences expects of each prefix of a sample."""

import math
from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from fairseq_paraphrase.generators.native.greedy import draw_columns
from fairseq_paraphrase.generators.native.shortlist import Shortlist
from fairseq_paraphrase.networks.network import Network
from fairseq_paraphrase.tokenizers.vocabulary import EOS, PAD

Judge = Callable[[Tensor, Tensor, Tensor], Tensor]  # sources, sentences, their sources' rows -> N
ROWS = {"cpu": 2048}  # roll-outs that are decoded together
ROWS_ELSEWHERE = 32_768


def roll_out(
    network: Network, source: Tensor, shortlist: Shortlist, sample: Tensor, count: int, steps: int
) -> Tensor:
    """Equation 4: ``count`` random completions of each prefix of each sample (B x T).

    The result is B x T x count x steps, padded right. Entry t keeps the sample's first t + 1
    tokens; from the end mark on, that is the sample itself. A roll-out branches off the sample's
    own decoder state, so no prefix is decoded twice, and it leaves the batch when it ends.
    """
    (batch, length), device = sample.shape, sample.device
    sample = F.pad(sample, (0, steps - length), value=PAD)
    shape = batch, length, count, steps
    output = sample[:, None, None].expand(shape).clone(memory_format=torch.contiguous_format)
    flat = output.view(-1, steps)
    slots = torch.arange(len(flat), device=device).view(shape[:3])

    # The rows of the batch: first the samples that go on (trunks), then the roll-outs.
    decoding, trunks = network.start(source), torch.arange(batch, device=device)
    branches, last = trunks[:0], source.new_full((batch, 1), EOS)
    for step in range(steps):
        if step:
            tokens, drawn = last[:, 0].split([len(trunks), len(branches)])
            (going,) = (tokens.ne(EOS) & (step <= length)).nonzero(as_tuple=True)
            (open_,) = drawn.ne(EOS).nonzero(as_tuple=True)
            rows = torch.cat([going, going.repeat_interleave(count), len(trunks) + open_])
            if len(rows) == 0:
                break
            trunks = trunks[going]
            new = slots[trunks, min(step, length) - 1].flatten()
            flat[new, step:] = PAD
            branches, last = torch.cat([new, branches[open_]]), last[rows]
            decoding.select(rows, rows)
            shortlist.select(rows)
        logits = shortlist.logits(decoding.step(last))
        logits[:, PAD] = -math.inf
        last = shortlist.tokens(draw_columns(logits))
        flat[branches, step] = last[len(trunks) :, 0]
        last[: len(trunks), 0] = sample[trunks, step]
    return output


def expected_verdicts(
    network: Network,
    shortlist_for: Callable[[Tensor], Shortlist],
    judge: Judge,
    source: Tensor,
    sample: Tensor,
    count: int,
    steps: int,
) -> Tensor:
    """Equation 5: the judge's mean verdict on the completions of each prefix. B x T, 0 at padding.

    No completion is longer than ``steps``, which must be T or more.
    """
    most = ROWS.get(source.device.type, ROWS_ELSEWHERE)
    sentences = max(1, most // (count * sample.size(1)))
    means = []
    for sources, samples in zip(source.split(sentences), sample.split(sentences), strict=True):
        completions = roll_out(network, sources, shortlist_for(sources), samples, count, steps)
        real = samples.ne(PAD)
        owners = real.nonzero()[:, 0].repeat_interleave(count)
        # Late prefixes mostly end alike, and each different sentence is judged once.
        rows = torch.cat([owners[:, None], completions[real].flatten(0, 1)], dim=1)
        rows, places = rows.unique(dim=0, return_inverse=True)
        longest = int(rows[:, 1:].ne(PAD).sum(dim=1).max())
        verdicts = judge(sources, rows[:, 1 : 1 + longest], rows[:, 0])[places]
        mean = verdicts.view(-1, count).mean(dim=1)
        means.append(mean.new_zeros(real.shape).masked_scatter(real, mean))
    return torch.cat(means)
