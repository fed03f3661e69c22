"""The validation results in what fairseq-train printed, as JSON or in its plain format."""

import json
import math
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats.text import read_lines

VALID = re.compile(r"(?:\| valid \| |\[valid\]\[INFO\] - )(.+)")  # the second is Hydra's


def read_validations(path: Path) -> dict[float, dict[str, float]]:
    """The numbers of each validation, by update. Where a resumed run repeats one, the last."""
    found = {}
    for match in filter(None, map(VALID.search, read_lines(path))):
        values = {}
        for key, value in fields(match[1]).items():
            with suppress(ValueError, TypeError):
                if math.isfinite(number := float(value)):
                    values[key.removeprefix("valid_")] = number
        if "num_updates" in values:
            found[values["num_updates"]] = values
    if not found:
        raise InputError(f"{path}: holds no validation results of fairseq-train")
    return dict(sorted(found.items()))


def fields(line: str) -> dict[str, Any]:
    if not line.startswith("{"):
        return dict(part.partition(" ")[::2] for part in line.split(" | "))
    try:
        return dict(json.loads(line))
    except ValueError:  # a run that was killed in mid-line
        return {}
