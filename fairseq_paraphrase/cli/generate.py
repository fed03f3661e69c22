"""Paraphrase the arguments, or each line of a file or of standard input."""

import argparse
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import tee
from pathlib import Path
from typing import Any

import regex

from fairseq_paraphrase.annotated import AnnotatedText
from fairseq_paraphrase.cli import paraphrasing
from fairseq_paraphrase.cli.bursts import bursts
from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats.jsonl import to_json
from fairseq_paraphrase.formats.text import stream_lines
from fairseq_paraphrase.results import Paraphrases
from fairseq_paraphrase.rewriting.markup import Fences

KEYS = ("text", "score", "unchanged", "meaning")
FILE_NAME = regex.compile(r"\S*(/\S+|\.(txt|csv|tsv|jsonl|src))", regex.IGNORECASE)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("texts", nargs="*", metavar="TEXT", help="what to paraphrase (default: standard input)")
    add("--input", type=Path, metavar="FILE", help="paraphrase each line of this file")
    add("--format", choices=["text", "jsonl"], default="text", help="default: text")
    paraphrasing.add_arguments(parser)


def run(args: argparse.Namespace) -> None:
    if args.input and args.texts:
        raise InputError("give either TEXT or --input, not both")
    for text in args.texts:
        if len(text) < 250 and FILE_NAME.fullmatch(text) and Path(text).is_file():
            raise InputError(f"{text} is a file; to paraphrase its lines, use --input {text}")
    if args.texts not in ([], ["-"]):
        emit(paraphrasing.Session(args), [iter(args.texts)], AnnotatedText)
        return
    from_file = args.input not in (None, Path("-"))
    file: Any = args.input.open("rb") if from_file else sys.stdin.buffer
    name = args.input if from_file else Path("standard input")
    if file.seekable() and not file.isatty():
        with file:
            lines = stream_lines(file, name, args.encoding)
            emit(paraphrasing.Session(args), [lines], Fences().protect)
        return
    # Python cannot exit while a thread is reading sys.stdin, so that thread gets its own reader.
    lines = stream_lines(os.fdopen(os.dup(file.fileno()), "rb"), name, args.encoding)
    session = paraphrasing.Session(args)
    if file.isatty():
        print("Type a sentence a line; Ctrl-D ends.", file=sys.stderr)
    emit(session, bursts(lines), Fences().protect)


def emit(
    session: paraphrasing.Session,
    streams: Iterable[Iterator[str]],
    annotate: Callable[[str], AnnotatedText],
) -> None:
    for stream in streams:
        inputs, texts = tee(stream)
        for text, results in zip(inputs, session.run(map(annotate, texts)), strict=True):
            print(*lines_for(text, results, session.args), sep="\n", flush=True)
    session.report_shortfall()


def lines_for(text: str, results: Paraphrases, args: argparse.Namespace) -> Iterator[str]:
    if args.format == "jsonl":
        found = [{key: getattr(it, key) for key in KEYS} for it in results]
        yield to_json({"input": text, "paraphrases": found, "shortfall": results.shortfall})
        return
    yield from (result.text for result in results)
    if args.n > 1:
        yield ""  # between one input's paraphrases and the next's
