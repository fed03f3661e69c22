"""Sharing out the time, on a clock that the tests move, and the verdict at the end."""

from types import SimpleNamespace

import pytest
from helpers import write
from hypothesis import given, settings
from hypothesis import strategies as st

from fairseq_paraphrase import InputError
from fairseq_paraphrase.evaluation.usable import Grade, Judges
from fairseq_paraphrase.training import deadline, summary, training, trial
from fairseq_paraphrase.training.plan import Plan, Training
from fairseq_paraphrase.training.process import Progress


@pytest.fixture(scope="module")
def text(tmp_path_factory):
    folder = tmp_path_factory.mktemp("text")
    for side in ("src", "tgt"):
        write(folder / f"test.{side}", "".join(f"{side} {it}\n" for it in range(400)))
    return folder


def busy_machine(patch, slowness):
    """Work takes what the product expects of it, times ``slowness``. The judges are missing."""
    clock = SimpleNamespace(now=0.0)

    def spend(seconds, result):
        clock.now += slowness * seconds
        return result

    def missing():
        raise InputError("the hub is out of reach")

    patch.setattr(deadline, "time", SimpleNamespace(monotonic=lambda: clock.now))
    for module in (training, trial):
        patch.setattr(module, "slowness", lambda: slowness)
    patch.setattr(trial.Paraphraser, "load", lambda *_, **__: spend(trial.MODEL_COST[0], None))
    patch.setattr(trial, "first_outputs", lambda _, texts, __: spend(0.6 * len(texts), texts))
    patch.setattr(Judges, "load", missing)
    return clock


@settings(max_examples=30)
@given(st.floats(3, 600), st.floats(1, 6))
def test_training_and_the_test_end_by_the_deadline(text, minutes, slowness):
    with pytest.MonkeyPatch.context() as patch:
        clock = busy_machine(patch, slowness)
        job, plan = Training([], text, check=False), Plan({}, minutes)
        limit = deadline.Deadline(minutes, text / "log")
        seconds = training.training_seconds(job, plan, limit)
        clock.now += seconds + slowness * training.OVERHEAD
        found = trial.run_trial(job, plan, text, limit)
    assert 0.25 * 60 * minutes <= seconds < clock.now <= 1.05 * 60 * minutes
    assert len(found.sources) >= (100 if minutes > 10 * slowness else trial.FIRST_ROUND)
    assert "There is no usable share" in summary.scores(found, paired=True)


def test_without_time_there_is_no_test_and_no_earlier_report(text, tmp_path, monkeypatch):
    clock, limit = busy_machine(monkeypatch, 1), deadline.Deadline(1, tmp_path / "log")
    clock.now = 61
    found = trial.run_trial(Training([], text), Plan({}, 1), text, limit)
    assert "no time left" in summary.scores(found, paired=True)
    for name in ("report.html", "trained.txt", "notes.txt"):
        write(tmp_path / name, "earlier")
    summary.write_report(found, tmp_path / "log", tmp_path)
    assert [it.name for it in tmp_path.iterdir()] == ["notes.txt"]


def test_progress_follows_the_limit_that_is_nearest(capsys):
    progress = Progress(["--generator-pretrain-epochs", "4", "--stop-time-hours=1"])
    for epochs, seconds in ((1, 60), (2, 2700)):
        progress.show_update({"num_updates": 9, "update": epochs, "wall": seconds, "loss": 2})
    assert [it.split()[0] for it in capsys.readouterr().out.splitlines()] == ["25%", "75%"]


@pytest.mark.parametrize(
    ("usable", "rest", "output", "words"),
    [
        (9, Grade.TOO_CLOSE, "Kindly come here now.", []),
        (7, Grade.TOO_CLOSE, "Kindly come here now.", ["WORSE than its start in usable share: 70"]),
        (7, Grade.BROKEN, "Kindly come here now.", ["UNFIT", "WORSE than its start in usable"]),
        (9, Grade.BROKEN, "Go away at once, you.", ["WORSE than its start in iB", "than copying"]),
    ],
)
def test_a_worse_or_unfit_model_is_called_so(usable, rest, output, words):
    outputs = {"trained": [output] * 10, "start": ["Do come here now."] * 10}
    grades = {"trained": [Grade.USABLE] * usable + [rest] * (10 - usable)}
    grades["start"] = [Grade.USABLE] * 8 + [Grade.BROKEN] * 2
    found = trial.Trial(
        ["Please come here now."] * 10, ["Kindly come here now."] * 10, outputs, grades
    )
    said = [it for it in summary.scores(found, True).splitlines() if it.startswith("The model")]
    assert len(said) == len(words)
    assert all(part in line for part, line in zip(words, said, strict=True))
