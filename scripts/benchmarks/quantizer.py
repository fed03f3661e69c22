"""A quantiser's training step at the paper's size: search, loss, gradient and moving averages."""

import json
import resource
import sys
import time
from collections.abc import Callable
from functools import partial

import psutil
import torch
import torch.nn.functional as F
from torch import Tensor

from benchmarks.bench import Bench
from benchmarks.measure import GPU, Report, run_module
from fairseq_paraphrase.networks.quantizer import Codebook, quantize, residual_mix

CODES, WIDTH, DECAY, COMMITMENT = 65_536, 256, 0.999, 0.25
VECTORS = 32 * 16 * 2  # sentences, positions and heads
DEVICE = "cuda" if GPU else "cpu"


def compare(bench: Bench, report: Report) -> None:
    steps = bench.sizes.updates // 4 + 1
    contenders = {name: partial(run_module, "quantizer", name, steps) for name in STEPS}
    report.race(contenders, "steps", bench.sizes.turns)
    report.compare("quantizer_vs_library", *contenders)
    report.compare("quantizer_memory_vs_library", "quantizer", "quantizer_library", "megabytes")


def our_step() -> Callable[[Tensor], None]:
    codebook = Codebook(CODES, WIDTH, DECAY).to(DEVICE)

    def step(vectors: Tensor) -> None:
        quantized, indices = quantize(vectors, codebook.codes)
        mixed = residual_mix(vectors, quantized, vectors.new_zeros(()))
        (mixed.mean() + COMMITMENT * F.mse_loss(vectors, quantized)).backward()
        codebook.update(vectors.detach(), indices)

    return step


def library_step() -> Callable[[Tensor], None]:
    from vector_quantize_pytorch import VectorQuantize

    settings = {"decay": DECAY, "commitment_weight": COMMITMENT, "rotation_trick": False}
    quantizer = VectorQuantize(WIDTH, CODES, **settings).to(DEVICE)

    def step(vectors: Tensor) -> None:
        quantized, _, loss = quantizer(vectors[None])
        (quantized.mean() + loss).backward()

    return step


STEPS = {"quantizer": our_step, "quantizer_library": library_step}


def main(name: str, count: str) -> None:
    """The memory is the peak over what the process holds with its imports done."""
    import vector_quantize_pytorch  # noqa: F401

    before = psutil.Process().memory_info().rss
    step, seconds = STEPS[name](), []
    for _ in range(1 + int(count)):
        vectors = torch.randn(VECTORS, WIDTH, device=DEVICE, requires_grad=True)
        start = time.perf_counter()
        step(vectors)
        vectors.sum().item()  # waits for a GPU
        seconds.append(time.perf_counter() - start)
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit - before
    run = {
        "rate": int(count) / sum(seconds[1:]),
        "megabytes": (torch.cuda.max_memory_allocated() if GPU else peak) / 2**20,
        "operations": 2 * VECTORS * CODES * WIDTH,
    }
    print(json.dumps(run))


if __name__ == "__main__":
    main(*sys.argv[1:])
