"""The loss of the residual VQ-VAE: reconstruction, commitment, and the penalty on alpha."""

import math
from dataclasses import dataclass, field
from typing import Any

from fairseq.criterions import FairseqCriterion, register_criterion
from fairseq.dataclass import FairseqDataclass
from fairseq.logging import metrics
from torch import Tensor

from fairseq_paraphrase.errors import InputError, exit_on_input_error


def commitment_loss(vectors: Tensor, quantized: Tensor) -> Tensor:
    """The mean squared distance from the encoder's vectors to their codes, which stay put."""
    return (vectors.float() - quantized.detach().float()).square().mean()


def residual_penalty(alpha: Tensor) -> Tensor:
    """Section 3: alpha squared, which favours the quantised path."""
    return alpha.float().square()


@dataclass
class ResidualVqLossConfig(FairseqDataclass):
    alpha_weight: float = field(
        default=1.0, metadata={"help": "weight of alpha squared in the loss per token"}
    )
    commitment_weight: float = field(
        default=0.25, metadata={"help": "weight of the commitment in the loss per token"}
    )


@register_criterion("residual_vq_loss", dataclass=ResidualVqLossConfig)
class ResidualVqLoss(FairseqCriterion):
    """In training it adds the batch's vectors and their codes to ``sample["assignments"]``."""

    def __init__(self, task: Any, alpha_weight: float, commitment_weight: float) -> None:
        super().__init__(task)
        with exit_on_input_error():
            if not hasattr(task, "assignments"):
                raise InputError("--criterion residual_vq_loss needs --task vq_autoencoding")
            for name, value in {"alpha": alpha_weight, "commitment": commitment_weight}.items():
                if not 0 <= value < math.inf:
                    raise InputError(f"--{name}-weight must be 0 or more: {value}")
        self.alpha_weight, self.commitment_weight = alpha_weight, commitment_weight

    def forward(
        self, model: Any, sample: Any, reduce: bool = True
    ) -> tuple[Tensor, int, dict[str, Any]]:
        nll, quantization = model.reconstruct(sample["net_input"], sample["target"])
        loss, tokens = nll, sample["ntokens"]
        log = {"ntokens": tokens, "nsentences": len(sample["target"]), "nll_loss": nll.item()}

        if quantization is not None:
            vectors, quantized, indices, alpha = quantization
            commitment = commitment_loss(vectors, quantized)
            loss = nll + tokens * (
                self.alpha_weight * residual_penalty(alpha) + self.commitment_weight * commitment
            )
            if model.training:
                sample["assignments"].append((vectors.detach(), indices))
            figures = {
                "alpha": alpha.item(),
                "commitment": commitment.item(),
                "code_perplexity": model.encoder.codebook.perplexity(),
                "live_codes": model.encoder.codebook.live_share(),
            }
            log |= {name: tokens * value for name, value in figures.items()}
        return loss, tokens, log | {"loss": loss.item()}

    @classmethod
    def reduce_metrics(cls, logging_outputs: list[dict[str, Any]]) -> None:
        """Means over tokens; the two losses in bits, like fairseq's own."""
        tokens = sum(log["ntokens"] for log in logging_outputs)
        for name in ("loss", "nll_loss", "alpha", "commitment", "code_perplexity", "live_codes"):
            if tokens and name in logging_outputs[0]:
                unit = math.log(2) if name.endswith("loss") else 1
                mean = sum(log[name] for log in logging_outputs) / tokens / unit
                metrics.log_scalar(name, float(mean), float(tokens), round=4)

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True
