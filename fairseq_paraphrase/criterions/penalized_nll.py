"""The losses of Vizcarra and Ochoa-Luna: equations 2, 3, 6, 7 and 8."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

import torch
import torch.nn.functional as F
from fairseq.criterions import register_criterion
from fairseq.dataclass import FairseqDataclass
from fairseq.logging import metrics
from torch import Tensor

from fairseq_paraphrase import settings
from fairseq_paraphrase.criterions.base import Log, TaskCriterion, teacher_forced
from fairseq_paraphrase.schedule import Objective, Phase
from fairseq_paraphrase.tokenizers.vocabulary import PAD


def discriminator_loss(real_logits: Tensor, fake_logits: Tensor) -> Tensor:
    """Equation 6 summed over tokens, or 3 over sentences, with D the probability of *fake*.

    The printed equation has the labels the other way round; the prose and equation 8 need these.
    """
    return F.softplus(real_logits).sum() + F.softplus(-fake_logits).sum()


def penalty(fake_probability: Tensor, is_token: Tensor, length: int, k: float) -> Tensor:
    """Equation 8: k x D at each of ``length`` positions, and 1 past the end of the sample."""
    weights = torch.where(is_token, k * fake_probability.detach(), 1.0)
    return F.pad(weights, (0, length - weights.size(1)), value=1.0)


def copied(source: Tensor, sample: Tensor) -> Tensor:
    """Which of a sample's tokens (B x T) complete a pair of neighbours that its source has too."""
    same = (sample[:, :, None] == source[:, None]) & sample.ne(PAD)[:, :, None]
    return F.pad((same[:, 1:, 1:] & same[:, :-1, :-1]).any(dim=2), (1, 0))


def penalized_loss(nll: Tensor, penalties: Tensor) -> Tensor:
    """Equation 7: each target token's negative log-likelihood times its position's penalty."""
    return (nll * penalties).sum()


def reinforce_loss(nll: Tensor, fake_probability: Tensor, baseline: Tensor | float = 0.0) -> Tensor:
    """Equation 2, negated: each sampled token's reward is the probability of passing as real."""
    return (nll * (1 - fake_probability.detach() - baseline)).sum()


def prefix_baseline(fake_probability: Tensor) -> Tensor:
    """The reward that was expected before each token (B x T), and an even chance for the first.

    It does not depend on that token, so taking it off the reward leaves the gradient unbiased.
    """
    return F.pad(1 - fake_probability.detach()[:, :-1], (1, 0), value=0.5)


def balanced_accuracy(meters: Any) -> float | None:
    """The mean over both classes: always giving one answer scores 0.5, whatever the lengths.

    fairseq also evaluates derived meters just after it has emptied those that they read.
    """
    real, fake = meters["_real_correct"], meters["_fake_correct"]
    return round((real.avg + fake.avg) / 2, 4) if real.count else None


def penalty_spread(meters: Any) -> float | None:
    mean, square = meters["penalty_mean"], meters["_penalty_square"]
    return round(math.sqrt(max(square.avg - mean.avg**2, 0)), 4) if mean.count else None


@dataclass
class PenalizedNllConfig(FairseqDataclass):
    penalty_k: float = settings.positive(2.0, "k of equation 8: a token's weight is k x P(fake)")
    copy_penalty: float = settings.weight(0.0, "added to that weight where the sample copies")
    reinforce_baseline: bool = settings.flag(False, "reward a token for the change that it makes")


@register_criterion("penalized_nll", dataclass=PenalizedNllConfig)
class PenalizedNll(TaskCriterion):
    """Scores a batch to which the task has added its ``phase``, ``fakes`` and ``fakeness``."""

    task_name = "adversarial_paraphrase"
    means: ClassVar = {
        "loss": "sample_size",
        "nll_loss": "ntokens",
        "reward": "rewarded",
        "disc_loss": "judged",
        "_real_correct": "real",
        "_fake_correct": "fake",
        "penalty_mean": "ntokens",
        "_penalty_square": "ntokens",
    }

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
        log: Log = {"nll_loss": nll.detach().sum()}
        if not penalized:
            return nll.sum(), sample["ntokens"], log
        penalties, penalty_log = self.penalties(sample["fakeness"], sample["fakes"], sample)
        return penalized_loss(nll, penalties), sample["ntokens"], log | penalty_log

    def reinforce_loss(self, model: Any, sample: Any) -> tuple[Tensor, int, Log]:
        """The samples are scored again in one pass: decoding step by step keeps no gradient.

        The size is the targets', since one that depended on the samples would bias the gradient.
        """
        fakes, real = sample["fakes"], sample["fakes"].ne(PAD)
        nll = model.token_nll(teacher_forced(sample["net_input"], fakes), fakes)
        log = {"reward": (1 - sample["fakeness"][real]).sum(), "rewarded": real.sum()}
        baseline = prefix_baseline(sample["fakeness"]) if self.cfg.reinforce_baseline else 0.0
        return reinforce_loss(nll, sample["fakeness"], baseline), sample["ntokens"], log

    def discriminator_loss(self, model: Any, sample: Any, fakes: Tensor) -> tuple[Tensor, int, Log]:
        target = sample["target"]
        log: Log = {}
        real, fake = model.discriminator(sample["net_input"]["src_tokens"], [target, fakes])
        if not self.task.objective.rolls_out:
            _, log = self.penalties(fake.sigmoid(), fakes, sample)
            real, fake = real[target.ne(PAD)], fake[fakes.ne(PAD)]
        loss, size = discriminator_loss(real, fake), len(real) + len(fake)
        log |= {"disc_loss": loss.detach().clone(), "judged": size}
        log |= {"_real_correct": real.le(0).sum(), "real": len(real)}
        log |= {"_fake_correct": fake.gt(0).sum(), "fake": len(fake)}
        return loss, size, log

    def validation_loss(self, model: Any, sample: Any) -> tuple[Tensor, int, Log]:
        """The generator's plain loss in every phase, so that checkpoints can be compared."""
        loss, size, log = self.generator_loss(model, sample, penalized=False)
        if sample["phase"] is not Phase.GENERATOR_PRETRAINING:
            fakes = sample.get("fakes", sample["generated"])
            log |= self.discriminator_loss(model, sample, fakes)[2]
        return loss, size, log

    def penalties(self, fakeness: Tensor, fakes: Tensor, sample: Any) -> tuple[Tensor, Log]:
        target = sample["target"]
        weights = penalty(fakeness, fakes.ne(PAD), target.size(1), self.cfg.penalty_k)
        if self.cfg.copy_penalty:
            copies = copied(sample["net_input"]["src_tokens"], fakes)
            weights += self.cfg.copy_penalty * F.pad(copies, (0, target.size(1) - fakes.size(1)))
        used = weights[target.ne(PAD)]
        return weights, {"penalty_mean": used.sum(), "_penalty_square": used.square().sum()}

    @classmethod
    def reduce_metrics(cls, logging_outputs: list[Log]) -> None:
        super().reduce_metrics(logging_outputs)
        if any(log.get("judged") for log in logging_outputs):
            metrics.log_derived("disc_accuracy", balanced_accuracy, priority=11)
        if any(log.get("penalty_mean") for log in logging_outputs):
            metrics.log_derived("penalty_std", penalty_spread, priority=12)
