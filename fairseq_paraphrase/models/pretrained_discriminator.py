"""The per-token discriminator on a pretrained generator's own base, with an adapter of its own."""

from collections.abc import Sequence
from typing import Any

import torch.nn.functional as F
from fairseq.models import register_model
from torch import Tensor, nn

from fairseq_paraphrase.models.pretrained_generator import PretrainedConfig, PretrainedModel
from fairseq_paraphrase.networks.pretrained.encoder_decoder import EncoderDecoder
from fairseq_paraphrase.tokenizers.language import Language
from fairseq_paraphrase.tokenizers.vocabulary import EOS

NAME = "pretrained_token_discriminator"


@register_model(NAME, dataclass=PretrainedConfig)
class PretrainedDiscriminator(PretrainedModel):
    def __init__(self, config: PretrainedConfig, language: Language) -> None:
        super().__init__(config, language)
        self.head = nn.Linear(self.network.embed_tokens.embedding_dim, 1)
        nn.init.zeros_(self.head.weight)

    def reading(self, network: EncoderDecoder, language: Language) -> tuple[Any, dict[str, Any]]:
        return network, {}

    def forward(self, src_tokens: Tensor, candidates: Sequence[Tensor]) -> list[Tensor]:
        """As ``ConvTokenDiscriminator``. Tokens past the base's last position get logits of 0."""
        most = self.network.most_positions
        prefixes = [F.pad(it, (1, 0), value=EOS)[:, :most] for it in candidates]
        logits = (
            self.head(it[:, 1:])[..., 0] for it in self.network.features(src_tokens, prefixes)
        )
        return [
            F.pad(own.float(), (0, whole.size(1) - own.size(1)))
            for own, whole in zip(logits, candidates, strict=True)
        ]
