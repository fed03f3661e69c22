"""The bottleneck of Roy and Grangier between a pretrained encoder and decoder."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.networks.pretrained.encoder_decoder import Decoding, EncoderDecoder
from fairseq_paraphrase.networks.pretrained.word_noise import WordNoise
from fairseq_paraphrase.networks.quantizer import Codebook, Quantization, through_codebook
from fairseq_paraphrase.networks.weights import Weights

KEY = "autoencoder"  # of its settings among the generator's, and the start of its weights' names
ALPHA_PACE = 10.0  # Adam moves a weight by the rate at most, and alpha must settle in a short run


class Autoencoder(nn.Module):
    """Its own weights are the codes, alpha and the latent positions. The network is not its own."""

    network: EncoderDecoder
    takes_hint = False

    def __init__(self, network: EncoderDecoder, weights: Weights, dictionary: Any) -> None:
        """``weights`` gives only the settings."""
        super().__init__()
        self.__dict__.update(network=network)
        table, kind = network.embed_tokens.weight, weights.setting("bottleneck", str)
        width, heads = table.size(1), weights.size("latent_heads")
        if width % heads:
            raise InputError(f"--latent-heads {heads} does not divide the width, {width}")
        self.latent_positions = weights.size("latent_positions", least=0)
        self.most_positions = network.most_positions - self.latent_positions
        rates = (weights.setting(name, int, float) for name in ("common_drop", "word_swap"))
        self.noise = WordNoise(dictionary, weights.setting("function_words", str), *rates)
        self.slots = self.codebook = self.alpha_logit = None
        if self.latent_positions:
            self.slots = nn.Parameter(
                table[:1000].std() * torch.randn(self.latent_positions, width)
            )
        if kind != "continuous":
            decay = weights.setting("codebook_decay", int, float)
            self.codebook = Codebook(weights.size("codebook_size"), width // heads, decay)
        if kind == "residual":
            self.alpha_logit = nn.Parameter(torch.zeros(1))

    @property
    def output(self) -> Any:
        return self.network.output

    def latents(self, source: Tensor) -> tuple[Tensor, Tensor, Quantization | None]:
        source = self.noise(source, self.network.embed_tokens.weight)
        vectors, padding = self.network.vectors(source, self.slots)
        if self.codebook is None:
            return vectors, padding, None
        alpha = vectors.new_zeros(())
        if self.alpha_logit is not None:
            alpha = (ALPHA_PACE * self.alpha_logit[0]).sigmoid()
        vectors, found = through_codebook(vectors, ~padding, self.codebook.codes, alpha)
        return vectors, padding, found

    def vectors(self, source: Tensor) -> tuple[Tensor, Tensor]:
        return self.latents(source)[:2]

    def features(
        self, source: Tensor, prefixes: Sequence[Tensor], sentences: Tensor | None = None
    ) -> list[Tensor]:
        return self.network.decode(*self.vectors(source), prefixes, sentences)

    def start(self, source: Tensor, overlap: float | None = None) -> Decoding:
        return Decoding(self.network, *self.vectors(source))


def load_autoencoder(
    network: EncoderDecoder, settings: Any, trained: Mapping[str, Tensor], dictionary: Any
) -> Autoencoder:
    """The settings are compared with the weights first, as they decide how much memory is taken."""
    weights = Weights(trained, settings if isinstance(settings, dict) else {}, f"{KEY}.")
    width = network.embed_tokens.weight.size(1)
    if slots := weights.size("latent_positions", least=0):
        weights.stored("slots", slots, width)
    if weights.setting("bottleneck", str) != "continuous":
        sizes = weights.size("codebook_size"), width // weights.size("latent_heads")
        weights.stored("codebook.codes", *sizes)
    with torch.random.fork_rng(devices=[]):  # the caller's random numbers stay as they were
        own = Autoencoder(network, weights, dictionary)
    wanted = own.state_dict().items()
    own.load_state_dict({name: weights.stored(name, *it.shape) for name, it in wanted})
    return own.requires_grad_(False).eval()
