"""Timing a few real updates, to fit a schedule to this machine.

``train`` runs this module in a process of its own, which gives all of the GPU back when it ends.
"""

import json
import logging
import sys
import time
from collections.abc import Sequence
from statistics import fmean

from fairseq import options, tasks
from fairseq.dataclass.utils import convert_namespace_to_omegaconf
from fairseq.trainer import Trainer

import fairseq_paraphrase.plugin  # noqa: F401
from fairseq_paraphrase.training.process import SPEED
from fairseq_paraphrase.training.recipe import Speed

WARM_UP, TIMED = 2, 8  # updates


def measure_speed(arguments: Sequence[str]) -> Speed:
    """``arguments`` are those of fairseq-train. One rank is timed, and stands for each."""
    args = options.parse_args_and_arch(options.get_training_parser(), list(arguments))
    ranks, args.distributed_world_size = args.distributed_world_size, 1
    cfg = convert_namespace_to_omegaconf(args)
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
        batch = dataset.collater([dataset[index] for index in indices])
        trainer.train_step([batch], raise_oom=True)  # Training would silently skip the batch.
        seconds.append(time.perf_counter() - start)
    together = cfg.optimization.update_freq[0]
    return Speed(together * fmean(seconds[WARM_UP:]), -(-len(batches) // (together * ranks)))


if __name__ == "__main__":
    logging.disable(logging.WARNING)  # The training itself logs the same again.
    print(f"{SPEED}{json.dumps(measure_speed(sys.argv[1:]))}")
