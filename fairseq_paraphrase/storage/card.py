"""The model card: what a model was trained on, how, and how well it does."""

import re
from collections.abc import Mapping
from typing import Any

from fairseq_paraphrase import __version__
from fairseq_paraphrase.storage.stored_model import StoredModel

FRONT = """---
library_name: fairseq-paraphrase
tags: [paraphrase]
---

# Paraphraser

A `{arch}` made with fairseq-paraphrase {version}. It knows only the kind of text that it was
trained on, and can change or lose part of the meaning. The terms of its training data apply.

```python
from fairseq_paraphrase import Paraphraser

Paraphraser.load("path/to/this/folder").paraphrase("Your sentence.", n=3)
```
"""


def model_card(model: StoredModel, sections: Mapping[str, str]) -> str:
    """Sections hold users' text, so they are set as code and never read as Markdown."""
    parts = [FRONT.format(arch=model.networks["generator"]["arch"], version=__version__)]
    for title, text in sections.items():
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
        parts.append(f"## {title}\n\n{fence}text\n{text}\n{fence}\n")
    return "\n".join(parts)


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
    updates = (state.get("optimizer_history") or [{}])[-1].get("num_updates", 0)
    score, metric = extra.get("val_loss"), setting("checkpoint", "best_checkpoint_metric")
    validation = "Not validated." if score is None else f"Validation {metric}: {score}."
    return {
        "Data": data,
        "Training": f"fairseq-train {command} ...\n{updates:,} updates",
        "Scores": f"{validation} No test scores were taken; see fairseq-paraphrase evaluate.",
    }
