"""fairseq-train, which dies at a given moment, or else ends by writing each rank's weights.

Its first argument is "update:N", "write:N" or "copy:N" (the Nth of a checkpoint), or a folder.
"""

import itertools
import os
import shutil
import signal
import sys

import fairseq_cli.train
import torch
from fairseq.trainer import Trainer

kind, _, number = sys.argv.pop(1).partition(":")
calls, trainers = itertools.count(1), set()
step, save, copy = Trainer.train_step, torch.save, shutil.copyfile


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def watched_step(trainer, *args, **kwargs):
    trainers.add(trainer)
    if kind == "update" and trainer.get_num_updates() == int(number):
        die()
    return step(trainer, *args, **kwargs)


def watched_save(state, file, **options):
    save(state, file, **options)
    if kind == "write" and next(calls) == int(number):
        file.truncate(1000)
        die()


def watched_copy(source, target):
    copy(source, target)
    if kind == "copy" and "checkpoint_last" in target and next(calls) == int(number):
        os.truncate(target, 1000)
        die()
    return target


Trainer.train_step, torch.save, shutil.copyfile = watched_step, watched_save, watched_copy
fairseq_cli.train.cli_main()
if not number:
    (trainer,) = trainers
    save({"model": trainer.get_model().state_dict()}, f"{kind}/rank{trainer.data_parallel_rank}.pt")
