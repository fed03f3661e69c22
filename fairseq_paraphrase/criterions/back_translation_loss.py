"""The loss of unsupervised translation: equations 1 and 2 of Lample et al. (2018)."""

import math
from typing import Any, NamedTuple

from fairseq.criterions import FairseqCriterion, register_criterion
from fairseq.dataclass import FairseqDataclass
from fairseq.logging import metrics
from torch import Tensor, nn

from fairseq_paraphrase.errors import InputError, exit_on_input_error
from fairseq_paraphrase.tokenizers.vocabulary import EOS, PAD

DENOISING, BACK_TRANSLATION = "denoising_loss", "back_translation_loss"


class Exercise(NamedTuple):
    """Real sentences, to be rebuilt from their noisy copies or from their translations."""

    kind: str
    weight: float
    source: Tensor
    target: Tensor
    language: int  # of the target


def exercise_nll(model: Any, exercise: Exercise) -> Tensor:
    source, target = exercise.source, exercise.target
    prefixes = nn.functional.pad(target[:, :-1], (1, 0), value=EOS).where(target.ne(PAD), PAD)
    model.write_in(exercise.language)
    net_input = {"src_tokens": source, "prev_output_tokens": prefixes}
    return model.token_nll(net_input, target).sum()


@register_criterion(BACK_TRANSLATION, dataclass=FairseqDataclass)
class BackTranslationLoss(FairseqCriterion):
    """Scores a batch to which the task has added its ``exercises``."""

    def __init__(self, task: Any) -> None:
        super().__init__(task)
        with exit_on_input_error():
            if not hasattr(task, "exercises"):
                raise InputError(
                    f"--criterion {BACK_TRANSLATION} needs --task unsupervised_translation"
                )

    def forward(self, model: Any, sample: Any, reduce: bool = True) -> tuple[Any, int, Any]:
        exercises = sample["exercises"]
        tokens = sum(int(it.target.ne(PAD).sum()) for it in exercises if it.kind == DENOISING)
        loss: Any = 0
        log: dict[str, float] = {"ntokens": tokens, "nsentences": 2 * len(sample["target"])}
        for exercise in exercises:
            nll = exercise_nll(model, exercise)
            loss = loss + exercise.weight * nll
            log[exercise.kind] = log.get(exercise.kind, 0) + nll.item()
        return loss, tokens, log | {"loss": loss.item()}

    @classmethod
    def reduce_metrics(cls, logging_outputs: list[dict[str, Any]]) -> None:
        """In bits per token, like fairseq's own."""
        tokens = sum(log["ntokens"] for log in logging_outputs)
        for name in ("loss", DENOISING, BACK_TRANSLATION):
            if tokens and name in logging_outputs[0]:
                mean = sum(log[name] for log in logging_outputs) / tokens / math.log(2)
                metrics.log_scalar(name, float(mean), float(tokens), round=4)

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True
