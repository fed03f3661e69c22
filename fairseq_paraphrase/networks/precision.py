"""Matrix products in bfloat16, on the CPUs that have instructions for them.

There they are two to four times as fast as in float32. Elsewhere torch emulates them, slowly.
Only training uses them: a search changes its shapes too often to repay compiling their kernels.
"""

import os

import torch

LEAST_WIDTH = 96  # of a network; below it, converting costs more than the products save
KERNELS = "64"  # about what one update uses


def keep_few_kernels() -> None:
    """oneDNN compiles a kernel for each shape and keeps 1,024, which is a gigabyte of old batches.

    It reads these variables at its first product.
    """
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(name, KERNELS)


def has_fast_bfloat16() -> bool:
    return torch.backends.mkldnn.is_available() and torch.cpu._is_avx512_bf16_supported()


def reduced() -> torch.dtype | None:
    """The type of the CPU's products, inside ``torch.autocast``."""
    return torch.get_autocast_dtype("cpu") if torch.is_autocast_enabled("cpu") else None
