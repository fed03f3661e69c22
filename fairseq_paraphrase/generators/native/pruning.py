"""When finished sentences leave a batch."""

from torch import Tensor

STEPS_BETWEEN_LOOKS = {"cpu": 1}  # a look makes the host wait for a GPU, so there they are rare
RARELY = 8
LEAST_SHARE = 1 / 12  # of a batch, that is worth copying all the rest for


def remaining(finished: Tensor, step: int) -> Tensor | None:
    """The sentences to go on with, or None where the batch stays as it is."""
    if (step + 1) % STEPS_BETWEEN_LOOKS.get(finished.device.type, RARELY):
        return None
    (unfinished,) = (~finished).nonzero(as_tuple=True)
    return unfinished if len(unfinished) <= (1 - LEAST_SHARE) * len(finished) else None
