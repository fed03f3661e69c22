"""The losses of Vizcarra and Ochoa-Luna: equations 2, 3, 6, 7 and 8."""

import math
from dataclasses import dataclass, field
from typing import Any

import torch
import torch.nn.functional as F
from fairseq.criterions import FairseqCriterion, register_criterion
from fairseq.dataclass import FairseqDataclass
from torch import Tensor

from fairseq_paraphrase.criterions import adversarial_log
from fairseq_paraphrase.errors import InputError, exit_on_input_error
from fairseq_paraphrase.schedule import Objective, Phase
from fairseq_paraphrase.tokenizers.vocabulary import EOS

Log = dict[str, Any]


def discriminator_loss(real_logits: Tensor, fake_logits: Tensor) -> Tensor:
    """Equation 6 summed over tokens, or 3 over sentences, with D the probability of *fake*.

    The printed equation has the labels the other way round; the prose and equation 8 need these.
    """
    return F.softplus(real_logits).sum() + F.softplus(-fake_logits).sum()


def penalty(fake_probability: Tensor, is_token: Tensor, length: int, k: float) -> Tensor:
    """Equation 8: k x D at each of ``length`` positions, and 1 past the end of the sample."""
    weights = torch.where(is_token, k * fake_probability.detach(), 1.0)
    return F.pad(weights, (0, length - weights.size(1)), value=1.0)


def penalized_loss(nll: Tensor, penalties: Tensor) -> Tensor:
    """Equation 7: each target token's negative log-likelihood times its position's penalty."""
    return (nll * penalties).sum()


def reinforce_loss(nll: Tensor, fake_probability: Tensor) -> Tensor:
    """Equation 2, negated: each sampled token's reward is the probability of passing as real."""
    return (nll * (1 - fake_probability.detach())).sum()


@dataclass
class PenalizedNllConfig(FairseqDataclass):
    penalty_k: float = field(
        default=2.0, metadata={"help": "k of equation 8: a token's weight is k x P(fake)"}
    )


@register_criterion("penalized_nll", dataclass=PenalizedNllConfig)
class PenalizedNll(FairseqCriterion):
    """Scores a batch to which the task has added its ``phase``, ``fakes`` and ``fakeness``."""

    def __init__(self, task: Any, penalty_k: float) -> None:
        super().__init__(task)
        with exit_on_input_error():
            if not hasattr(task, "schedule"):
                raise InputError("--criterion penalized_nll needs --task adversarial_paraphrase")
            if not 0 < penalty_k < math.inf:
                raise InputError(f"--penalty-k must be above 0: {penalty_k}")
        self.k = penalty_k

    def forward(self, model: Any, sample: Any, reduce: bool = True) -> tuple[Tensor, int, Log]:
        with self.task.products(model):
            loss, size, log = self.loss_of_phase(model, sample, sample["phase"])
        log |= {"loss": loss.detach().clone(), "sample_size": size}
        log |= {"ntokens": sample["ntokens"], "nsentences": len(sample["target"])}
        return loss, size, log

    def loss_of_phase(self, model: Any, sample: Any, phase: Phase) -> tuple[Tensor, int, Log]:
        if not model.training:
            return self.validation_loss(model, sample)
        if phase.network == "discriminator":
            return self.discriminator_loss(model, sample, sample["fakes"])
        if phase is Phase.ADVERSARIAL_GENERATOR and self.task.objective is Objective.REINFORCE:
            return self.reinforce_loss(model, sample)
        return self.generator_loss(model, sample, penalized=phase is Phase.ADVERSARIAL_GENERATOR)

    def generator_loss(self, model: Any, sample: Any, penalized: bool) -> tuple[Tensor, int, Log]:
        nll = model.token_nll(sample["net_input"], sample["target"])
        log: Log = {"nll": nll.detach().sum()}
        if not penalized:
            return nll.sum(), sample["ntokens"], log
        penalties, penalty_log = self.penalties(sample["fakeness"], sample["fakes"], sample)
        return penalized_loss(nll, penalties), sample["ntokens"], log | penalty_log

    def reinforce_loss(self, model: Any, sample: Any) -> tuple[Tensor, int, Log]:
        """The samples are scored again in one pass: decoding step by step keeps no gradient.

        The size is the targets', since one that depended on the samples would bias the gradient.
        """
        fakes, real = sample["fakes"], sample["fakes"].ne(self.padding_idx)
        prefixes = F.pad(fakes[:, :-1], (1, 0), value=EOS).where(real, self.padding_idx)
        nll = model.token_nll({**sample["net_input"], "prev_output_tokens": prefixes}, fakes)
        log = {"reward": (1 - sample["fakeness"][real]).sum(), "rewarded": real.sum()}
        return reinforce_loss(nll, sample["fakeness"]), sample["ntokens"], log

    def discriminator_loss(self, model: Any, sample: Any, fakes: Tensor) -> tuple[Tensor, int, Log]:
        target = sample["target"]
        penalty_log: Log = {}
        real, fake = model.discriminator(sample["net_input"]["src_tokens"], [target, fakes])
        if not self.task.objective.rolls_out:
            _, penalty_log = self.penalties(fake.sigmoid(), fakes, sample)
            real, fake = real[target.ne(self.padding_idx)], fake[fakes.ne(self.padding_idx)]
        loss = discriminator_loss(real, fake)
        log = adversarial_log.discriminator_sums(loss, real, fake)
        return loss, len(real) + len(fake), log | penalty_log

    def validation_loss(self, model: Any, sample: Any) -> tuple[Tensor, int, Log]:
        """The generator's plain loss in every phase, so that checkpoints can be compared."""
        loss, size, log = self.generator_loss(model, sample, penalized=False)
        if sample["phase"] is not Phase.GENERATOR_PRETRAINING:
            fakes = sample.get("fakes", sample["generated"])
            log |= self.discriminator_loss(model, sample, fakes)[2]
        return loss, size, log

    def penalties(self, fakeness: Tensor, fakes: Tensor, sample: Any) -> tuple[Tensor, Log]:
        target = sample["target"]
        weights = penalty(fakeness, fakes.ne(self.padding_idx), target.size(1), self.k)
        return weights, adversarial_log.penalty_sums(weights[target.ne(self.padding_idx)])

    @classmethod
    def reduce_metrics(cls, logging_outputs: list[Log]) -> None:
        adversarial_log.report(logging_outputs)

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True
