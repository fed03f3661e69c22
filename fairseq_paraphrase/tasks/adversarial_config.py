"""The flags of the adversarial task, and what they imply for the rest of a training run."""

import math
from dataclasses import dataclass, field
from typing import Optional

from fairseq.dataclass import ChoiceEnum
from omegaconf import DictConfig

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.schedule import Objective, Schedule
from fairseq_paraphrase.settings import count, sampled_softmax
from fairseq_paraphrase.tasks.paraphrase import ParaphraseConfig

ObjectiveChoice = ChoiceEnum([objective.value for objective in Objective])
ProductChoice = ChoiceEnum(["auto", "float32", "bfloat16", "int8"])


@dataclass
class AdversarialConfig(ParaphraseConfig):
    generator_pretrain_epochs: int = count(20, "epochs of maximum likelihood, at --lr", least=0)
    discriminator_pretrain_epochs: int = count(20, "epochs before the first round", least=0)
    adversarial_rounds: int = count(40, "rounds of one epoch for each network", least=0)
    adversarial_objective: ObjectiveChoice = field(  # type: ignore[valid-type]
        default="penalty", metadata={"help": "what the generator learns from in the rounds"}
    )
    rollouts: int = count(4, "completions of each prefix, for monte-carlo and reinforce")
    discriminator_lr: float = field(
        default=5e-4, metadata={"help": "the discriminator's learning rate"}
    )
    adversarial_lr: float = field(
        default=2e-4, metadata={"help": "the generator's learning rate in the rounds"}
    )
    cpu_products: ProductChoice = field(  # type: ignore[valid-type]
        default="auto",
        metadata={"help": "type of training's products on a CPU; int8 is for adapters only"},
    )
    # Our own architectures have this flag themselves; here it is for fairseq's Transformers.
    sampled_softmax: int = sampled_softmax()
    both_directions: bool = field(
        default=False, metadata={"help": "also train on each pair from its target to its source"}
    )
    cluster_pairs: int = count(
        0, "pair each sentence with up to N paraphrases' paraphrases", least=0
    )
    # fairseq's argument parser understands Optional, but not "str | None".
    discriminator_arch: Optional[str] = field(  # noqa: UP045
        default=None,
        metadata={"help": "default: the objective's own, _small or _tiny like --arch"},
    )
    generator_checkpoint: Optional[str] = field(  # noqa: UP045
        default=None, metadata={"help": "start from the generator in this checkpoint or folder"}
    )
    pretrained_bart: Optional[str] = field(  # noqa: UP045
        default=None, metadata={"help": "start --arch bart_base from this hub name or folder"}
    )


def read_schedule(cfg: AdversarialConfig) -> Schedule:
    for name in ("discriminator_lr", "adversarial_lr"):
        if not 0 < (value := getattr(cfg, name)) < math.inf:
            raise InputError(f"--{name.replace('_', '-')} must be above 0: {value}")
    schedule = Schedule(
        cfg.generator_pretrain_epochs, cfg.discriminator_pretrain_epochs, cfg.adversarial_rounds
    )
    if schedule.epochs == 0:
        raise InputError("nothing to train: both pre-training phases and the rounds are set to 0")
    return schedule


def follow_schedule(run: DictConfig, schedule: Schedule) -> None:
    """Make the run end with the schedule, and settle what two networks in one trainer need."""
    if run.checkpoint.patience > 0 and schedule.epochs > schedule.generator_epochs:
        raise InputError("--patience would stop the run while the generator is idle; leave it out")
    run.optimization.max_epoch = min(run.optimization.max_epoch or math.inf, schedule.epochs)
    # One flat fp32 copy would put both networks under one Adam state.
    run.common.fp16_no_flatten_grads = True
