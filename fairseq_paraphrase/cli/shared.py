"""Flags and steps that several commands have."""

import argparse
import math
from collections.abc import Callable
from dataclasses import fields
from typing import TYPE_CHECKING, Any, TypeVar

from fairseq_paraphrase.checks.similarity import DEFAULT_MODEL
from fairseq_paraphrase.evaluation.usable import FLUENCY_JUDGE, MEANING_JUDGE
from fairseq_paraphrase.formats.text import SWITCH
from fairseq_paraphrase.languages import language_code
from fairseq_paraphrase.prompts import checked_prompt
from fairseq_paraphrase.storage.location import DEFAULT

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Job = TypeVar("Job", bound="DataclassInstance")


def filled(kind: type[Job], args: argparse.Namespace, **others: Any) -> Job:
    """A dataclass from the flags that have its fields' names."""
    names = {it.name for it in fields(kind)}
    return kind(**{name: it for name, it in vars(args).items() if name in names} | others)


def number(kind: type, least: float, most: float = math.inf) -> Callable[[str], float]:
    """An argparse type for a finite number in a range."""

    def parse(text: str) -> float:
        value = kind(text)
        if not (least <= value <= most and math.isfinite(value)):
            rule = f"{least:g} or more" if most == math.inf else f"from {least:g} to {most:g}"
            raise argparse.ArgumentTypeError(f"must be {rule}: {text}")
        return value

    parse.__name__ = "whole number" if kind is int else "number"  # for argparse's own message
    return parse


def add_model(parser: argparse.ArgumentParser) -> None:
    text = "a model folder, checkpoint or hub name (default: the English model of this package)"
    parser.add_argument("--model", default=DEFAULT, help=text)
    add_prompt(parser)
    add_device(parser)


def add_prompt(parser: argparse.ArgumentParser) -> None:
    text = "what a pretrained model reads around each sentence, such as 'paraphrase: {}'"
    parser.add_argument("--prompt", type=checked_prompt, help=text)


def add_device(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", help="such as cpu or cuda:1 (default: a GPU if there is one)")


def add_check(parser: argparse.ArgumentParser) -> None:
    text = "skip the check of meaning and grammar, and its download"
    parser.add_argument("--no-check", dest="check", action="store_false", help=text)
    text = "of the text, such as de (default: en, unless the text clearly is not)"
    parser.add_argument("--language", type=language_code, default="en", metavar="CODE", help=text)


def add_meaning_model(parser: argparse.ArgumentParser) -> None:
    text = "sentence embeddings for the meaning score (default: %(default)s)"
    parser.add_argument("--meaning-model", default=DEFAULT_MODEL, metavar="MODEL", help=text)


def add_judges(parser: argparse.ArgumentParser) -> None:
    text = "an entailment model for the usable share (default: %(default)s)"
    parser.add_argument("--meaning-judge", default=MEANING_JUDGE, metavar="MODEL", help=text)
    text = "a language model for the usable share (default: %(default)s)"
    parser.add_argument("--fluency-judge", default=FLUENCY_JUDGE, metavar="MODEL", help=text)


def add_encoding(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--encoding", help="of the input (default: told from its content)")


def add_quoting(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--quoting", choices=list(SWITCH), default="auto", help="CSV quoting")


def add_detokenize(parser: argparse.ArgumentParser) -> None:
    text = "rejoin the words of tokenised plain text (default: auto)"
    parser.add_argument("--detokenize", choices=list(SWITCH), default="auto", help=text)


def add_seed(parser: argparse.ArgumentParser, purpose: str) -> None:
    seed = number(int, 0, 2**31 - 1)
    parser.add_argument("--seed", type=seed, default=1, help=f"{purpose} (default: 1)")


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON in place of a table")
