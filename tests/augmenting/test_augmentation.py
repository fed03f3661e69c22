"""Labels, balancing, resuming, and rows in memory."""

import csv
import time
from collections import Counter
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd
import pytest
from helpers import write

from fairseq_paraphrase import InputError, ShortfallWarning
from fairseq_paraphrase.cli import main, progress

THINGS = ["card", "account", "loan", "refund", "transfer", "statement", "password", "address"]
LABELS = ["big"] * 5 + ["middle"] * 2 + ["small"]
ROWS = [
    {"text": f"where is my {it}", "intent": label} for it, label in zip(THINGS, LABELS, strict=True)
]
TABLE = "text,intent\n" + "".join(f"{row['text']},{row['intent']}\n" for row in ROWS)


def rows_in(path):
    return list(csv.DictReader(path.read_text().splitlines()))


@pytest.fixture
def asked(prefacing, monkeypatch):
    """What is handed to the paraphraser. Its results get a meaning score."""
    seen, reword = [], prefacing.reword

    def spy(wanted, request):
        seen.extend((it, request) for it in list(wanted))
        for found in reword((it for it, _ in seen), request):
            yield [replace(it, meaning=0.912345) for it in found]

    monkeypatch.setattr(prefacing, "reword", spy)
    return seen


def test_no_added_text_is_in_the_file_already(prefacing):
    texts = ["help me", "Well then help me!", "help me"]
    with pytest.warns(
        ShortfallWarning, match="2 of 3 rows got fewer than 2 paraphrases; 1 got none"
    ):
        rows = prefacing.augment([{"text": it, "label": n} for n, it in enumerate(texts)], 2)
    assert [row["label"] for row in rows if row["paraphrase_number"]] == [0, 1, 1]


@pytest.mark.parametrize(
    ("header", "flags", "labels"),
    [("intent", [], LABELS), ("x", ["--label", 2], LABELS), ("intent", ["--label", "none"], None)],
)
def test_labels_and_their_classes_reach_the_paraphraser(augment, asked, header, flags, labels):
    augment("a.csv", TABLE.replace("intent", header), *flags)
    assert [it.label for it, _ in asked] == (labels or [None] * 8)
    classes = asked[0][1].classes
    assert (classes and classes.labels) == (labels and ("big", "middle", "small"))


def test_each_row_brings_its_own_terms(augment, asked):
    cells = ["blue card", "my; blue", '["is my"]', '"card, please"', ""]
    table = "text,terms\n" + "".join(f'"where is my blue card, please",{it}\n' for it in cells)
    augment("a.csv", table, "--keep-column", "terms")
    expected = [("blue card",), ("my", "blue"), ("is my",), ("card, please",), ()]
    assert [it.keep for it, _ in asked] == expected


def test_added_rows_carry_their_meaning(command, asked, tmp_path):
    command("augment", write(tmp_path / "a.csv", TABLE), "--out", tmp_path / "b.csv")
    assert [row["meaning"] for row in rows_in(tmp_path / "b.csv")] == ["", "0.9123"] * 8


def test_balancing_fills_each_class_from_its_rows_in_turn(augment):
    rows = rows_in(augment("a.csv", TABLE, "--balance"))
    assert Counter(row["intent"] for row in rows) == {"big": 5, "middle": 5, "small": 5}
    assert "".join(row["paraphrase_number"] for row in rows) == "00000" + "012" + "01" + "01234"
    augment("b.csv", TABLE, "--balance", "-n", 1)
    assert "too small, 'small' by 3, 'middle' by 1." in augment.printed.err


@pytest.fixture
def interrupted(prefacing, tmp_path, monkeypatch):
    """The first five rows are done, and the entry of the sixth is cut short."""
    reword, source = prefacing.reword, write(tmp_path / "a.csv", TABLE + "where is my card,x\n")

    def failing(wanted, request):
        yield from islice(reword(wanted, request), 6)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(prefacing, "reword", failing)
        assert main(["augment", str(source), "--no-check", "--out", str(tmp_path / "b.csv")]) == 130
    (journal,) = set(tmp_path.iterdir()) - {source}
    journal.write_bytes(journal.read_bytes()[:-9])
    return source


def test_a_stopped_run_resumes_and_gives_the_same_file(interrupted, augment, asked, tmp_path):
    resumed = augment(interrupted, None, "--workers", 1, out="b.csv")
    assert (len(asked), "Resuming after 5 rows" in augment.printed.err) == (4, True)
    asked.clear()
    assert resumed.read_bytes() == augment(interrupted, out="c.csv").read_bytes()
    assert sorted(it.name for it in tmp_path.iterdir()) == ["a.csv", "b.csv", "c.csv"]


@pytest.mark.parametrize("flags", [["--seed", 2], ["--label", "none"], []])
def test_other_flags_or_another_input_start_anew(interrupted, augment, asked, flags):
    if not flags:
        write(interrupted, interrupted.read_text().replace("loan", "debt"))
    augment(interrupted, None, *flags, out="b.csv")
    assert (len(asked), "Starting anew" in augment.printed.err) == (9, True)


def test_a_log_shows_progress(capsys, monkeypatch):
    def steps():
        yield 1500
        while "1,500 of 2,000 rows, 00:00 to go\n" not in capsys.readouterr().err:
            assert next(tries, None), "no line of progress"
            time.sleep(0.01)

    tries = iter(range(1, 3000))
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0.01)
    progress.show_progress(steps(), 0, 2000)


def test_held_out_rows_end_the_run_with_the_gain(augment, tmp_path, monkeypatch, fails):
    monkeypatch.setattr("fairseq_paraphrase.evaluation.gain.gain_report", lambda *it: repr(it))
    test = write(tmp_path / "test.jsonl", '{"text": "my card", "label": "big"}')
    augment("a.csv", TABLE, "--test", test)
    originals = [tuple(row.values()) for row in ROWS]
    added = [(f"well then, {text}", label, text) for text, label in originals]
    assert augment.printed.out.endswith(f"{(originals, added, [('my card', 'big')])}\n")
    write(test, '{"text": "my card", "label": 1}')
    flags = ["--test", test, "--out", tmp_path / "c.csv"]
    assert "has none of the labels" in fails("augment", tmp_path / "a.csv", *flags)


def test_a_data_frame_comes_back_with_its_types(prefacing):
    frame = pd.DataFrame(
        {
            "tokens": [np.array(["to", "rome"]), None],
            "tags": [np.array(["O", "B-city"]), None],
            "label": pd.Categorical(["go", None], ["stay", "go"]),
            7: pd.array([None, 2], "Int8"),
            "day": pd.to_datetime(["2020-01-02", None]),
        },
        index=[5, 5],
    )
    more = prefacing.augment(frame)
    assert more.dtypes[:5].equals(frame.dtypes)
    assert more["tags"].tolist() == [["O", "B-city"], ["O", "O", "O", "B-city"], None]
    assert more[["label", 7, "day"]].equals(frame.iloc[[0, 0, 1], 2:].reset_index(drop=True))


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (["a text"], {}, "must be a DataFrame or dictionaries"),
        ({"text": ["a"]}, {}, "must be a DataFrame or dictionaries"),
        ([{"text": "a"}], {"balance": True}, "needs classes"),
        ([{"text": "a"}], {"keep_column": "terms"}, "no single column 'terms'"),
        ([{"text": "a"}, {"text": {}}], {}, "rows, row 2: 'text' is not a string"),
    ],
)
def test_other_rows_are_refused(prefacing, rows, options, message):
    with pytest.raises(InputError, match=message):
        prefacing.augment(rows, **options)
