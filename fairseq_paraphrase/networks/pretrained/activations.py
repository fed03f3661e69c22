"""The activations of feed-forward layers. Outside training they may overwrite their input."""

from collections.abc import Callable
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor

BLOCK_ROWS = 64


def gelu(states: Tensor) -> Tensor:
    """On a CPU, torch compiles and keeps a kernel for each shape that it meets.

    That is slow, and the kernels fragment the heap without end. Blocks have few shapes.
    """
    if states.requires_grad or not states.is_cpu:
        return F.gelu(states)
    for block in states.view(-1, states.size(-1)).split(BLOCK_ROWS):
        torch.ops.aten.gelu_(block)
    return states


ACTIVATE: dict[str, Callable[[Tensor], Tensor]] = {
    "gelu": gelu,
    "gelu_new": partial(F.gelu, approximate="tanh"),
    "relu": F.relu,
}
