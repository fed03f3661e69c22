"""Declaring, reading and checking the numeric flags of tasks and models."""

from collections.abc import Callable
from dataclasses import field, fields
from typing import Any, TypeVar

from fairseq.data import Dictionary
from fairseq.dataclass import FairseqDataclass

from fairseq_paraphrase.errors import InputError

Config = TypeVar("Config", bound=FairseqDataclass)


def count(default: int, help_text: str, least: int = 1) -> Any:
    rule = (lambda value: value >= least, f"{least} or more")
    return field(default=default, metadata={"help": help_text, "rule": rule})


def fraction(default: float, help_text: str) -> Any:
    rule = (lambda value: 0 <= value < 1, "at least 0 and below 1")
    return field(default=default, metadata={"help": help_text, "rule": rule})


def share(default: float, help_text: str) -> Any:
    rule = (lambda value: 0 <= value <= 1, "from 0 to 1")
    return field(default=default, metadata={"help": help_text, "rule": rule})


def sampled_softmax() -> Any:
    help_text = "train against the batch's tokens, the N commonest and N random ones; 0 is off"
    return count(0, help_text, least=0)


def check_rules(kind: Any, config: Any) -> None:
    for item in fields(kind):
        if "rule" in item.metadata:
            holds, rule = item.metadata["rule"]
            if not holds(value := getattr(config, item.name)):
                raise InputError(f"--{item.name.replace('_', '-')} must be {rule}: {value}")


def read_config(kind: type[Config], given: Any) -> Config:
    """``given`` as a checked dataclass; fairseq passes namespaces and partial dictionaries."""
    values = {item.name: getattr(given, item.name, None) for item in fields(kind)}
    config = kind(**{name: value for name, value in values.items() if value is not None})
    check_rules(kind, config)
    return config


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
