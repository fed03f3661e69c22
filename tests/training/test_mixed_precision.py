"""fairseq's trainer with --amp and --fp16, on a CPU that stands in for the GPU."""

from functools import partial

import pytest
import torch
from fairseq import options, tasks
from fairseq.dataclass.utils import convert_namespace_to_omegaconf
from fairseq.trainer import Trainer
from test_interruptions import TASKS, arguments
from torch.nn.utils import parameters_to_vector

from fairseq_paraphrase.tasks import config


@pytest.fixture(autouse=True)
def as_on_a_gpu(monkeypatch):
    monkeypatch.setattr(config, "check_precision", lambda _: None)
    monkeypatch.setattr(torch.cuda.amp, "GradScaler", partial(torch.amp.GradScaler, "cpu"))
    monkeypatch.setattr(torch.cuda, "current_device", lambda: None)  # the index of the CPU


def first_step(data, task, *flags):
    """How far one update moves each weight. With a large epsilon, Adam's step is the gradient's."""
    flags = map(str, arguments(data, task, "unused", "--cpu", "--adam-eps", 1, "--lr", 1, *flags))
    args = options.parse_args_and_arch(options.get_training_parser(), list(flags))
    cfg = convert_namespace_to_omegaconf(args)
    torch.manual_seed(1)
    task = tasks.setup_task(cfg.task)
    trainer = Trainer(cfg, task, task.build_model(cfg.model), task.build_criterion(cfg.criterion))
    pairs = trainer.get_train_iterator(epoch=1).dataset
    trainer.begin_epoch(1)
    before = parameters_to_vector(trainer.model.parameters()).float()
    trainer.train_step([pairs.collater([pairs[0], pairs[1]])])
    return (parameters_to_vector(trainer.model.parameters()).float() - before).detach()


@pytest.mark.parametrize("optimizer", ["adam", "fused_adam"])
def test_amp_takes_the_step_of_float32(data, optimizer):
    step = partial(first_step, data, "adversarial_paraphrase", "--optimizer", optimizer)
    torch.testing.assert_close(step("--amp"), step())


@pytest.mark.parametrize("task", TASKS)
def test_fp16_with_fused_adam_steps_about_as_far_as_float32(data, task):
    half = first_step(data, task, "--fp16", "--fp16-init-scale", 4)
    torch.testing.assert_close(half.norm(), first_step(data, task).norm(), rtol=0.1, atol=0)


def test_memory_efficient_fp16_is_refused_with_fused_adam(data):
    with pytest.raises(SystemExit, match="--memory-efficient-fp16 needs --optimizer adam"):
        first_step(data, "vq_autoencoding", "--memory-efficient-fp16")
