"""A search for outputs that differ from their source in one short phrase.

One row of each sentence is made to write the source itself. Wherever the model would also write
another word, a branch leaves that row, and goes on greedily until it meets the source again.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from fairseq_paraphrase.generators.native.beam import Hypothesis
from fairseq_paraphrase.generators.native.pruning import remaining
from fairseq_paraphrase.generators.native.shortlist import Shortlist, best_columns
from fairseq_paraphrase.networks.network import Searchable
from fairseq_paraphrase.tokenizers.vocabulary import EOS, PAD, Tokens
from fairseq_paraphrase.tuning import Search

LONGEST_PHRASE = 5  # tokens, of what is replaced and of what replaces it
CHOICES = 4  # of the likeliest tokens, from which branches may start; a wide search has more

Choices = list[tuple[int, float]]  # tokens with their log-probabilities, the likeliest first


class Branch(NamedTuple):
    start: int  # in the source
    tokens: Tokens
    log_prob: float
    row: int  # that it goes on from


class Tree:
    """``begins`` says for each token of the vocabulary whether it begins a word or is a mark."""

    def __init__(self, source: Tokens, begins: Sequence[bool], search: Search) -> None:
        self.source, self.begins, self.rows = (*source, EOS), begins, search.beam
        self.least = search.least_probability
        self.copying: list[float] = []  # the log-probability of each token of the source
        self.branches: list[Branch] = []
        self.ended: list[tuple[Branch, int]] = []  # with the place where they met the source

    def advance(self, step: int, copying: float, choices: list[Choices]) -> list[tuple[int, int]]:
        """From each row's choices, the parent row and the token of each next row.

        A row that is not needed gets padding.
        """
        grown = (self.grown(it, row, *choices[row][0]) for row, it in enumerate(self.branches, 1))
        branches = [it for it in grown if it]
        if step < len(self.source):
            self.copying.append(copying)
            ahead = self.source[step : step + LONGEST_PHRASE]
            if step < len(self.source) - 1 and self.begins[self.source[step]]:
                new = [it for it in choices[0] if self.begins[it[0]] and it[0] not in (*ahead, EOS)]
                branches += [Branch(step, (token,), log_prob, 0) for token, log_prob in new]
        likely = [it for it in branches if math.exp(it.log_prob) > self.least]
        self.branches = sorted(likely, key=lambda it: -it.log_prob)[: self.rows - 1]
        own = 0, self.source[step] if step < len(self.source) - 1 else PAD
        rows = [own, *((it.row, it.tokens[-1]) for it in self.branches)]
        return rows + [(0, PAD)] * (self.rows - len(rows))

    def grown(self, branch: Branch, row: int, token: int, log_prob: float) -> Branch | None:
        ahead = self.source[branch.start : branch.start + LONGEST_PHRASE + 1]
        branch = branch._replace(log_prob=branch.log_prob + log_prob, row=row)
        if token in ahead[1:] and self.begins[token]:
            self.ended.append((branch, branch.start + ahead.index(token, 1)))
        elif token not in (ahead[0], EOS) and len(branch.tokens) < LONGEST_PHRASE:
            return branch._replace(tokens=(*branch.tokens, token))
        return None

    def hypotheses(self) -> list[Hypothesis]:
        """The rest of the source is taken to be as likely after a branch as it was before."""
        found = []
        for branch, end in self.ended:
            tokens = (*self.source[: branch.start], *branch.tokens, *self.source[end:-1])
            rest = sum(self.copying[: branch.start]) + sum(self.copying[end + 1 :])
            found.append(Hypothesis(tokens, (rest + branch.log_prob) / (len(tokens) + 1)))
        return sorted(found, key=lambda it: -it.score)


def substitution_search(
    network: Searchable, source: Tensor, shortlist: Shortlist, trees: Sequence[Tree], bars: Tensor
) -> list[list[Hypothesis]]:
    """``bars`` is added to each token's log-probability before a branch chooses."""
    decoding, last = network.start(source), source.new_full((len(source), 1), EOS)
    head = bars[: shortlist.common].expand(len(source), -1)
    bars = torch.cat([head, bars[shortlist.rare]], dim=1)[:, None]
    growing, count = list(trees), max(CHOICES, trees[0].rows // 2)
    for step in range(source.size(1) + LONGEST_PHRASE):
        log_probs = shortlist.logits(decoding.step(last)).log_softmax(dim=1, dtype=torch.float32)
        log_probs = log_probs.view(*last.shape, -1)
        own = source.new_tensor([[it.source[min(step, len(it.source) - 1)]] for it in growing])
        copying = log_probs[:, 0].gather(1, shortlist.columns(own))[:, 0].tolist()
        values, columns = best_columns((log_probs + bars).flatten(0, 1), count)
        tokens = shortlist.tokens(columns.view(len(last), -1)).view(*last.shape, -1)
        parts = zip(growing, copying, tokens.tolist(), values.view_as(tokens).tolist(), strict=True)
        rows = [
            tree.advance(
                step,
                own_log_prob,
                [list(zip(*it, strict=True)) for it in zip(*choices, strict=True)],
            )
            for tree, own_log_prob, *choices in parts
        ]
        parents, following = source.new_tensor(rows).unbind(dim=2)
        parents = parents + last.size(1) * torch.arange(len(last), device=source.device)[:, None]
        finished = [step >= len(it.source) - 1 and not it.branches for it in growing]
        if (rest := remaining(source.new_tensor(finished).bool(), step)) is not None:
            if len(rest) == 0:
                break
            growing = [growing[index] for index in rest.tolist()]
            parents, following, bars = parents[rest], following[rest], bars[rest]
            shortlist.select(rest)
        decoding.select(parents.flatten(), rest)
        last = following
    return [it.hypotheses() for it in trees]
