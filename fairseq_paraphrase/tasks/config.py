"""The flags of the tasks, and what they imply for the rest of a training run."""

import logging
import math
from dataclasses import dataclass
from typing import Optional

import torch
from fairseq.dataclass import ChoiceEnum
from fairseq.tasks.translation import TranslationConfig
from omegaconf import DictConfig

from fairseq_paraphrase import compat
from fairseq_paraphrase.allocator import keep_freed_memory
from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.schedule import Objective, Schedule
from fairseq_paraphrase.settings import count, flag, positive, sampled_softmax

logger = logging.getLogger(__name__)

EmbeddingChoice = ChoiceEnum(["tuned", "frozen", "random"])
ObjectiveChoice = ChoiceEnum([objective.value for objective in Objective])
ProductChoice = ChoiceEnum(["auto", "float32", "bfloat16", "int8"])


@dataclass
class ParaphraseConfig(TranslationConfig):
    embeddings: EmbeddingChoice = flag(  # type: ignore[valid-type]
        "tuned", "what to do with the data's pretrained vectors, where it has any"
    )
    truncate_training: int = count(0, "cut training sentences to N tokens", least=0)


@dataclass
class AdversarialConfig(ParaphraseConfig):
    generator_pretrain_epochs: int = count(20, "epochs of maximum likelihood, at --lr", least=0)
    discriminator_pretrain_epochs: int = count(20, "epochs before the first round", least=0)
    adversarial_rounds: int = count(40, "rounds of one epoch for each network", least=0)
    adversarial_objective: ObjectiveChoice = flag(  # type: ignore[valid-type]
        "penalty", "what the generator learns from in the rounds"
    )
    rollouts: int = count(4, "completions of each prefix, for monte-carlo and reinforce")
    discriminator_lr: float = positive(5e-4, "the discriminator's learning rate")
    adversarial_lr: float = positive(2e-4, "the generator's learning rate in the rounds")
    cpu_products: ProductChoice = flag(  # type: ignore[valid-type]
        "auto", "type of training's products on a CPU; int8 is for adapters only"
    )
    # Our own architectures have this flag themselves; here it is for fairseq's Transformers.
    sampled_softmax: int = sampled_softmax()
    both_directions: bool = flag(False, "also train on each pair from its target to its source")
    cluster_pairs: int = count(
        0, "pair each sentence with up to N paraphrases' paraphrases", least=0
    )
    # fairseq's argument parser understands Optional, but not "str | None".
    discriminator_arch: Optional[str] = flag(  # noqa: UP045
        None, "default: the objective's own, _small or _tiny like --arch"
    )
    generator_checkpoint: Optional[str] = flag(  # noqa: UP045
        None, "start from the generator in this checkpoint or folder"
    )
    pretrained_bart: Optional[str] = flag(  # noqa: UP045
        None, "start --arch bart_base from this hub name or folder"
    )


def configure_run(run: DictConfig, criterion: str) -> None:
    """Settle what every task here needs of the training run around the task."""
    if run.criterion._name != criterion:
        raise InputError(f"--task {run.task._name} needs --criterion {criterion}")
    if run.optimizer is None:
        raise InputError("no optimizer is set; add --optimizer adam")
    if run.task.eval_bleu_args != "{}":
        logger.warning("ignoring --eval-bleu-args: validation always decodes greedily")
    if run.checkpoint.best_checkpoint_metric in ("bleu", "ibleu"):
        run.checkpoint.maximize_best_checkpoint_metric = True
    check_precision(run.common)
    if run.common.memory_efficient_fp16 and run.optimizer._name == "fused_adam":
        raise InputError("--memory-efficient-fp16 needs --optimizer adam")
    keep_freed_memory()

    distributed = run.distributed_training
    # fairseq-hydra-train decides to train alone before it loads this plugin.
    if distributed.distributed_world_size == 1 and (ranks := compat.launched_ranks()) > 1:
        raise InputError(
            f"torchrun started {ranks} processes, and each would train alone; "
            f"set distributed_training.distributed_world_size={ranks}"
        )
    # torch's DDP needs every loss to come from the model's forward and to reach every parameter.
    if distributed.distributed_world_size > 1 and str(distributed.ddp_backend) != "legacy_ddp":
        logger.info("using --ddp-backend legacy_ddp, which this task needs")
        distributed.ddp_backend = "legacy_ddp"


def check_precision(common: DictConfig) -> None:
    chosen = [f"--{name}" for name in ("fp16", "bf16", "amp") if common[name]]
    if len(chosen) > 1:
        raise InputError(f"{' and '.join(chosen)} exclude each other")
    if chosen == ["--bf16"]:
        raise InputError("--bf16 is fairseq's setting for TPUs; on a GPU, use --fp16 or --amp")
    if chosen and (common.cpu or not torch.cuda.is_available()):
        raise InputError(f"{chosen[0]} needs a GPU, and this run is on a CPU")


def follow_schedule(run: DictConfig, schedule: Schedule) -> None:
    """Make the run end with the schedule, and settle what two networks in one trainer need."""
    if run.checkpoint.patience > 0 and schedule.epochs > schedule.generator_epochs:
        raise InputError("--patience would stop the run while the generator is idle; leave it out")
    run.optimization.max_epoch = min(run.optimization.max_epoch or math.inf, schedule.epochs)
    # One flat fp32 copy would put both networks under one Adam state.
    run.common.fp16_no_flatten_grads = True
