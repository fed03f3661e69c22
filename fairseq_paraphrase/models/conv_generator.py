"""The generator of Vizcarra and Ochoa-Luna (section 3.1.1)."""

from dataclasses import dataclass
from typing import Any

from fairseq.models import (
    FairseqEncoderDecoderModel,
    register_model,
    register_model_architecture,
)
from torch import Tensor

from fairseq_paraphrase import settings
from fairseq_paraphrase.errors import exit_on_input_error
from fairseq_paraphrase.models import convs2s
from fairseq_paraphrase.networks.conv import ConvNetwork
from fairseq_paraphrase.networks.output_loss import token_nll
from fairseq_paraphrase.tokenizers.vocabulary import PAD

NAME = "conv_adv_generator"


@dataclass
class ConvGeneratorConfig(convs2s.ConvConfig):
    sampled_softmax: int = settings.sampled_softmax()


@register_model(NAME, dataclass=ConvGeneratorConfig)
class ConvGenerator(FairseqEncoderDecoderModel):
    """One embedding table serves the encoder, the decoder and the last dense layer."""

    config_class = ConvGeneratorConfig

    def __init__(
        self,
        config: ConvGeneratorConfig,
        dictionary: Any,
        encoder_class: type[convs2s.ConvEncoder] = convs2s.ConvEncoder,
        decoder_class: type[convs2s.ConvDecoder] = convs2s.ConvDecoder,
    ) -> None:
        encoder = encoder_class(config, dictionary)
        super().__init__(encoder, decoder_class(config, encoder, len(dictionary)))
        self.config = config
        convs2s.he_uniform_(self)
        self.decoder.output.weight = encoder.embed_tokens.weight

    @classmethod
    @exit_on_input_error()
    def build_model(cls, args: Any, task: Any) -> "ConvGenerator":
        config = settings.read_config(cls.config_class, args)
        return cls(config, settings.shared_dictionary(task))

    def as_network(self) -> ConvNetwork:
        return convs2s.as_network(self)

    def token_nll(self, net_input: dict[str, Tensor], target: Tensor) -> Tensor:
        """-log P of each target token (B x T, 0 at padding)."""
        network, source = self.as_network(), net_input["src_tokens"]
        (features,) = network.features(source, [net_input["prev_output_tokens"]])
        samples = self.config.sampled_softmax if self.training else 0
        return token_nll(features, network.output, target, source, PAD, samples)


register_model_architecture(NAME, f"{NAME}_small")(
    settings.preset(embed_dim=192, conv_dim=192, dropout=0.0, sampled_softmax=1000)
)
register_model_architecture(NAME, f"{NAME}_tiny")(
    settings.preset(embed_dim=48, conv_dim=48, encoder_layers=2, decoder_layers=2)
)
