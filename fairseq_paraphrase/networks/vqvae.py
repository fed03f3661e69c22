"""The residual VQ-VAE, for decoding and scoring."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import torch
from torch import Tensor

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.networks.checklist import Checklist, following, occurrences, unwritten
from fairseq_paraphrase.networks.common_words import CommonWordDrop
from fairseq_paraphrase.networks.network import MAX_POSITIONS
from fairseq_paraphrase.networks.quantizer import nearest_codes, residual_mix
from fairseq_paraphrase.networks.transformer import KeysAndValues, Layer, Norm, sinusoids
from fairseq_paraphrase.networks.weights import Dense, Weights
from fairseq_paraphrase.tokenizers.vocabulary import PAD

Embed = Callable[[Tensor], Tensor]  # from tokens to the decoder's input, without their places


class Memory(NamedTuple):
    source: Tensor  # B x S: the tokens that the encoder saw
    latents: Tensor  # B x S x C
    real: Tensor  # B x S
    layers: list[KeysAndValues]

    def select(self, sentences: Tensor) -> "Memory":
        source, latents, real = (part.index_select(0, sentences) for part in self[:3])
        return Memory(source, latents, real, select_rows(self.layers, sentences))


def select_rows(layers: list[KeysAndValues], rows: Tensor) -> list[KeysAndValues]:
    return [(keys.index_select(0, rows), values.index_select(0, rows)) for keys, values in layers]


class VqvaeNetwork:
    most_positions = MAX_POSITIONS
    takes_hint = False

    def __init__(self, weights: Weights, dictionary: Any) -> None:
        width, slots = weights.size("embed_dim"), weights.size("latent_positions", least=0)
        encoder, decoder = weights.under("encoder"), weights.under("decoder")
        self.scale = math.sqrt(width)
        self.embeddings = encoder.take("embed_tokens.weight", len(dictionary), width)
        self.slots = encoder.take("slots", slots, width) if slots else None
        self.positions = sinusoids(MAX_POSITIONS + slots + PAD + 2, width).to(self.embeddings)
        self.drop_common = self.word_drop(weights, dictionary)
        self.encoder, self.decoder = (
            [
                Layer(weights.under(f"{part}.layers.{index}"), cross=part == "decoder")
                for index in range(weights.size(f"{part}_layers"))
            ]
            for part in ("encoder", "decoder")
        )
        self.encoder_norm, self.decoder_norm = (Norm(it, "layer_norm") for it in (encoder, decoder))
        self.codes, self.alpha = read_bottleneck(replace(encoder, dtype=torch.float32))
        self.checklist = read_checklist(decoder.under("checklist"), self.embeddings)
        self.embed, self.output = self.read_ends(decoder)

    def read_ends(self, decoder: Weights) -> tuple[Embed, Dense]:
        """The decoder's first and last layers."""
        embeddings, (size, width) = self.embeddings, self.embeddings.shape
        turn = Dense(decoder.take("project_in_dim.weight", width, width) * self.scale)
        output = Dense(embeddings, decoder.take("output_projection.bias", size))
        return lambda tokens: turn(embeddings[tokens]), output

    def word_drop(self, weights: Weights, dictionary: Any) -> Callable[[Tensor], Tensor]:
        drop = CommonWordDrop(
            dictionary,
            weights.size("common_words", least=0),
            weights.setting("common_drop", int, float),
            weights.setting("never_drop", str).lower().split(),
        )
        return drop.to(self.embeddings.device).eval()

    def latents(self, source: Tensor) -> tuple[Tensor, Tensor]:
        """From the tokens that the encoder sees: the vectors, and which are no padding."""
        embedded, real = self.embeddings[source], source.ne(PAD)
        if self.slots is not None:
            embedded = torch.cat([self.slots.expand(len(source), -1, -1), embedded], dim=1)
            real = torch.cat([real.new_ones(len(source), len(self.slots)), real], dim=1)
        states = self.scale * embedded + self.positions[real.cumsum(1) + PAD]
        for layer in self.encoder:
            states = layer.feed_forward(layer.attend_within(states, real[:, None, None]))
        kept = slice(None if self.slots is None else len(self.slots))
        latents = self.encoder_norm(states[:, kept])
        if self.codes is not None:
            heads = latents.reshape(-1, self.codes.size(1))
            mixed = residual_mix(heads, self.codes[nearest_codes(heads, self.codes)], self.alpha)
            latents = mixed.view_as(latents).to(latents.dtype)
        return latents, real[:, kept]

    def encode(self, source: Tensor) -> Memory:
        source = self.drop_common(source)
        latents, real = self.latents(source)
        return Memory(source, latents, real, [it.cross.remember(latents) for it in self.decoder])

    def vectors(self, source: Tensor) -> tuple[Tensor, Tensor]:
        latents, real = self.latents(self.drop_common(source))
        return latents, ~real

    def features(
        self, source: Tensor, prefixes: Sequence[Tensor], sentences: Tensor | None = None
    ) -> list[Tensor]:
        memory = self.encode(source)
        memory = memory if sentences is None else memory.select(sentences)

        def within(index: int, states: Tensor) -> Tensor:
            return self.decoder[index].attend_within(states, None, causal=True)

        results = []
        for prefix in prefixes:
            places = self.positions[PAD + 1 :][: prefix.size(1)]
            owed = unwritten(memory.source, prefix)
            results.append(self.decode(prefix, places, owed, memory, within))
        return results

    def decode(
        self,
        tokens: Tensor,  # B x N: the places of one output, or one place of several outputs
        places: Tensor,
        owed: Tensor,  # B x N x S
        memory: Memory,
        attend_within: Callable[[int, Tensor], Tensor],
    ) -> Tensor:
        states = self.embed(tokens) + places
        if self.checklist is not None:
            owed = owed & memory.real[:, None]
            states = states + self.checklist.summarize(owed, memory.latents)
        for index, layer in enumerate(self.decoder):
            states = attend_within(index, states)
            states = layer.attend_across(states, memory.layers[index], memory.real[:, None, None])
            states = layer.feed_forward(states)
        states = self.decoder_norm(states)
        if self.checklist is None:
            return states
        follows, embedded = following(memory.source, tokens), self.embeddings[memory.source]
        return states + self.checklist.point(states, owed, follows, memory.latents, embedded)

    def start(self, source: Tensor, overlap: float | None = None) -> "VqvaeDecoding":
        return VqvaeDecoding(self, self.encode(source))


def read_bottleneck(encoder: Weights) -> tuple[Tensor | None, Tensor]:
    """The codebook, if there is one, and alpha."""
    kind = encoder.setting("bottleneck", str)
    if kind == "continuous":
        return None, torch.tensor(1.0)
    width = encoder.size("embed_dim") // encoder.size("latent_heads")
    codes = encoder.take("codebook.codes", encoder.size("codebook_size"), width)
    return codes, torch.tensor(0.0) if kind == "vq" else encoder.take("alpha_logit", 1).sigmoid()


def read_checklist(weights: Weights, like: Tensor) -> Checklist | None:
    if weights.setting("checklist", str) == "off":
        return None
    if weights.size("latent_positions", least=0):
        raise InputError("its settings describe no model (a checklist with latent positions)")
    with torch.random.fork_rng(devices=[]):  # the caller's random numbers stay as they were
        checklist = Checklist(weights.size("embed_dim")).requires_grad_(False)
    for name, tensor in checklist.named_parameters():
        tensor.copy_(weights.stored(name, *tensor.shape))
    return checklist.to(like)


class VqvaeDecoding:
    def __init__(self, network: VqvaeNetwork, memory: Memory) -> None:
        self.network, self.memory, self.steps = network, memory, 0
        self.pasts: list[KeysAndValues] = []
        # For each output and source token: how often the token must still come to be ticked off.
        self.missing = occurrences(memory.source)

    def step(self, tokens: Tensor) -> Tensor:
        written = tokens[:, :, None] == self.memory.source[:, None]
        self.missing = self.missing - written.flatten(0, 1).long()
        self.steps += 1
        owed, places = self.missing.view_as(written) > 0, self.network.positions[PAD + self.steps]
        return self.network.decode(tokens, places, owed, self.memory, self.within).flatten(0, 1)

    def within(self, index: int, states: Tensor) -> Tensor:
        attention = self.network.decoder[index].own
        normed = attention.norm(states).flatten(0, 1)[:, None]
        keys, values = attention.remember(normed)
        if index == len(self.pasts):
            self.pasts.append((keys, values))
        else:
            old_keys, old_values = self.pasts[index]
            self.pasts[index] = torch.cat([old_keys, keys], 2), torch.cat([old_values, values], 2)
        return states + attention(normed, self.pasts[index], None).view_as(states)

    def select(self, rows: Tensor, sentences: Tensor | None) -> None:
        self.pasts, self.missing = select_rows(self.pasts, rows), self.missing[rows]
        if sentences is not None:
            self.memory = self.memory.select(sentences)
