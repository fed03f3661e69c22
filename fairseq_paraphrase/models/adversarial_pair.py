"""A generator and a discriminator as the one model that fairseq trains and stores."""

from typing import Any

import torch.nn.functional as F
from fairseq.models import BaseFairseqModel
from torch import Tensor

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.models.stamp import add_stamp, check_stamp
from fairseq_paraphrase.networks.output_loss import token_nll


class AdversarialPair(BaseFairseqModel):
    """To fairseq's search and scorer this is the generator, which may be any encoder-decoder."""

    def __init__(
        self, generator: BaseFairseqModel, discriminator: BaseFairseqModel, sampled_softmax: int = 0
    ) -> None:
        super().__init__()
        is_transformer = getattr(generator.decoder, "output_projection", None) is not None
        if sampled_softmax and not (is_transformer or hasattr(generator, "token_nll")):
            raise InputError("--sampled-softmax is for this plugin's generators and Transformers")
        self.sampled_softmax = sampled_softmax
        self.generator = generator
        self.discriminator = discriminator
        add_stamp(self)
        for name, network in self.named_children():
            for parameter in network.parameters():
                parameter.param_group = name  # fairseq carries this over to fp32 copies

    @property
    def encoder(self) -> Any:
        return self.generator.encoder

    @property
    def decoder(self) -> Any:
        return self.generator.decoder

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        return self.generator(*args, **kwargs)

    def get_normalized_probs(self, net_output: Any, log_probs: bool, sample: Any = None) -> Any:
        return self.generator.get_normalized_probs(net_output, log_probs, sample)

    def max_positions(self) -> tuple[int, int]:
        limit = self.discriminator.encoder.max_positions()
        source, target = self.generator.max_positions()
        return min(source, limit), target

    def max_decoder_positions(self) -> Any:
        return self.generator.max_decoder_positions()

    def token_nll(self, net_input: dict[str, Tensor], target: Tensor) -> Tensor:
        """The generator's -log P of each target token: B x T, 0 at padding."""
        if hasattr(self.generator, "token_nll"):  # a shortcut that an architecture may offer
            return self.generator.token_nll(net_input, target)
        pad = self.decoder.dictionary.pad()
        if self.training and (samples := self.sampled_softmax):
            features, _ = self.generator(**net_input, features_only=True)
            output = self.decoder.output_projection
            return token_nll(features, output, target, net_input["src_tokens"], pad, samples)
        log_probs = self.get_normalized_probs(self.generator(**net_input), log_probs=True)
        return F.nll_loss(log_probs.transpose(1, 2), target, ignore_index=pad, reduction="none")

    def upgrade_state_dict(self, state_dict: dict[str, Tensor]) -> None:
        check_stamp(self, state_dict)
        # Some of fairseq's networks upgrade by absolute key names, so each sees only its own.
        for name, network in self.named_children():
            prefix = f"{name}."
            keys = [key for key in state_dict if key.startswith(prefix)]
            own = {key.removeprefix(prefix): state_dict.pop(key) for key in keys}
            network.upgrade_state_dict(own)
            state_dict.update({prefix + key: value for key, value in own.items()})
