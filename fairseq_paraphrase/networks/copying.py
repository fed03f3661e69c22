"""ConvS2S that can point at a source token in place of generating one.

The decoder is also shown the source tokens that it has yet to write, and how far to stray.
"""

from typing import Any

import torch
from torch import Tensor

from fairseq_paraphrase.networks.checklist import following, occurrences, tick_off, unwritten
from fairseq_paraphrase.networks.conv import ConvDecoding, ConvNetwork, Memory
from fairseq_paraphrase.networks.weights import Weights, zeros

POWERS = 3  # of the overlap that the decoder is told: the 0th shows that it is told any
CUES = 3  # beside the pointer's query: weights for "unwritten" and "comes next", and the gate


class CopyNetwork(ConvNetwork):
    def __init__(self, weights: Weights, dictionary: Any, drop_rate: float = 0.0) -> None:
        super().__init__(weights, dictionary, drop_rate)
        (embed, width), own = self.hidden.weight.shape, weights.under("decoder")
        self.summary = own.dense("summary", embed, embed, zeros, spread=0)
        self.levels = own.take("levels", POWERS, embed)
        self.pointer = own.dense("pointer", width, embed + CUES)

    @property
    def takes_hint(self) -> bool:
        """The levels stay at zero if training shows no hints."""
        return bool(self.levels.any())

    def level(self, overlap: Tensor) -> Tensor:
        """What the decoder is shown of each overlap (B), which is negative if none is asked."""
        powers = overlap[:, None] ** torch.arange(POWERS, device=overlap.device)
        return (powers * (overlap >= 0)[:, None]).to(self.levels.dtype) @ self.levels

    def inputs(self, tokens: Tensor, owed: Tensor, memory: Memory) -> Tensor:
        """B x N x E, for the places of one output or for one place of several outputs."""
        shares = (owed / owed.sum(dim=2, keepdim=True).clamp(min=1)).to(memory.values.dtype)
        return self.embed(tokens) + self.summary(shares.bmm(memory.values))

    def outputs(self, states: Tensor, tokens: Tensor, owed: Tensor, memory: Memory) -> Tensor:
        query, cues = self.pointer(states).split([memory.keys.size(2), CUES], dim=2)
        scores = torch.baddbmm(memory.mask, query, memory.keys.mT)
        scores = scores + cues[:, :, :1] * owed + cues[:, :, 1:2] * following(memory.source, tokens)
        pointer = torch.cat([scores, cues[:, :, 2:]], dim=2).log_softmax(dim=2)
        return torch.cat([self.drop(self.hidden(states)), pointer], dim=2)

    def decode(self, prefix: Tensor, memory: Memory, overlap: Tensor | None = None) -> Tensor:
        owed = unwritten(memory.source, prefix)
        inputs = self.inputs(prefix, owed, memory)
        if overlap is not None:
            inputs = inputs + self.level(overlap)[:, None]
        states = self.states(inputs.transpose(0, 1).contiguous(), memory)
        return self.outputs(states.transpose(0, 1), prefix, owed, memory)

    def start(self, source: Tensor, overlap: float | None = None) -> "CopyDecoding":
        return CopyDecoding(self, self.encode(source), overlap)


class CopyDecoding(ConvDecoding):
    network: CopyNetwork

    def __init__(self, network: CopyNetwork, memory: Memory, overlap: float | None) -> None:
        super().__init__(network, memory)
        self.missing = occurrences(memory.source)
        asked = torch.tensor([-1.0 if overlap is None else overlap], device=memory.source.device)
        self.level = network.level(asked)

    def step(self, tokens: Tensor) -> Tensor:
        self.missing, owed = tick_off(self.missing, self.memory.source, tokens)
        inputs = self.network.inputs(tokens, owed, self.memory) + self.level
        states = self.states(inputs).unflatten(0, tokens.shape)
        return self.network.outputs(states, tokens, owed, self.memory).flatten(0, 1)

    def select(self, rows: Tensor, sentences: Tensor | None) -> None:
        super().select(rows, sentences)
        self.missing = self.missing[rows]
