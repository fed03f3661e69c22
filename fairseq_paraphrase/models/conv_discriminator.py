"""The discriminators of Vizcarra and Ochoa-Luna: per token (3.1.2), and per sentence (2.2)."""

from collections.abc import Sequence
from typing import Any

from fairseq.models import BaseFairseqModel, register_model, register_model_architecture
from torch import Tensor

from fairseq_paraphrase import settings
from fairseq_paraphrase.models import convs2s
from fairseq_paraphrase.tokenizers.vocabulary import PAD

NAME = "conv_token_discriminator"
SENTENCE_NAME = "conv_sentence_discriminator"


@register_model(NAME, dataclass=convs2s.ConvConfig)
class ConvTokenDiscriminator(BaseFairseqModel):
    """The generator's shape, with one output per token in place of a vocabulary."""

    def __init__(self, config: convs2s.ConvConfig, dictionary: Any) -> None:
        super().__init__()
        self.config = config
        self.encoder = convs2s.ConvEncoder(config, dictionary)
        self.decoder = convs2s.ConvDecoder(config, self.encoder, outputs=1)
        convs2s.he_uniform_(self)

    @classmethod
    def build_model(cls, args: Any, task: Any) -> "ConvTokenDiscriminator":
        return cls(settings.read_config(convs2s.ConvConfig, args), settings.shared_dictionary(task))

    def forward(
        self, src_tokens: Tensor, candidates: Sequence[Tensor], sentences: Tensor | None = None
    ) -> list[Tensor]:
        """For each right-padded candidate (N x T), the logits (N x T) that it is fake.

        The logit at t depends on the source and on the candidate's tokens up to and including t.
        ``sentences`` names each row's source, where they do not simply pair up.
        """
        network = convs2s.as_network(self, outputs=1)
        features = network.features(src_tokens, candidates, sentences)
        return [network.output(one).squeeze(2).float() for one in features]


@register_model(SENTENCE_NAME, dataclass=convs2s.ConvConfig)
class ConvSentenceDiscriminator(ConvTokenDiscriminator):
    """One logit per sentence (N x 1): the mean over its tokens.

    The last token's logit would not do, as the convolutions reach only a few tokens back.
    """

    def forward(
        self, src_tokens: Tensor, candidates: Sequence[Tensor], sentences: Tensor | None = None
    ) -> list[Tensor]:
        by_token = super().forward(src_tokens, candidates, sentences)
        return [
            (logits * real).sum(dim=1, keepdim=True) / real.sum(dim=1, keepdim=True)
            for logits, real in zip(by_token, (it.ne(PAD) for it in candidates), strict=True)
        ]


for _name in (NAME, SENTENCE_NAME):
    register_model_architecture(_name, f"{_name}_small")(
        settings.preset(embed_dim=96, conv_dim=96, dropout=0.0)
    )
    register_model_architecture(_name, f"{_name}_tiny")(
        settings.preset(embed_dim=48, conv_dim=48, encoder_layers=2, decoder_layers=2)
    )
