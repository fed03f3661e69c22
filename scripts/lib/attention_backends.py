"""Whether attention in half precision pays for each new shape, as cuDNN's does to build a graph.

A search attends to one more token at every step. So this times a search's shapes twice: if the
first pass is much slower only while cuDNN is allowed, the search should leave cuDNN out.
"""

import time

import torch
import torch.nn.functional as F
from tabulate import tabulate
from torch.nn.attention import SDPBackend, sdpa_kernel

from fairseq_paraphrase.devices import choose_device

STEPS, HEADS, WIDTH = 40, 8, 64
OTHERS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


def milliseconds_a_step(rows: int, device: torch.device) -> float:
    memory = torch.randn(rows, HEADS, STEPS, WIDTH, device=device, dtype=torch.float16)
    memory.sum().item()
    start = time.perf_counter()
    for length in range(1, STEPS + 1):
        past = memory[:, :, :length].contiguous()
        mixed = F.scaled_dot_product_attention(memory[:, :, :1], past, past)
    mixed.sum().item()  # waits for a GPU
    return 1000 * (time.perf_counter() - start) / STEPS


def main() -> None:
    device, table = choose_device(), []
    milliseconds_a_step(1, device)  # loads the libraries
    table.append(["torch's choice", *(milliseconds_a_step(64, device) for _ in range(2))])
    with sdpa_kernel(OTHERS):
        table.append(["without cuDNN", *(milliseconds_a_step(72, device) for _ in range(2))])
    print(tabulate(table, [f"ms a step on {device}", "new shapes", "known shapes"], floatfmt=".3f"))


if __name__ == "__main__":
    main()
