"""The residual VQ-VAE of Roy and Grangier (section 3): a Transformer with a bottleneck."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.networks import checklist
from fairseq_paraphrase.networks.common_words import CommonWordDrop
from fairseq_paraphrase.networks.dropout import dropout
from fairseq_paraphrase.networks.network import MAX_POSITIONS
from fairseq_paraphrase.networks.quantizer import Quantization, through_codebook
from fairseq_paraphrase.networks.transformer import KeysAndValues, Layer, Norm, sinusoids
from fairseq_paraphrase.networks.weights import Dense, Weights
from fairseq_paraphrase.tokenizers.vocabulary import PAD

Embed = Callable[[Tensor], Tensor]  # from tokens to the decoder's input, without their places
ByLayer = dict[int, KeysAndValues]


class Memory(NamedTuple):
    source: Tensor  # B x S: the tokens that the encoder saw
    latents: Tensor  # B x S x C, or a few learnt positions in place of S
    real: Tensor  # B x S: which latents are no padding
    layers: ByLayer
    quantization: Quantization | None = None

    def select(self, sentences: Tensor) -> "Memory":
        source, latents, real = (part.index_select(0, sentences) for part in self[:3])
        return Memory(source, latents, real, select_rows(self.layers, sentences))


def select_rows(layers: ByLayer, rows: Tensor) -> ByLayer:
    return {i: (k.index_select(0, rows), v.index_select(0, rows)) for i, (k, v) in layers.items()}


class VqvaeNetwork:
    most_positions = MAX_POSITIONS
    takes_hint = False

    def __init__(
        self,
        weights: Weights,
        dictionary: Any,
        drop_rate: float = 0.0,
        drop_common: nn.Module | None = None,  # in place of the one that the settings describe
    ) -> None:
        width, slots = weights.size("embed_dim"), weights.size("latent_positions", least=0)
        encoder, decoder = weights.under("encoder"), weights.under("decoder")
        self.scale, self.drop_rate, std = math.sqrt(width), drop_rate, width**-0.5
        self.embeddings = encoder.embeddings("embed_tokens", len(dictionary), width, std)
        self.slots = None
        self.latent_positions = slots
        if slots:
            self.slots = encoder.take("slots", slots, width, start=lambda it: it.normal_(std=std))
        self.positions = sinusoids(MAX_POSITIONS + slots + PAD + 2, width).to(self.embeddings)
        self.drop_common = drop_common or common_word_drop(weights, dictionary)
        self.encoder, self.decoder = (
            [
                Layer(weights.under(f"{part}.layers.{index}"), part == "decoder", drop_rate)
                for index in range(weights.size(f"{part}_layers"))
            ]
            for part in ("encoder", "decoder")
        )
        self.encoder_norm, self.decoder_norm = (Norm(it, "layer_norm") for it in (encoder, decoder))
        self.codes, self.alpha = bottleneck(replace(encoder, dtype=torch.float32))
        self.embed, self.output = self.ends(decoder)
        self.checklist = None
        if weights.setting("checklist", str) != "off":
            if slots:
                raise InputError(
                    "its settings describe no model (a checklist with latent positions)"
                )
            self.checklist = checklist.Checklist(decoder.under("checklist"))

    def ends(self, decoder: Weights) -> tuple[Embed, Dense]:
        """The decoder's first and last layers, which share the encoder's embeddings."""
        table, (size, width) = self.embeddings, self.embeddings.shape
        output = Dense(table, decoder.take("output_projection.bias", size))
        # Without this turn, tied embeddings make each token predict itself at first.
        turn = decoder.take("project_in_dim.weight", width, width, start=nn.init.orthogonal_)
        scaled = Dense(turn * self.scale)
        return lambda tokens: scaled(F.embedding(tokens, table, PAD)), output

    def latents(self, source: Tensor) -> Memory:
        source = self.drop_common(source)
        embedded, real = F.embedding(source, self.embeddings, PAD), source.ne(PAD)
        if self.slots is not None:
            embedded = torch.cat([self.slots.expand(len(source), -1, -1), embedded], dim=1)
            real = torch.cat([real.new_ones(len(source), len(self.slots)), real], dim=1)
        places = self.positions[real.cumsum(1) + PAD]
        states = dropout(self.scale * embedded + places, self.drop_rate)
        for layer in self.encoder:
            states = layer.feed_forward(layer.attend_within(states, real[:, None, None]))
        kept = slice(None if self.slots is None else len(self.slots))
        latents, real = self.encoder_norm(states[:, kept]), real[:, kept]
        if self.codes is None:
            return Memory(source, latents, real, {})
        latents, found = through_codebook(latents, real, self.codes, self.alpha)
        return Memory(source, latents, real, {}, found)

    def encode(self, source: Tensor) -> Memory:
        memory = self.latents(source)
        layers = {index: it.cross.remember(memory.latents) for index, it in enumerate(self.decoder)}
        return memory._replace(layers=layers)

    def vectors(self, source: Tensor) -> tuple[Tensor, Tensor]:
        memory = self.latents(source)
        return memory.latents, ~memory.real

    def features(
        self, source: Tensor, prefixes: Sequence[Tensor], sentences: Tensor | None = None
    ) -> list[Tensor]:
        memory = self.encode(source)
        memory = memory if sentences is None else memory.select(sentences)
        return [self.decode(prefix, memory) for prefix in prefixes]

    def decode(self, prefix: Tensor, memory: Memory) -> Tensor:
        # The start mark ticks off the source's end mark, which is the same token.
        owed = checklist.unwritten(memory.source, prefix)
        return self.states(prefix, self.positions[PAD + 1 :][: prefix.size(1)], owed, memory)

    def states(
        self,
        tokens: Tensor,  # B x N: the places of one output, or one place of several outputs
        places: Tensor,
        owed: Tensor,  # B x N x S
        memory: Memory,
        pasts: ByLayer | None = None,  # of those several outputs; this step is added to them
    ) -> Tensor:
        states = self.embed(tokens) + places
        if self.checklist is not None:
            states = states + self.checklist.summarize(owed, memory.latents)
        states = dropout(states, self.drop_rate)
        for index, layer in enumerate(self.decoder):
            if pasts is None:
                states = layer.attend_within(states, None, causal=True)
            else:
                states, pasts[index] = layer.attend_to_past(states, pasts.get(index))
            states = layer.attend_across(states, memory.layers[index], memory.real[:, None, None])
            states = layer.feed_forward(states)
        states = self.decoder_norm(states)
        if self.checklist is None:
            return states
        follows = checklist.following(memory.source, tokens)
        embedded = F.embedding(memory.source, self.embeddings, PAD)
        return states + self.checklist.point(states, owed, follows, memory.latents, embedded)

    def start(self, source: Tensor, overlap: float | None = None) -> "VqvaeDecoding":
        return VqvaeDecoding(self, self.encode(source))


def common_word_drop(weights: Weights, dictionary: Any) -> CommonWordDrop:
    words, rate = weights.size("common_words", least=0), weights.setting("common_drop", int, float)
    drop = CommonWordDrop(dictionary, words, rate, weights.setting("never_drop", str))
    return drop.to(weights.device).eval()


def bottleneck(encoder: Weights) -> tuple[Tensor | None, Tensor]:
    """The codebook, if there is one, and alpha. A learnt alpha starts at 0.5."""
    kind = encoder.setting("bottleneck", str)
    if kind == "continuous":
        return None, torch.tensor(1.0)
    width = encoder.size("embed_dim") // encoder.size("latent_heads")
    codes = encoder.take("codebook.codes", encoder.size("codebook_size"), width)
    return codes, torch.tensor(0.0) if kind == "vq" else encoder.take("alpha_logit", 1)[0].sigmoid()


class VqvaeDecoding:
    def __init__(self, network: VqvaeNetwork, memory: Memory) -> None:
        self.network, self.memory, self.steps = network, memory, 0
        self.pasts: ByLayer = {}
        self.missing = checklist.occurrences(memory.source)

    def step(self, tokens: Tensor) -> Tensor:
        self.missing, owed = checklist.tick_off(self.missing, self.memory.source, tokens)
        self.steps += 1
        place = self.network.positions[PAD + self.steps]
        return self.network.states(tokens, place, owed, self.memory, self.pasts).flatten(0, 1)

    def select(self, rows: Tensor, sentences: Tensor | None) -> None:
        self.pasts, self.missing = select_rows(self.pasts, rows), self.missing[rows]
        if sentences is not None:
            self.memory = self.memory.select(sentences)
