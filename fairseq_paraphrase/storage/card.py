"""The model card: what a model was trained on, how, and how well it does."""

import re
from collections.abc import Mapping
from typing import Any

from fairseq_paraphrase import __version__
from fairseq_paraphrase.errors import counted
from fairseq_paraphrase.schedule import Phase, Schedule
from fairseq_paraphrase.storage.stored_model import StoredModel

FRONT = """---
library_name: fairseq-paraphrase
tags: [paraphrase]
---

# Paraphraser

A `{arch}` model made with fairseq-paraphrase {version}. It knows only the kind of text that it was
trained on, and can change or lose part of the meaning. The terms of its training data apply.

```python
from fairseq_paraphrase import Paraphraser

Paraphraser.load("path/to/this/folder").paraphrase("Your sentence.", n=3)
```
"""


def model_card(model: StoredModel, sections: Mapping[str, str]) -> str:
    """Sections hold users' file names and flags, so they are set as code, and not as Markdown."""
    parts = [FRONT.format(arch=model.networks["generator"]["arch"], version=__version__)]
    for title, text in sections.items():
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
        parts.append(f"## {title}\n\n{fence}text\n{text}\n{fence}\n")
    return "\n".join(parts)


def updates_of(state: Mapping[str, Any]) -> int:
    return int((state.get("optimizer_history") or [{}])[-1].get("num_updates", 0))


def training_history(state: Mapping[str, Any]) -> str:
    """What a checkpoint's weights went through, which can be less than its run had planned."""
    text, task = f"The weights had {counted(updates_of(state), 'update')}.", state["cfg"]["task"]
    if "adversarial_rounds" not in task:
        return text
    position = state["extra_state"]["train_iterator"]
    # At the end of an epoch fairseq stores the start of the next.
    unfinished = position["iterations_in_epoch"] > 0
    begun = position["epoch"] - (not unfinished)
    schedule = Schedule(
        task["generator_pretrain_epochs"],
        task["discriminator_pretrain_epochs"],
        task["adversarial_rounds"],
    )

    def count(phase: Phase, epochs: int, noun: str) -> str:
        if not epochs:
            return f"no {noun}"
        in_part = unfinished and schedule.phase(begun) is phase
        return counted(epochs, noun) + (" (the last one in part)" if in_part else "")

    plain = count(Phase.GENERATOR_PRETRAINING, min(begun, schedule.generator_epochs), "epoch")
    rounds = count(Phase.ADVERSARIAL_GENERATOR, schedule.rounds_begun(begun), "adversarial round")
    return f"{text} The generator had {plain} of maximum likelihood and {rounds}."


def checkpoint_sections(state: Mapping[str, Any], data: str) -> dict[str, str]:
    """What a checkpoint itself tells of its run. It does not keep the command as typed."""
    extra = state.get("extra_state") or {}

    def setting(group: str, name: str = "_name") -> Any:
        return (state["cfg"].get(group) or {}).get(name)

    flags = {
        "task": setting("task"),
        "arch": setting("model", "arch") or setting("model"),
        "criterion": setting("criterion"),
        "optimizer": setting("optimizer"),
        "lr-scheduler": setting("lr_scheduler"),
        "lr": (setting("optimization", "lr") or [None])[0],
        "max-tokens": setting("dataset", "max_tokens"),
        "batch-size": setting("dataset", "batch_size"),
        "seed": setting("common", "seed"),
    }
    command = " ".join(f"--{name} {value}" for name, value in flags.items() if value is not None)
    score, metric = extra.get("val_loss"), setting("checkpoint", "best_checkpoint_metric")
    validation = "Not validated." if score is None else f"Validation {metric}: {score}."
    return {
        "Data": data,
        "Training": f"fairseq-train {command} ...",
        "Weights": training_history(state),
        "Scores": f"{validation} No test scores were taken; see fairseq-paraphrase evaluate.",
    }
