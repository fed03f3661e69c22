"""From users' files to a folder of train, validation and test sets for fairseq."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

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
from fairseq_paraphrase.formats.files import read_dataset
from fairseq_paraphrase.formats.pairs import PairCorpus, read_aligned_pairs, read_table_pairs
from fairseq_paraphrase.formats.sentences import column_as_sentences, is_plain_text, read_sentences
from fairseq_paraphrase.formats.text import SWITCH
from fairseq_paraphrase.storage.prepared import check_destination, write_prepared
from fairseq_paraphrase.tokenizers.context_vectors import context_vectors
from fairseq_paraphrase.tokenizers.language import DICTIONARY
from fairseq_paraphrase.tokenizers.representations import REPRESENTATIONS, Order
from fairseq_paraphrase.tokenizers.tokenizer import FOLDER, Tokenizer, as_model_input
from fairseq_paraphrase.tokenizers.vectors import load_vectors
from fairseq_paraphrase.tokenizers.vocabulary import FAMILIAR

SMALLEST_VOCABULARY = 300  # all 256 bytes, and room for an alphabet
TWO_LANGUAGES = "two languages, for --task unsupervised_translation"


@dataclass(frozen=True)
class Preparation:
    """Each field is the flag of that name."""

    inputs: Sequence[Path]
    out: Path
    overwrite: bool = False
    unpaired: bool = False
    split: str = "all"
    seed: int = 1
    tokens: str | None = None
    pretrained: str | None = None
    vocab_size: int | None = None
    lowercase: bool = False
    tokenizer: Path | None = None
    columns: Sequence[str] | None = None
    column: str | None = None
    label: str | None = None
    quoting: str = "auto"
    detokenize: str = "auto"
    encoding: str | None = None


def prepare(job: Preparation, two_languages: bool = False) -> None:
    check_flags(job, two_languages)
    check_destination(job.out, job.overwrite, job.inputs)
    if two_languages:
        write(job, *read_two_languages(job), job.out)
    else:
        corpus = read_corpus(job)
        write(job, corpus, split_corpus(job, corpus), job.out)
    print(f"Wrote {job.out / 'text'} and, for fairseq-train, {job.out / 'bin'}")


def read_two_languages(job: Preparation) -> tuple[PairCorpus, Splits]:
    if len(job.inputs) != 2 or job.unpaired or job.split in PAPER_PLANS:
        raise InputError("--two-languages takes two files, and no --unpaired or paper's split")
    sides = []
    for path in job.inputs:
        sentences = read_sentences([path], job.encoding, SWITCH[job.detokenize])
        sentences.layout = "plain text"
        own = replace(job, inputs=[path])
        sides.append(split_corpus(own, sentences))
    splits = side_by_side(*sides)
    return PairCorpus(TWO_LANGUAGES, "sentences", [it for part in splits for it in part]), splits


def split_corpus(job: Preparation, corpus: PairCorpus, held_out: int = HELD_OUT) -> Splits:
    name = " and ".join(map(str, job.inputs[:2])) + (" and more" if job.inputs[2:] else "")
    print_reading(name, corpus)
    try:
        plan = plan_for(job.split, len(corpus.pairs), held_out)
        return split_pairs(corpus.pairs, plan, job.seed)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def write(job: Preparation, corpus: PairCorpus, splits: Splits, out: Path) -> None:
    leakage = measure_leakage(splits.train, splits.test)
    print_splits(job, len(corpus.pairs), splits, leakage)

    tokenizer, vectors = learn_tokenizer(job, splits)
    if corpus.layout == TWO_LANGUAGES and vectors is None:
        vectors = bilingual_vectors(job, tokenizer, splits)
    report = {
        "inputs": [path.name for path in job.inputs],
        "layout": corpus.layout,
        "pairs": len(corpus.pairs),
        "split": job.split,
        "seed": job.seed,
        "sizes": {name: len(pairs) for name, pairs in splits._asdict().items()},
        "leakage": leakage._asdict(),
        "skipped_lines": corpus.skipped,
    }
    prior_count = FAMILIAR if job.tokens in ("bart", "t5") else 0
    like = job.tokenizer and dictionary_in(job.tokenizer)
    write_prepared(out, splits, tokenizer, vectors, report, like, prior_count)
    print(f"Tokens: {tokenizer.pieces.kind}, {len(tokenizer.pieces.vocabulary):,} pieces")


def bilingual_vectors(job: Preparation, tokenizer: Tokenizer, splits: Splits) -> np.ndarray:
    if not job.pretrained or job.tokens not in (None, "sentencepiece"):
        return context_vectors(tokenizer, dict.fromkeys(it for x in splits.train for it in x))
    from fairseq_paraphrase.training.encoder_vectors import (
        Encoder,
        encoder_vectors,
    )  # needs torch

    languages = [list(dict.fromkeys(side)) for side in zip(*splits.train, strict=True)]
    return encoder_vectors(Encoder(job.pretrained), tokenizer, languages)


def check_flags(job: Preparation, two_languages: bool = False) -> None:
    if job.vocab_size is not None and job.vocab_size < SMALLEST_VOCABULARY:
        raise InputError(f"--vocab-size must be {SMALLEST_VOCABULARY} or more: {job.vocab_size}")
    if job.pretrained and job.tokens in (None, "sentencepiece") and not two_languages:
        raise InputError("--pretrained needs --tokens gpt2, bart, t5, bert, fasttext or fastbpe")
    has_codes = job.tokens == "fastbpe" and job.pretrained
    if job.vocab_size and (job.tokens in ("bart", "t5", "bert") or has_codes):
        raise InputError(f"--tokens {job.tokens} has its pieces already; leave out --vocab-size")
    if job.tokenizer and (job.tokens or job.vocab_size or job.lowercase):
        raise InputError("--tokenizer already decides --tokens, --vocab-size and --lowercase")
    if job.column and (job.columns or job.label or len(job.inputs) > 1):
        raise InputError("--column is for one table, and not for pairs")
    if len(job.inputs) > 2 and not job.unpaired:
        raise InputError("more than two files can only be plain text; add --unpaired")
    if (len(job.inputs) > 1 or job.unpaired) and says_table(job):
        raise InputError("--columns, --label and --quoting are for one table of pairs")


def says_table(job: Preparation) -> bool:
    return bool(job.columns or job.label or job.quoting != "auto")


def read_corpus(job: Preparation) -> PairCorpus:
    first, *others = job.inputs
    if job.column:
        data = read_dataset(first, job.column, job.encoding, SWITCH[job.quoting])
        return column_as_sentences(data, SWITCH[job.detokenize])
    if job.unpaired or (not (others or says_table(job)) and is_plain_text(first, job.encoding)):
        return read_sentences(job.inputs, job.encoding, SWITCH[job.detokenize])
    if job.detokenize == "on":
        raise InputError("--detokenize is for plain text, not for pairs")
    if others:
        return read_aligned_pairs(first, others[0], job.encoding)
    quoted = SWITCH[job.quoting]
    return read_table_pairs(first, job.columns, job.encoding, quoted, label=job.label)


def learn_tokenizer(job: Preparation, splits: Splits) -> tuple[Tokenizer, np.ndarray | None]:
    """The tokeniser, from the training set alone, and its pretrained vectors if it has any."""
    if job.tokenizer:
        folder = dictionary_in(job.tokenizer).with_name(FOLDER)
        return Tokenizer.load(folder), load_vectors(folder)
    text = as_model_input((side for pair in splits.train for side in pair), job.lowercase)
    make = REPRESENTATIONS[job.tokens or "sentencepiece"]
    pieces, vectors = make(Order(text, job.pretrained, job.vocab_size, job.lowercase))
    return Tokenizer(pieces, job.lowercase), vectors


def dictionary_in(folder: Path) -> Path:
    """Of prepared data or of a model. The tokeniser lies beside it."""
    return folder / DICTIONARY if (folder / DICTIONARY).exists() else folder / "bin/dict.src.txt"


def print_reading(name: str, corpus: PairCorpus) -> None:
    print(f"Read {name}: {corpus.layout}")
    print(f"  kept {len(corpus.pairs):,} {corpus.unit}")
    for line in corpus.describe_skipped():
        print(f"  {line}")
    for note in corpus.notes:
        print(f"  note: {note}")


def print_splits(job: Preparation, count: int, splits: Splits, leakage: Leakage) -> None:
    sizes = ", ".join(f"{len(pairs):,} {name}" for name, pairs in splits._asdict().items())
    print(f"Split {job.split}, seed {job.seed}: {sizes}")
    if unused := count - sum(map(len, splits)):
        print(f"  left out {unused:,}: this split has a fixed size")
    print(
        f"Test set leakage from training: {leakage.source:.1f}% of sources, "
        f"{leakage.target:.1f}% of targets, {leakage.pair:.1f}% of whole pairs",
        flush=True,
    )
