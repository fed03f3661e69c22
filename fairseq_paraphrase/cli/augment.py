"""Add paraphrased rows to a data set, each with the labels of the row that it came from."""

import argparse
import sys
from pathlib import Path

from fairseq_paraphrase import __version__
from fairseq_paraphrase.augmenting import balance
from fairseq_paraphrase.augmenting.augmentation import Augmentation
from fairseq_paraphrase.augmenting.columns import Choice
from fairseq_paraphrase.augmenting.journal import journal_beside, journals_of
from fairseq_paraphrase.augmenting.outcome import Outcome, check_comparable
from fairseq_paraphrase.cli import paraphrasing, shared
from fairseq_paraphrase.cli.progress import show_progress
from fairseq_paraphrase.errors import InputError, counted
from fairseq_paraphrase.formats.files import read_dataset, rehearse, write_dataset
from fairseq_paraphrase.formats.writing import check_file
from fairseq_paraphrase.hub import sha256_of
from fairseq_paraphrase.storage.location import Pinned

# These flags do not change which rows are added, so a run resumes whatever they are.
INCIDENTAL = ("input", "out", "overwrite", "no_escape", "test", "workers", "model")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", type=Path, metavar="FILE", help="a table, JSON, Rasa's YAML, CoNLL or plain text")
    add("--out", type=Path, required=True, help="its ending names the format, as in more.csv")
    add("--overwrite", action="store_true", help="replace a file that is there")
    text = "of the text, by name or number from 1; repeatable"
    add("--column", action="append", default=[], help=text)
    add("--label", metavar="COLUMN", help="of the classes, or none (default: told by its name)")
    text = "of terms to leave as they are in that row; repeatable"
    add("--keep-column", action="append", default=[], metavar="COLUMN", help=text)
    text = f"fill up the small classes, with at most -n (here {balance.MOST_EACH}) from one row"
    add("--balance", action="store_true", help=text)
    add("--test", type=Path, metavar="FILE", help="held-out rows on which to measure the gain")
    add("--no-escape", action="store_true", help="leave text that a spreadsheet runs as a formula")
    paraphrasing.add_arguments(parser)
    shared.add_quoting(parser)
    parser.set_defaults(n=None)


def run(args: argparse.Namespace) -> None:
    args.n = args.n or balance.usual_n(args.balance, args.beam)
    check_file("--out", args.out, [args.input, *filter(None, [args.test])], args.overwrite)
    job = read(args.input, args, Choice(args.column, args.label, args.keep_column), args.balance)
    if test := args.test and read(args.test, args, Choice(args.column, args.label)):
        check_comparable(job, test)
    rehearse(args.out, job.data)
    print(f"{args.input}: {job.describe()}", file=sys.stderr)
    model, content = paraphrasing.Session(args).model, sha256_of(args.input)
    flags = {name: it for name, it in vars(args).items() if name not in INCIDENTAL}
    identity = (__version__, content, args.input.suffixes, Pinned.of(args.model), flags)
    with journal_beside(args.out, identity) as journal:
        steps = job.run(model.reword, paraphrasing.request_of(args), journal)
        if done := next(steps):
            print(f"Resuming after {counted(done, 'row')}.", file=sys.stderr)
        elif len(journals_of(args.out)) > 1:
            print("Starting anew, as the unfinished run had other data or flags.", file=sys.stderr)
        show_progress(steps, done, job.rows)
        if sha256_of(args.input) != content:
            journal.file.truncate(0)
            raise InputError(f"{args.input}: has changed during the run")
        outcome = Outcome(job, journal)
        escaped = write_dataset(args.out, outcome.dataset(args.check), not args.no_escape)
        print_summary(args, outcome, escaped)
        if test:
            print(outcome.gain(test))


def read(path: Path, args: argparse.Namespace, choice: Choice, even: bool = False) -> Augmentation:
    column = next(iter(args.column), None)
    data = read_dataset(path, column, args.encoding, shared.SWITCH[args.quoting])
    for note in data.notes:
        print(f"{path}: {note}", file=sys.stderr)
    return Augmentation(data, choice, even)


def print_summary(args: argparse.Namespace, outcome: Outcome, escaped: int) -> None:
    rows, added = counted(outcome.job.rows, "row"), outcome.kept.total()
    print(f"Kept {rows} and added {added:,}. Wrote {args.out}")
    if outcome.repeated:
        repeated = counted(outcome.repeated, "paraphrase")
        print(f"Left out {repeated} with the text of an original row or of an added one.")
    if escaped:
        cells = counted(escaped, "cell")
        print(f"Escaped {cells} that a spreadsheet could run; --no-escape leaves them as typed.")
    if shortfall := outcome.shortfall(args.n):
        print(f"Shortfall: {shortfall}.", file=sys.stderr)
