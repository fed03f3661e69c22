"""Algorithm 1 as a function of the epoch, so that resuming needs no state of its own."""

from dataclasses import dataclass
from enum import Enum


class Objective(Enum):
    """What the generator learns from in the rounds."""

    PENALTY = "penalty"  # Conv-Adv-S
    MONTE_CARLO = "monte-carlo"  # Conv-Adv-MC
    REINFORCE = "reinforce"

    @property
    def rolls_out(self) -> bool:
        """Whether the discriminator judges whole sentences only."""
        return self is not Objective.PENALTY


class Phase(Enum):
    GENERATOR_PRETRAINING = "pretrain-generator"
    DISCRIMINATOR_PRETRAINING = "pretrain-discriminator"
    ADVERSARIAL_GENERATOR = "adversarial-generator"
    ADVERSARIAL_DISCRIMINATOR = "adversarial-discriminator"

    @property
    def network(self) -> str:
        """The network that learns: "generator" or "discriminator"."""
        return self.value.partition("-")[2]


@dataclass(frozen=True)
class Schedule:
    generator_epochs: int
    discriminator_epochs: int
    rounds: int  # each is one epoch for the generator, then one for the discriminator

    @property
    def epochs(self) -> int:
        return self.generator_epochs + self.discriminator_epochs + 2 * self.rounds

    def rounds_begun(self, epoch: int) -> int:
        """The generator's adversarial epochs, up to and including this one."""
        return max(0, epoch - self.generator_epochs - self.discriminator_epochs + 1) // 2

    def phase(self, epoch: int) -> Phase:
        """Epochs count from 1, as in fairseq."""
        past_pretraining = epoch - self.generator_epochs - self.discriminator_epochs
        if epoch <= self.generator_epochs:
            return Phase.GENERATOR_PRETRAINING
        if past_pretraining <= 0:
            return Phase.DISCRIMINATOR_PRETRAINING
        if past_pretraining % 2:
            return Phase.ADVERSARIAL_GENERATOR
        return Phase.ADVERSARIAL_DISCRIMINATOR
