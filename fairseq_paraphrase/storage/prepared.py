"""The folder that ``prepare`` writes: text, subwords, and fairseq's binary files."""

import json
import shutil
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from fairseq_paraphrase.data.splits import Splits
from fairseq_paraphrase.errors import MISREADINGS, InputError
from fairseq_paraphrase.formats.folders import check_folder, replacing_entries
from fairseq_paraphrase.formats.own_files import RESULT_FILE, files_in
from fairseq_paraphrase.formats.text import write_lines
from fairseq_paraphrase.quiet import quietly
from fairseq_paraphrase.tokenizers.tokenizer import FOLDER, Tokenizer, as_model_input
from fairseq_paraphrase.tokenizers.vectors import save_vectors

FORMAT_VERSION = 1
REPORT = "prepare.json"
ENTRIES = (REPORT, "text", "tokens", "bin")


def check_destination(out: Path, overwrite: bool, inputs: Sequence[Path] = ()) -> None:
    """Refuse to replace anything but the result of an earlier ``prepare``, and that on request."""
    ours = (out / REPORT).is_file() and b'"format_version"' in (out / REPORT).read_bytes()
    check_folder(out, ENTRIES, ours, "prepared data", overwrite)
    replaced = {path.resolve() for name in ENTRIES for path in files_in(out, RESULT_FILE, name)}
    if lost := next((path for path in inputs if path.resolve() in replaced), None):
        raise InputError(f"--out {out}: would replace the input {lost}; choose another folder")


def describe_prepared(folder: Path) -> str:
    """One line on a prepared folder, or on its bin/, for a model card."""
    try:
        path = folder / REPORT if (folder / REPORT).is_file() else folder.parent / REPORT
        report = json.loads(path.read_text(encoding="utf-8"))
        names = ", ".join(report["inputs"][:3]) + (", ..." if report["inputs"][3:] else "")
        sizes = ", ".join(f"{size:,} {split}" for split, size in report["sizes"].items())
        return f"{names}: {sizes}; {report['leakage']['source']:.1f}% of test sources are in train"
    except MISREADINGS:
        return f"{folder.name}, prepared with fairseq-preprocess"


def write_prepared(
    out: Path,
    splits: Splits,
    tokenizer: Tokenizer,
    vectors: np.ndarray | None,
    report: Mapping[str, object],
    like: Path | None = None,  # a dictionary to keep, so that its models fit
    prior_count: int = 0,  # added to each piece's, for a model that starts out knowing them
) -> None:
    with replacing_entries(out, ENTRIES) as new:
        write_text_and_tokens(new, splits, tokenizer, prior_count)
        if like:
            shutil.copy(like, new / "tokens" / "dict.txt")
        with quietly():
            from fairseq_paraphrase.data.binary import binarize  # slow to import
        binarize(new / "tokens", new / "bin")
        tokenizer.save(new / "bin" / FOLDER)
        if vectors is not None:
            save_vectors(new / "bin" / FOLDER, vectors)
        stored = json.dumps({"format_version": FORMAT_VERSION, **report})
        write_lines(new / REPORT, [stored])


def write_text_and_tokens(
    folder: Path, splits: Splits, tokenizer: Tokenizer, prior_count: int
) -> None:
    (folder / "text").mkdir()
    (folder / "tokens").mkdir()
    # Every piece is in the dictionary, seen in training or not, so none becomes <unk>.
    counts = Counter(dict.fromkeys(tokenizer.pieces.vocabulary, prior_count))
    for split, pairs in splits._asdict().items():
        encode = cache(tokenizer.encode)  # in plain text, the two sides are the same
        for side, sentences in zip(("src", "tgt"), zip(*pairs, strict=True), strict=True):
            text = [line.lstrip() for line in as_model_input(sentences, tokenizer.lowercase)]
            encoded = list(map(encode, text))
            write_lines(folder / "text" / f"{split}.{side}", text)
            write_lines(folder / "tokens" / f"{split}.{side}", encoded)
            if split == "train":
                counts.update(piece for line in encoded for piece in line.split())
    # Whatever the tokeniser cannot spell becomes fairseq's own <unk>.
    known = [it for it in counts.most_common() if tokenizer.pieces.to_bytes(it[0]) is not None]
    write_lines(folder / "tokens" / "dict.txt", (f"{p} {n}" for p, n in known))
