"""Unlabelled text: one sentence a line, as it is or detokenised."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats.dataset import Dataset
from fairseq_paraphrase.formats.delimited import is_prose, sample_lines
from fairseq_paraphrase.formats.jsonl import to_cell
from fairseq_paraphrase.formats.pairs import PairCorpus
from fairseq_paraphrase.formats.table import TABLES, refuse_structured
from fairseq_paraphrase.formats.text import read_lines, stream_lines, suffix_of, tidy

TREEBANK = {"``": '"', "''": '"', "-lrb-": "(", "-rrb-": ")"}
STRETCH = 2000  # lines


def is_plain_text(path: Path, encoding: str | None = None) -> bool:
    """True unless the file's name, its tabs or a header of known names make it a table."""
    if suffix_of(path) in TABLES:
        return False
    refuse_structured(path)
    return is_prose(sample_lines(read_lines(path, encoding)))


def looks_tokenized(lines: Sequence[str]) -> bool:
    """Whether most final full stops stand apart, as in the One Billion Word Benchmark."""
    stops = [line for line in map(str.rstrip, lines) if line.endswith(".")]
    return 2 * sum(line.endswith(" .") for line in stops) > len(stops)


def untokenized(lines: Sequence[str]) -> list[str]:
    """Tidy lines, detokenised if they look tokenised."""
    return list(map(tidy, detokenize(lines) if looks_tokenized(lines) else lines))


def detokenize(lines: Sequence[str]) -> list[str]:
    """Rejoin punctuation and clitics by Moses's rules for English, and undo Treebank spellings."""
    from sacremoses import MosesDetokenizer  # slow to import

    rules = MosesDetokenizer(lang="en")
    words = ([TREEBANK.get(word.lower(), word) for word in line.split()] for line in lines)
    return [rules.detokenize(line, unescape=False).replace(" n't", "n't") for line in words]


def read_sentences(
    paths: Sequence[Path], encoding: str | None = None, tokenized: bool | None = None
) -> PairCorpus:
    """Each sentence paired with itself. With ``tokenized=None`` each file's content decides."""
    corpus = PairCorpus("plain text, for --task vq_autoencoding", unit="sentences")
    rejoined = []
    offset = 0  # skipped lines are numbered through all files
    for path in paths:
        refuse_structured(path)
        lines = read_lines(path, encoding)
        if not any(line.strip() for line in lines):
            raise InputError(f"{path}: the file holds no text")
        if looks_tokenized(lines) if tokenized is None else tokenized:
            lines = detokenize(lines)
            rejoined.append(path.name)
        for number, line in enumerate(lines, offset + 1):
            corpus.add(number, line, line)
        offset += len(lines)
    if rejoined:
        which = rejoined[0] if len(rejoined) == 1 else f"{len(rejoined)} files"
        corpus.notes.append(f"detokenised {which}; --detokenize off keeps the text as it is")
    return corpus


def stream_sentences(
    paths: Sequence[Path], encoding: str | None = None, tokenized: bool | None = None
) -> Iterator[str]:
    """The lines that are not blank. With ``tokenized=None`` each file's first lines decide."""
    for path in paths:
        refuse_structured(path)
        with path.open("rb") as file:
            lines, rejoin = filter(None, map(tidy, stream_lines(file, path, encoding))), tokenized
            if not (stretch := list(islice(lines, STRETCH))):
                raise InputError(f"{path}: the file holds no text")
            rejoin = looks_tokenized(stretch) if rejoin is None else rejoin
            while stretch:
                yield from detokenize(stretch) if rejoin else stretch
                stretch = list(islice(lines, STRETCH))


def column_as_sentences(data: Dataset, tokenized: bool | None) -> PairCorpus:
    corpus = PairCorpus(f"the column {data.names[data.column]}, as plain text", unit="sentences")
    rows = list(data.rows())
    texts = [to_cell(data.text_of(row, data.column)) for row in rows]
    if looks_tokenized(texts) if tokenized is None else tokenized:
        texts = detokenize(texts)
        corpus.notes.append("detokenised it; --detokenize off keeps the text as it is")
    for row, text in zip(rows, texts, strict=True):
        corpus.add(row.line, text, text)
    return corpus
