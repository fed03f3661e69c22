"""Every workaround for fairseq, each with its reason. ``tests/test_compat.py`` covers them."""

import argparse
import os
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
import torch
from fairseq import utils
from fairseq.data import data_utils
from fairseq.distributed import utils as distributed_utils
from fairseq.file_io import PathManager
from fairseq.logging import metrics
from fairseq.optim.amp_optimizer import AMPOptimizer
from omegaconf import DictConfig

TORCHRUN_VARIABLES = ("MASTER_ADDR", "MASTER_PORT", "WORLD_SIZE", "RANK")
Stock = Callable[..., Any]  # one of fairseq's functions, as it was


@cache
def apply() -> None:
    """A correction that builds on fairseq's function takes that as its first argument."""
    for owner, name, correction in (
        (data_utils, "batch_by_size", keep_last_batch),
        (utils, "import_user_module", skip_own_user_dir),
        (utils, "split_paths", keep_whole_path),
        (PathManager, "copy", copy_whole),
        (distributed_utils, "infer_init_method", follow_torchrun),
    ):
        setattr(owner, name, partial(correction, getattr(owner, name)))
    distributed_utils._broadcast_object_slow = broadcast_object
    # fairseq's os.rename does not replace an earlier checkpoint on Windows.
    PathManager.rename = staticmethod(os.replace)
    AMPOptimizer.step = step_unscaled_once
    allow_checkpoint_classes()


def keep_last_batch(batch_by_size: Stock, indices: Any, *args: Any, **kwargs: Any) -> list[Any]:
    """The forks drop the last batch, silently, unless its size is a multiple of 8."""
    if not isinstance(indices, np.ndarray):
        indices = np.fromiter(indices, dtype=np.int64)
    if len(indices) == 0:
        return []
    batches = list(batch_by_size(indices, *args, **kwargs))
    rest = indices[sum(map(len, batches)) :]
    return [*batches, rest] if len(rest) else batches


def skip_own_user_dir(import_user_module: Stock, args: Any) -> None:
    """fairseq calls a user dir "not globally unique" when Python has imported it already."""
    user_dir = getattr(args, "user_dir", None)
    if user_dir is None or os.path.basename(os.path.abspath(user_dir)) != __package__:
        import_user_module(args)


def broadcast_object(obj: Any, src_rank: int, group: Any, dist_device: torch.device) -> Any:
    """fairseq's own version fails on current torch, and with it resuming on several ranks."""
    box = [obj]
    torch.distributed.broadcast_object_list(box, src=src_rank, group=group, device=dist_device)
    return box[0]


def copy_whole(copy: Stock, src_path: str, dst_path: str, overwrite: bool = False) -> Any:
    """fairseq renames a new checkpoint into place, but then copies it over checkpoint_last.pt.

    A kill or a full disk during that copy would leave a run that cannot resume.
    """
    if not (overwrite and PathManager.supports_rename(dst_path)):
        return copy(src_path, dst_path, overwrite)
    copy(src_path, f"{dst_path}.tmp", overwrite)
    os.replace(f"{dst_path}.tmp", dst_path)
    return True


def keep_whole_path(split_paths: Stock, paths: str, *args: Any, **kwargs: Any) -> list[str]:
    """fairseq reads every colon in a path as the start of another shard or checkpoint."""
    return [paths] if os.path.exists(paths) else split_paths(paths, *args, **kwargs)


def launched_ranks() -> int:
    """The number of processes that torchrun started for this run, or 1 without torchrun."""
    launched = all(name in os.environ for name in TORCHRUN_VARIABLES)
    return int(os.environ["WORLD_SIZE"]) if launched else 1


def follow_torchrun(infer_init_method: Stock, cfg: Any, *args: Any, **kwargs: Any) -> None:
    """The forks ignore torchrun on a machine with one GPU or none.

    Each machine would then train alone, and write over the checkpoints of the others.
    """
    alone = cfg.distributed_init_method is None and cfg.distributed_world_size == 1
    if alone and launched_ranks() > 1:
        cfg.distributed_init_method, cfg.distributed_no_spawn = "env://", True
        cfg.distributed_world_size = launched_ranks()
        cfg.distributed_rank = int(os.environ["RANK"])
        cfg.device_id = int(os.environ.get("LOCAL_RANK", 0))
    infer_init_method(cfg, *args, **kwargs)


def step_unscaled_once(optimizer: Any) -> None:
    """With --amp, fairseq unscales torch's optimizer to clip, but steps its own wrapper of that.

    The scaler takes the wrapper for another optimizer, and divides the gradients a second time.
    """
    optimizer.scaler.step(optimizer.optimizer)
    optimizer.scaler.update()


def allow_checkpoint_classes() -> None:
    """Let checkpoints pass torch's ``weights_only`` loading, which stays switched on.

    They hold argument namespaces, and numpy values where fairseq's own BLEU was logged.
    """
    numbers = (np.float32, np.float64, np.int32, np.int64)
    rebuilders: list[Any] = [np.zeros(1).__reduce__()[0], np.float64(0).__reduce__()[0]]
    dtypes = [type(np.dtype(number)) for number in numbers]
    torch.serialization.add_safe_globals(
        [argparse.Namespace, np.ndarray, np.dtype, *rebuilders, *dtypes]
    )


def run_config(task_config: Any) -> DictConfig | None:
    """The whole configuration of the command that a task belongs to, if there is one.

    fairseq gives a task no way to end a run, but it reads ``max_epoch`` from this object only
    after the model is built.
    """
    root = task_config._get_root() if isinstance(task_config, DictConfig) else None
    return root if isinstance(root, DictConfig) and "optimization" in root else None


def save_last_epoch(run: DictConfig, epoch: int) -> None:
    """fairseq validates and saves its last epoch only if the intervals happen to divide it."""
    if epoch == run.optimization.max_epoch:
        run.checkpoint.save_interval = run.dataset.validate_interval = 1


def forget_training_meters() -> None:
    """fairseq resets meters but never removes them, so those of a past phase log as None."""
    for name in ("train", "train_inner"):
        if meters := metrics.get_meters(name):
            meters.load_state_dict([])
