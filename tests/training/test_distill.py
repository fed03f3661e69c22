"""A student from a teacher's outputs."""

import json
import os
from itertools import islice
from unittest.mock import patch

import pytest
from helpers import ENV, write

from fairseq_paraphrase import InputError, Paraphraser
from fairseq_paraphrase.formats.sentences import stream_sentences
from fairseq_paraphrase.formats.text import read_lines
from fairseq_paraphrase.paraphraser import load_engine
from fairseq_paraphrase.training import teaching
from fairseq_paraphrase.training.teaching import PAIRS, Progress, teach


def shouting(texts, done):
    return ([] if text == "3" else [f"{text}!", " "] for text in texts)


def test_a_stopped_run_goes_on_and_ends_with_the_same_pairs(tmp_path, monkeypatch):
    monkeypatch.setattr(teaching, "STRETCH", 4)
    texts = list(map(str, range(10)))
    list(islice(teach(shouting, texts, Progress({}), tmp_path), 2))
    assert not (tmp_path / PAIRS).exists()
    with (tmp_path / f"{PAIRS}.unfinished").open("a") as file:
        file.write('{"source": "8", "tar')

    def later(texts, done):
        texts = list(texts)
        assert (done, texts) == (8, ["8", "9"])
        return shouting(texts, done)

    *_, last = teach(later, texts, Progress.load(tmp_path), tmp_path)
    assert (last.sentences, last.pairs) == (10, 9)
    expected = [{"source": it, "target": f"{it}!"} for it in texts if it != "3"]
    assert list(map(json.loads, read_lines(tmp_path / PAIRS))) == expected


def test_lost_pairs_are_noticed(tmp_path):
    with pytest.raises(InputError, match="is shorter than it was"):
        list(teach(shouting, ["1"], Progress({}, 4, 4, size=100), tmp_path))


def test_text_is_read_only_as_far_as_it_is_needed(tmp_path):
    path = write(tmp_path / "a.txt", "It is n't here .\r\n\r\n" * 5000 + "\0")
    assert next(stream_sentences([path])) == "It isn't here."
    with pytest.raises(InputError, match="line 10001"):
        list(stream_sentences([path]))


@pytest.mark.parametrize(
    "flags", [["--temperature", "0"], pytest.param(["-n", "2"], marks=pytest.mark.slow)]
)
def test_the_student_trains_on_the_teachers_outputs(pairs_run, tmp_path, command, fails, flags):
    text = pairs_run.folder.with_suffix(".training") / "data/text/train.src"
    small = "--fairseq=--arch conv_copy_generator_tiny --max-update 10"
    distill = [
        "distill",
        text,
        "--model",
        pairs_run.folder,
        "--no-check",
        "--no-judges",
        "--out",
        tmp_path / "student",
        small,
    ]
    with patch.dict(os.environ, ENV):
        output = command(*distill, "--sentences", 30, *flags).out
    assert "--both-directions" not in output
    assert "--adversarial-rounds 0" in output

    sources = read_lines(text)[:30]
    if "-n" in flags:
        found = Paraphraser.load(pairs_run.folder, check=False).paraphrase(sources, 2)
        expected = [it.text for own in found for it in own if not it.unchanged]
    else:
        expected = load_engine(pairs_run.folder, None).sample(sources, 0, 1)
    pairs = map(json.loads, read_lines(tmp_path / "student.teaching" / PAIRS))
    assert [it["target"] for it in pairs] == expected
    assert "outputs of model" in (tmp_path / "student/README.md").read_text(encoding="utf-8")
    assert Paraphraser.load(tmp_path / "student", check=False).score([sources[:2]])[0].forward < 0
    assert "already holds a model" in fails(*distill, "--sentences", 30, *flags)
    assert "differs in its sentences" in fails(*distill, "--sentences", 31, *flags)


def test_mistakes_stop_it_before_the_teacher_works(pairs_run, sentences_file, tmp_path, fails):
    distill = ["distill", sentences_file, "--model", pairs_run.folder, "--no-check", "--out"]
    assert "is the teacher" in fails(*distill, pairs_run.folder, "--overwrite")
    assert "cannot steer" in fails(*distill, tmp_path / "a", "--temperature", 1, "--overlap", 0)
    assert "--vocab-size must be" in fails(*distill, tmp_path / "a", "--vocab-size", 1)
    assert "--fairseq: No closing" in fails(*distill, tmp_path / "a", "--fairseq='")
    assert not list(tmp_path.iterdir())
