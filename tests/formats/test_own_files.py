"""No command removes a file that it did not write, and none leaves a stale one of its own."""

import shutil

import pytest
from helpers import ROOT, write

from fairseq_paraphrase.formats.folders import clear
from fairseq_paraphrase.tokenizers import fastbpe_pieces, vectors
from fairseq_paraphrase.tokenizers.tokenizer import KINDS

STORED = ROOT / "tests" / "stored" / "1"


def names(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def add(folder, *files):
    for name in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write(folder / name, "mine")
    return set(files)


def test_prepare_spares_its_input_and_a_checkpoint(pairs_file, tmp_path, command):
    out = shutil.copytree(STORED / "data", tmp_path / "data")
    mine = add(out, "bin/checkpoint_best.pt", "bin/tokenizer/notes.txt", "tokens/old/train.src")
    stale = [*(kind.file for kind in KINDS.values()), fastbpe_pieces.CODES, vectors.FILE]
    add(out / "bin" / "tokenizer", *stale)
    source = shutil.copy(pairs_file, out / "text" / "mine.tsv")
    command("prepare", source, "--out", out, "--overwrite")
    assert names(out) == names(STORED / "data") | mine | {"text/mine.tsv"}
    assert len((out / "text" / "train.src").read_text(encoding="utf-8").splitlines()) == 234


def test_prepare_does_not_replace_its_own_input(tmp_path, fails):
    out = shutil.copytree(STORED / "data", tmp_path / "data")
    sides = out / "text" / "train.src", out / "text" / "train.tgt"
    assert "would replace the input" in fails("prepare", *sides, "--out", out, "--overwrite")


def test_prepare_does_not_take_any_file_for_its_report(pairs_file, tmp_path, fails):
    add(tmp_path, "prepare.json")
    assert "did not write" in fails("prepare", pairs_file, "--out", tmp_path, "--overwrite")


@pytest.mark.parametrize("mine", [(), ("tokenizer/notes.txt", "sides/read/notes.txt")])
def test_a_model_replaces_only_the_earlier_model(tmp_path, command, mine):
    out = shutil.copytree(STORED / "round-trip", tmp_path / "model")
    add(out, *mine)
    command("export", STORED / "conv.pt", "--data", STORED / "data", "--out", out, "--overwrite")
    assert names(out) == names(STORED / "conv") | set(mine)
    assert (out / "sides").exists() == bool(mine)


def test_a_work_folder_keeps_what_a_user_put_there(tmp_path):
    shutil.copytree(STORED / "data", tmp_path / "data")
    add(
        tmp_path,
        "plan.json",
        "train.log",
        "progress.json",
        "pairs.jsonl",
        ".unfinished-1-plan.json",
    )
    add(
        tmp_path, "checkpoint_last.pt", "checkpoint_best.pt", "checkpoint3.pt", "checkpoint_1_20.pt"
    )
    mine = add(tmp_path, "pairs.tsv", "good.pt", "data/text/mine.tsv", "old/checkpoint_last.pt")
    clear(tmp_path)
    assert names(tmp_path) == mine
