"""Transformers that are the VQ-VAE's without its bottleneck: the translators of a round trip."""

from dataclasses import replace
from typing import Any

from torch import nn

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.networks.network import MAX_POSITIONS
from fairseq_paraphrase.networks.vqvae import Embed, VqvaeNetwork
from fairseq_paraphrase.networks.weights import Dense, Weights

# The settings that make the VQ-VAE a plain Transformer.
PLAIN = {"bottleneck": "continuous", "latent_positions": 0, "checklist": "off"}


class TaggedNetwork(VqvaeNetwork):
    """That of unsupervised translation. Its decoder's every input has the tag of a language."""

    def __init__(self, weights: Weights, dictionary: Any, drop_rate: float = 0.0) -> None:
        weights = replace(weights, settings={**weights.settings, **PLAIN})
        super().__init__(weights, dictionary, drop_rate, nn.Identity())

    def ends(self, decoder: Weights) -> tuple[Embed, Dense]:
        if (language := decoder.size("language", least=0)) > 1:
            raise InputError(f"its settings describe no model (language is {language})")
        (embed, output), width = super().ends(decoder), decoder.size("embed_dim")
        tags = decoder.take("project_in_dim.tags", 2, width, start=lambda it: it.normal_(std=0.5))
        return lambda tokens: embed(tokens) + tags[language], output


class PreNormNetwork(VqvaeNetwork):
    """fairseq's own Transformer, where it ``fits``."""

    def __init__(self, model: Any) -> None:
        encoder, decoder = model.cfg.encoder, model.cfg.decoder
        settings = PLAIN | {
            "embed_dim": encoder.embed_dim,
            "ffn_dim": encoder.ffn_embed_dim,
            "attention_heads": encoder.attention_heads,
            "encoder_layers": encoder.layers,
            "decoder_layers": decoder.layers,
            "outputs": len(model.decoder.dictionary),
        }
        weights = Weights(model.state_dict(), settings)
        super().__init__(weights, model.encoder.dictionary, drop_common=nn.Identity())

    def ends(self, decoder: Weights) -> tuple[Embed, Dense]:
        shape = decoder.size("outputs"), decoder.size("embed_dim")
        embeddings = decoder.take("embed_tokens.weight", *shape)
        output = Dense(decoder.take("output_projection.weight", *shape))
        return lambda tokens: embeddings[tokens] * self.scale, output

    @staticmethod
    def fits(model: Any) -> bool:
        config = model.cfg
        parts = encoder, decoder = config.encoder, config.decoder
        extras = (
            config.no_scale_embedding,
            config.no_token_positional_embeddings,
            config.layernorm_embedding,
            config.no_cross_attention,
            config.cross_self_attention,
            config.no_decoder_final_norm,
        )
        return bool(
            not any(extras)
            and config.activation_fn == "relu"
            and all(it.normalize_before and it.layers and not it.learned_pos for it in parts)
            and encoder.embed_dim == decoder.embed_dim == decoder.output_dim
            and encoder.ffn_embed_dim == decoder.ffn_embed_dim
            and encoder.attention_heads == decoder.attention_heads
            and min(model.max_positions()) == MAX_POSITIONS
        )
