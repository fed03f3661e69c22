"""The residual VQ-VAE with a BART or T5 as its encoder and decoder."""

from dataclasses import dataclass, fields
from typing import Any

from fairseq.dataclass import FairseqDataclass
from fairseq.models import register_model
from torch import Tensor

from fairseq_paraphrase import settings
from fairseq_paraphrase.models.pretrained_generator import PretrainedConfig, PretrainedModel
from fairseq_paraphrase.models.residual_vqvae import BottleneckChoice
from fairseq_paraphrase.models.stamp import add_stamp, check_stamp
from fairseq_paraphrase.networks.pretrained.autoencoder import KEY, Autoencoder
from fairseq_paraphrase.networks.pretrained.encoder_decoder import EncoderDecoder
from fairseq_paraphrase.networks.quantizer import Codebook, Quantization
from fairseq_paraphrase.networks.weights import Weights
from fairseq_paraphrase.tokenizers.language import Language

NAME = "pretrained_vqvae"
# Of each pair whose members would mean the opposite, such as "and" and "or", only one is here.
FUNCTION_WORDS = "a an the of to that which and is are am be do does for in on at by with there"


@dataclass
class AutoencoderConfig(FairseqDataclass):
    bottleneck: BottleneckChoice = settings.flag(
        "residual", "residual learns alpha, vq fixes it at 0, continuous has no codebook"
    )
    latent_positions: int = settings.count(0, "vectors per sentence; 0: one per token", least=0)
    latent_heads: int = settings.count(2, "parts of each vector that are quantised separately")
    codebook_size: int = settings.count(4096, "codes, shared by all positions and heads")
    codebook_decay: float = settings.fraction(0.99, "decay of the codes' moving averages")
    word_drop: float = settings.fraction(0.0, "probability of dropping a source word in training")
    word_shuffle: int = settings.count(1, "places that a source word may move in training", least=0)
    word_swap: float = settings.fraction(0.45, "probability of a similar word in a word's place")
    function_words: str = settings.flag(FUNCTION_WORDS, "that the encoder may miss, between spaces")
    common_drop: float = settings.share(0.0, "share of them that it misses when generating")


@dataclass
class PretrainedVqvaeConfig(PretrainedConfig, AutoencoderConfig):
    pass


@register_model(NAME, dataclass=PretrainedVqvaeConfig)
class PretrainedVqvae(PretrainedModel):
    def __init__(self, config: PretrainedVqvaeConfig, language: Language) -> None:
        super().__init__(config, language)
        self.autoencoder: Autoencoder = self.as_network()
        add_stamp(self)

    def reading(self, network: EncoderDecoder, language: Language) -> tuple[Any, dict[str, Any]]:
        names = {it.name for it in fields(AutoencoderConfig)}
        own = {name: it for name, it in settings.plain_values(self.config).items() if name in names}
        return Autoencoder(network, Weights({}, own), language.dictionary), {KEY: own}

    @property
    def codebook(self) -> Codebook | None:
        return self.autoencoder.codebook

    def reconstruct(
        self, net_input: dict[str, Tensor], target: Tensor
    ) -> tuple[Tensor, Quantization | None]:
        """-log P of the targets, summed, and what the bottleneck made of their sources."""
        source = net_input["src_tokens"]
        vectors, padding, quantization = self.autoencoder.latents(source)
        (features,) = self.network.decode(vectors, padding, [net_input["prev_output_tokens"]])
        return self.nll_from(features, source, target).sum(), quantization

    def upgrade_state_dict(self, state_dict: dict[str, Tensor]) -> None:
        check_stamp(self, state_dict)
        super().upgrade_state_dict(state_dict)
