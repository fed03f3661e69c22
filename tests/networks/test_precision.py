"""Training with products in bfloat16, which torch emulates on a CPU that lacks them."""

import pytest
import torch
from helpers import build_run, train_arguments

from fairseq_paraphrase.networks import precision
from fairseq_paraphrase.schedule import Phase

TRANSFORMER = "transformer --share-all-embeddings --encoder-embed-dim 32 --encoder-ffn-embed-dim 32"
TRANSFORMER += " --encoder-layers 1 --decoder-layers 1"
TRANSFORMER += " --discriminator-arch conv_token_discriminator_tiny"


def start(data, *flags):
    task, model, criterion = build_run(train_arguments(data, "unused", "--dropout", 0, *flags))
    task.load_dataset("valid")
    return task, model.train(), criterion, task.dataset("valid").collater([*task.dataset("valid")])


def gradient(model, criterion, sample):
    model.zero_grad()
    torch.manual_seed(1)
    criterion(model, sample)[0].backward()
    return torch.cat([it.grad.flatten() for it in model.parameters() if it.grad is not None])


@pytest.mark.parametrize("phase", [Phase.ADVERSARIAL_GENERATOR, Phase.ADVERSARIAL_DISCRIMINATOR])
@pytest.mark.parametrize(
    "arch",
    [
        "conv_adv_generator_tiny --sampled-softmax 20",
        "conv_copy_generator_tiny --adversarial-objective monte-carlo --rollouts 1",
        "conv_adv_generator_tiny --adversarial-objective reinforce --rollouts 1",
        TRANSFORMER,
    ],
)
def test_gradients_are_within_rounding_of_those_in_float32(data, arch, phase):
    task, model, criterion, batch = start(data, "--cpu-products=bfloat16", "--arch", *arch.split())
    sample = task.with_fakes(batch, model, phase)
    rough = gradient(model, criterion, sample)
    task.cfg.cpu_products = "float32"
    exact = gradient(model, criterion, sample)
    assert rough.dtype == torch.float32
    assert 1e-4 < (rough - exact).norm() / exact.norm() < 0.06


@pytest.mark.parametrize(
    ("fast", "width", "training", "expected"),
    [
        (True, 96, True, torch.bfloat16),
        (False, 96, True, None),
        (True, 48, True, None),
        (True, 96, False, None),
    ],
)
def test_by_default_only_where_it_pays_and_never_in_validation(
    data, monkeypatch, fast, width, training, expected
):
    monkeypatch.setattr(precision, "has_fast_bfloat16", lambda: fast)
    task, model, _, _ = start(data, "--embed-dim", width)
    with task.products(model.train(training)):
        assert precision.reduced() == expected
