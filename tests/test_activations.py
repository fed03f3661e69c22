"""Our GELU gives torch's values, from so few shapes that torch's kernels do not pile up."""

import pytest
import torch
import torch.nn.functional as F

from fairseq_paraphrase.networks.pretrained.activations import BLOCK_ROWS, gelu


@pytest.mark.parametrize("shape", [(1, 48), (65, 48), (7, 31, 48), (200, 1, 48)])
def test_values_and_gradients_are_those_of_torch(shape):
    states = torch.randn(shape, generator=torch.Generator().manual_seed(1)).requires_grad_()
    wanted = F.gelu(states)
    assert torch.equal(gelu(states.detach().clone()), wanted)
    ours, theirs = (torch.autograd.grad(it.sum(), states)[0] for it in (gelu(states), wanted))
    assert torch.equal(ours, theirs)


def test_ever_new_batches_bring_no_new_shapes():
    with torch.profiler.profile(record_shapes=True) as profile:
        for sentences in range(1, 30):
            for tokens in range(1, 12):
                gelu(torch.ones(sentences, tokens, 4))
    shapes = {str(it.input_shapes) for it in profile.events() if "gelu" in it.name}
    assert 0 < len(shapes) <= BLOCK_ROWS
