"""The flags of the adversarial task, and what they imply for the rest of a training run."""

import logging
import math
from dataclasses import dataclass, field
from typing import Optional

from omegaconf import DictConfig

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.schedule import Schedule
from fairseq_paraphrase.tasks.paraphrase import ParaphraseConfig

logger = logging.getLogger(__name__)


@dataclass
class AdversarialConfig(ParaphraseConfig):
    generator_pretrain_epochs: int = field(
        default=20, metadata={"help": "epochs of plain maximum likelihood, at --lr"}
    )
    discriminator_pretrain_epochs: int = field(
        default=20, metadata={"help": "epochs for the discriminator before the first round"}
    )
    adversarial_rounds: int = field(
        default=40, metadata={"help": "rounds of one generator and one discriminator epoch"}
    )
    discriminator_lr: float = field(
        default=5e-4, metadata={"help": "the discriminator's learning rate"}
    )
    adversarial_lr: float = field(
        default=2e-4, metadata={"help": "the generator's learning rate in the rounds"}
    )
    # fairseq's argument parser understands Optional, but not "str | None".
    discriminator_arch: Optional[str] = field(  # noqa: UP045
        default=None,
        metadata={"help": "default: conv_token_discriminator, _small or _tiny like --arch"},
    )
    generator_checkpoint: Optional[str] = field(  # noqa: UP045
        default=None, metadata={"help": "start from the generator in this checkpoint"}
    )


def read_schedule(cfg: AdversarialConfig) -> Schedule:
    counts = ("generator_pretrain_epochs", "discriminator_pretrain_epochs", "adversarial_rounds")
    for name in counts:
        if (value := getattr(cfg, name)) < 0:
            raise InputError(f"--{name.replace('_', '-')} must be 0 or more: {value}")
    for name in ("discriminator_lr", "adversarial_lr"):
        if not 0 < (value := getattr(cfg, name)) < math.inf:
            raise InputError(f"--{name.replace('_', '-')} must be above 0: {value}")
    schedule = Schedule(*(getattr(cfg, name) for name in counts))
    if schedule.epochs == 0:
        raise InputError("nothing to train: both pre-training phases and the rounds are set to 0")
    return schedule


def configure_run(run: DictConfig, schedule: Schedule) -> None:
    """Make the run end with the schedule, and settle what two networks in one trainer need."""
    if run.criterion._name != "penalized_nll":
        raise InputError("--task adversarial_paraphrase needs --criterion penalized_nll")
    if run.optimizer is None:
        raise InputError("no optimizer is set; add --optimizer adam")
    if run.checkpoint.patience > 0 and schedule.epochs > schedule.generator_epochs:
        raise InputError("--patience would stop the run while the generator is idle; leave it out")
    if run.task.eval_bleu_args != "{}":
        logger.warning("ignoring --eval-bleu-args: validation always decodes greedily")
    run.optimization.max_epoch = min(run.optimization.max_epoch or math.inf, schedule.epochs)
    if run.checkpoint.best_checkpoint_metric in ("bleu", "ibleu"):
        run.checkpoint.maximize_best_checkpoint_metric = True

    # One flat fp32 copy would put both networks under one Adam state.
    run.common.fp16_no_flatten_grads = True
    # torch's DDP waits for a gradient on every parameter, and the idle network has none.
    distributed = run.distributed_training
    if distributed.distributed_world_size > 1 and str(distributed.ddp_backend) != "legacy_ddp":
        logger.info("using --ddp-backend legacy_ddp, which allows for an idle network")
        distributed.ddp_backend = "legacy_ddp"
