"""Decoding from several sources at once: P(y) = sum over z of w(z) P(y|z).

At each step a source counts by its weight times the probability that it gives to the output so
far, so the steps' probabilities multiply to exactly that sum.
"""

import torch
from torch import Tensor

from fairseq_paraphrase.generators.native.shortlist import Shortlist
from fairseq_paraphrase.networks.network import Network


class MixtureDecoding:
    """``sources`` has K rows for each of B sentences, and ``weights`` their logarithms (B x K)."""

    def __init__(self, network: Network, tokens: int, sources: Tensor, weights: Tensor) -> None:
        self.inner, self.tokens, self.count = network.start(sources), tokens, weights.size(1)
        self.shortlist = Shortlist.whole(network.output, sources, tokens)
        self.weights = weights  # B*k x K
        self.last: Tensor | None = None  # the latest step's log-probabilities: B x K x k x V
        self.rows = torch.arange(len(weights), device=weights.device)  # each output's among those

    def step(self, tokens: Tensor) -> Tensor:
        """Log-probabilities: B*k x V."""
        sentences, beam = tokens.shape
        if self.last is not None:
            before = self.last.size(2)
            written = self.last[self.rows // before, :, self.rows % before, tokens.flatten()]
            self.weights = (self.weights + written).log_softmax(dim=1)
        logits = self.shortlist.logits(self.inner.step(tokens.repeat_interleave(self.count, dim=0)))
        lprobs = logits[:, : self.tokens].log_softmax(dim=1, dtype=torch.float32)
        self.last = lprobs.view(sentences, self.count, beam, -1)
        self.rows = torch.arange(sentences * beam, device=tokens.device)
        weights = self.weights.view(sentences, beam, -1).mT[:, :, :, None]
        return (self.last + weights).logsumexp(dim=1).flatten(0, 1)

    def select(self, rows: Tensor, sentences: Tensor | None) -> None:
        assert self.last is not None
        beam, places = self.last.size(2), torch.arange(self.count, device=rows.device)
        self.weights, self.rows = self.weights[rows], rows
        by_sentence = rows.view(len(self.last if sentences is None else sentences), 1, -1)
        inner = (by_sentence // beam * self.count + places[:, None]) * beam + by_sentence % beam
        if sentences is not None:
            sentences = (sentences[:, None] * self.count + places).flatten()
            self.shortlist.select(sentences)
        self.inner.select(inner.flatten(), sentences)
