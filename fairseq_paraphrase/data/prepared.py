"""The folder that ``prepare`` writes: text, subwords, and fairseq's binary files."""

import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from fairseq_paraphrase.corpus.splits import Splits
from fairseq_paraphrase.corpus.text import write_lines
from fairseq_paraphrase.data.tokenizer import FOLDER, Tokenizer, as_model_input
from fairseq_paraphrase.data.vectors import save_vectors
from fairseq_paraphrase.errors import InputError

FORMAT_VERSION = 1
REPORT = "prepare.json"
ENTRIES = ("text", "tokens", "bin", REPORT)


def check_destination(out: Path, overwrite: bool) -> None:
    """Refuse to replace anything but the result of an earlier ``prepare``, and that on request."""
    if out.exists() and not out.is_dir():
        raise InputError(f"--out {out}: not a folder")
    taken = [name for name in ENTRIES if (out / name).exists()]
    if taken and REPORT not in taken:
        raise InputError(f"--out {out}: holds {taken[0]}, which prepare did not write")
    if taken and not overwrite:
        raise InputError(f"--out {out}: already holds prepared data; --overwrite replaces it")


def write_prepared(
    out: Path,
    splits: Splits,
    tokenizer: Tokenizer,
    vectors: np.ndarray | None,
    report: Mapping[str, object],
    like: Path | None = None,  # a prepared folder whose dictionary to keep, so its models fit
) -> None:
    """Build everything aside and move it into place, so that a failure leaves ``out`` alone."""
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=out) as scratch:
        new = Path(scratch)
        write_text_and_tokens(new, splits, tokenizer)
        if like:
            shutil.copy(like / "bin" / "dict.src.txt", new / "tokens" / "dict.txt")
        binarize(new / "tokens", new / "bin")
        tokenizer.save(new / "bin" / FOLDER)
        if vectors is not None:
            save_vectors(new / "bin" / FOLDER, vectors)
        stored = json.dumps({"format_version": FORMAT_VERSION, **report})
        write_lines(new / REPORT, [stored])
        for name in ENTRIES:
            if (out / name).exists():
                shutil.move(out / name, new / f"old-{name}")
            shutil.move(new / name, out / name)


def write_text_and_tokens(folder: Path, splits: Splits, tokenizer: Tokenizer) -> None:
    (folder / "text").mkdir()
    (folder / "tokens").mkdir()
    # Every piece is in the dictionary, seen in training or not, so no text becomes <unk>.
    counts = Counter(dict.fromkeys(tokenizer.pieces.vocabulary, 0))
    for split, pairs in splits._asdict().items():
        for side, sentences in zip(("src", "tgt"), zip(*pairs, strict=True), strict=True):
            text = [line.lstrip() for line in as_model_input(sentences, tokenizer.lowercase)]
            encoded = [tokenizer.encode(line) for line in text]
            write_lines(folder / "text" / f"{split}.{side}", text)
            write_lines(folder / "tokens" / f"{split}.{side}", encoded)
            if split == "train":
                counts.update(piece for line in encoded for piece in line.split())
    write_lines(folder / "tokens" / "dict.txt", (f"{p} {n}" for p, n in counts.most_common()))


def binarize(tokens: Path, destination: Path) -> None:
    """Run the stock ``fairseq-preprocess``, which need not be on the PATH."""
    command = [sys.executable, "-m", "fairseq_cli.preprocess", "--joined-dictionary"]
    command += ["--source-lang", "src", "--target-lang", "tgt", "--srcdict", "dict.txt"]
    command += ["--trainpref", "train", "--validpref", "valid", "--testpref", "test"]
    command += ["--destdir", f"../{destination.name}"]
    result = subprocess.run(command, cwd=tokens, capture_output=True, text=True, errors="replace")
    if result.returncode:
        last_line = (result.stderr or result.stdout).strip().rpartition("\n")[2]
        raise InputError(f"fairseq-preprocess failed (status {result.returncode}): {last_line}")
