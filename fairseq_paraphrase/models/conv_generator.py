"""The generator of Vizcarra and Ochoa-Luna (section 3.1.1)."""

from dataclasses import dataclass, field
from typing import Any

import torch
import torch.nn.functional as F
from fairseq.models import (
    FairseqEncoderDecoderModel,
    register_model,
    register_model_architecture,
)
from torch import Tensor

from fairseq_paraphrase.errors import InputError, exit_on_input_error
from fairseq_paraphrase.models import convs2s
from fairseq_paraphrase.modules.sampled_softmax import sampled_nll

NAME = "conv_adv_generator"


@dataclass
class ConvGeneratorConfig(convs2s.ConvConfig):
    sampled_softmax: int = field(
        default=0,
        metadata={
            "help": "train against the batch's own tokens, the N commonest and N random ones; "
            "0 uses the whole vocabulary"
        },
    )


@register_model(NAME, dataclass=ConvGeneratorConfig)
class ConvGenerator(FairseqEncoderDecoderModel):
    """One embedding table serves the encoder, the decoder and the last dense layer."""

    def __init__(self, config: ConvGeneratorConfig, dictionary: Any) -> None:
        encoder = convs2s.build_encoder(config, dictionary)
        super().__init__(encoder, convs2s.ConvDecoder(config, encoder, len(dictionary)))
        self.config = config
        convs2s.he_uniform_(self)
        self.decoder.output.weight = encoder.embed_tokens.weight

    @classmethod
    @exit_on_input_error()
    def build_model(cls, args: Any, task: Any) -> "ConvGenerator":
        config = convs2s.read_config(ConvGeneratorConfig, args)
        if config.sampled_softmax < 0:
            raise InputError(f"--sampled-softmax must be 0 or more: {config.sampled_softmax}")
        return cls(config, convs2s.shared_dictionary(task))

    def token_nll(self, net_input: dict[str, Tensor], target: Tensor) -> Tensor:
        """-log P of each target token (B x T, 0 at padding), with no logits for padding."""
        source = net_input["src_tokens"]
        encoder_out = self.encoder(source, net_input["src_lengths"])
        features, _ = self.decoder.extract_features(net_input["prev_output_tokens"], encoder_out)
        real = target.ne(self.encoder.padding_idx)
        output, size = self.decoder.output, self.config.sampled_softmax
        if self.training and 0 < 2 * size < output.out_features:
            # fairseq's dictionaries list the commonest tokens first.
            certain = torch.cat([torch.arange(size, device=source.device), source.flatten()])
            nll = sampled_nll(
                features[real], output.weight, output.bias, target[real], certain, size
            )
        else:
            nll = F.cross_entropy(output(features[real]).float(), target[real], reduction="none")
        return nll.new_zeros(target.shape).masked_scatter(real, nll)


register_model_architecture(NAME, f"{NAME}_small")(
    convs2s.preset(embed_dim=192, conv_dim=192, dropout=0.0, sampled_softmax=1000)
)
register_model_architecture(NAME, f"{NAME}_tiny")(
    convs2s.preset(embed_dim=48, conv_dim=48, encoder_layers=2, decoder_layers=2)
)
