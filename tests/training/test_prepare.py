import json
import shutil
import sys

import pytest
from helpers import ENV, ROOT, SAMPLE, run, write

from fairseq_paraphrase.cli import main
from fairseq_paraphrase.formats.text import read_lines


def test_the_text_files_hold_every_pair_aligned(data, pairs_file):
    rows = [
        f"{source}\t{target}"
        for split in ("train", "valid", "test")
        for source, target in zip(
            *(read_lines(data / "text" / f"{split}.{side}") for side in ("src", "tgt")), strict=True
        )
    ]
    assert sorted(rows) == sorted(read_lines(pairs_file)[1:])


def test_the_preprocess_example_gives_the_same_binary_files(data, tmp_path):
    run("bash", ROOT / "examples" / "preprocess_by_hand.sh", data, tmp_path / "bin")
    ours = [path for path in (data / "bin").rglob("*.*") if path.suffix != ".log"]
    assert len(ours) == 16
    for path in ours:
        assert path.read_bytes() == (tmp_path / path.relative_to(data)).read_bytes(), path


def test_overwriting_reports_every_row_and_spares_other_files(data, tmp_path, capsys):
    out = shutil.copytree(data, tmp_path / "out")
    notes = write(out / "notes.txt", "mine")
    files = write(tmp_path / "a", "Same\nSame\n\nSAME\n"), write(tmp_path / "b", "p\nq\nr\ns\n")
    flags = ["--overwrite", "--lowercase", "--split", "random"]
    main(["prepare", *map(str, files), "--out", str(out), *flags])
    report = capsys.readouterr().out
    assert "kept 3 pairs" in report
    assert "skipped 1: one side is empty (line 3)" in report
    assert "100.0% of sources, 0.0% of targets" in report
    assert read_lines(out / "text" / "train.src") == ["same"]
    assert notes.read_text() == "mine"
    stored = json.loads((out / "prepare.json").read_text())
    assert (stored["format_version"], stored["skipped_lines"]) == (1, {"one side is empty": [3]})


def test_the_default_split_leaks_no_sentence(pairs_file, tmp_path, command):
    pairs = [line.split("\t") for line in read_lines(pairs_file)[1:]]
    rows = "".join(f"{a}\t{b}\n{b}\t{a.upper()}\n" for a, b in pairs)
    source, out = write(tmp_path / "both-ways.tsv", rows), tmp_path / "run:1"
    printed = command("prepare", source, "--out", out).out
    assert "468 train, 26 valid, 26 test" in printed
    assert "0.0% of sources, 0.0% of targets" in printed
    sets = [read_lines(out / "text" / f"{split}.src") for split in ("train", "valid", "test")]
    assert len({line.lower() for lines in sets for line in lines}) == sum(
        len(set(map(str.lower, lines))) for lines in sets
    )


def test_earlier_results_and_foreign_folders_are_not_replaced(data, pairs_file, tmp_path, fails):
    assert "--overwrite replaces it" in fails("prepare", pairs_file, "--out", data)
    (tmp_path / "bin").mkdir()
    assert "did not write" in fails("prepare", pairs_file, "--out", tmp_path, "--overwrite")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--split", "quora1"], "pairs.tsv: --split quora1 needs 133,000 examples"),
        (["--vocab-size", "10"], "--vocab-size must be 300 or more"),
        (["--vocab-size", "300"], "sentencepiece failed with --vocab-size 300"),
        (["--pretrained", "gpt2"], "--pretrained needs --tokens gpt2"),
        (["--tokens", "gpt2", "--pretrained", ROOT], "the folder has no tokenizer.json"),
        (["--encoding", "klingon"], "'klingon' is not a text encoding"),
        (["--columns", "a", "b"], "line 1: no columns 'a' and 'b'"),
        (["missing.txt"], "missing.txt: No such file"),
    ],
)
def test_bad_flags_are_refused_and_nothing_is_written(pairs_file, tmp_path, fails, flags, message):
    assert message in fails("prepare", pairs_file, *flags, "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_hub_that_cannot_be_used_gives_one_line(pairs_file, tmp_path):
    command = [
        sys.executable,
        "-m",
        "fairseq_paraphrase",
        "prepare",
        pairs_file,
        "--tokens",
        "gpt2",
    ]
    offline = ENV | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")}
    (line,) = run(*command, "--out", tmp_path, env=offline, status=1).stderr.splitlines()
    assert "the hub did not give its vocab.json" in line


def test_the_sample_corpus_is_what_its_script_writes():
    written = run(sys.executable, ROOT / "scripts" / "write_sample.py").stdout
    assert written == SAMPLE.read_text(encoding="utf-8")
