"""Low-rank adapters (Hu et al., 2021), and filling a network for training or for inference.

Both fillers take a network that was built on the meta device, and a function that gives each
pretrained tensor by the network's own name for it.
"""

from collections.abc import Callable, Mapping

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.networks.pretrained.int8 import FrozenInt8Linear, Int8Linear
from fairseq_paraphrase.threads import in_two_threads

Read = Callable[[str], Tensor]
NARROWEST = 16  # outputs; a narrower layer is a classifier, which is trained whole and kept exact


class AdaptedLinear(nn.Module):
    """The frozen layer plus ``up @ down``. Only those two learn and are saved."""

    weight: Tensor
    bias: Tensor | None

    def __init__(self, weight: Tensor, bias: Tensor | None, rank: int) -> None:
        super().__init__()
        self.register_buffer("weight", weight, persistent=False)
        self.register_buffer("bias", bias, persistent=False)
        outputs, inputs = weight.shape
        self.down = nn.Parameter(torch.randn(rank, inputs) * inputs**-0.5)
        self.up = nn.Parameter(torch.zeros(outputs, rank))
        self.int8: FrozenInt8Linear | None = None

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.flatten(0, -2)
        frozen = self.int8(rows) if self.int8 else F.linear(rows, self.weight, self.bias)
        return frozen.addmm(F.linear(rows, self.down), self.up.T).unflatten(0, inputs.shape[:-1])


def use_int8_products(network: nn.Module) -> int:
    """For the frozen part of each adapted layer. Gives the number of such layers."""
    layers = [it for it in network.modules() if isinstance(it, AdaptedLinear)]
    for layer in layers:
        layer.int8 = FrozenInt8Linear(layer.weight, layer.bias)
    return len(layers)


def fill_for_training(network: nn.Module, pretrained: Read, rank: int) -> None:
    """At rank 0 everything learns. Otherwise the adapters, normalisations and classifiers do."""
    for name, module in list(network.named_modules()):
        tensors = {key: it.clone() for key, it in tensors_of(name, module, pretrained).items()}
        if rank and is_wide(module):
            network.set_submodule(name, AdaptedLinear(tensors["weight"], tensors.get("bias"), rank))
            continue
        for key, tensor in tensors.items():
            if rank and isinstance(module, nn.Embedding):
                delattr(module, key)
                module.register_buffer(key, tensor, persistent=False)
            else:
                setattr(module, key, nn.Parameter(tensor))


def fill_for_inference(
    network: nn.Module, pretrained: Read, trained: Mapping[str, Tensor], int8: bool
) -> None:
    """A layer at a time, so that an 8-bit network is never whole in 32 bits.

    Packing a layer uses one core, so two threads share the layers.
    """

    def read(name: str) -> Tensor:
        return trained[name] if name in trained else pretrained(name)

    def filled(name: str) -> nn.Module:
        tensors = tensors_of(name, module := network.get_submodule(name), read)
        if f"{name}.up" in trained:
            tensors["weight"] = merged(name, tensors["weight"], trained)
        if int8 and is_wide(module):
            return Int8Linear(tensors["weight"], tensors.get("bias"))
        for key, tensor in tensors.items():
            setattr(module, key, nn.Parameter(tensor, requires_grad=False))
        return module

    names = list(dict.fromkeys(it.rpartition(".")[0] for it, _ in network.named_parameters()))
    modules = in_two_threads(lambda own: list(map(filled, own)), names)
    for name, module in zip(names, modules, strict=True):
        network.set_submodule(name, module)
    network.eval()


def merged(name: str, weight: Tensor, trained: Mapping[str, Tensor]) -> Tensor:
    try:
        return weight.addmm(trained[f"{name}.up"].float(), trained[f"{name}.down"].float())
    except (KeyError, RuntimeError):
        raise InputError(f"the adapter does not fit its base ({name})") from None


def tensors_of(name: str, module: nn.Module, read: Read) -> dict[str, Tensor]:
    tensors = {}
    for key, wanted in module.named_parameters(recurse=False):
        tensors[key] = read(f"{name}.{key}").float()
        if tensors[key].shape != wanted.shape:
            raise InputError(f"the weights do not fit the settings ({name}.{key})")
    return tensors


def is_wide(module: nn.Module) -> bool:
    return isinstance(module, nn.Linear) and module.out_features >= NARROWEST
