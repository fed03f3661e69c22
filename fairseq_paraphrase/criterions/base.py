"""What the losses share: each belongs to one task, checks its flags, and logs means."""

import math
from typing import Any, ClassVar

import torch.nn.functional as F
from fairseq.criterions import FairseqCriterion
from fairseq.logging import metrics
from fairseq.tasks import TASK_REGISTRY
from torch import Tensor

from fairseq_paraphrase import settings
from fairseq_paraphrase.errors import InputError, exit_on_input_error
from fairseq_paraphrase.tokenizers.vocabulary import EOS, PAD

Log = dict[str, Any]


def teacher_forced(net_input: dict[str, Tensor], target: Tensor) -> dict[str, Tensor]:
    """With the decoder's input for a right-padded target that the data loader has not seen."""
    prefixes = F.pad(target[:, :-1], (1, 0), value=EOS).where(target.ne(PAD), PAD)
    return net_input | {"prev_output_tokens": prefixes}


class TaskCriterion(FairseqCriterion):
    task_name: ClassVar[str]
    means: ClassVar[dict[str, str]]  # the sums in a batch's log, each with the key of its count

    def __init__(self, task: Any, cfg: Any) -> None:
        super().__init__(task)
        with exit_on_input_error():
            if not isinstance(task, own_task := TASK_REGISTRY[self.task_name]):
                raise InputError(f"--criterion {own_task.criterion} needs --task {self.task_name}")
            settings.check_rules(settings.dataclass_of(type(self)), cfg)
        self.cfg = cfg

    @classmethod
    def reduce_metrics(cls, logging_outputs: list[Log]) -> None:
        """Losses are in bits, like fairseq's own."""
        logs = logging_outputs
        for name, counted in cls.means.items():
            if logs and name in logs[0]:
                total, count = (float(sum(log[key] for log in logs)) for key in (name, counted))
                if count:  # zero where every rank had a dummy batch
                    unit = math.log(2) if name.endswith("loss") else 1
                    metrics.log_scalar(name, total / count / unit, count, round=4)

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True
