"""The flags and files of the commands that look at systems' outputs for one set of sources."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from fairseq_paraphrase.cli import shared
from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.evaluation.bleu import IBLEU_ALPHA
from fairseq_paraphrase.evaluation.meteor import Meteor
from fairseq_paraphrase.formats.outputs import read_outputs
from fairseq_paraphrase.formats.text import align, read_lines, tidy

OUTPUTS = "one a line, or as fairseq-generate printed them"
Files = list[list[str]]  # the lines of each


def add_source(parser: argparse.ArgumentParser) -> None:
    text = "the inputs, one a line"
    parser.add_argument("--source", type=Path, required=True, metavar="FILE", help=text)
    shared.add_encoding(parser)


def add_scoring(parser: argparse.ArgumentParser, required: bool = True) -> None:
    add = parser.add_argument
    add(
        "--reference",
        type=Path,
        required=required,
        default=[],
        nargs="+",
        action="extend",
        metavar="FILE",
        help="true paraphrases; give several files for several references",
    )
    alpha = shared.number(float, 0, 1)
    add("--alpha", type=alpha, default=IBLEU_ALPHA, help="of iBLEU (default: %(default)s)")
    add("--meteor", action="store_true", help="add METEOR; needs Java and the meteor extra")
    add("--meteor-jar", type=Path, metavar="JAR", help="add METEOR, by your own meteor-1.5.jar")


def add_systems(parser: argparse.ArgumentParser) -> None:
    text = f"a system and its outputs, {OUTPUTS}; repeatable"
    parser.add_argument(
        "--system", nargs=2, action="append", required=True, metavar=("NAME", "FILE"), help=text
    )


def named_files(flag: str, pairs: Sequence[Sequence[str]]) -> dict[str, Path]:
    files: dict[str, Path] = {}
    for name, file in pairs:
        if name in files:
            raise InputError(f"{flag}: the name {name!r} is given twice")
        files[name] = Path(file)
    return files


def read_meteor(args: argparse.Namespace) -> Meteor | None:
    return Meteor(args.meteor_jar) if args.meteor or args.meteor_jar else None


def read_aligned(
    args: argparse.Namespace, outputs: Sequence[Path]
) -> tuple[list[str], Files, Files]:
    """The sources, the references and the outputs."""
    given = getattr(args, "reference", [])
    files = [(path, read_lines(path, args.encoding)) for path in (args.source, *given)]
    files += [(path, read_outputs(path, args.encoding)) for path in outputs]
    sources, *others = ([tidy(line) for line in lines] for lines in align(files))
    references = others[: len(given)]

    # An empty output is a result. An empty source or reference shifts or skews the scores.
    for line, (source, *targets) in enumerate(zip(sources, *references, strict=True), 1):
        if not source:
            raise InputError.at(args.source, line, "the source is empty")
        if given and not any(targets):
            raise InputError.at(given[0], line, "the reference is empty")
    return sources, references, others[len(given) :]
