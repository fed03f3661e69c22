"""What ``generate`` and ``augment`` have in common."""

import argparse
import sys
import warnings
from collections.abc import Iterator

from fairseq_paraphrase.cli import shared
from fairseq_paraphrase.errors import counted
from fairseq_paraphrase.paraphraser import MOST_WORKERS, Paraphraser, Text
from fairseq_paraphrase.results import Paraphrases, ShortfallWarning
from fairseq_paraphrase.rewriting.request import MOST_PARAPHRASES, Request, check_beam
from fairseq_paraphrase.storage.location import find_model, is_for_transformers
from fairseq_paraphrase.tuning import WIDEST_BEAM


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_model(parser)
    add, count = parser.add_argument, shared.number(int, 1, MOST_PARAPHRASES)
    add("-n", type=count, default=1, help="paraphrases of each input (default: 1)")
    add("--keep", action="append", default=[], metavar="TERM", help="leave it as it is; repeatable")
    share = shared.number(float, 0, 1)
    add("--overlap", type=share, help="BLEU against the input to aim for, from 0 to 1, such as 0.3")
    add("--min-meaning", type=share, metavar="SCORE", help="drop outputs below it, such as 0.85")
    text = "sentence embeddings, whose cosine --min-meaning then uses in place of the check's score"
    add("--meaning-model", metavar="MODEL", help=text)
    shared.add_check(parser)
    add("--variety", type=share, default=0.0, help="randomness of the search, 0 (default) to 1")
    beam, workers = shared.number(int, 1, WIDEST_BEAM), shared.number(int, 1, MOST_WORKERS)
    add("--beam", type=beam, help="search once, this wide; 1 is fastest (default: as needed)")
    add("--fast", action="store_true", help="search less; outputs still pass the same check")
    add("--exact", action="store_true", help="switch the search's approximations off")
    add("--workers", type=workers, help="processes on a CPU (default: to suit the cores, up to 8)")
    shared.add_seed(parser, "of the search's random choices")
    shared.add_encoding(parser)


def request_of(args: argparse.Namespace) -> Request:
    return Request(**{name: getattr(args, name) for name in Request().options()})


class Session:
    """Paraphrases as the flags ask, and keeps count of what fell short."""

    def __init__(self, args: argparse.Namespace) -> None:
        check_beam(args.beam, args.n)
        self.args = args
        self.model = Paraphraser.load(
            args.model,
            prompt=args.prompt,
            device=args.device,
            exact=args.exact,
            fast=args.fast,
            workers=args.workers,
            meaning_model=args.meaning_model,
            check=args.check,
        )
        self.inputs = self.short = self.unchanged = 0
        warnings.simplefilter("ignore", ShortfallWarning)  # one report at the end says it

    def run(self, texts: Iterator[Text]) -> Iterator[Paraphrases]:
        args = self.args
        for results in self.model.paraphrase(texts, **request_of(args).options()):
            if results[0].text.strip():
                self.inputs += 1
                self.short += results.shortfall > 0
                self.unchanged += results[0].unchanged
            yield results

    def report_shortfall(self) -> None:
        if self.short:
            print(
                f"Shortfall: {self.short:,} of {counted(self.inputs, 'input')} got fewer than "
                f"{counted(self.args.n, 'paraphrase')}; "
                f"{self.unchanged:,} got none and stay unchanged.",
                file=sys.stderr,
            )
        failing = 2 * self.unchanged > self.inputs and self.args.prompt is None
        if failing and is_for_transformers(find_model(self.args.model)):
            print("The model may need a --prompt, such as 'paraphrase: {}'.", file=sys.stderr)
