"""The ConvS2S body that the generator and the discriminator share, on fairseq's fconv."""

import math
from dataclasses import dataclass
from typing import Any

import torch
from fairseq.data import Dictionary
from fairseq.dataclass import FairseqDataclass
from fairseq.models import BaseFairseqModel
from fairseq.models.fconv import FConvDecoder, FConvEncoder
from fairseq.modules import ConvTBC
from torch import Tensor, nn

from fairseq_paraphrase.networks.conv import ConvNetwork
from fairseq_paraphrase.networks.network import MAX_POSITIONS
from fairseq_paraphrase.networks.precision import reduced
from fairseq_paraphrase.networks.weights import Weights
from fairseq_paraphrase.settings import count, fraction


@dataclass
class ConvConfig(FairseqDataclass):
    """Plain numbers, where stock fconv takes layer lists that it passes to ``eval``."""

    embed_dim: int = count(768, "width of the embeddings")
    conv_dim: int = count(512, "width of the convolutions")
    kernel_size: int = count(3, "tokens that a convolution spans")
    encoder_layers: int = count(5, "convolutions in the encoder")
    decoder_layers: int = count(5, "convolutions in the decoder")
    dropout: float = fraction(0.1, "dropout probability")


class ConvEncoder(FConvEncoder):
    def __init__(self, config: ConvConfig, dictionary: Dictionary) -> None:
        super().__init__(
            dictionary,
            embed_dim=config.embed_dim,
            max_positions=MAX_POSITIONS + dictionary.pad() + 1,  # positions start after the pad id
            convolutions=[(config.conv_dim, config.kernel_size)] * config.encoder_layers,
            dropout=config.dropout,
        )


class ConvDecoder(FConvDecoder):
    """Causal convolutions with attention and no positions, then two dense layers."""

    def __init__(self, config: ConvConfig, encoder: FConvEncoder, outputs: int) -> None:
        super().__init__(
            encoder.dictionary,
            embed_dim=config.embed_dim,
            out_embed_dim=1,
            convolutions=[(config.conv_dim, config.kernel_size)] * config.decoder_layers,
            dropout=config.dropout,
            positional_embeddings=False,
        )
        encoder.num_attention_layers = config.decoder_layers  # scales the encoder's gradient
        self.embed_tokens = encoder.embed_tokens
        self.need_attn = False
        # Without these, fconv's forward stops before its own dense layers, which have weight norm.
        self.fc2 = self.fc3 = None
        self.hidden = nn.Linear(config.conv_dim, config.embed_dim)
        self.output = nn.Linear(config.embed_dim, outputs)

    def forward(
        self,
        prev_output_tokens: Tensor,
        encoder_out: Any = None,
        incremental_state: Any = None,
        **unused: Any,
    ) -> tuple[Tensor, Tensor | None]:
        states, attention = super().forward(prev_output_tokens, encoder_out, incremental_state)
        return self.output(self.dropout_module(self.hidden(states))), attention  # B x T x outputs

    def max_positions(self) -> int:
        return MAX_POSITIONS

    def upgrade_state_dict(self, state_dict: dict[str, Tensor]) -> None:
        """fconv's own upgrade is for checkpoints of 2017, and rebuilds the convolutions."""


def weights_of(model: Any) -> Weights:
    """Under autocast a decoder converts its weights here, once, and not at every step."""
    dtype = None if torch.is_grad_enabled() else reduced()
    return Weights(dict(model.named_parameters()), vars(model.config), dtype=dtype)


def as_network(model: Any, outputs: int | None = None) -> ConvNetwork:
    """The model's present weights in the form that trains and decodes fast."""
    drop_rate = model.config.dropout if model.training else 0.0
    return ConvNetwork(weights_of(model), len(model.encoder.dictionary), outputs, drop_rate)


@torch.no_grad()
def he_uniform_(model: BaseFairseqModel) -> None:
    """Draw all dense and convolution weights from U(-b, b), b = sqrt(6 / fan-in)."""
    for layer in model.modules():
        if isinstance(layer, ConvTBC):
            fan_in = layer.kernel_size[0] * layer.in_channels
        elif isinstance(layer, nn.Linear):
            fan_in = layer.in_features
        else:
            continue
        bound = math.sqrt(6 / fan_in)
        weight = torch.empty_like(layer.weight).uniform_(-bound, bound)
        if hasattr(layer, "weight_v"):  # weight norm stores a direction and a length
            layer.weight_v.copy_(weight)
            dim = 2 if isinstance(layer, ConvTBC) else 0
            layer.weight_g.copy_(torch.norm_except_dim(weight, 2, dim))
        else:
            layer.weight.copy_(weight)
        layer.bias.zero_()
