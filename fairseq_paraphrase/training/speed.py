"""Timing a few real updates, to fit a schedule to this machine."""

import time
from collections.abc import Sequence
from statistics import fmean

import torch
from fairseq import options, tasks
from fairseq.dataclass.utils import convert_namespace_to_omegaconf
from fairseq.trainer import Trainer

import fairseq_paraphrase.plugin  # noqa: F401
from fairseq_paraphrase.training.recipe import Speed

WARM_UP, TIMED = 2, 8  # updates


def measure_speed(arguments: Sequence[str]) -> Speed:
    """``arguments`` are those of fairseq-train. All of several GPUs count as one's speed."""
    flags = [*arguments, "--distributed-world-size", "1"]
    cfg = convert_namespace_to_omegaconf(
        options.parse_args_and_arch(options.get_training_parser(), flags)
    )
    task = tasks.setup_task(cfg.task)
    model = task.build_model(cfg.model)
    trainer = Trainer(cfg, task, model, task.build_criterion(cfg.criterion))
    epoch = trainer.get_train_iterator(epoch=1)
    trainer.begin_epoch(1)
    dataset, batches = task.dataset(cfg.dataset.train_subset), list(epoch.frozen_batches)

    seconds = []
    for step in range(WARM_UP + TIMED):
        start = time.perf_counter()
        indices = batches[int((step % TIMED + 0.5) * len(batches) / TIMED)]  # short to long
        trainer.train_step([dataset.collater([dataset[index] for index in indices])])
        seconds.append(time.perf_counter() - start)
    together = cfg.optimization.update_freq[0]
    ranks = max(1, torch.cuda.device_count()) if trainer.cuda else 1
    return Speed(together * fmean(seconds[WARM_UP:]), -(-len(batches) // (together * ranks)))
