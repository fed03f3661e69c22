"""One of our networks as a fairseq model. This owns the parameters, and the network computes."""

from typing import Any, NamedTuple

import torch
from fairseq.models import FairseqEncoder, FairseqEncoderDecoderModel, FairseqIncrementalDecoder
from torch import Tensor

from fairseq_paraphrase import settings
from fairseq_paraphrase.errors import exit_on_input_error
from fairseq_paraphrase.networks.network import MAX_POSITIONS
from fairseq_paraphrase.networks.output_loss import token_nll
from fairseq_paraphrase.networks.pointer import lprobs_with_copying, nll_with_copying, split_pointer
from fairseq_paraphrase.networks.precision import reduced
from fairseq_paraphrase.networks.weights import Dense, Weights
from fairseq_paraphrase.tokenizers.vocabulary import PAD


class NetworkModel(FairseqEncoderDecoderModel):
    """A subclass names its ``network_class``, and is registered with a dataclass of its flags."""

    network_class: Any

    def __init__(self, config: Any, dictionary: Any, **more_settings: Any) -> None:
        super().__init__(Encoder(dictionary), Decoder(dictionary, self.as_network))
        self.config, self.settings = config, settings.plain_values(config) | more_settings
        with torch.no_grad():
            self.network_class(Weights({}, self.settings, owner=self), dictionary)
        self.decoder.embed_tokens = self.encoder.embed_tokens

    @classmethod
    @exit_on_input_error()
    def build_model(cls, args: Any, task: Any) -> "NetworkModel":
        config = settings.read_config(settings.dataclass_of(cls), args)
        return cls(config, settings.shared_dictionary(task))

    def as_network(self, **parts: Any) -> Any:
        """The network on the present weights, which gradients reach.

        For decoding under autocast, they are converted here, once, and not at every step.
        """
        dtype = None if torch.is_grad_enabled() else reduced()
        weights = Weights(self.state_dict(keep_vars=True), self.settings, dtype=dtype)
        drop_rate = self.config.dropout if self.training or self.decoder.retains_dropout else 0.0
        return self.network_class(weights, self.decoder.dictionary, drop_rate, **parts)

    def token_nll(self, net_input: dict[str, Tensor], target: Tensor) -> Tensor:
        """-log P of each target token (B x T, 0 at padding)."""
        network, source = self.as_network(), net_input["src_tokens"]
        (features,) = network.features(source, [net_input["prev_output_tokens"]])
        return self.nll_from(features, network.output, source, target)

    def nll_from(self, features: Tensor, output: Dense, source: Tensor, target: Tensor) -> Tensor:
        features, pointer = split_pointer(features, output.weight.size(1))
        samples = self.config.sampled_softmax if self.training else 0
        nll = token_nll(features, output, target, source, PAD, samples)
        if pointer is None:
            return nll
        return nll_with_copying(nll, pointer, source, target) * target.ne(PAD)


class Sources(NamedTuple):
    tokens: Tensor  # B x S
    sentences: Tensor  # which of them each of the decoder's rows belongs to


class Encoder(FairseqEncoder):
    """Hands the sources on. The decoder's first step encodes each once for its whole beam."""

    def forward(self, src_tokens: Tensor, src_lengths: Any = None, **_: Any) -> Sources:
        return Sources(src_tokens, torch.arange(len(src_tokens), device=src_tokens.device))

    def reorder_encoder_out(self, encoder_out: Sources, new_order: Tensor) -> Sources:
        return Sources(encoder_out.tokens, encoder_out.sentences[new_order])

    def max_positions(self) -> int:
        return MAX_POSITIONS


class Decoder(FairseqIncrementalDecoder):
    """What fairseq's search, scorer and criterions call."""

    def __init__(self, dictionary: Any, as_network: Any) -> None:
        super().__init__(dictionary)
        self.as_network, self.aligns, self.retains_dropout = as_network, False, False

    def make_generation_fast_(
        self, need_attn: bool = False, retain_dropout: bool = False, **_: Any
    ) -> None:
        """fairseq passes on ``--print-alignment`` and ``--retain-dropout`` here."""
        self.aligns, self.retains_dropout = need_attn, retain_dropout

    def forward(
        self, prev_output_tokens: Tensor, encoder_out: Any, incremental_state: Any = None, **_: Any
    ) -> tuple[Tensor, Tensor | None]:
        """The logits (B x T x V, or those of the last step alone), and any attention."""
        (source, sentences), attention = encoder_out, None
        if incremental_state is None:
            network = self.as_network()
            (features,) = network.features(source, [prev_output_tokens], sentences)
        else:
            if not incremental_state:
                incremental_state["decoding"] = self.as_network().start(source)
                self.reorder_incremental_state(incremental_state, sentences)
            decoding = incremental_state["decoding"]
            network, features = decoding.network, decoding.step(prev_output_tokens[:, -1:])[:, None]
            if self.aligns and hasattr(decoding, "attention"):
                attention = torch.stack([*decoding.attention.values()]).mean(dim=0)
        features, pointer = split_pointer(features, network.output.weight.size(1))
        logits = network.output(features)
        if pointer is not None:
            logits = lprobs_with_copying(logits, pointer, source[sentences])
        return logits, attention

    def reorder_incremental_state(self, incremental_state: Any, new_order: Tensor) -> None:
        if incremental_state:
            incremental_state["decoding"].select(new_order, new_order)

    def max_positions(self) -> int:
        return MAX_POSITIONS
