"""A convolution over time, with about half the multiplications on a CPU.

This is Winograd's minimal filtering (Lavin and Gray, 2016): for a kernel of 3, m outputs take
m + 2 matrix products in place of 3 m. The result differs by rounding only.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

KERNEL = 3
POINTS = (0, 1, -1, 2, -0.5, 0.5, -2)  # with infinity; more of them would cost precision
TILES = (3, 4, 5, 6)
MOST_STEPS = 64  # the transforms are dense, so their cost grows with the square of the length
LEAST_WORK = 50_000  # inputs; below this, transforming the weights costs more than is saved


class Transforms(NamedTuple):
    inputs: Tensor  # points * tiles x T
    weights: Tensor  # points x KERNEL
    outputs: Tensor  # T x points * tiles


class Convolution(NamedTuple):
    weight: Tensor  # K x C x D
    bias: Tensor  # D

    def __call__(self, inputs: Tensor, before: int) -> Tensor:
        return convolve(inputs, self.weight, self.bias, before)

    def step(self, past: Tensor | None, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """For one more step of B x C: the causal output, and what the next step needs as past."""
        window = inputs if past is None else torch.cat([past, inputs], dim=1)
        taps = self.weight.flatten(0, 1)
        outputs = torch.addmm(self.bias, window, taps[-window.size(1) :])
        return outputs, window[:, inputs.size(1) :] if window.size(1) == len(taps) else window


def convolve(inputs: Tensor, weight: Tensor, bias: Tensor, before: int) -> Tensor:
    """T x B x C to T x B x D, by a kernel (K x C x D) that starts ``before`` steps back."""
    steps, batch, _ = inputs.shape
    if inputs.is_cpu and inputs.dtype == torch.bfloat16:  # too coarse for Winograd's transforms
        padded = F.pad(inputs, (0, 0, 0, 0, before, len(weight) - 1 - before))
        windows = torch.cat([padded[tap : tap + steps] for tap in range(len(weight))], dim=2)
        return torch.addmm(bias, windows.flatten(0, 1), weight.flatten(0, 1)).view(steps, batch, -1)
    if not suits_winograd(inputs, weight):
        padding = max(before, len(weight) - 1 - before)
        outputs = torch.conv_tbc(inputs.contiguous(), weight, bias, padding)
        return outputs[padding - before :][:steps]
    transform = transforms(steps, before)
    points = len(transform.weights)
    left = (transform.inputs @ inputs.flatten(1)).view(points, -1, weight.size(1))
    right = (transform.weights @ weight.flatten(1)).view(points, *weight.shape[1:])
    products = left.bmm(right).view(len(transform.inputs), -1)
    return torch.addmm(bias.repeat(batch), transform.outputs, products).view(steps, batch, -1)


def suits_winograd(inputs: Tensor, weight: Tensor) -> bool:
    return (
        inputs.is_cpu
        and inputs.dtype == torch.float32
        and len(weight) == KERNEL
        and len(inputs) <= MOST_STEPS
        and inputs.numel() >= LEAST_WORK
    )


@cache
def transforms(steps: int, before: int) -> Transforms:
    """For a whole sentence, with its tiling and its zero padding built in."""
    tile = min(TILES, key=lambda size: -(-steps // size) * (size + KERNEL - 1))
    tiles, points = -(-steps // tile), tile + KERNEL - 1

    def powers(count: int) -> np.ndarray:
        finite = np.vander(np.array(POINTS[: points - 1], dtype=float), count, increasing=True)
        return np.vstack([finite, np.eye(count)[-1]])

    inputs = np.zeros((points, tiles, tiles * tile + KERNEL - 1))
    outputs = np.zeros((tiles * tile, points, tiles))
    for index, start in enumerate(range(0, steps, tile)):
        inputs[:, index, start : start + points] = np.linalg.inv(powers(points)).T
        outputs[start : start + tile, :, index] = powers(tile).T
    matrices = (
        inputs[:, :, before : before + steps].reshape(-1, steps),
        powers(KERNEL),
        outputs[:steps].reshape(steps, -1),
    )
    with torch.inference_mode(False):  # they are cached, and training may use them later
        return Transforms(*(torch.tensor(matrix, dtype=torch.float32) for matrix in matrices))
