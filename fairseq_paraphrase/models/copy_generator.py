"""The convolutional generator with copy attention; docs/papers/copying.md describes it."""

from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from fairseq.models import register_model, register_model_architecture
from torch import Tensor, nn

from fairseq_paraphrase import settings
from fairseq_paraphrase.models import convs2s
from fairseq_paraphrase.models.conv_generator import ConvGenerator, ConvGeneratorConfig
from fairseq_paraphrase.networks.copying import CUES, POWERS, CopyDecoding, CopyNetwork
from fairseq_paraphrase.networks.output_loss import token_nll
from fairseq_paraphrase.networks.pointer import lprobs_with_copying, nll_with_copying, split_pointer
from fairseq_paraphrase.tokenizers.vocabulary import PAD

NAME = "conv_copy_generator"
FIRST_CUES = (2.0, 2.0, 4.0)  # so that training starts from a decoder that half copies in order


@dataclass
class CopyGeneratorConfig(ConvGeneratorConfig):
    overlap_hints: float = settings.share(0.5, "share of training pairs whose overlap is shown")


@register_model(NAME, dataclass=CopyGeneratorConfig)
class CopyGenerator(ConvGenerator):
    """fconv's modules only own the weights here; all the arithmetic is ``CopyNetwork``'s."""

    config: CopyGeneratorConfig
    config_class = CopyGeneratorConfig

    def __init__(self, config: CopyGeneratorConfig, dictionary: Any) -> None:
        super().__init__(config, dictionary, SourceEncoder, CopyDecoder)
        decoder, embed = self.decoder, config.embed_dim
        decoder.levels = nn.Parameter(torch.zeros(POWERS, embed))
        decoder.summary = nn.Linear(embed, embed)
        decoder.pointer = nn.Linear(config.conv_dim, embed + CUES)
        decoder.summary.weight.data.zero_()
        decoder.summary.bias.data.zero_()
        decoder.pointer.bias.data[embed:] = torch.tensor(FIRST_CUES)
        decoder.as_network = self.as_network

    def as_network(self) -> CopyNetwork:
        drop_rate = self.config.dropout if self.training else 0.0
        return CopyNetwork(convs2s.weights_of(self), len(self.encoder.dictionary), drop_rate)

    def token_nll(self, net_input: dict[str, Tensor], target: Tensor) -> Tensor:
        network, source, overlap = self.as_network(), net_input["src_tokens"], None
        if self.training:
            shown = torch.rand(len(source), device=source.device) < self.config.overlap_hints
            overlap = shared_ngrams(source, target).where(shown, -1.0)
        (features,) = network.features(source, [net_input["prev_output_tokens"]], overlap=overlap)
        features, pointer = features.split([self.config.embed_dim, source.size(1) + 1], dim=2)
        samples = self.config.sampled_softmax if self.training else 0
        generated = token_nll(features, network.output, target, source, PAD, samples)
        return nll_with_copying(generated, pointer.float(), source, target) * target.ne(PAD)


def shared_ngrams(source: Tensor, target: Tensor, order: int = 4) -> Tensor:
    """The share of each target's n-grams that its source has too, averaged over n."""
    real = target.ne(PAD)
    same = matches = (target[:, :, None] == source[:, None]) & real[:, :, None]
    shares = []
    for n in range(order):
        shares.append(matches.any(dim=2).sum(dim=1) / (real.sum(dim=1) - n).clamp(min=1))
        matches = same & F.pad(matches, (1, 0, 1, 0))[:, :-1, :-1]
    return torch.stack(shares).mean(dim=0)


class SourceEncoder(convs2s.ConvEncoder):
    """Hands the source on. The decoder encodes it at its first step."""

    def forward(self, src_tokens: Tensor, src_lengths: Any = None) -> dict[str, list[Tensor]]:
        return {"src_tokens": [src_tokens]}

    def reorder_encoder_out(self, encoder_out: Any, new_order: Tensor) -> dict[str, list[Tensor]]:
        return {"src_tokens": [encoder_out["src_tokens"][0].index_select(0, new_order)]}


class CopyDecoder(convs2s.ConvDecoder):
    def forward(
        self,
        prev_output_tokens: Tensor,
        encoder_out: Any = None,
        incremental_state: Any = None,
        **unused: Any,
    ) -> tuple[Tensor, Tensor | None]:
        """The logits are log-probabilities already."""
        (source,) = encoder_out["src_tokens"]
        if incremental_state is None:
            network = self.as_network()
            (features,) = network.features(source, [prev_output_tokens])
        else:
            if not (state := self.get_incremental_state(incremental_state, NAME)):
                state = {"decoding": self.as_network().start(source)}
                self.set_incremental_state(incremental_state, NAME, state)
            decoding: CopyDecoding = state["decoding"]
            network, features = decoding.network, decoding.step(prev_output_tokens[:, -1:])[:, None]
        features, pointer = split_pointer(features, self.embed_tokens.embedding_dim)
        assert pointer is not None
        return lprobs_with_copying(network.output(features), pointer, source), None

    def reorder_incremental_state(self, incremental_state: Any, new_order: Tensor) -> None:
        if state := self.get_incremental_state(incremental_state, NAME):
            state["decoding"].select(new_order, new_order)


register_model_architecture(NAME, f"{NAME}_small")(
    settings.preset(embed_dim=192, conv_dim=192, dropout=0.0, sampled_softmax=1000)
)
register_model_architecture(NAME, f"{NAME}_tiny")(
    settings.preset(embed_dim=48, conv_dim=48, encoder_layers=2, decoder_layers=2)
)
