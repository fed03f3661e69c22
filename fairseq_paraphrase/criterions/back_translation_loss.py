"""The loss of unsupervised translation: equations 1 and 2 of Lample et al. (2018)."""

from typing import Any, ClassVar, NamedTuple

from fairseq.criterions import register_criterion
from fairseq.dataclass import FairseqDataclass
from torch import Tensor

from fairseq_paraphrase.criterions.base import Log, TaskCriterion, teacher_forced
from fairseq_paraphrase.tokenizers.vocabulary import PAD

DENOISING, BACK_TRANSLATION = "denoising_loss", "back_translation_loss"


class Exercise(NamedTuple):
    """Real sentences, to be rebuilt from their noisy copies or from their translations."""

    kind: str
    weight: float
    source: Tensor
    target: Tensor
    language: int  # of the target


def exercise_nll(model: Any, exercise: Exercise) -> Tensor:
    model.write_in(exercise.language)
    net_input = {"src_tokens": exercise.source}
    return model.token_nll(teacher_forced(net_input, exercise.target), exercise.target).sum()


@register_criterion(BACK_TRANSLATION, dataclass=FairseqDataclass)
class BackTranslationLoss(TaskCriterion):
    """Scores a batch to which the task has added its ``exercises``."""

    task_name = "unsupervised_translation"
    means: ClassVar = dict.fromkeys(["loss", DENOISING, BACK_TRANSLATION], "ntokens")

    def forward(self, model: Any, sample: Any, reduce: bool = True) -> tuple[Tensor, int, Log]:
        exercises = sample["exercises"]
        tokens = sum(int(it.target.ne(PAD).sum()) for it in exercises if it.kind == DENOISING)
        loss: Any = 0
        log: Log = {"ntokens": tokens, "nsentences": 2 * len(sample["target"])}
        for exercise in exercises:
            nll = exercise_nll(model, exercise)
            loss = loss + exercise.weight * nll
            log[exercise.kind] = log.get(exercise.kind, 0) + nll.item()
        return loss, tokens, log | {"loss": loss.item()}
