"""Declaring, reading and checking the flags of tasks, models and criterions."""

import math
from collections.abc import Callable
from dataclasses import asdict, field, fields
from typing import Any, TypeVar

from fairseq.data import Dictionary
from fairseq.dataclass import FairseqDataclass

from fairseq_paraphrase.errors import InputError

Config = TypeVar("Config", bound=FairseqDataclass)


def flag(default: Any, help_text: str, rule: tuple[Callable[..., bool], str] | None = None) -> Any:
    """``rule`` is a test of the value, and the same in words."""
    return field(default=default, metadata={"help": help_text, "rule": rule})


def count(default: int, help_text: str, least: int = 1) -> Any:
    return flag(default, help_text, (lambda value: value >= least, f"{least} or more"))


def fraction(default: float, help_text: str) -> Any:
    return flag(default, help_text, (lambda value: 0 <= value < 1, "at least 0 and below 1"))


def share(default: float, help_text: str) -> Any:
    return flag(default, help_text, (lambda value: 0 <= value <= 1, "from 0 to 1"))


def positive(default: float, help_text: str) -> Any:
    return flag(default, help_text, (lambda value: 0 < value < math.inf, "above 0"))


def weight(default: float, help_text: str) -> Any:
    return flag(default, help_text, (lambda value: 0 <= value < math.inf, "0 or more"))


def sampled_softmax() -> Any:
    help_text = "train against the batch's tokens, the N commonest and N random ones; 0 is off"
    return count(0, help_text, least=0)


def check_rules(kind: Any, config: Any) -> None:
    for item in fields(kind):
        if item.metadata.get("rule"):
            holds, rule = item.metadata["rule"]
            if not holds(value := getattr(config, item.name)):
                raise InputError(f"--{item.name.replace('_', '-')} must be {rule}: {value}")


def read_config(kind: type[Config], given: Any) -> Config:
    """``given`` as a checked dataclass; fairseq passes namespaces and partial dictionaries."""
    values = {item.name: getattr(given, item.name, None) for item in fields(kind)}
    config = kind(**{name: value for name, value in values.items() if value is not None})
    check_rules(kind, config)
    return config


def dataclass_of(registered: type) -> Any:
    """The flags with which a task, model or criterion was registered."""
    return getattr(registered, "__dataclass")


def plain_values(config: Any) -> dict[str, Any]:
    """The flags as numbers and strings, which is how a model folder stores them."""
    values = {name: value for name, value in asdict(config).items() if name != "_name"}
    return {name: it if isinstance(it, int | float) else str(it) for name, it in values.items()}


def preset(**values: float | str) -> Callable[[Any], None]:
    """An architecture function: it fills in what the user left unset."""

    def fill(args: Any) -> None:
        for name, value in values.items():
            if getattr(args, name, None) is None:
                setattr(args, name, value)

    return fill


def shared_dictionary(task: Any) -> Dictionary:
    if task.source_dictionary != task.target_dictionary:
        raise InputError(
            "the source and target dictionaries differ; run fairseq-preprocess with "
            "--joined-dictionary"
        )
    return task.target_dictionary
