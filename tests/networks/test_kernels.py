"""The fast building blocks against torch's plain ones."""

import pytest
import torch
import torch.nn.functional as F
from fairseq.optim.adam import FairseqAdam
from hypothesis import given
from hypothesis import strategies as st
from omegaconf import OmegaConf

from fairseq_paraphrase.generators.native.shortlist import BLOCK, Shortlist, best_columns
from fairseq_paraphrase.networks import convolution, output_loss
from fairseq_paraphrase.networks.dropout import dropout
from fairseq_paraphrase.networks.weights import Dense
from fairseq_paraphrase.optimizer import FusedAdam


def random(*shapes):
    torch.manual_seed(1)
    return [torch.randn(shape, requires_grad=True) for shape in shapes]


def assert_same_with_gradients(found, expected, inputs):
    weights = torch.randn_like(expected)
    results = [(it, torch.autograd.grad(it, inputs, weights)) for it in (found, expected)]
    torch.testing.assert_close(*results, atol=2e-4, rtol=1e-4)


@given(st.integers(1, 70), st.integers(1, 5), st.booleans())
def test_a_convolution_is_torchs_at_any_length(steps, kernel, causal):
    inputs, weight, bias = tensors = random((steps, 2, 3), (kernel, 3, 4), (4,))
    before = kernel - 1 if causal else (kernel - 1) // 2
    padded = F.pad(inputs.permute(1, 2, 0), (before, kernel - 1 - before))
    expected = F.conv1d(padded, weight.permute(2, 1, 0), bias).permute(2, 0, 1)
    layer = convolution.Convolution(weight, bias)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(convolution, "LEAST_WORK", 0)
        assert_same_with_gradients(layer(inputs, before), expected, tensors)
    past = None
    for step in range(steps * causal):
        outputs, past = layer.step(past, inputs[step])
        torch.testing.assert_close(outputs, expected[step])


@given(st.integers(1, 20), st.integers(1, 100), st.sampled_from([1, 30]))
def test_the_fused_loss_is_the_cross_entropy(rows, cells, scale):
    features, weight, bias = tensors = random((rows, 4), (9, 4), (9,))
    target = torch.randint(9, (rows,))
    expected = F.cross_entropy(F.linear(scale * features, weight, bias), target, reduction="none")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(output_loss, "BLOCK_CELLS", cells)
        found = output_loss.exact_nll(scale * features, weight, bias, target)
    assert_same_with_gradients(found, expected, tensors)


@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_dropout_drops_its_share_at_every_place_and_keeps_the_mean(rate):
    torch.manual_seed(1)
    values = dropout(torch.ones(50_001, 4), rate)
    assert values.eq(0).float().mean(dim=0).tolist() == pytest.approx([rate] * 4, abs=0.01)
    assert values.mean().item() == pytest.approx(1, abs=0.01)


@given(st.integers(1, 40), st.integers(1, 20))
def test_the_best_columns_are_those_of_topk(blocks, count):
    (scores,) = random((3, BLOCK * blocks))
    assert best_columns(scores, count)[1].equal(scores.topk(count).indices)


@given(st.lists(st.lists(st.integers(1, 29), min_size=4, max_size=4), min_size=1, max_size=4))
@torch.no_grad()
def test_a_shortlist_holds_the_commonest_tokens_and_each_sentences_own(sentences):
    features, weight, bias = random((len(sentences), 5), (30, 5), (30,))
    shortlist = Shortlist(Dense(weight, bias), torch.tensor(sentences), 30, common=10)
    logits = shortlist.logits(features)
    tokens = shortlist.tokens(torch.arange(logits.size(1)).expand_as(logits))
    for own, row, ids, whole in zip(
        sentences, logits, tokens, F.linear(features, weight, bias), strict=True
    ):
        assert sorted(ids[row.isfinite()].tolist()) == sorted({*range(10), *own})
        torch.testing.assert_close(row[row.isfinite()], whole[ids[row.isfinite()]])


def test_fused_adam_takes_the_steps_of_fairseqs():
    flags = {"lr": [0.1], "adam_betas": "(0.9, 0.98)", "adam_eps": 1e-8, "weight_decay": 0.1}
    results = []
    for kind in (FusedAdam, FairseqAdam):
        (weight,) = random((5, 3))
        optimizer = kind(OmegaConf.create(flags | {"fp16_adam_stats": False}), [weight])
        for _ in range(5):
            weight.grad = torch.randn(5, 3)
            optimizer.step()
        results.append(weight)
    torch.testing.assert_close(*results, atol=1e-4, rtol=0)
