"""ConvS2S: the generator and the discriminator, for training and for decoding."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from fairseq_paraphrase.networks.convolution import Convolution
from fairseq_paraphrase.networks.dropout import dropout
from fairseq_paraphrase.networks.network import MAX_POSITIONS
from fairseq_paraphrase.networks.weights import Dense, Weights, he_uniform
from fairseq_paraphrase.tokenizers.vocabulary import PAD

HALF = math.sqrt(0.5)  # keeps the variance of a sum
EMBEDDING_STD = 0.1  # at the start, as in fairseq's fconv


class DecoderLayer(NamedTuple):
    convolution: Convolution
    query: Dense
    context: Dense


class Memory(NamedTuple):
    source: Tensor  # B x S
    keys: Tensor  # B x S x E
    values: Tensor  # B x S x E, times the square root of the sentence's length
    mask: Tensor  # B x 1 x S: minus infinity at padding

    def select(self, sentences: Tensor) -> "Memory":
        return Memory(*(part.index_select(0, sentences) for part in self))


class ConvNetwork:
    """One table embeds the source and the output, and is the last dense layer's weight too.

    This is fairseq's fconv without positions in the decoder, and has its names for the weights.
    """

    most_positions = MAX_POSITIONS

    @property
    def takes_hint(self) -> bool:
        return False

    def __init__(self, weights: Weights, dictionary: Any, drop_rate: float = 0.0) -> None:
        embed, width, kernel = map(weights.size, ("embed_dim", "conv_dim", "kernel_size"))
        encoder, decoder = weights.under("encoder"), weights.under("decoder")

        def convolution(part: Weights, index: int) -> Convolution:
            shape = kernel, width, 2 * width
            return Convolution(*part.normed(f"convolutions.{index}", *shape, dim=2))

        self.drop_rate, self.kernel, places = drop_rate, kernel, MAX_POSITIONS + PAD + 1
        self.embeddings = encoder.embeddings("embed_tokens", len(dictionary), embed, EMBEDDING_STD)
        self.positions = encoder.embeddings("embed_positions", places, embed, EMBEDDING_STD)
        self.encoder_in = encoder.normed_dense("fc1", embed, width)
        self.encoder = [convolution(encoder, i) for i in range(weights.size("encoder_layers"))]
        self.encoder_out = encoder.normed_dense("fc2", width, embed)
        self.decoder_in = decoder.normed_dense("fc1", embed, width)
        self.decoder = [
            DecoderLayer(
                convolution(decoder, index),
                decoder.normed_dense(f"attention.{index}.in_projection", width, embed),
                decoder.normed_dense(f"attention.{index}.out_projection", embed, width),
            )
            for index in range(weights.size("decoder_layers"))
        ]
        self.hidden = decoder.dense("hidden", width, embed, he_uniform, spread=0)
        self.output = self.last_layer(decoder)

    def last_layer(self, decoder: Weights) -> Dense:
        return Dense(self.embeddings, decoder.take("output.bias", len(self.embeddings)))

    def drop(self, states: Tensor) -> Tensor:
        return dropout(states, self.drop_rate)

    def encode(self, source: Tensor) -> Memory:
        real = source.T.ne(PAD)  # the convolutions want time first
        places = real.cumsum(0) * real + PAD
        embedded = F.embedding(source.T, self.embeddings, PAD)
        embedded = self.drop(embedded + F.embedding(places, self.positions, PAD))
        states = self.encoder_in(embedded)
        kept = None if real.all() else real[:, :, None].to(states.dtype)
        for layer in self.encoder:
            inputs = self.drop(states if kept is None else states * kept)
            gated = F.glu(layer(inputs, before=(self.kernel - 1) // 2))
            states = (states + gated).mul_(HALF)
        keys = self.encoder_out(states)
        if keys.requires_grad:  # every decoder layer sends a gradient here
            share = 1 / (2 * len(self.decoder))
            keys.register_hook(lambda gradient: gradient * share)
        values = ((keys + embedded) * (real.sum(0)[:, None] / 2).sqrt()).to(keys.dtype)
        mask = keys.new_zeros(source.shape).masked_fill_(~real.T, -math.inf)
        keys, values = (part.transpose(0, 1).contiguous() for part in (keys, values))
        return Memory(source, keys, values, mask[:, None])

    def features(
        self, source: Tensor, prefixes: Sequence[Tensor], sentences: Tensor | None = None
    ) -> list[Tensor]:
        memory = self.encode(source)
        memory = memory if sentences is None else memory.select(sentences)
        return [self.decode(prefix, memory) for prefix in prefixes]

    def decode(self, prefix: Tensor, memory: Memory) -> Tensor:
        return self.drop(self.hidden(self.states(self.embed(prefix.T), memory))).transpose(0, 1)

    def embed(self, tokens: Tensor) -> Tensor:
        return self.drop(F.embedding(tokens, self.embeddings, PAD))

    def states(self, embedded: Tensor, memory: Memory) -> Tensor:
        """The decoder's last layer: T x B x E to T x B x C."""
        states = self.decoder_in(embedded)
        embedded = embedded.to(states.dtype)
        for layer in self.decoder:
            gated = F.glu(layer.convolution(self.drop(states), before=self.kernel - 1))
            queries = (layer.query(gated) + embedded).transpose(0, 1)
            context = attention(queries, memory).bmm(memory.values).transpose(0, 1).contiguous()
            states = merge(states, gated, layer.context(context))
        return states

    def start(self, source: Tensor, overlap: float | None = None) -> "ConvDecoding":
        return ConvDecoding(self, self.encode(source))


class DiscriminatorNetwork(ConvNetwork):
    """The generator's shape, with one output per token in place of a vocabulary."""

    def last_layer(self, decoder: Weights) -> Dense:
        return decoder.dense("output", self.embeddings.size(1), 1, he_uniform, spread=0)


def attention(queries: Tensor, memory: Memory) -> Tensor:
    return torch.baddbmm(memory.mask, queries, memory.keys.mT, alpha=HALF).softmax(dim=2)


def merge(states: Tensor, gated: Tensor, context: Tensor) -> Tensor:
    return states.add(gated + context, alpha=HALF).mul_(HALF)


class ConvDecoding:
    """A step needs only each layer's last K - 1 inputs. A sentence's outputs share its memory."""

    def __init__(self, network: ConvNetwork, memory: Memory) -> None:
        self.network, self.memory = network, memory
        self.pasts: dict[int, Tensor] = {}
        self.attention: dict[int, Tensor] = {}  # each layer's at the last step: B x k x S

    def step(self, tokens: Tensor) -> Tensor:
        network = self.network
        return network.drop(network.hidden(self.states(network.embed(tokens))))

    def states(self, inputs: Tensor) -> Tensor:
        """B x k x E to B*k x C."""
        network, embedded = self.network, inputs.flatten(0, 1)
        states, values = network.decoder_in(embedded), self.memory.values
        for index, (convolution, query, context) in enumerate(network.decoder):
            outputs, self.pasts[index] = convolution.step(
                self.pasts.get(index), network.drop(states)
            )
            gated = F.glu(outputs)
            queries = query(gated).add_(embedded).view_as(inputs)
            self.attention[index] = weights = attention(queries, self.memory)
            states = merge(states, gated, context(weights.bmm(values).flatten(0, 1)))
        return states

    def select(self, rows: Tensor, sentences: Tensor | None) -> None:
        self.pasts = {index: past.index_select(0, rows) for index, past in self.pasts.items()}
        if sentences is not None:
            self.memory = self.memory.select(sentences)
