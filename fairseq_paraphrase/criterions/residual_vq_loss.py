"""The loss of the residual VQ-VAE: reconstruction, commitment, and the penalty on alpha."""

from dataclasses import dataclass
from typing import Any, ClassVar

from fairseq.criterions import register_criterion
from fairseq.dataclass import FairseqDataclass
from torch import Tensor

from fairseq_paraphrase import settings
from fairseq_paraphrase.criterions.base import Log, TaskCriterion


def commitment_loss(vectors: Tensor, quantized: Tensor) -> Tensor:
    """The mean squared distance from the encoder's vectors to their codes, which stay put."""
    return (vectors.float() - quantized.detach().float()).square().mean()


def residual_penalty(alpha: Tensor) -> Tensor:
    """Section 3: alpha squared, which favours the quantised path."""
    return alpha.float().square()


@dataclass
class ResidualVqLossConfig(FairseqDataclass):
    alpha_weight: float = settings.weight(1.0, "weight of alpha squared in the loss per token")
    commitment_weight: float = settings.weight(0.25, "weight of the commitment per token")


@register_criterion("residual_vq_loss", dataclass=ResidualVqLossConfig)
class ResidualVqLoss(TaskCriterion):
    """In training it adds the batch's vectors and their codes to ``sample["assignments"]``."""

    task_name = "vq_autoencoding"
    means: ClassVar = dict.fromkeys(
        ["loss", "nll_loss", "alpha", "commitment", "code_perplexity", "live_codes"], "ntokens"
    )

    def forward(self, model: Any, sample: Any, reduce: bool = True) -> tuple[Tensor, int, Log]:
        nll, quantization = model.reconstruct(sample["net_input"], sample["target"])
        loss, tokens = nll, sample["ntokens"]
        log = {"ntokens": tokens, "nsentences": len(sample["target"]), "nll_loss": nll.item()}

        if quantization is not None:
            vectors, quantized, indices, alpha = quantization
            commitment = commitment_loss(vectors, quantized)
            loss = loss + tokens * self.cfg.alpha_weight * residual_penalty(alpha)
            loss = loss + tokens * self.cfg.commitment_weight * commitment
            if model.training:
                sample["assignments"].append((vectors.detach(), indices))
            figures = {
                "alpha": alpha.item(),
                "commitment": commitment.item(),
                "code_perplexity": model.codebook.perplexity(),
                "live_codes": model.codebook.live_share(),
            }
            log |= {name: tokens * value for name, value in figures.items()}
        return loss, tokens, log | {"loss": loss.item()}
