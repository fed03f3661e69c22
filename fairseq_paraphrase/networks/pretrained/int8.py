"""Dense layers with 8-bit products, about twice as fast as float32 ones on an x86 CPU."""

from typing import Any

import torch
from torch import Tensor, nn

from fairseq_paraphrase.quiet import quietly

# Without VNNI a CPU adds two products in 16 bits, which weights of 7 bits cannot overflow.
LARGEST_WEIGHT, LARGEST_INPUT, ZERO_POINT = 63, 127, 128
TINY = 1e-30


def is_available(device: torch.device) -> bool:
    return device.type == "cpu" and torch.backends.quantized.engine in ("x86", "fbgemm")


class Int8Linear(nn.Module):
    """Each row of the input has a scale of its own, so no row depends on the rest of its batch."""

    def __init__(self, weight: Tensor, bias: Tensor | None = None) -> None:
        super().__init__()
        weight, scales = scaled(weight.detach().float(), LARGEST_WEIGHT)
        rounded = weight.round_().to(torch.int8).contiguous()
        zeros = torch.zeros(len(weight), dtype=torch.long)
        with quietly():  # torch announces the end of quantised tensors
            # torch.quantize_per_channel takes eight times as long.
            whole = torch._make_per_channel_quantized_tensor(rounded, scales[:, 0], zeros, 0)
        self.packed = torch.ops.quantized.linear_prepack(whole, None)
        self.bias = None if bias is None else bias.detach().float().clone()

    def forward(self, inputs: Tensor) -> Tensor:
        return self.product(*scaled(inputs))

    def product(self, inputs: Tensor, scale: Tensor) -> Tensor:
        product = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32
        outputs = product(inputs, 1.0, ZERO_POINT, self.packed)
        if self.bias is None:
            return outputs.mul_(scale)
        return torch.addcmul(self.bias, outputs, scale, out=outputs)


def scaled(rows: Tensor, largest: int = LARGEST_INPUT) -> tuple[Tensor, Tensor]:
    """Rows whose greatest magnitude is ``largest``, and what each was divided by."""
    sizes = rows.abs()
    scale = sizes.amax(dim=-1, keepdim=True).clamp_(min=TINY).div_(largest)
    return torch.div(rows, scale, out=sizes), scale


def all_of(inputs: Tensor, *layers: Any) -> list[Tensor]:
    """Each layer's output. Those with 8-bit products share the scaling of the input."""
    if not all(isinstance(it, Int8Linear) for it in layers):
        return [layer(inputs) for layer in layers]
    shared = scaled(inputs)
    return [layer.product(*shared) for layer in layers]


class FrozenInt8Linear(nn.Module):
    """Passes gradients on to its input, also in 8 bits, and learns nothing itself."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.there, self.back = Int8Linear(weight, bias), Int8Linear(weight.T)

    def forward(self, inputs: Tensor) -> Tensor:
        return BothWays.apply(inputs, self)


class BothWays(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, layer: FrozenInt8Linear) -> Tensor:
        ctx.layer = layer
        return layer.there(inputs)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return ctx.layer.back(gradients[0]), None
