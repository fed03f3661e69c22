"""Run several models on your own sentences, and judge their paraphrases side by side."""

import argparse
import json
import random
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from fairseq_paraphrase import comparing
from fairseq_paraphrase.cli import shared, systems
from fairseq_paraphrase.comparing import Contender
from fairseq_paraphrase.errors import InputError, counted
from fairseq_paraphrase.evaluation.comparison import Comparison, Outputs
from fairseq_paraphrase.evaluation.usable import Judges
from fairseq_paraphrase.formats.files import read_dataset
from fairseq_paraphrase.formats.outputs import read_outputs
from fairseq_paraphrase.formats.text import align, tidy
from fairseq_paraphrase.formats.writing import check_file, replacing
from fairseq_paraphrase.prompts import checked_prompt
from fairseq_paraphrase.storage.location import DEFAULT_NAME, find_model

SOURCE, PAGE = "source", "report.html"


class SetPrompt(argparse.Action):
    def __call__(self, parser: Any, args: Any, prompt: Any, flag: str | None = None) -> None:
        if not args.model or args.model[-1].prompt is not None:
            raise InputError("each --prompt must follow the --model that it is for")
        args.model[-1] = args.model[-1]._replace(prompt=prompt)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", type=Path, metavar="FILE", help="a sentence a line, or a data set as for augment")
    text = f"a model folder, checkpoint or hub name, or {DEFAULT_NAME}; repeatable"
    add("--model", type=Contender, action="append", default=[], help=text)
    text = "for the --model before it, such as 'paraphrase: {}'"
    add("--prompt", type=checked_prompt, action=SetPrompt, help=text)
    text = f"other systems' outputs for all of FILE, {systems.OUTPUTS}"
    add("--outputs", type=Path, nargs="+", action="extend", default=[], metavar="FILE", help=text)
    text = "use a random sample of N, if there are more (default: %(default)s)"
    add("--sentences", type=shared.number(int, 1), default=100, metavar="N", help=text)
    shared.add_seed(parser, "of that sample")
    add("--out", type=Path, metavar="DIR", help=f"write {PAGE} and each system's outputs there")
    add("--overwrite", action="store_true", help="replace files that are there")
    shared.add_check(parser)
    add("--also-unchecked", action="store_true", help="run each model without the check too")
    shared.add_judges(parser)
    shared.add_device(parser)
    add("--column", help="of the text, by name or number from 1")
    shared.add_encoding(parser)
    shared.add_json(parser)


def run(args: argparse.Namespace) -> None:
    if not args.model and not args.outputs:
        raise InputError(f"name what to compare, as in --model {DEFAULT_NAME} --model MODEL")
    if args.also_unchecked and not args.check:
        raise InputError("give either --no-check or --also-unchecked, not both")
    if args.out and args.out.is_file():
        raise InputError(f"--out {args.out}: not a folder")
    sources, *given = read_sample(args)
    checks = {"": True, "-unchecked": False} if args.also_unchecked else {"": args.check}
    wanted = [it.name + ending for it in args.model for ending in checks]
    names = list(comparing.distinct(wanted + [it.stem for it in args.outputs], [SOURCE]))
    for file in (PAGE, *(f"{it}.txt" for it in (SOURCE, *names))) if args.out else ():
        check_file("--out", args.out / file, [args.input, *args.outputs], args.overwrite)
    for contender in args.model:  # so that a wrong name does not fail after minutes of work
        find_model(contender.model)
    unit = comparing.speed_unit(args.device)
    judges = Judges.load(args.meaning_judge, args.fluency_judge)

    save(args, f"{SOURCE}.txt", sources)
    outputs: dict[str, Outputs] = {}
    for contender in args.model:
        print(f"{contender.name}: {counted(len(sources), 'sentence')} ...", file=sys.stderr)
        options = list(checks.values()), args.device, args.language
        for found in comparing.runs_of(contender, sources, *options):
            outputs[name := names[len(outputs)]] = found
            save(args, f"{name}.txt", found.texts)
    for name, texts in zip(names[len(wanted) :], given, strict=True):
        outputs[name] = Outputs(texts)
        save(args, f"{name}.txt", texts)
    print("Judging ...", file=sys.stderr)
    comparison = Comparison.of(sources, outputs, judges, unit)
    print(json.dumps(comparison.to_json(), indent=2) if args.json else comparison)
    if args.out:
        save(args, PAGE, [comparison.page()])
        print(f"Read the outputs side by side in {args.out / PAGE}", file=sys.stderr)


def read_sample(args: argparse.Namespace) -> list[list[str]]:
    """The sources, and the lines that each file of outputs has for them."""
    data = read_dataset(args.input, args.column, args.encoding)
    for note in data.notes:
        print(f"{args.input}: {note}", file=sys.stderr)
    files = [(args.input, [data.text_of(row, data.column) for row in data.rows()])]
    columns = align(files + [(it, read_outputs(it, args.encoding)) for it in args.outputs])
    rows = [index for index, text in enumerate(columns[0]) if tidy(text)]
    if not rows:
        raise InputError(f"{args.input}: the file holds no text")
    chosen = sorted(random.Random(args.seed).sample(rows, min(args.sentences, len(rows))))
    return [[tidy(lines[index]) for index in chosen] for lines in columns]


def save(args: argparse.Namespace, name: str, lines: Iterable[str]) -> None:
    if args.out:
        with replacing(args.out / name) as file:
            file.writelines(f"{line}\n" for line in lines)
