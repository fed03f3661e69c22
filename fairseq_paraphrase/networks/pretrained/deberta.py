"""DeBERTa-v3 (He et al., 2021) as a classifier of sentence pairs."""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import accumulate, groupby
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from fairseq_paraphrase.networks.pretrained.activations import gelu
from fairseq_paraphrase.networks.pretrained.int8 import all_of
from fairseq_paraphrase.networks.pretrained.layers import embedding

# From our names to those of transformers, in order.
NAMES = (
    (r"^embed_tokens", "deberta.embeddings.word_embeddings"),
    (r"^embed_norm", "deberta.embeddings.LayerNorm"),
    (r"^distances\.", "deberta.encoder.rel_embeddings."),
    (r"^distances_norm", "deberta.encoder.LayerNorm"),
    (r"^layers", "deberta.encoder.layer"),
    (r"\.(query|key|value)\.", r".attention.self.\1_proj."),
    (r"\.out\.", ".attention.output.dense."),
    (r"\.own_norm", ".attention.output.LayerNorm"),
    (r"\.widen", ".intermediate.dense"),
    (r"\.narrow", ".output.dense"),
    (r"\.ffn_norm", ".output.LayerNorm"),
    (r"^pooler", "pooler.dense"),
)


def stored_name(name: str) -> str:
    for ours, theirs in NAMES:
        name = re.sub(ours, theirs, name)
    return name


def distance_rows(distances: Tensor, buckets: int, farthest: int) -> Tensor:
    """A row of the table for each small distance, and for ever wider ranges of the others."""
    exact, size = buckets // 2, distances.abs()
    growth = (size.clamp(min=exact) / exact).log() / math.log((farthest - 1) / exact)
    far = distances.sign() * ((growth * (exact - 1)).ceil().long() + exact)
    return (distances.where(size <= exact, far) + buckets).clamp(0, 2 * buckets - 1)


class Run(NamedTuple):
    """Neighbouring texts of one length, T."""

    texts: int
    rows: Tensor  # T x T: the position for each query and key, within the span
    span: slice  # of the table of positions
    bias: Tensor | None  # T x T, of attention


class Layer(nn.Module):
    """Attention adds up three scores: content to content, to position, and position to content."""

    def __init__(self, width: int, inner: int, heads: int, epsilon: float) -> None:
        super().__init__()
        self.query, self.key, self.value, self.out = (nn.Linear(width, width) for _ in range(4))
        self.widen, self.narrow = nn.Linear(width, inner), nn.Linear(inner, width)
        self.own_norm, self.ffn_norm = (nn.LayerNorm(width, epsilon) for _ in range(2))
        self.heads = heads

    def split(self, states: Tensor) -> Tensor:
        return states.unflatten(-1, (self.heads, -1)).transpose(-3, -2)

    def project(self, distances: Tensor) -> Tensor:
        """The queries and the keys of relative positions: 2 x heads x R x D."""
        return torch.stack([self.split(self.query(distances)), self.split(self.key(distances))])

    def forward(self, states: Tensor, positions: Tensor, runs: Sequence[Run]) -> Tensor:
        """``states`` (N x C) has the tokens of all texts, one after the other."""
        sizes = [it.texts * len(it.rows) for it in runs]
        parts = (it.split(sizes) for it in all_of(states, self.query, self.key, self.value))
        mixed = [self.attend(it, positions, *own) for it, *own in zip(runs, *parts, strict=True)]
        states = self.own_norm(states + self.out(torch.cat(mixed)))
        return self.ffn_norm(states + self.narrow(gelu(self.widen(states))))

    def attend(
        self, run: Run, positions: Tensor, query: Tensor, key: Tensor, value: Tensor
    ) -> Tensor:
        shape = self.heads, run.texts, len(run.rows), -1
        query, key, value = (self.split(it).contiguous() for it in (query, key, value))
        positions, rows = positions[:, :, run.span], run.rows.expand(shape)
        to_position = (query @ positions[1].mT).view(shape).gather(3, rows)
        from_position = (key @ positions[0].mT).view(shape).gather(3, rows.mT).mT
        scores = (query.view(shape) @ key.view(shape).mT).add_(to_position).add_(from_position)
        scores = scores if run.bias is None else scores.add_(run.bias)
        mixed = scores.mul_((3 * query.size(2)) ** -0.5).softmax(dim=3) @ value.view(shape)
        return mixed.permute(1, 2, 0, 3).reshape(query.size(1), -1)


class Deberta(nn.Module):
    """``config`` is that of transformers."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        super().__init__()
        width, epsilon = config["hidden_size"], config["layer_norm_eps"]
        self.buckets, self.farthest = config["position_buckets"], config["max_position_embeddings"]
        self.embed_tokens = embedding(config["vocab_size"], width)
        self.distances = embedding(2 * self.buckets, width)
        self.embed_norm, self.distances_norm = (nn.LayerNorm(width, epsilon) for _ in range(2))
        sizes = width, config["intermediate_size"], config["num_attention_heads"], epsilon
        self.layers: Any = nn.ModuleList(Layer(*sizes) for _ in range(config["num_hidden_layers"]))
        self.pooler = nn.Linear(width, width)
        self.classifier = nn.Linear(width, len(config["id2label"]))
        self.projected: tuple[int, list[Tensor]] = 0, []  # the first row, and ``positions``

    def positions(self, first: int, last: int) -> list[Tensor]:
        """Each layer's, for those rows of the table. Once the weights are final, they are kept."""
        start, kept = self.projected
        is_kept = kept and start <= first and last < start + kept[0].size(2)
        if self.classifier.weight.requires_grad or not is_kept:
            distances = self.distances_norm(self.distances.weight[first : last + 1])
            start, kept = first, [layer.project(distances) for layer in self.layers]
            self.projected = start, [it.detach() for it in kept]
        return [it[:, :, first - start :] for it in kept]

    def forward(self, texts: Sequence[Sequence[int]]) -> tuple[Tensor, Tensor]:
        """The logits of the classes (B x classes), and the features of all tokens in turn (N x C).

        Nothing is padded. Neighbours of the same length share the products of their attention.
        """
        lengths, runs = list(map(len, texts)), []
        for length, alike in groupby(lengths):
            places = torch.arange(length)
            runs.append(self.run(len(list(alike)), places[:, None] - places))
        states = self.features([token for text in texts for token in text], runs)
        return self.classify(states[list(accumulate(lengths[:-1], initial=0))]), states

    def run(self, texts: int, distances: Tensor, bias: Tensor | None = None) -> Run:
        """``distances`` (T x T) has the place of each query, less that of each key."""
        device = self.classifier.weight.device
        rows = distance_rows(distances, self.buckets, self.farthest)
        span = slice(int(rows.min()), int(rows.max()) + 1)
        return Run(
            texts, (rows - span.start).to(device), span, bias if bias is None else bias.to(device)
        )

    def features(self, tokens: Sequence[int], runs: Sequence[Run]) -> Tensor:
        first, last = min(it.span.start for it in runs), max(it.span.stop for it in runs) - 1
        runs = [it._replace(span=slice(it.span.start - first, it.span.stop - first)) for it in runs]
        ids = torch.tensor(tokens, device=self.classifier.weight.device)
        states = self.embed_norm(self.embed_tokens(ids))
        for layer, positions in zip(self.layers, self.positions(first, last), strict=True):
            states = layer(states, positions, runs)
        return states

    def classify(self, starts: Tensor) -> Tensor:
        """The logits of the classes, from the features of the start marks."""
        return self.classifier(gelu(self.pooler(starts)))
