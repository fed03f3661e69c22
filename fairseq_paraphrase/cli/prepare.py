"""Turn paraphrase pairs or plain text into train, validation and test sets for fairseq."""

import argparse
from pathlib import Path

import numpy as np

from fairseq_paraphrase.cli.shared import (
    SWITCH,
    add_detokenize,
    add_encoding,
    add_quoting,
    add_seed,
)
from fairseq_paraphrase.data.splits import (
    HELD_OUT,
    PAPER_PLANS,
    Leakage,
    Splits,
    measure_leakage,
    plan_for,
    side_by_side,
    split_pairs,
)
from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats.dataset import column_as_sentences, read_dataset
from fairseq_paraphrase.formats.pairs import PairCorpus, read_aligned_pairs, read_table_pairs
from fairseq_paraphrase.formats.sentences import is_plain_text, read_sentences
from fairseq_paraphrase.storage.prepared import check_destination, write_prepared
from fairseq_paraphrase.tokenizers.context_vectors import context_vectors
from fairseq_paraphrase.tokenizers.representations import REPRESENTATIONS, Order
from fairseq_paraphrase.tokenizers.tokenizer import FOLDER, Tokenizer, as_model_input
from fairseq_paraphrase.tokenizers.vectors import load_vectors
from fairseq_paraphrase.tokenizers.vocabulary import FAMILIAR

SMALLEST_VOCABULARY = 300  # all 256 bytes, and room for an alphabet
TWO_LANGUAGES = "two languages, for --task unsupervised_translation"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="DIR", help="where to write")
    add("--overwrite", action="store_true", help="replace data prepared there before")
    text = "two files of plain text, a language each, for --task unsupervised_translation"
    add("--two-languages", action="store_true", help=text)


def add_input_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "inputs",
        type=Path,
        nargs="+",
        metavar="FILE",
        help="a CSV, TSV or JSON Lines file of pairs, two aligned files, or plain text",
    )
    add("--unpaired", action="store_true", help="all the files are plain text, a sentence a line")
    text = "default: use all pairs, and keep those that share a sentence in one set"
    add("--split", choices=["all", "random", *PAPER_PLANS], default="all", help=text)
    add_seed(parser, "of the split and of training")
    add_token_arguments(parser)
    add("--tokenizer", type=Path, metavar="DIR", help="reuse that of this prepared folder")
    add("--columns", nargs=2, metavar=("SOURCE", "TARGET"), help="header names, or numbers from 1")
    add("--column", help="read this one column of a table as plain text")
    text = "the column that marks paraphrases with 1 or true; none keeps every row"
    add("--label", metavar="COLUMN", help=text)
    add_quoting(parser)
    add_detokenize(parser)
    add_encoding(parser)


def add_token_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--tokens", choices=list(REPRESENTATIONS), help="default: sentencepiece")
    add("--pretrained", metavar="NAME", help="for --tokens: a hub name, folder, .vec or codes file")
    add("--vocab-size", type=int, metavar="N", help="most subwords (default: to suit the data)")
    add("--lowercase", action="store_true", help="lowercase all text, now and when generating")


def run(args: argparse.Namespace) -> None:
    check_flags(args)
    check_destination(args.out, args.overwrite, args.inputs)
    if args.two_languages:
        write(args, *read_two_languages(args), args.out)
    else:
        corpus = read_corpus(args)
        write(args, corpus, split_corpus(args, corpus), args.out)
    print(f"Wrote {args.out / 'text'} and, for fairseq-train, {args.out / 'bin'}")


def read_two_languages(args: argparse.Namespace) -> tuple[PairCorpus, Splits]:
    if len(args.inputs) != 2 or args.unpaired or args.split in PAPER_PLANS:
        raise InputError("--two-languages takes two files, and no --unpaired or paper's split")
    sides = []
    for path in args.inputs:
        sentences = read_sentences([path], args.encoding, SWITCH[args.detokenize])
        sentences.layout = "plain text"
        own = argparse.Namespace(**vars(args) | {"inputs": [path]})
        sides.append(split_corpus(own, sentences))
    splits = side_by_side(*sides)
    return PairCorpus(TWO_LANGUAGES, "sentences", [it for part in splits for it in part]), splits


def split_corpus(args: argparse.Namespace, corpus: PairCorpus, held_out: int = HELD_OUT) -> Splits:
    name = " and ".join(map(str, args.inputs[:2])) + (" and more" if args.inputs[2:] else "")
    print_reading(name, corpus)
    try:
        plan = plan_for(args.split, len(corpus.pairs), held_out)
        return split_pairs(corpus.pairs, plan, args.seed)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def write(args: argparse.Namespace, corpus: PairCorpus, splits: Splits, out: Path) -> None:
    leakage = measure_leakage(splits.train, splits.test)
    print_splits(args, len(corpus.pairs), splits, leakage)

    tokenizer, vectors = learn_tokenizer(args, splits)
    if corpus.layout == TWO_LANGUAGES and vectors is None:
        vectors = context_vectors(tokenizer, dict.fromkeys(it for x in splits.train for it in x))
    report = {
        "inputs": [path.name for path in args.inputs],
        "layout": corpus.layout,
        "pairs": len(corpus.pairs),
        "split": args.split,
        "seed": args.seed,
        "sizes": {name: len(pairs) for name, pairs in splits._asdict().items()},
        "leakage": leakage._asdict(),
        "skipped_lines": corpus.skipped,
    }
    prior_count = FAMILIAR if args.tokens in ("bart", "t5") else 0
    write_prepared(out, splits, tokenizer, vectors, report, args.tokenizer, prior_count)
    print(f"Tokens: {tokenizer.pieces.kind}, {len(tokenizer.pieces.vocabulary):,} pieces")


def check_flags(args: argparse.Namespace) -> None:
    if args.vocab_size is not None and args.vocab_size < SMALLEST_VOCABULARY:
        raise InputError(f"--vocab-size must be {SMALLEST_VOCABULARY} or more: {args.vocab_size}")
    if args.pretrained and args.tokens in (None, "sentencepiece"):
        raise InputError("--pretrained needs --tokens gpt2, bart, t5, bert, fasttext or fastbpe")
    has_codes = args.tokens == "fastbpe" and args.pretrained
    if args.vocab_size and (args.tokens in ("bart", "t5", "bert") or has_codes):
        raise InputError(f"--tokens {args.tokens} has its pieces already; leave out --vocab-size")
    if args.tokenizer and (args.tokens or args.vocab_size or args.lowercase):
        raise InputError("--tokenizer already decides --tokens, --vocab-size and --lowercase")
    if args.column and (args.columns or args.label or len(args.inputs) > 1):
        raise InputError("--column is for one table, and not for pairs")
    if len(args.inputs) > 2 and not args.unpaired:
        raise InputError("more than two files can only be plain text; add --unpaired")
    if (len(args.inputs) > 1 or args.unpaired) and says_table(args):
        raise InputError("--columns, --label and --quoting are for one table of pairs")


def says_table(args: argparse.Namespace) -> bool:
    return bool(args.columns or args.label or args.quoting != "auto")


def read_corpus(args: argparse.Namespace) -> PairCorpus:
    first, *others = args.inputs
    if args.column:
        data = read_dataset(first, args.column, args.encoding, SWITCH[args.quoting])
        return column_as_sentences(data, SWITCH[args.detokenize])
    if args.unpaired or (not (others or says_table(args)) and is_plain_text(first, args.encoding)):
        return read_sentences(args.inputs, args.encoding, SWITCH[args.detokenize])
    if args.detokenize == "on":
        raise InputError("--detokenize is for plain text, not for pairs")
    if others:
        return read_aligned_pairs(first, others[0], args.encoding)
    quoted = SWITCH[args.quoting]
    return read_table_pairs(first, args.columns, args.encoding, quoted, label=args.label)


def learn_tokenizer(
    args: argparse.Namespace, splits: Splits
) -> tuple[Tokenizer, np.ndarray | None]:
    """The tokeniser, from the training set alone, and its pretrained vectors if it has any."""
    if args.tokenizer:
        folder = args.tokenizer / "bin" / FOLDER
        return Tokenizer.load(folder), load_vectors(folder)
    text = as_model_input((side for pair in splits.train for side in pair), args.lowercase)
    make = REPRESENTATIONS[args.tokens or "sentencepiece"]
    pieces, vectors = make(Order(text, args.pretrained, args.vocab_size, args.lowercase))
    return Tokenizer(pieces, args.lowercase), vectors


def print_reading(name: str, corpus: PairCorpus) -> None:
    print(f"Read {name}: {corpus.layout}")
    print(f"  kept {len(corpus.pairs):,} {corpus.unit}")
    for line in corpus.describe_skipped():
        print(f"  {line}")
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
