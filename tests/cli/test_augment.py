import csv
import json
import runpy
from itertools import pairwise

import pytest
from helpers import ROOT, write

from fairseq_paraphrase.formats.files import read_dataset
from fairseq_paraphrase.formats.text import read_lines
from fairseq_paraphrase.formats.writing import escape_formula

ROWS = [
    ["1", "Where can I sell my old scooter?", " sale"],
    ["003", 'Who offers "classes", in my café?', "-1"],
    ["4", "", "other"],
    ["5", "=1+1", "n/a"],
]
CLEAN = """id,text,label
1,Where can I sell my old scooter?, sale
003,"Who offers ""classes"", in my café?",-1
4,,other
5,=1+1,n/a
"""


def separated_by(separator):
    return CLEAN.replace(",", separator).replace(f'""{separator}', '"",')


def table(path, separator=","):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file, delimiter=separator))


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("a.csv", CLEAN, "utf-8"),
        ("a.CSV", separated_by(";").replace("\n", "\r\n"), "cp1252"),
        ("a.txt", separated_by("\t"), "utf-16"),
        ("a.txt", CLEAN, "utf-8"),
        ("a.csv", f"Text,,\n,,\n{CLEAN},,\n\n", "utf-8-sig"),
        ("a.csv", CLEAN.replace("text", " TEXT").replace("\n", ",,\n"), "utf-8"),
        ("a.csv", CLEAN.replace("4,,", "id,text,label\n4,,"), "utf-8"),
    ],
)
def test_a_file_as_spreadsheets_save_it_reads_like_a_clean_one(tmp_path, name, text, encoding):
    data = read_dataset(write(tmp_path / name, text, encoding), "text")
    assert ([list(row.values.values()) for row in data.rows()], data.column) == (ROWS, 1)


def test_rows_stay_as_typed_and_additions_carry_their_labels(model, tmp_path, command):
    source, out = write(tmp_path / "in.csv", CLEAN), tmp_path / "new" / "out.tsv"
    printed = command(
        "augment", source, "--model", model, "--no-check", "--out", out, "-n", 2, "--no-escape"
    )
    header, *rows = table(out, "\t")
    assert header == ["id", "text", "label", "source_row", "paraphrase_number"]
    assert [row[:3] for row in rows if row[4] == "0"] == ROWS
    added = [row for row in rows if row[4] != "0"]
    assert [row[3:] for row in added[:2]] == [["1", "1"], ["1", "2"]]
    for row in added:
        original = ROWS[int(row[3]) - 1]
        assert [a == b for a, b in zip(row, original, strict=False)] == [True, False, True]
    assert f"Kept 4 rows and added {len(added)}" in printed.out
    assert "Shortfall" in printed.err


def test_formulas_are_escaped_and_a_second_run_keeps_its_columns_apart(text_run, tmp_path, command):
    paths = [write(tmp_path / "0.csv", CLEAN), tmp_path / "1.csv", tmp_path / "2.csv"]
    for source, out in pairwise(paths):
        command("augment", source, "--model", text_run.folder, "--no-check", "--out", out)
    header, *_, last = table(paths[2])
    assert (header[5:], last[1]) == (["source_row_2", "paraphrase_number_2"], "'=1+1")


@pytest.mark.parametrize(
    "cell",
    [
        *["=A1", " =A1", '"=A1"', "\t=A1", "\uff1dA1", "@SUM(A1)", "+sum (A1)", "-2+LOG10(9)"],
        *["-2+3+cmd|' /C calc'!A0", "+[book.xlsx]Sheet1!A1", "+'file:///a.ods'#$S.A1"],
    ],
)
def test_what_a_spreadsheet_could_run_is_escaped(cell):
    assert escape_formula(cell) == f"'{cell}"


@pytest.mark.parametrize(
    "cell", ["-1", "-", "a=b", "- item", "-ve", "+44 (0)20 7946", "@ann my card (Visa) is gone!"]
)
def test_a_leading_sign_alone_is_not_escaped(cell):
    assert escape_formula(cell) == cell


def test_json_values_stay_as_typed(text_run, tmp_path, command):
    first = f'{{"p": 1.10, "text": "{ROWS[0][1]}", "tags": [1e3, null, {{"é": "\\ud83d"}}]}}'
    source, out = write(tmp_path / "in.jsonl", f'{first}\n\n{{"text": 7}}\n'), tmp_path / "o.jsonl"
    command("augment", source, "--model", text_run.folder, "--no-check", "--out", out)
    original, added, last = read_lines(out)
    assert original == f'{first[:-1]}, "source_row": 1, "paraphrase_number": 0}}'
    assert added == original.replace(ROWS[0][1], json.loads(added)["text"]).replace("0}", "1}")
    assert last == '{"text": 7, "source_row": 2, "paraphrase_number": 0}'


def test_plain_text_stays_plain(text_run, tmp_path, command):
    source = write(tmp_path / "in.txt", f"{ROWS[0][1]}\n\n=1\n")
    command(
        "augment", source, "--model", text_run.folder, "--no-check", "--out", tmp_path / "out.txt"
    )
    first, added, *rest = read_lines(tmp_path / "out.txt")
    assert ([first, *rest], "scooter" in added) == (read_lines(source), True)


def test_the_intent_example_trains_on_more_rows(text_run, monkeypatch, capsys):
    script, intents = (
        str(ROOT / "examples" / name) for name in ("augment_intents.py", "intents.csv")
    )
    monkeypatch.setattr("sys.argv", [script, str(text_run.folder), intents])
    runpy.run_path(script)
    before, after = (int(line.split()[1]) for line in capsys.readouterr().out.splitlines())
    assert before == 9 < after <= 36


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "id,body\n1,a\n", "line 1: cannot tell which column holds the text"),
        ("a.csv", "text,text\na,b\n", "line 1: 2 columns are named 'text'"),
        ("a.csv", "id,text\n1,a\n2,b, c\n", "line 3: expected 2 columns, found 3"),
        ("a.csv", "id,text\n", "no rows below its header"),
        ("a.jsonl", '{"text": "a"}\n{"text": \n', "line 2: expected one JSON object a line"),
        ("a.jsonl", '{"text": ["a"]}\n', "line 1: 'text' is not a string"),
        ("out.csv", CLEAN, "is given twice"),
    ],
)
def test_bad_input_is_refused_before_the_model_loads(tmp_path, fails, name, text, message):
    source = write(tmp_path / name, text)
    assert message in fails("augment", source, "--model", "none", "--out", tmp_path / "out.csv")
    assert list(tmp_path.iterdir()) == [source]
