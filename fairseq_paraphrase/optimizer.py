"""``--optimizer fused_adam``: fairseq's Adam, with torch's kernel that takes one pass for seven."""

from typing import Any

import torch
from fairseq.optim import FairseqOptimizer, register_optimizer
from fairseq.optim.adam import FairseqAdam, FairseqAdamConfig


@register_optimizer("fused_adam", dataclass=FairseqAdamConfig)
class FusedAdam(FairseqAdam):
    """It adds epsilon after the bias correction and not before, which shows in the first steps."""

    def __init__(self, cfg: FairseqAdamConfig, params: Any) -> None:
        FairseqOptimizer.__init__(self, cfg)
        self._optimizer = torch.optim.AdamW(params, **self.optimizer_config, fused=True)

    @property
    def supports_flat_params(self) -> bool:
        """``--fp16`` puts all weights in one tensor, which changes nothing for Adam."""
        return True
