"""The human evaluation kit. All ratings here are made up by the tests."""

import csv
import json

import pytest
from helpers import write
from scipy import stats

from fairseq_paraphrase.evaluation.rating.summary import krippendorff_alpha

COUNT = 30
OUTPUTS = {
    "wordy": [f"long, wordy é {n}" if n % 10 else f"same {n}" for n in range(COUNT)],
    "terse": [f"=short {n}" if n % 10 else f"same {n}" for n in range(COUNT)],
}


@pytest.fixture
def drawing(tmp_path):
    sources = write(tmp_path / "in.txt", "".join(f"input {n}\n" for n in range(COUNT)))
    flags = ["rating-sheet", "--source", sources, "--key", tmp_path / "key.json"]
    for name, lines in OUTPUTS.items():
        flags += ["--system", name, write(tmp_path / name, "\n".join(lines))]
    return [*flags, "--out", tmp_path / "sheet.csv"]


def rows_of(folder):
    with (folder / "sheet.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def fill(folder, name, answer, encoding="utf-8", delimiter=",", order=1):
    rows = [row | answer(row["output"], int(row["input"].split()[1])) for row in rows_of(folder)]
    with (folder / name).open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows[::order])
    return folder / name


def reading(folder, *sheets):
    return ["evaluate-ratings", "--key", folder / "key.json", *sheets]


def test_a_sheet_is_blind_shuffled_seeded_and_safe_to_open(drawing, command, fails, tmp_path):
    command(*drawing)
    rows = rows_of(tmp_path)
    assert len(rows) == 2 * COUNT - 3  # equal outputs share a row
    assert "terse" not in str(rows)
    firsts = {row["item"]: row["output"][:2] for row in reversed(rows)}
    assert set(firsts.values()) == {"lo", "'=", "sa"}
    assert "exists; --overwrite" in fails(*drawing)
    command(*drawing, "--overwrite")
    assert rows_of(tmp_path) == rows
    command(*drawing, "--overwrite", "--seed", 2, "--items", 5)
    assert len({row["input"] for row in rows_of(tmp_path)}) == 5
    assert rows_of(tmp_path)[0]["input"] != rows[0]["input"]


def relevance(output, n):
    return 2 + n % 3 + ("wordy" in output and n % 2)


def test_scales_come_back_to_their_systems_however_they_were_saved(drawing, command, tmp_path):
    command(*drawing)

    def answer(output, n):
        return {"relevance": relevance(output, n), "fluency": "3,0" if n < 7 else ""}

    first, second = (
        fill(tmp_path, "a.csv", answer),
        fill(tmp_path, "b.csv", answer, "cp1252", ";", -1),
    )
    result = json.loads(command(*reading(tmp_path, first, second), "--json").out)
    given = {name: list(map(relevance, lines, range(COUNT))) for name, lines in OUTPUTS.items()}
    assert result["relevance"]["means"] == {"wordy": 3.5, "terse": 3}
    assert result["relevance"]["agreement"] == 1
    (comparison,) = result["relevance"]["comparisons"]
    assert comparison["p_value"] == pytest.approx(stats.ttest_rel(*given.values()).pvalue)
    assert (result["fluency"]["items"], result["fluency"]["agreement"]) == (7, None)
    assert result["diversity"]["means"] == {"wordy": None, "terse": None}
    assert "wordy - terse  +0.50 (p 0.000)" in command(*reading(tmp_path, first)).out


def test_preferences_add_up_to_all_and_a_shared_win_is_split(drawing, command, fails, tmp_path):
    command(*drawing, "--kind", "preference")
    sheet = fill(tmp_path, "a.csv", lambda output, n: {"best": "" if "short" in output else " X"})
    result = json.loads(command(*reading(tmp_path, sheet), "--json").out)
    assert result["best"]["means"] == {"wordy": 95, "terse": 5}
    both = fill(tmp_path, "b.csv", lambda output, n: {"best": "x"})
    assert "is marked best for this item already" in fails(*reading(tmp_path, both))


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ({"fluency": "6"}, "a.csv, line 2: fluency must be a whole number from 1 to 5"),
        ({"fluency": "3.5"}, "a.csv, line 2: fluency must be"),
        ({"id": "r123"}, "a.csv, line 2: the id 'r123' is not in the key"),
        ({}, "a.csv: nothing is filled in"),
    ],
)
def test_a_bad_sheet_is_refused_with_its_line(drawing, command, fails, tmp_path, answer, message):
    command(*drawing)
    assert message in fails(*reading(tmp_path, fill(tmp_path, "a.csv", lambda *_: answer)))


def test_files_in_the_wrong_place_are_refused(drawing, command, fails, tmp_path):
    assert "is given twice" in fails(*drawing, "--key", tmp_path / "in.txt", "--overwrite")
    command(*drawing)
    sheet = fill(tmp_path, "a.csv", lambda *_: {"fluency": 1})
    assert "would agree with itself" in fails(*reading(tmp_path, sheet, sheet))
    assert "a.csv: not a whole key" in fails("evaluate-ratings", sheet, "--key", sheet)
    assert "no header with the columns id" in fails(*reading(tmp_path, tmp_path / "in.txt"))


def test_agreement_matches_a_value_worked_out_by_hand():
    # Squared differences between two values: 1/3 on average within units, and 82/30 among all.
    assert krippendorff_alpha([[1, 2], [3, 3], [4, 4], [5]]) == pytest.approx(1 - 10 / 82)
