"""The residual VQ-VAE of Roy and Grangier (section 3), on fairseq's Transformer."""

from typing import Any

import torch
from fairseq.models import FairseqEncoderDecoderModel, register_model, register_model_architecture
from fairseq.models.transformer import Embedding, TransformerEncoderBase
from torch import Tensor, nn

from fairseq_paraphrase import settings
from fairseq_paraphrase.errors import exit_on_input_error
from fairseq_paraphrase.models.stamp import add_stamp, check_stamp
from fairseq_paraphrase.models.vqvae_config import ResidualVqvaeConfig
from fairseq_paraphrase.models.vqvae_decoder import LatentDecoder
from fairseq_paraphrase.networks.common_words import CommonWordDrop
from fairseq_paraphrase.networks.output_loss import token_nll
from fairseq_paraphrase.networks.quantizer import Codebook, residual_mix

NAME = "residual_vqvae_transformer"
FORMAT_VERSION = 1
UNUSED_OUTPUTS = ("encoder_embedding", "encoder_states", "src_lengths")


class LatentEncoder(TransformerEncoderBase):
    """Outputs the latent matrix: a few learnt positions, or else one position per token."""

    def __init__(self, config: ResidualVqvaeConfig, dictionary: Any, embeddings: Any) -> None:
        super().__init__(config.for_transformer(), dictionary, embeddings)
        width, kind, slots = config.embed_dim, str(config.bottleneck), config.latent_positions
        self.drop_common = CommonWordDrop(
            dictionary, config.common_words, config.common_drop, config.never_drop.lower().split()
        )
        self.slots = nn.Parameter(torch.randn(slots, width) * width**-0.5) if slots else None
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
        return self.embed_tokens.weight.new_tensor(float(self.codebook is None))

    def continuous_latents(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """The vectors (positions x B x C), and which of them are padding (B x positions)."""
        if self.slots is None:
            return super().forward(tokens)["encoder_out"][0], tokens.eq(self.padding_idx)
        batch, slots = len(tokens), len(self.slots)
        # The slots' token ids only tell fairseq that these positions are not padding.
        marks = tokens.new_full((batch, slots), self.dictionary.bos())
        embedded = torch.cat([self.slots.expand(batch, -1, -1), self.embed_tokens(tokens)], 1)
        states = super().forward(torch.cat([marks, tokens], 1), token_embeddings=embedded)
        return states["encoder_out"][0][:slots], marks.eq(self.padding_idx)

    def forward(self, src_tokens: Tensor, src_lengths: Any = None, **unused: Any) -> dict[str, Any]:
        seen = self.drop_common(src_tokens)
        latents, padding = self.continuous_latents(seen)
        output: dict[str, Any] = {key: [] for key in UNUSED_OUTPUTS}
        output["src_tokens"] = [seen] if self.slots is None else []
        if self.codebook is not None:
            heads = latents[~padding.T].view(-1, self.head_width)
            quantized, indices = self.codebook(heads)
            mixed = residual_mix(heads, quantized, self.alpha()).to(latents.dtype)
            latents = latents.index_put((~padding.T,), mixed.view(-1, latents.size(-1)))
            output["quantization"] = heads, quantized, indices
        return output | {"encoder_out": [latents], "encoder_padding_mask": [padding]}


@register_model(NAME, dataclass=ResidualVqvaeConfig)
class ResidualVqvae(FairseqEncoderDecoderModel):
    def __init__(self, config: ResidualVqvaeConfig, dictionary: Any) -> None:
        embeddings = Embedding(len(dictionary), config.embed_dim, dictionary.pad())
        super().__init__(
            LatentEncoder(config, dictionary, embeddings),
            LatentDecoder(config, dictionary, embeddings),
        )
        self.config = config
        add_stamp(self, FORMAT_VERSION)

    @classmethod
    @exit_on_input_error()
    def build_model(cls, args: Any, task: Any) -> "ResidualVqvae":
        config = settings.read_config(ResidualVqvaeConfig, args)
        config.check()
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
        encoder_layers=1,
        decoder_layers=3,
        dropout=0.0,
        sampled_softmax=1000,
        latent_positions=0,
        codebook_size=1024,
        codebook_decay=0.99,
        checklist="on",
        word_shuffle=1,
        common_words=60,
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
