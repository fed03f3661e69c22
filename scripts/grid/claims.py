"""The paper's two claims: its rounds are quicker, and its gradients vary less.

Each objective has the same pre-trained generator, its own pre-trained discriminator, and the same
batches. No weight is updated.
"""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from fairseq_paraphrase.quiet import quietly
from fairseq_paraphrase.schedule import Phase
from grid import recipes
from grid.cells import Split

DRAWS = 2  # of each batch's gradient


class Spread(NamedTuple):
    """Variances, summed over the weights and divided by the mean gradient's squared length."""

    total: float
    within_batches: float


def spread(gradients: Tensor) -> Spread:
    """``gradients`` is batches x draws x weights. Dividing makes the objectives' scales alike.

    A batch's own mean gradient is the signal: the mean over all batches is near 0 once a model has
    converged. Products of two draws estimate its squared length without the noise.
    """
    within = gradients.var(dim=1).sum(dim=1).mean()
    signal = gradients.square().sum(dim=2).mean() - within
    total = gradients.var(dim=0).sum(dim=1).mean()
    return Spread(float(total / signal), float(within / signal))


class Contender:
    def __init__(self, split: Split, name: str) -> None:
        system, start = recipes.SYSTEMS[name], split.before_rounds(name)
        arguments = split.arguments(system, recipes.second_stage(split.scale, system))
        with quietly():
            from fairseq import options, tasks
            from fairseq.dataclass.utils import convert_namespace_to_omegaconf

            import fairseq_paraphrase.plugin  # noqa: F401

            given = [arguments[0], *arguments[3:]]  # without --user-dir: the plugin is imported
            args = options.parse_args_and_arch(options.get_training_parser(), list(map(str, given)))
            self.cfg = convert_namespace_to_omegaconf(args)
            self.task = tasks.setup_task(self.cfg.task)
            self.model = self.task.build_model(self.cfg.model)
            self.model.load_state_dict(torch.load(start, map_location="cpu")["model"])
            self.criterion = self.task.build_criterion(self.cfg.criterion)
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        self.model.to(self.device).train()
        adversarial = Phase.ADVERSARIAL_GENERATOR
        self.phase = adversarial if system.objective else Phase.GENERATOR_PRETRAINING

    def batches(self, count: int) -> list[Any]:
        from fairseq.utils import apply_to_sample

        sizes = self.cfg.dataset.max_tokens, self.cfg.dataset.batch_size
        with quietly():
            self.task.load_dataset("train")
            epochs = self.task.get_batch_iterator(self.task.dataset("train"), *sizes)
            chosen = zip(range(count), epochs.next_epoch_itr(), strict=False)
            return [apply_to_sample(lambda it: it.to(self.device), batch) for _, batch in chosen]

    def gradient(self, batch: Any, phase: Phase) -> tuple[Tensor, float]:
        """And the seconds that it took."""
        self.model.zero_grad(set_to_none=True)
        start = time.perf_counter()
        loss, size, _ = self.criterion(self.model, self.task.with_fakes(batch, self.model, phase))
        (loss / size).backward()
        parts = [it.grad.flatten() for it in self.model.parameters() if it.grad is not None]
        return torch.cat(parts).cpu(), time.perf_counter() - start


def measure(split: Split, names: Sequence[str], count: int) -> dict[str, dict[str, float]]:
    """The contenders take turns on each batch, so a busy machine slows them alike."""
    contenders = {name: Contender(split, name) for name in names}
    batches = contenders[names[0]].batches(count)
    torch.manual_seed(1)
    gradients: dict[str, list[Tensor]] = {name: [] for name in names}
    seconds = {name: {"generator": 0.0, "discriminator": 0.0} for name in names}
    for batch in batches:
        for name, contender in contenders.items():
            draws, times = zip(
                *(contender.gradient(batch, contender.phase) for _ in range(DRAWS)), strict=True
            )
            gradients[name].append(torch.stack(draws))
            seconds[name]["generator"] += min(times) / len(batches)
            if contender.phase is Phase.ADVERSARIAL_GENERATOR:
                _, taken = contender.gradient(batch, Phase.ADVERSARIAL_DISCRIMINATOR)
                seconds[name]["discriminator"] += taken / len(batches)
    return {name: seconds[name] | spread(torch.stack(gradients[name]))._asdict() for name in names}
