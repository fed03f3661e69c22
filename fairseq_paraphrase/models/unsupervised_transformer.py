"""One encoder and one decoder for two languages, after Lample et al. (2018).

It is the VQ-VAE's Transformer without a bottleneck. That decoder starts out naming the token whose
embedding is nearest to what it attends to, which across languages is word-by-word translation.
"""

from dataclasses import asdict
from typing import Any

import torch
from fairseq.models import register_model, register_model_architecture
from torch import Tensor, nn

from fairseq_paraphrase import settings
from fairseq_paraphrase.errors import exit_on_input_error
from fairseq_paraphrase.models.residual_vqvae import ResidualVqvae
from fairseq_paraphrase.models.vqvae_config import ResidualVqvaeConfig, TransformerShape
from fairseq_paraphrase.networks.translators import PLAIN, TaggedNetwork
from fairseq_paraphrase.networks.weights import Weights

NAME = "unsupervised_transformer"


class TaggedInput(nn.Module):
    """The decoder's input layer. It adds the tag of the language to write at every position."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.weight, self.language = layer.weight, 0
        self.tags = nn.Parameter(0.5 * torch.randn(2, layer.out_features))

    def forward(self, embedded: Tensor) -> Tensor:
        return nn.functional.linear(embedded, self.weight, self.tags[self.language])


@register_model(NAME, dataclass=TransformerShape)
class UnsupervisedTransformer(ResidualVqvae):
    """The languages are 0 and 1, in the alphabetical order of their names."""

    def __init__(self, config: ResidualVqvaeConfig, dictionary: Any) -> None:
        super().__init__(config, dictionary)
        self.decoder.project_in_dim = TaggedInput(self.decoder.project_in_dim)

    @classmethod
    @exit_on_input_error()
    def build_model(cls, args: Any, task: Any) -> "UnsupervisedTransformer":
        config = ResidualVqvaeConfig(
            **asdict(settings.read_config(TransformerShape, args)), **PLAIN
        )
        config.check()
        return cls(config, settings.shared_dictionary(task))

    def write_in(self, language: int) -> None:
        self.decoder.project_in_dim.language = language

    def translator_into(self, language: int) -> TaggedNetwork:
        """The present weights in the form that decodes fast, without dropout."""
        weights = Weights(dict(self.named_parameters()), vars(self.config) | {"language": language})
        return TaggedNetwork(weights, self.decoder.dictionary)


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
