"""DeBERTa-v3 (He et al., 2021) as a classifier of sentence pairs."""

import math
import re
from collections.abc import Mapping
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fairseq_paraphrase.networks.pretrained.layers import embedding, hiding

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

    def forward(self, states: Tensor, bias: Tensor, positions: Tensor, rows: Tensor) -> Tensor:
        """``rows`` (T x T) names the position for each query and key."""
        query, key, value = (self.split(it(states)) for it in (self.query, self.key, self.value))
        rows, scale = rows.expand(*query.shape[:2], -1, -1), (3 * query.size(3)) ** -0.5
        to_position = (query @ positions[1].mT).gather(3, rows)
        from_position = (key @ positions[0].mT).gather(3, rows.mT).mT
        scores = (query @ key.mT + to_position + from_position) * scale + bias
        mixed = (scores.softmax(dim=3) @ value).transpose(1, 2).flatten(2)
        states = self.own_norm(states + self.out(mixed))
        return self.ffn_norm(states + self.narrow(F.gelu(self.widen(states))))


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
        self.projected: Tensor | None = None  # all layers' positions, once the weights are final

    def positions(self, first: int, last: int) -> list[Tensor]:
        def project(rows: slice) -> list[Tensor]:
            distances = self.distances_norm(self.distances.weight[rows])
            return [layer.project(distances) for layer in self.layers]

        if self.classifier.weight.requires_grad:
            return project(slice(first, last + 1))
        if self.projected is None:
            self.projected = torch.stack(project(slice(None)))
        return list(self.projected[..., first : last + 1, :])

    def forward(self, tokens: Tensor, padding: Tensor) -> tuple[Tensor, Tensor]:
        """The logits of the classes (B x classes), and each token's features (B x T x C)."""
        places = torch.arange(tokens.size(1), device=tokens.device)
        rows = distance_rows(places[:, None] - places, self.buckets, self.farthest)
        first, last = int(rows.min()), int(rows.max())
        states, bias = self.embed_norm(self.embed_tokens(tokens)), hiding(padding)[:, None, None]
        for layer, positions in zip(self.layers, self.positions(first, last), strict=True):
            states = layer(states, bias, positions, rows - first)
        return self.classifier(F.gelu(self.pooler(states[:, 0]))), states
