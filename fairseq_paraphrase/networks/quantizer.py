"""Vector quantisation with one moving-average codebook (van den Oord et al.)."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

# Vectors and codes that are compared at once. On a CPU their scores stay in the cache.
CPU_BLOCK, GPU_BLOCK = (1024, 1024), (2048, 65_536)
IDLE_PASSES = 20  # a code is dead when this many vectors per code have gone by without it


class Quantization(NamedTuple):
    vectors: Tensor  # N x D: each head of each latent that is no padding
    quantized: Tensor  # N x D: their nearest codes
    indices: Tensor  # N
    alpha: Tensor  # the weight of the continuous path


@torch.no_grad()
def nearest_codes(vectors: Tensor, codebook: Tensor) -> Tensor:
    """argmin_i |e - c_i|^2 for each row e, in fp32 also under mixed precision."""
    with torch.autocast(vectors.device.type, enabled=False):
        rows, columns = CPU_BLOCK if vectors.is_cpu else GPU_BLOCK
        squares = torch.linalg.vector_norm(codebook, dim=1).square_()
        parts = list(zip(codebook.split(columns), squares.split(columns), strict=True))
        return torch.cat([nearest_in(parts, block) for block in vectors.float().split(rows)])


def nearest_in(parts: list[tuple[Tensor, Tensor]], vectors: Tensor) -> Tensor:
    """``parts`` hold codes and their squared lengths."""

    def distances(rows: Tensor, codes: Tensor, squares: Tensor) -> Tensor:
        # |e|^2 is the same for all codes, which leaves |c|^2 - 2 e.c
        return squares.addmm(rows, codes.T, alpha=-2)

    if len(parts) == 1:
        return distances(vectors, *parts[0]).min(dim=1).indices
    # A minimum is vectorised and its place is not, so the place is sought in the best part alone.
    best = torch.stack([distances(vectors, *part).amin(dim=1) for part in parts]).argmin(dim=0)
    nearest = best * len(parts[0][0])
    for index in best.unique().tolist():
        own = best.eq(index)
        nearest[own] += distances(vectors[own], *parts[index]).min(dim=1).indices
    return nearest


def quantize(vectors: Tensor, codes: Tensor) -> tuple[Tensor, Tensor]:
    """The nearest code of each row (N x D), and its index (N)."""
    indices = nearest_codes(vectors, codes)
    return codes[indices].to(vectors.dtype), indices


def residual_mix(vectors: Tensor, quantized: Tensor, alpha: Tensor) -> Tensor:
    """z = alpha e + (1 - alpha) q(e), where q passes its gradient straight through to e."""
    straight_through = vectors + (quantized - vectors).detach()
    return alpha * vectors + (1 - alpha) * straight_through


def through_codebook(
    latents: Tensor, real: Tensor, codes: Tensor, alpha: Tensor
) -> tuple[Tensor, Quantization]:
    """Mixes each head of the latents (B x S x C) that are ``real`` with its nearest code."""
    heads = latents[real].view(-1, codes.size(1))
    found = Quantization(heads, *quantize(heads, codes), alpha)
    mixed = residual_mix(heads, found.quantized, alpha).to(latents.dtype)
    return latents.masked_scatter(real[:, :, None], mixed), found


class Codebook(nn.Module):
    """The codes in training. The task calls ``update`` once per optimizer step.

    The moving average of a code's vectors is kept as the code itself and a count, with no separate
    sum, so there is nothing stale that could pull a restarted code back.
    """

    codes: Tensor  # K x D
    counts: Tensor  # K: moving average of the vectors per update
    idle: Tensor  # K: vectors gone by since the code was last chosen or restarted
    updates: Tensor

    def __init__(self, size: int, width: int, decay: float) -> None:
        super().__init__()
        self.decay = decay
        self.lifetime = IDLE_PASSES * size
        self.register_buffer("codes", torch.randn(size, width))
        self.register_buffer("counts", torch.zeros(size))
        # All codes begin dead, so the first updates start the codebook from data.
        self.register_buffer("idle", torch.full((size,), self.lifetime))
        self.register_buffer("updates", torch.tensor(0))

    def _apply(self, fn: Callable[[Tensor], Tensor], *args: Any, **kwargs: Any) -> Any:
        """Follow the model to its device but not to half precision, where averages stall."""
        return super()._apply(lambda tensor: tensor.to(fn(tensor).device), *args, **kwargs)

    @torch.no_grad()
    def update(self, vectors: Tensor, indices: Tensor) -> None:
        """Equal arguments give bit-equal codebooks, which is what keeps ranks together."""
        finite = vectors.isfinite().all(dim=1)  # mixed precision overflows now and then
        vectors, indices = vectors[finite].float(), indices[finite]
        if len(vectors) == 0:
            return
        # Summed in sorted runs, because scattered additions have no fixed order on a GPU.
        ordered, order = indices.sort(stable=True)
        chosen, sizes = ordered.unique_consecutive(return_counts=True)
        sums = torch.segment_reduce(vectors[order], "sum", lengths=sizes)

        self.counts *= self.decay
        old, new = self.counts[chosen, None], (1 - self.decay) * sizes[:, None]
        self.codes[chosen] = (old * self.codes[chosen] + (1 - self.decay) * sums) / (old + new)
        self.counts[chosen] = (old + new).squeeze(1)
        self.idle += len(vectors)
        self.idle[chosen] = 0
        self.updates += 1
        self.restart_dead_codes(vectors)

    def restart_dead_codes(self, vectors: Tensor) -> None:
        """Move dead codes onto different vectors of the batch; any left over wait their turn."""
        dead = (self.idle >= self.lifetime).nonzero()[: len(vectors), 0]
        # Not the global generator: ranks with unequal batches have drawn unequally from it.
        generator = torch.Generator().manual_seed(int(self.updates))
        picks = torch.randperm(len(vectors), generator=generator)[: len(dead)]
        self.codes[dead] = vectors[picks.to(vectors.device)]
        self.counts[dead] = 0
        self.idle[dead] = 0

    def perplexity(self) -> float:
        """How many equally used codes would give the entropy of recent use."""
        shares = self.counts / self.counts.sum().clamp(min=1e-30)
        return float(torch.special.entr(shares).sum().exp())

    def live_share(self) -> float:
        """The share of codes that were chosen lately; being restarted does not count."""
        return float(((self.idle < self.lifetime) & (self.counts > 0)).float().mean())
