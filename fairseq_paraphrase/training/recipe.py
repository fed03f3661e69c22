"""Choosing a model for the data and the hardware, and a schedule for the time. No torch here."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fairseq_paraphrase.schedule import Schedule
from fairseq_paraphrase.training.start import Start

LARGE_FROM = 100_000  # examples, on a GPU
ENOUGH = {"pairs": 10_000, "sentences": 2_000}  # below this a model learns its examples by heart
MOST_EPOCHS, MOST_TUNING_EPOCHS = 40, 3  # past this a small set has nothing more to teach
MOST_NOISY_EPOCHS = 15  # of a pretrained auto-encoder, which gets new noise in each
# One epoch for the discriminator and one round, in epochs of maximum likelihood.
ADVERSARIAL_COST = 6
SECONDS_BETWEEN_SAVES = 120
PHASE_FLAGS = (
    "--generator-pretrain-epochs",
    "--discriminator-pretrain-epochs",
    "--adversarial-rounds",
)
LENGTH_FLAGS = {*PHASE_FLAGS, "--max-update", "--max-epoch", "--stop-time-hours"}
ON_PAIRS = " --task adversarial_paraphrase --criterion penalized_nll"
ON_TEXT = " --task vq_autoencoding --criterion residual_vq_loss"
TINY_DISCRIMINATOR = " --discriminator-arch conv_token_discriminator_tiny"  # where none is trained
ALWAYS = (
    " --max-tokens-valid 8000 --truncate-training 64 --num-workers 0 --optimizer fused_adam"
    " --adam-betas (0.9,0.98) --clip-norm 1 --no-epoch-checkpoints --log-format json"
)


class Speed(NamedTuple):
    seconds_per_update: float
    updates_per_epoch: int


def fine_tuning_flags(start: Start, gpu: bool, int8: bool) -> list[str]:
    flags = f"{ON_PAIRS}{TINY_DISCRIMINATOR} --both-directions --dropout 0.1"
    flags += f" --generator-pretrain-epochs {MOST_TUNING_EPOCHS}"
    flags += " --discriminator-pretrain-epochs 0 --adversarial-rounds 0"
    return [*start.flags(), *flags.split(), *adapting_flags(start, gpu, int8)]


def autoencoder_flags(start: Start, gpu: bool, int8: bool) -> list[str]:
    """It has no validation, whose loss would prefer the weights that copy best."""
    flags = f"{ON_TEXT} --arch pretrained_vqvae --dropout 0 --disable-validation"
    flags += f" --max-epoch {MOST_NOISY_EPOCHS} --pretrained-model"
    return [*flags.split(), start.model, *adapting_flags(start, gpu, int8)]


def adapting_flags(start: Start, gpu: bool, int8: bool) -> list[str]:
    """The rate's fall needs no known end, so nothing is timed, and the clock may stop the run."""
    large_and_whole = start.arch == "bart" or (start.is_pretrained and not start.adapter)
    flags = f"{ALWAYS} --lr {1e-4 if large_and_whole else 1e-3} --lr-scheduler inverse_sqrt"
    flags += f" --warmup-updates 10 --max-tokens {2000 if gpu else 400}"
    flags += f" --required-batch-size-multiple 1 --log-interval {20 if gpu else 2}"
    flags += f" --save-interval-updates {2000 if gpu else 150} --keep-interval-updates 1"
    flags += " --sampled-softmax 2000" if start.is_pretrained and not gpu else ""
    flags += " --cpu-products int8" if start.adapter and int8 else ""
    return flags.split()


@dataclass(frozen=True)
class Recipe:
    """For a new model."""

    unit: str  # "pairs" or "sentences"
    examples: int
    gpu: bool
    bart: str | None = None  # the pretrained model whose weights fairseq's BART takes
    student: bool = False  # it learns a teacher's outputs just as they are

    def model_flags(self) -> list[str]:
        large = self.gpu and self.examples >= LARGE_FROM
        if self.bart:
            flags = f"{ON_PAIRS} --arch bart_base{TINY_DISCRIMINATOR}"
            flags += "" if self.student else " --both-directions"
        elif self.unit == "pairs":
            flags = f"{ON_PAIRS} --arch conv_copy_generator_small"
            flags += "" if self.student else " --both-directions --cluster-pairs 1"
            flags += " --embed-dim 512 --conv-dim 512" if large else ""
            # On a few validation pairs iBLEU is noise, and the loss chooses better.
            flags += " --best-checkpoint-metric ibleu" if self.examples >= ENOUGH["pairs"] else ""
        else:
            flags = f"{ON_TEXT} --arch residual_vqvae_transformer_small"
            flags += " --embed-dim 512 --ffn-dim 2048 --attention-heads 8" if large else ""
        dropout = 0.2 if large else 0.1 if self.examples < 30_000 else 0.0
        tokens = 8000 if large else 500 if self.examples < 30_000 else 1000
        rate = 1e-4 if self.bart else 1e-3 if large else 3e-3
        flags += f" --dropout {0.1 if self.bart else dropout} --lr {rate} --max-tokens {tokens}"
        return (flags + ALWAYS).split() + (["--pretrained-bart", self.bart] if self.bart else [])

    def schedule_flags(self, speed: Speed, seconds: float) -> list[str]:
        """The rounds come in whole epochs, and only where pre-training keeps half of the time."""
        per_epoch = speed.updates_per_epoch
        updates = max(10, int(seconds / speed.seconds_per_update))
        adversarial = self.unit == "pairs" and not (self.bart or self.student)
        rounds = int(adversarial and updates >= 2 * ADVERSARIAL_COST * per_epoch)
        if rounds:
            updates = (updates // per_epoch - ADVERSARIAL_COST) * per_epoch
        updates = min(updates, (MOST_TUNING_EPOCHS if self.bart else MOST_EPOCHS) * per_epoch)
        total, epochs = updates + 3 * rounds * per_epoch, math.ceil(updates / per_epoch)

        flags = f"--max-update {total} --lr-scheduler polynomial_decay"
        flags += f" --end-learning-rate {0 if self.bart else 1e-4}"
        flags += f" --total-num-update {updates} --warmup-updates {min(150, updates // 10)}"
        if self.unit == "pairs":
            flags += f" --generator-pretrain-epochs {epochs} --adversarial-rounds {rounds}"
            flags += f" --discriminator-pretrain-epochs {rounds} --discriminator-lr 1e-3"
        between_saves = max(1, round(SECONDS_BETWEEN_SAVES / speed.seconds_per_update))
        if per_epoch > 2 * between_saves:
            flags += f" --save-interval-updates {between_saves} --keep-interval-updates 1"
        every = max(1, min(epochs // 8, between_saves // per_epoch))
        flags += f" --save-interval {every} --validate-interval {every}"
        return f"{flags} --log-interval {max(1, total // 100)}".split()


def with_own_flags(planned: Sequence[str], own: Sequence[str], speed: Speed) -> list[str]:
    """The user's flags come last, and win. Phases that they ask for get the updates they need."""
    if PHASE_FLAGS[0] not in planned:
        return [*planned, *own]
    ours, theirs = (
        Schedule(*(int(last_value(flags, name)) for name in PHASE_FLAGS))
        for flags in (planned, [*planned, *own])
    )
    flags, per_epoch = list(planned), speed.updates_per_epoch
    if theirs != ours:
        end, decay = (flags.index(name) + 1 for name in ("--max-update", "--total-num-update"))
        flags[end] = str(theirs.epochs * per_epoch)
        flags[decay] = str(max(int(flags[decay]), theirs.generator_epochs * per_epoch))
    return [*flags, *own]


def last_value(arguments: Sequence[str], flag: str) -> str:
    parts = [part for argument in arguments for part in argument.split("=", 1)]
    return parts[len(parts) - parts[::-1].index(flag)] if flag in parts else ""
