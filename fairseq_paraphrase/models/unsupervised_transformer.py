"""One encoder and one decoder for two languages, after Lample et al. (2018).

It is the VQ-VAE's Transformer without a bottleneck. That decoder starts out naming the token whose
embedding is nearest to what it attends to, which across languages is word-by-word translation.
"""

from typing import Any

from fairseq.models import register_model, register_model_architecture

from fairseq_paraphrase import settings
from fairseq_paraphrase.models.residual_vqvae import TransformerModel, TransformerShape
from fairseq_paraphrase.networks.translators import TaggedNetwork

NAME = "unsupervised_transformer"


@register_model(NAME, dataclass=TransformerShape)
class UnsupervisedTransformer(TransformerModel):
    """The languages are 0 and 1, in the alphabetical order of their names."""

    network_class = TaggedNetwork

    def __init__(self, config: TransformerShape, dictionary: Any) -> None:
        super().__init__(config, dictionary, language=0)

    def write_in(self, language: int) -> None:
        self.settings["language"] = language


register_model_architecture(NAME, f"{NAME}_small")(
    settings.preset(
        embed_dim=192,
        ffn_dim=512,
        attention_heads=4,
        encoder_layers=2,
        decoder_layers=2,
        dropout=0.0,
        sampled_softmax=1000,
    )
)
register_model_architecture(NAME, f"{NAME}_tiny")(
    settings.preset(
        embed_dim=48, ffn_dim=96, attention_heads=2, encoder_layers=1, decoder_layers=1, dropout=0.0
    )
)
