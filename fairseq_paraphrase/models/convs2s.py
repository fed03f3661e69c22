"""The generator and discriminators of Vizcarra and Ochoa-Luna, and the generator that copies."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from fairseq.dataclass import FairseqDataclass
from fairseq.models import register_model, register_model_architecture
from torch import Tensor

from fairseq_paraphrase import settings
from fairseq_paraphrase.models.network_model import NetworkModel
from fairseq_paraphrase.networks.conv import ConvNetwork, DiscriminatorNetwork
from fairseq_paraphrase.networks.copying import CUES, CopyNetwork
from fairseq_paraphrase.tokenizers.vocabulary import PAD

GENERATOR, COPY_GENERATOR = "conv_adv_generator", "conv_copy_generator"
DISCRIMINATOR, SENTENCE_DISCRIMINATOR = "conv_token_discriminator", "conv_sentence_discriminator"
FIRST_CUES = (2.0, 2.0, 4.0)  # so that training starts from a decoder that half copies in order


@dataclass
class ConvConfig(FairseqDataclass):
    """Plain numbers, where stock fconv takes layer lists that it passes to ``eval``."""

    embed_dim: int = settings.count(768, "width of the embeddings")
    conv_dim: int = settings.count(512, "width of the convolutions")
    kernel_size: int = settings.count(3, "tokens that a convolution spans")
    encoder_layers: int = settings.count(5, "convolutions in the encoder")
    decoder_layers: int = settings.count(5, "convolutions in the decoder")
    dropout: float = settings.fraction(0.1, "dropout probability")


@dataclass
class ConvGeneratorConfig(ConvConfig):
    sampled_softmax: int = settings.sampled_softmax()


@dataclass
class CopyGeneratorConfig(ConvGeneratorConfig):
    overlap_hints: float = settings.share(0.5, "share of training pairs whose overlap is shown")


class ConvModel(NetworkModel):
    def __init__(self, config: ConvConfig, dictionary: Any) -> None:
        super().__init__(config, dictionary)
        self.decoder.register_buffer("version", torch.tensor([2.0]))  # as fconv's checkpoints have


@register_model(GENERATOR, dataclass=ConvGeneratorConfig)
class ConvGenerator(ConvModel):
    """Section 3.1.1."""

    network_class = ConvNetwork

    def __init__(self, config: ConvGeneratorConfig, dictionary: Any) -> None:
        super().__init__(config, dictionary)
        self.decoder.output.weight = self.encoder.embed_tokens.weight


@register_model(COPY_GENERATOR, dataclass=CopyGeneratorConfig)
class CopyGenerator(ConvGenerator):
    """docs/papers/copying.md describes it."""

    network_class = CopyNetwork

    def __init__(self, config: CopyGeneratorConfig, dictionary: Any) -> None:
        super().__init__(config, dictionary)
        self.decoder.pointer.bias.data[-CUES:] = torch.tensor(FIRST_CUES)

    def token_nll(self, net_input: dict[str, Tensor], target: Tensor) -> Tensor:
        network, source, overlap = self.as_network(), net_input["src_tokens"], None
        if self.training:
            shown = torch.rand(len(source), device=source.device) < self.config.overlap_hints
            overlap = shared_ngrams(source, target).where(shown, -1.0)
        features = network.decode(net_input["prev_output_tokens"], network.encode(source), overlap)
        return self.nll_from(features, network.output, source, target)


def shared_ngrams(source: Tensor, target: Tensor, order: int = 4) -> Tensor:
    """The share of each target's n-grams that its source has too, averaged over n."""
    real = target.ne(PAD)
    same = matches = (target[:, :, None] == source[:, None]) & real[:, :, None]
    shares = []
    for n in range(order):
        shares.append(matches.any(dim=2).sum(dim=1) / (real.sum(dim=1) - n).clamp(min=1))
        matches = same & F.pad(matches, (1, 0, 1, 0))[:, :-1, :-1]
    return torch.stack(shares).mean(dim=0)


@register_model(DISCRIMINATOR, dataclass=ConvConfig)
class ConvTokenDiscriminator(ConvModel):
    """Section 3.1.2."""

    network_class = DiscriminatorNetwork

    def forward(
        self, src_tokens: Tensor, candidates: Sequence[Tensor], sentences: Tensor | None = None
    ) -> list[Tensor]:
        """For each right-padded candidate (N x T), the logits (N x T) that it is fake.

        The logit at t depends on the source and on the candidate's tokens up to and including t.
        ``sentences`` names each row's source, where they do not simply pair up.
        """
        network = self.as_network()
        features = network.features(src_tokens, candidates, sentences)
        return [network.output(one).squeeze(2).float() for one in features]


@register_model(SENTENCE_DISCRIMINATOR, dataclass=ConvConfig)
class ConvSentenceDiscriminator(ConvTokenDiscriminator):
    """Section 2.2. One logit per sentence (N x 1): the mean over its tokens.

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


TINY = settings.preset(embed_dim=48, conv_dim=48, encoder_layers=2, decoder_layers=2)
SMALL = settings.preset(embed_dim=192, conv_dim=192, dropout=0.0, sampled_softmax=1000)
HALF_AS_WIDE = settings.preset(embed_dim=96, conv_dim=96, dropout=0.0)
for _name in (GENERATOR, COPY_GENERATOR, DISCRIMINATOR, SENTENCE_DISCRIMINATOR):
    _small = SMALL if _name in (GENERATOR, COPY_GENERATOR) else HALF_AS_WIDE
    register_model_architecture(_name, f"{_name}_small")(_small)
    register_model_architecture(_name, f"{_name}_tiny")(TINY)
