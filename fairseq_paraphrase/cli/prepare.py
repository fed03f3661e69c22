"""Turn paraphrase pairs into train, validation and test sets for fairseq."""

import argparse
from pathlib import Path

import numpy as np

from fairseq_paraphrase.corpus.pairs import PairCorpus, read_aligned_pairs, read_table_pairs
from fairseq_paraphrase.corpus.splits import (
    PAPER_PLANS,
    Leakage,
    Splits,
    measure_leakage,
    plan_for,
    split_pairs,
)
from fairseq_paraphrase.data.gpt2_pieces import Gpt2Pieces
from fairseq_paraphrase.data.prepared import check_destination, write_prepared
from fairseq_paraphrase.data.pretrained import GPT2, read_gpt2_ids, read_gpt2_vectors
from fairseq_paraphrase.data.sentencepiece_pieces import SentencePieces
from fairseq_paraphrase.data.tokenizer import KINDS, Tokenizer, as_model_input
from fairseq_paraphrase.errors import InputError

QUOTING = {"auto": None, "on": True, "off": False}
SMALLEST_VOCABULARY = 300  # all 256 bytes, and room for an alphabet


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", type=Path, help="a TSV or CSV file of pairs, or the first of two aligned files")
    add("targets", type=Path, nargs="?", help="the paraphrases of the first file, line by line")
    add("--out", type=Path, required=True, metavar="DIR", help="where to write")
    add("--overwrite", action="store_true", help="replace data prepared there before")
    add("--split", choices=["all", *PAPER_PLANS], default="all", help="default: use all pairs")
    add("--seed", type=int, default=1, help="of the split (default: 1)")
    add("--tokens", choices=list(KINDS), default="sentencepiece", help="default: sentencepiece")
    add("--pretrained", metavar="MODEL", help=f"GPT-2's hub name or folder (default: {GPT2})")
    add("--vocab-size", type=int, metavar="N", help="most subwords (default: to suit the data)")
    add("--lowercase", action="store_true", help="lowercase all text, now and when generating")
    add("--columns", nargs=2, metavar=("SOURCE", "TARGET"), help="header names, or numbers from 1")
    add("--quoting", choices=list(QUOTING), default="auto", help="CSV quoting (default: auto)")
    add("--encoding", default="utf-8", help="of the input (default: utf-8)")


def run(args: argparse.Namespace) -> None:
    check_flags(args)
    check_destination(args.out, args.overwrite)
    if args.targets:
        corpus = read_aligned_pairs(args.input, args.targets, args.encoding)
    else:
        corpus = read_table_pairs(args.input, args.columns, args.encoding, QUOTING[args.quoting])
    print_reading(args.input, corpus)

    try:
        splits = split_pairs(corpus.pairs, plan_for(args.split, len(corpus.pairs)), args.seed)
    except InputError as error:
        raise InputError(f"{args.input}: {error}") from None
    leakage = measure_leakage(splits.train, splits.test)
    print_splits(args, len(corpus.pairs), splits, leakage)

    tokenizer, vectors = learn_tokenizer(args, splits)
    report = {
        "inputs": [path.name for path in (args.input, args.targets) if path],
        "layout": corpus.layout,
        "pairs": len(corpus.pairs),
        "split": args.split,
        "seed": args.seed,
        "sizes": {name: len(pairs) for name, pairs in splits._asdict().items()},
        "leakage": leakage._asdict(),
        "skipped_lines": corpus.skipped,
    }
    write_prepared(args.out, splits, tokenizer, vectors, report)
    print(f"Tokens: {args.tokens}, {len(tokenizer.pieces.vocabulary):,} pieces")
    print(f"Wrote {args.out / 'text'} and, for fairseq-train, {args.out / 'bin'}")


def check_flags(args: argparse.Namespace) -> None:
    if args.vocab_size is not None and args.vocab_size < SMALLEST_VOCABULARY:
        raise InputError(f"--vocab-size must be {SMALLEST_VOCABULARY} or more: {args.vocab_size}")
    if args.pretrained and args.tokens != Gpt2Pieces.kind:
        raise InputError("--pretrained needs --tokens gpt2")
    if args.targets and (args.columns or args.quoting != "auto"):
        raise InputError("--columns and --quoting are for one table, not for two aligned files")


def learn_tokenizer(
    args: argparse.Namespace, splits: Splits
) -> tuple[Tokenizer, np.ndarray | None]:
    """The tokeniser, from the training set alone, and its pretrained vectors if it has any."""
    text = as_model_input((side for pair in splits.train for side in pair), args.lowercase)
    if args.tokens == SentencePieces.kind:
        return Tokenizer(SentencePieces.learn(text, args.vocab_size), args.lowercase), None
    model = args.pretrained or GPT2
    pieces = Gpt2Pieces.learn(read_gpt2_ids(model), text, args.vocab_size)
    vectors = read_gpt2_vectors(model, [pieces.ids[piece] for piece in pieces.vocabulary])
    return Tokenizer(pieces, args.lowercase), vectors


def print_reading(path: Path, corpus: PairCorpus) -> None:
    print(f"Read {path}: {corpus.layout}")
    print(f"  kept {len(corpus.pairs):,} pairs")
    for reason, lines in corpus.skipped.items():
        where = ", ".join(map(str, lines[:5])) + (", ..." if len(lines) > 5 else "")
        print(f"  skipped {len(lines):,}: {reason} (line {where})")
    for note in corpus.notes:
        print(f"  note: {note}")


def print_splits(args: argparse.Namespace, count: int, splits: Splits, leakage: Leakage) -> None:
    sizes = ", ".join(f"{len(pairs):,} {name}" for name, pairs in splits._asdict().items())
    print(f"Split {args.split}, seed {args.seed}: {sizes}")
    if unused := count - sum(map(len, splits)):
        print(f"  left out {unused:,}: this split has a fixed size")
    print(
        f"Test set leakage from training: {leakage.source:.1f}% of sources, "
        f"{leakage.target:.1f}% of targets, {leakage.pair:.1f}% of whole pairs",
        flush=True,
    )
