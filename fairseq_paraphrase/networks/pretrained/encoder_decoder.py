"""BART and T5 as a network that our searches can drive. Token ids are those of our dictionary."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fairseq_paraphrase.networks.network import MAX_POSITIONS
from fairseq_paraphrase.networks.pretrained.families import Shape
from fairseq_paraphrase.networks.pretrained.layers import (
    ALL,
    Busy,
    KeysAndValues,
    Layer,
    distance_buckets,
    embedding,
    hiding,
    norm_for,
)
from fairseq_paraphrase.networks.weights import Dense
from fairseq_paraphrase.tokenizers.vocabulary import BOS, EOS, PAD

BART_OFFSET = 2  # its table of positions begins with two unused rows


class Stack(nn.Module):
    """The encoder, or with ``causal`` the decoder."""

    def __init__(self, shape: Shape, causal: bool, dropout: float) -> None:
        super().__init__()
        self.shape, self.causal, self.relative = shape, causal, shape.family == "t5"
        count = shape.decoder_layers if causal else shape.encoder_layers
        self.layers: Any = nn.ModuleList(Layer(shape, causal, dropout) for _ in range(count))
        size = (0, shape.heads) if self.relative else (BART_OFFSET, shape.width)
        self.positions = embedding(shape.positions + size[0], size[1])
        self.norm = norm_for(shape)

    def enter(self, vectors: Tensor, start: int = 0) -> tuple[Tensor, Tensor]:
        """The first layer's input and the bias of attention within, after ``start`` tokens."""
        keys = torch.arange(start + vectors.size(1), device=vectors.device)
        distances = keys - keys[start:, None]
        bias = hiding((distances > 0) & self.causal)
        if self.relative:
            sizes = self.shape.positions, self.shape.farthest
            buckets = distance_buckets(distances, *sizes, both_ways=not self.causal)
            return vectors, (bias + self.positions(buckets).permute(2, 0, 1))[None]
        vectors = vectors * self.shape.width**0.5 if self.shape.scaled else vectors
        return self.norm(vectors + self.positions(keys[start:] + BART_OFFSET)), bias

    def leave(self, states: Tensor) -> Tensor:
        if not self.relative:
            return states
        scale = self.shape.width**-0.5 if self.shape.scaled and self.causal else 1.0
        return self.norm(states) * scale


class EncoderDecoder(nn.Module):
    """Sources and prefixes are fairseq's. The marks that the model was pretrained with are added.

    BART reads ``<s>`` before a source, and ``</s> <s>`` before an output. T5 reads ``<pad>``
    before an output.
    """

    takes_hint = False

    def __init__(self, shape: Shape, tokens: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.is_bart = shape.family == "bart"
        self.embed_tokens = embedding(tokens, shape.width)
        self.output_tokens = None if shape.tied else embedding(tokens, shape.width)
        self.encoder, self.decoder = (Stack(shape, causal, dropout) for causal in (False, True))
        self.most_positions = shape.positions - 1 if self.is_bart else MAX_POSITIONS

    @property
    def output(self) -> Dense:
        return Dense((self.output_tokens or self.embed_tokens).weight)

    def vectors(self, source: Tensor, slots: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Unlike the source, these are padded right.

        ``slots`` (N x C) are read before the source, and then only their vectors are given.
        """
        source = source.gather(1, source.eq(PAD).byte().argsort(dim=1, stable=True))
        source = F.pad(source, (1, 0), value=BOS) if self.is_bart else source
        embedded, padding, kept = self.embed_tokens(source), source.eq(PAD), slice(None)
        if slots is not None:
            embedded = torch.cat([slots.expand(len(source), -1, -1), embedded], dim=1)
            padding, kept = F.pad(padding, (len(slots), 0)), slice(len(slots))
        states, bias = self.encoder.enter(embedded)
        bias = bias + hiding(padding)[:, None, None]
        for layer in self.encoder.layers:
            states = layer(states, bias)
        return self.encoder.leave(states[:, kept]), padding[:, kept]

    def features(
        self, source: Tensor, prefixes: Sequence[Tensor], sentences: Tensor | None = None
    ) -> list[Tensor]:
        return self.decode(*self.vectors(source), prefixes, sentences)

    def decode(
        self,
        vectors: Tensor,
        padding: Tensor,
        prefixes: Sequence[Tensor],
        sentences: Tensor | None = None,
    ) -> list[Tensor]:
        def read(prefix: Tensor) -> Tensor:
            decoding = Decoding(self, vectors, padding)
            if sentences is not None:
                decoding.keep(sentences)
            return decoding.read(prefix)

        return list(map(read, prefixes))

    def start(self, source: Tensor, overlap: float | None = None) -> "Decoding":
        return Decoding(self, *self.vectors(source))


class Decoding:
    def __init__(self, network: EncoderDecoder, vectors: Tensor, padding: Tensor) -> None:
        self.network, self.bias = network, hiding(padding)[:, None, None]
        self.sources = [layer.cross.project(vectors) for layer in network.decoder.layers]
        self.past: dict[int, KeysAndValues] = {}  # by layer, of the rows that were busy
        self.busy = ALL
        self.rows: Tensor | None = None  # of the past, which the next step goes on from
        self.length = 0

    def read(self, tokens: Tensor, busy: Busy = ALL) -> Tensor:
        """The features after each of these further tokens: N x T x C."""
        network, count = self.network, tokens.size(1)
        if self.length == 0:
            marks = tokens.new_tensor([EOS, BOS] if network.is_bart else [PAD])
            tokens = torch.cat([marks.expand(len(tokens), -1), tokens[:, 1:]], dim=1)
        states, bias = network.decoder.enter(network.embed_tokens(busy.only(tokens)), self.length)
        for index, layer in enumerate(network.decoder.layers):
            source = self.sources[index], self.bias
            states = layer(states, bias, source, partial(self.remember, index), busy)
        self.length, self.rows = self.length + tokens.size(1), None
        return busy.among_all(network.decoder.leave(states[:, -count:]))

    def remember(self, layer: int, new: KeysAndValues) -> KeysAndValues:
        if layer in self.past:
            keys, values = map(self.appended, self.past[layer], new)
            new = keys, values
        self.past[layer] = new
        return new

    def appended(self, past: Tensor, new: Tensor) -> Tensor:
        """Time comes first in memory, so that choosing rows and appending are one copy."""
        past, new = past.permute(2, 0, 1, 3), new.permute(2, 0, 1, 3)
        whole = new.new_empty(len(past) + len(new), *new.shape[1:])
        if self.rows is None:
            whole[: len(past)] = past
        else:
            torch.index_select(past, 1, self.rows, out=whole[: len(past)])
        whole[len(past) :] = new
        return whole.permute(1, 2, 0, 3)

    def step(self, tokens: Tensor) -> Tensor:
        tokens, busy = tokens.reshape(-1, 1), ALL
        if tokens.is_cpu and PAD in tokens:  # a GPU gains nothing by it, and would have to wait
            busy = Busy(tokens.ne(PAD).nonzero()[:, 0], len(tokens))
        if busy is not ALL or self.busy is not ALL:
            rows = torch.arange(len(tokens)) if self.rows is None else self.rows
            self.rows, self.busy = self.busy.numbers(busy.only(rows)), busy
        return self.read(tokens, busy)[:, 0]

    def select(self, rows: Tensor, sentences: Tensor | None) -> None:
        self.rows = rows if self.rows is None else self.rows[rows]
        if sentences is not None:
            self.keep(sentences)

    def keep(self, sentences: Tensor) -> None:
        self.sources = [(keys[sentences], values[sentences]) for keys, values in self.sources]
        self.bias = self.bias[sentences]
