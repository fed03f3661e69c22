import math

import pytest
import torch
import torch.nn.functional as F
from fairseq.logging import metrics

from fairseq_paraphrase.criterions.penalized_nll import (
    PenalizedNll,
    copied,
    discriminator_loss,
    penalized_loss,
    penalty,
)
from fairseq_paraphrase.networks.output_loss import sampled_nll


def test_equation_6_takes_d_as_the_probability_of_fake():
    real, fake = torch.tensor([0.1, 0.4]).logit(), torch.tensor([0.8]).logit()
    assert discriminator_loss(real, fake).item() == pytest.approx(-math.log(0.9 * 0.6 * 0.8))


@pytest.mark.parametrize(
    ("length", "expected"),
    [(4, [[0.3, 2.7, 1.5, 1], [0.6, 1, 1, 1]]), (2, [[0.3, 2.7], [0.6, 1]])],
)
def test_equation_8_matches_by_position_and_is_one_past_the_sample(length, expected):
    fake = torch.tensor([[0.1, 0.9, 0.5], [0.2, 0.7, 0.7]], requires_grad=True)
    is_token = torch.tensor([[True, True, True], [True, False, False]])
    weights = penalty(fake, is_token, length, k=3)
    torch.testing.assert_close(weights, torch.tensor(expected))
    assert not weights.requires_grad


def test_a_token_is_copied_where_it_completes_a_pair_of_the_source():
    source = torch.tensor([[1, 1, 5, 6, 7, 2]])  # 1 is padding, and 2 the end mark
    sample = torch.tensor([[6, 7, 5, 6, 2, 1, 1]])
    assert copied(source, sample).int().tolist() == [[0, 1, 0, 1, 0, 0, 0]]


def test_equation_7_weighs_each_token():
    nll = -torch.tensor([[0.5, 0.25]]).log()
    loss = penalized_loss(nll, torch.tensor([[2.0, 0.5]]))
    assert loss.item() == pytest.approx(3 * math.log(2))


def test_logged_accuracy_is_balanced_and_the_spread_is_over_all_batches():
    verdicts = {"judged": 10, "_real_correct": 9, "real": 9, "_fake_correct": 0, "fake": 1}
    logs = [
        verdicts | {"penalty_mean": 2 * weight, "_penalty_square": 2 * weight**2, "ntokens": 2}
        for weight in (0.5, 1.5)
    ]
    with metrics.aggregate(new_root=True) as meters:
        for log in logs:
            PenalizedNll.reduce_metrics([log])
    values = meters.get_smoothed_values()
    assert (values["disc_accuracy"], values["penalty_mean"], values["penalty_std"]) == (0.5, 1, 0.5)


@pytest.fixture
def layer():
    torch.manual_seed(1)
    return torch.randn(3, 4), 0.3 * torch.randn(50, 4), torch.randn(50), torch.tensor([7, 49, 7])


def exact_nll(features, weight, bias, target):
    return F.cross_entropy(F.linear(features, weight, bias), target, reduction="none")


@pytest.mark.parametrize("certain", [5, 50])
def test_the_sampled_softmax_is_exact_when_it_draws_everything(layer, certain):
    torch.testing.assert_close(sampled_nll(*layer, torch.arange(certain), 50), exact_nll(*layer))


def test_the_sampled_normaliser_is_unbiased(layer):
    draws = torch.stack([sampled_nll(*layer, torch.arange(5), 10).exp() for _ in range(1500)])
    assert draws.std(dim=0).min() > 0
    torch.testing.assert_close(draws.mean(dim=0), exact_nll(*layer).exp(), rtol=0.03, atol=0)
