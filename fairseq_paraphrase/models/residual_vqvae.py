"""The residual VQ-VAE of Roy and Grangier (section 3), on fairseq's Transformer."""

from dataclasses import dataclass, field
from typing import Any

import torch
from fairseq.dataclass import ChoiceEnum, FairseqDataclass
from fairseq.models import FairseqEncoderDecoderModel, register_model, register_model_architecture
from fairseq.models.transformer import (
    Embedding,
    TransformerConfig,
    TransformerDecoderBase,
    TransformerEncoderBase,
)
from fairseq.models.transformer.transformer_config import DecoderConfig, EncDecBaseConfig
from torch import Tensor, nn

from fairseq_paraphrase import settings
from fairseq_paraphrase.errors import InputError, exit_on_input_error
from fairseq_paraphrase.models.stamp import add_stamp, check_stamp
from fairseq_paraphrase.modules.output_loss import token_nll
from fairseq_paraphrase.modules.quantizer import Codebook, residual_mix

NAME = "residual_vqvae_transformer"
FORMAT_VERSION = 1

BottleneckChoice = ChoiceEnum(["residual", "vq", "continuous"])


@dataclass
class ResidualVqvaeConfig(FairseqDataclass):
    """Flat, because fairseq mishandles the flags of a class that extends TransformerConfig."""

    embed_dim: int = settings.count(512, "width of the model")
    ffn_dim: int = settings.count(2048, "width of the feed-forward layers")
    attention_heads: int = settings.count(8, "attention heads")
    encoder_layers: int = settings.count(6, "layers in the encoder")
    decoder_layers: int = settings.count(6, "layers in the decoder")
    dropout: float = settings.fraction(0.1, "dropout probability")
    bottleneck: BottleneckChoice = field(  # type: ignore[valid-type]
        default="residual",
        metadata={"help": "residual learns alpha, vq fixes it at 0, continuous has no codebook"},
    )
    latent_positions: int = settings.count(16, "vectors that stand for a sentence")
    latent_heads: int = settings.count(2, "parts of each vector that are quantised separately")
    codebook_size: int = settings.count(65_536, "codes, shared by all positions and heads")
    codebook_decay: float = settings.fraction(0.999, "decay of the codes' moving averages")
    sampled_softmax: int = settings.sampled_softmax()


def transformer_config(config: ResidualVqvaeConfig) -> TransformerConfig:
    shape = {
        "embed_dim": config.embed_dim,
        "ffn_embed_dim": config.ffn_dim,
        "attention_heads": config.attention_heads,
    }
    return TransformerConfig(
        encoder=EncDecBaseConfig(layers=config.encoder_layers, **shape),
        decoder=DecoderConfig(layers=config.decoder_layers, **shape),
        dropout=config.dropout,
        max_source_positions=settings.MAX_POSITIONS,
        max_target_positions=settings.MAX_POSITIONS,
        share_decoder_input_output_embed=True,
    )


class LatentEncoder(TransformerEncoderBase):
    """Reads the sentence behind a few learnt positions, and outputs those positions alone."""

    def __init__(self, config: ResidualVqvaeConfig, dictionary: Any, embeddings: Any) -> None:
        super().__init__(transformer_config(config), dictionary, embeddings)
        width, kind = config.embed_dim, str(config.bottleneck)
        self.slots = nn.Parameter(torch.randn(config.latent_positions, width) * width**-0.5)
        self.head_width = width // config.latent_heads
        self.codebook = (
            None
            if kind == "continuous"
            else Codebook(config.codebook_size, self.head_width, config.codebook_decay)
        )
        self.alpha_logit = nn.Parameter(torch.zeros(1)) if kind == "residual" else None

    def alpha(self) -> Tensor:
        """The weight of the continuous path. A learnt one starts at 0.5."""
        if self.alpha_logit is not None:
            return self.alpha_logit.sigmoid().squeeze()
        return self.slots.new_tensor(float(self.codebook is None))

    def forward(self, src_tokens: Tensor, src_lengths: Any = None, **unused: Any) -> dict[str, Any]:
        batch, slots = len(src_tokens), len(self.slots)
        # The slots' token ids only tell fairseq that these positions are not padding.
        marks = src_tokens.new_full((batch, slots), self.dictionary.bos())
        embedded = torch.cat([self.slots.expand(batch, -1, -1), self.embed_tokens(src_tokens)], 1)
        states = super().forward(torch.cat([marks, src_tokens], 1), token_embeddings=embedded)
        latents = states["encoder_out"][0][:slots]  # slots x B x C

        output: dict[str, Any] = {key: [] for key in states}
        if self.codebook is not None:
            heads = latents.reshape(-1, self.head_width)
            quantized, indices = self.codebook(heads)
            latents = residual_mix(heads, quantized, self.alpha()).view_as(latents)
            output["quantization"] = heads, quantized, indices
        return output | {"encoder_out": [latents]}


@register_model(NAME, dataclass=ResidualVqvaeConfig)
class ResidualVqvae(FairseqEncoderDecoderModel):
    def __init__(self, config: ResidualVqvaeConfig, dictionary: Any) -> None:
        embeddings = Embedding(len(dictionary), config.embed_dim, dictionary.pad())
        super().__init__(
            LatentEncoder(config, dictionary, embeddings),
            TransformerDecoderBase(transformer_config(config), dictionary, embeddings),
        )
        self.config = config
        add_stamp(self, FORMAT_VERSION)

    @classmethod
    @exit_on_input_error()
    def build_model(cls, args: Any, task: Any) -> "ResidualVqvae":
        config = settings.read_config(ResidualVqvaeConfig, args)
        if config.embed_dim % config.attention_heads or config.embed_dim % config.latent_heads:
            raise InputError(
                f"--embed-dim {config.embed_dim} must be a multiple of --attention-heads "
                f"{config.attention_heads} and of --latent-heads {config.latent_heads}"
            )
        return cls(config, settings.shared_dictionary(task))

    def reconstruction_nll(
        self, net_input: dict[str, Tensor], target: Tensor, encoder_out: dict[str, Any]
    ) -> Tensor:
        """-log P of each target token: B x T, 0 at padding."""
        features, _ = self.decoder.extract_features(net_input["prev_output_tokens"], encoder_out)
        samples = self.config.sampled_softmax if self.training else 0
        output, pad = self.decoder.output_projection, self.encoder.padding_idx
        return token_nll(features, output, target, net_input["src_tokens"], pad, samples)

    def upgrade_state_dict(self, state_dict: dict[str, Tensor]) -> None:
        check_stamp(self, state_dict, FORMAT_VERSION)
        super().upgrade_state_dict(state_dict)


register_model_architecture(NAME, f"{NAME}_small")(
    settings.preset(
        embed_dim=192,
        ffn_dim=768,
        attention_heads=4,
        encoder_layers=2,
        decoder_layers=2,
        dropout=0.0,
        codebook_size=4096,
        codebook_decay=0.99,
        sampled_softmax=1000,
    )
)
register_model_architecture(NAME, f"{NAME}_tiny")(
    settings.preset(
        embed_dim=48,
        ffn_dim=96,
        attention_heads=2,
        encoder_layers=1,
        decoder_layers=1,
        latent_positions=4,
        codebook_size=256,
        codebook_decay=0.99,
    )
)
