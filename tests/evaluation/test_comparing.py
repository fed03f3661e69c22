"""METEOR, bootstrap intervals and the paired test."""

import json
import re
import shutil
import subprocess

import numpy as np
import pytest
from helpers import SAMPLE, write

from fairseq_paraphrase.evaluation.bootstrap import Resampled
from fairseq_paraphrase.evaluation.meteor import installed_jar

LINES = SAMPLE.read_text(encoding="utf-8").splitlines()[1:61]
SOURCES, REFERENCES = zip(*(line.split("\t") for line in LINES), strict=True)
needs_java = pytest.mark.skipif(not shutil.which("java"), reason="needs Java")


@pytest.fixture
def files(tmp_path):
    outputs = [*REFERENCES[:20], *SOURCES[20:57], "", "a ||| b", "Zürich automobiles"]
    contents = {"source": SOURCES, "reference": REFERENCES, "hypothesis": outputs}
    paths = {key: write(tmp_path / key, "\n".join(lines) + "\n") for key, lines in contents.items()}
    return ["evaluate", *(part for key, path in paths.items() for part in (f"--{key}", path))]


@needs_java
@pytest.mark.slow
def test_meteor_is_the_score_that_the_jar_prints(files, command, tmp_path):
    blank = write(tmp_path / "blank", "\n" * len(SOURCES))  # a second reference that adds nothing
    result = json.loads(command(*files, "--reference", blank, "--meteor", "--json").out)
    jar = ["java", "-Xmx2G", "-jar", installed_jar(), files[6], files[4], "-l", "en", "-norm"]
    printed = subprocess.run(jar, capture_output=True, text=True, check=True).stdout
    expected = 100 * float(re.findall(r"Final score:\s+(\S+)", printed)[0])
    assert result["meteor"] == pytest.approx(expected, abs=1e-3)
    assert 0 < result["copy_baseline"]["meteor"] < result["meteor"] < 100
    assert "meteor:1.5" in result["signature"]


def test_meteor_says_what_it_lacks(files, fails, tmp_path, monkeypatch):
    assert "own.jar: no such file" in fails(*files, "--meteor-jar", tmp_path / "own.jar")
    jar = write(tmp_path / "own.jar", "")
    assert "paraphrase-en.gz: no such file" in fails(*files, "--meteor-jar", jar)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "needs Java" in fails(*files, "--meteor")
    monkeypatch.setattr("fairseq_paraphrase.evaluation.meteor.find_spec", lambda name: None)
    assert "fairseq-paraphrase[meteor]" in fails(*files, "--meteor")


@needs_java
def test_a_broken_jar_is_reported(files, fails, tmp_path):
    (tmp_path / "data").mkdir()
    write(tmp_path / "data" / "paraphrase-en.gz", "")
    jar = write(tmp_path / "own.jar", "not a jar")
    assert "own.jar: did not run as Meteor 1.5" in fails(*files, "--meteor-jar", jar)


def mean_of(values):
    rows = np.column_stack([values, np.ones(len(values))])
    return Resampled.of(rows, lambda sums: {"mean": sums[0] / sums[1]})


def test_the_interval_of_a_mean_is_that_of_the_normal_theory():
    values = np.random.default_rng(1).normal(5, 2, 400)
    half = 1.96 * values.std() / 20
    expected = [values.mean() - half, values.mean() + half]
    assert mean_of(values).intervals()["mean"] == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize(("errors", "p"), [(0, 1), (1, 0.317), (2, 0.046), (-2, 0.046)])
def test_the_paired_test_sees_only_the_differences(errors, p):
    rng = np.random.default_rng(1)
    shared, gaps = rng.normal(0, 100, 400), rng.normal(size=400)
    gaps = (gaps - gaps.mean()) / gaps.std() + errors / 20
    assert mean_of(shared + gaps).p_values(mean_of(shared))["mean"] == pytest.approx(p, rel=0.3)


def test_evaluate_tells_a_real_difference_from_none(files, command):
    better, same = (
        json.loads(command(*files, "--against", rival, "--json").out) for rival in files[2::4]
    )
    assert better["against"] == better["copy_baseline"]
    assert better["p_values"]["ibleu"] < 0.01
    assert set(same["p_values"].values()) == {1}
    assert all(low < same[key] < high for key, (low, high) in same["intervals"].items())
    table = command(*files, "--intervals").out
    assert f"{same['intervals']['bleu4'][0]:.2f}" in table.splitlines()[3]
