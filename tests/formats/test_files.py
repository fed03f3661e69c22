"""Data sets in and out, in every format."""

import gzip
import json
import tracemalloc
from datetime import date, datetime, timezone
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import ROOT, write
from hypothesis import given, settings
from hypothesis import strategies as st

from fairseq_paraphrase.formats.dataset import Dataset, Record
from fairseq_paraphrase.formats.files import FORMATS, Format, read_dataset, write_dataset
from fairseq_paraphrase.formats.pairs import read_table_pairs

TABLES = ROOT / "tests" / "tables"
CELLS = st.text('ab ,;"\né=', min_size=1, max_size=6).filter(str.strip)
ENDINGS = ["csv", "tsv.gz", "jsonl", "json", "json.gz", "xlsx", "parquet"]


def dataset(rows, names=("text", "label")):
    def records():
        return (Record(n, dict(enumerate(row))) for n, row in enumerate(rows, 1))

    return Dataset("rows", list(names), records, 0)


def values(path, **reading):
    return [tuple(row.values.values()) for row in read_dataset(path, **reading).rows()]


@pytest.mark.parametrize("ending", ENDINGS)
@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=4))
@settings(max_examples=15)
def test_what_is_written_is_read_back(tmp_path_factory, ending, rows):
    path = tmp_path_factory.getbasetemp() / f"round.{ending}"
    write_dataset(path, dataset(rows), escape=False)
    assert values(path, quoted=True) == rows


@pytest.mark.parametrize("ending", ["json", "xlsx", "parquet"])
def test_pairs_are_read_from_these_formats_too(tmp_path, ending):
    write_dataset(
        path := tmp_path / f"a.{ending}", dataset([("Go.", "Leave.")], ["src", "tgt"]), True
    )
    assert read_table_pairs(path).pairs == [("Go.", "Leave.")]


def test_a_failure_while_writing_leaves_the_earlier_output(tmp_path):
    def rows():
        yield ["new"]
        raise KeyboardInterrupt

    out = write(tmp_path / "out.csv", "earlier")
    with pytest.raises(KeyboardInterrupt):
        write_dataset(out, dataset(rows()), escape=True)
    assert (out.read_text(), list(tmp_path.iterdir())) == ("earlier", [out])


@pytest.mark.parametrize("ending", ["csv", "jsonl"])
def test_rows_are_not_held_in_memory(tmp_path, ending):
    source = tmp_path / f"a.{ending}"
    write_dataset(source, dataset([("word" * 500, "a")] * 1500), escape=False)
    peaks = []
    for _ in range(2):  # as Python may grow a table of its own during one
        tracemalloc.start()
        write_dataset(tmp_path / "b.csv", read_dataset(source, encoding="utf-8"), escape=False)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert min(peaks) < source.stat().st_size / 2


def test_an_array_stays_an_array_and_lines_stay_lines(augment):
    rows = json.loads(augment(TABLES / "array.json").read_text())
    assert [row["intent"] for row in rows] == ["freeze", "freeze", "refund", "refund"]
    out = augment("lines.json", '{"text": "hello there"}\n', out="more.json.gz")
    assert len(list(map(json.loads, gzip.decompress(out.read_bytes()).splitlines()))) == 2


def test_a_long_array_may_stand_on_one_line(tmp_path):
    rows = [{"text": "word " * 1000}] * 300
    assert len(values(write(tmp_path / "a.json", json.dumps(rows)))) == 300


def test_a_workbook_keeps_text_as_text_and_numbers_as_numbers(augment, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("Data")
    for row in (
        ["Title"],
        ["id", "text", "n", "day", "note"],
        [3, "hello there", 1.5, date(2020, 1, 2), "=1+1"],
    ):
        sheet.append(row)
    sheet["A3"].number_format = "000"
    book.save(tmp_path / "a.xlsx")
    _, _, added = openpyxl.load_workbook(augment(tmp_path / "a.xlsx")).active
    expected = ["003", "well then, hello there", 1.5, datetime(2020, 1, 2), "=1+1", 1, 1]
    assert [cell.value for cell in added] == expected
    assert added[4].data_type == "s"
    assert "read the sheet 'Data', and left out 1 other sheet" in augment.printed.err


def test_a_label_that_is_merged_over_rows_counts_in_each(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Title"], [], ["text", "label"], ["a", "greet"], ["b"], ["c"], ["d", "leave"]):
        book.active.append(row)
    book.active.merge_cells("A1:B2")
    book.active.merge_cells("B4:B5")
    book.save(tmp_path / "a.xlsx")
    labels = [row.values[1] for row in read_dataset(tmp_path / "a.xlsx").rows()]
    assert labels == ["greet", "greet", None, "leave"]


def test_the_architecture_pages_format_is_read_and_written(augment, monkeypatch):
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    exec(page.partition("## Adding a file format")[2].split("```")[1][len("python") :], toy := {})
    monkeypatch.setitem(FORMATS, ".bars", Format(toy["read"], toy["write"]))
    packed = augment("a.csv", "text,label\nhi there,greet\n", out="b.bars.gz")
    assert gzip.decompress(packed.read_bytes()).splitlines() == [
        b"hi there ||| greet",
        b"well then, hi there ||| greet",
    ]
    assert augment(packed, out="c.csv").read_text().splitlines()[1] == "hi there,greet,1,0"


def test_parquet_keeps_its_types(augment, tmp_path):
    columns = {
        "text": pa.array(["to rome"], pa.large_string()),
        "label": pa.array(["go"], pa.dictionary(pa.int8(), pa.string())),
        "entities": pa.array([[{"start": 3, "end": 7}]]),
        "id": pa.array([2**64 - 1], pa.uint64()),
        "gap": pa.array([None], pa.int16()),
        "price": pa.array([Decimal("1.10")]),
        "when": pa.array([datetime(2020, 1, 2, tzinfo=timezone.utc)]),
        "blob": pa.array([b"\xff"]),
    }
    pq.write_table(pa.table(columns), source := tmp_path / "a.parquet")
    before, after = map(pq.read_table, (source, augment(source)))
    assert after.select(list(columns)).slice(0, 1).equals(before)
    assert after["entities"][1].as_py() == [{"start": 14, "end": 18}]
    assert values(augment(source, out="b.jsonl"))[0][5:8] == (
        "1.10",
        "2020-01-02 00:00:00+00:00",
        "/w==",
    )


def test_json_gives_parquet_its_types_and_mixed_values_become_text(augment):
    lines = '{"text": "", "n": 1, "p": 1, "x": [1, "a"]}\n{"text": "", "p": 0.5, "x": {}}\n'
    table = pq.read_table(augment("a.jsonl", lines, out="b.parquet"), columns=["n", "p", "x"])
    assert table.to_pydict() == {"n": [1, None], "p": [1.0, 0.5], "x": ['[1, "a"]', "{}"]}


@pytest.mark.parametrize(
    ("name", "line", "head"),
    [
        ("a.conll", "{} {}", "-DOCSTART- O\n\n"),
        ("a.txt", "{}\t{}", "word\ttag\n"),
        ("a.bio", "{1}\t{0}", ""),
        ("a.iob2", "{2}\t{0}\t{1}", ""),
        ("a.conll", "{3} {0} {1}", "id word tag\n"),
    ],
)
def test_conll_gains_sentences_and_all_else_stays(augment, name, line, head):
    def block(text, tags):
        return "\n".join(map(line.format, text.split(), tags.split(), range(9), range(1, 9)))

    first, second = block("go to rome", "O O B-city"), block("play a hit", "O O O")
    before = f"{head}{first}\n\n\n# a remark\n# intent = play \n{second}"
    after = f"{head}{first}\n\n{block('well then go to rome', 'O O O O B-city')}\n\n\n"
    after += f"# a remark\n# intent = play \n{second}\n\n# intent = play\n"
    assert (
        augment(name, before).read_text() == after + block("well then play a hit", "O " * 5) + "\n"
    )


@pytest.mark.parametrize(
    ("name", "text", "out", "message"),
    [
        (
            "a.conll",
            "to IN O\nRome NNP B-LOC\n. . O\n",
            "b.conll",
            "line 1: 'column 2' holds a value",
        ),
        ("a.conll", "to O\n" * 9 + "Rome\n", "b.conll", "line 10: expected 2 columns, found 1"),
        (
            "a.json",
            '[\n{"text": "a"},\n7]',
            "b.json",
            "line 3: expected a JSON object for each row",
        ),
        ("a.json", '[\n{"text": "a"},\n{"text"', "b.json", "line 3: expected one JSON array"),
        ("a.md", "## intent:greet\n- hi there\n", "b.txt", "is Rasa's former Markdown"),
        ("a.xlsx", "text\na\n", "b.csv", "is not a readable .xlsx workbook"),
        ("a.parquet", "text\na\n", "b.csv", "is not a readable Parquet file"),
        (
            "a.csv",
            "text\na\nb\x07\n",
            "b.xlsx",
            "line 3: a workbook cannot hold a control character",
        ),
        ("a.csv", "text,a,a\nb,c,d\n", "b.parquet", "cannot hold two columns of one name"),
        ("a.csv", "text\na\n", "b.yml", "the name must end in one of .csv, "),
    ],
)
def test_a_fault_is_named_before_the_model_loads(tmp_path, fails, name, text, out, message):
    source = write(tmp_path / name, text)
    assert message in fails("augment", source, "--model", "none", "--out", tmp_path / out)
    assert list(tmp_path.iterdir()) == [source]
