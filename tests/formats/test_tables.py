"""Which columns mean what, for tables as people have them."""

import csv
import json

import pytest
from helpers import ROOT, write

from fairseq_paraphrase.formats.files import read_dataset
from fairseq_paraphrase.formats.pairs import read_table_pairs

TABLES = ROOT / "tests" / "tables"
MODEL = ROOT / "examples" / "models" / "quora-small"
AGE = [("How old is it?", "What is its age?")]
HOT, WARM, COLD = "It is hot.", "The weather is warm.", "It is cold."
INTENTS = ["How do I freeze my card?", "Where is my refund?", "Please freeze it.", "Refund me now."]


def texts_of(data):
    return [data.text_of(row, data.column) for row in data.rows()]


def with_column(header, first, second):
    return f"{header}\n{HOT},{WARM},{first}\n{HOT},{COLD},{second}\n"


@pytest.fixture
def augmented(tmp_path, command):
    def run(source, *flags):
        out = tmp_path / "out.csv"
        printed = command(
            "augment", source, "--model", MODEL, "--no-check", "--out", out, "--workers", 1, *flags
        )
        with out.open(encoding="utf-8", newline="") as file:
            return list(csv.reader(file)), printed.out

    return run


@pytest.mark.parametrize(
    ("name", "texts"),
    [
        (
            "header_from_data.csv",
            ["How can I learn Python?", "Is Lima safe?", "How can I get better at chess?"],
        ),
        ("multiline_cell.csv", [INTENTS[0], "My card is gone, what should I do?\n", INTENTS[1]]),
        ("one_column.csv", ["Well, how can I learn Python?", "two\nlines"]),
        ("one_column_semicolon.csv", ["Is Lima safe; or not?"]),
        ("indented_prose.txt", ["\tIt was a dark night.", "Is it safe?", "Who is it?"]),
        ("polish.cp1250.csv", ["Gdzie mogę kupić bilet?", "Proszę zamknąć moje konto."]),
    ],
)
def test_the_text_of_a_data_set_is_found(name, texts):
    data = read_dataset(TABLES / name, None)
    assert texts_of(data) == texts


@pytest.mark.parametrize("name", ["excel-de.csv", "excel-unicode.txt", "titled.csv"])
def test_one_table_reads_the_same_however_it_was_saved(name):
    clean, saved = (
        [row.values for row in read_dataset(TABLES / f"intents.{it}").rows()]
        for it in ("csv", name)
    )
    assert saved == clean
    assert clean[2] == {0: "003", 1: 'What does "pending" mean on my café bill?', 2: "billing"}


def test_a_title_may_stand_above_a_single_column(tmp_path):
    assert texts_of(read_dataset(write(tmp_path / "a.csv", f"Report\n\ntext\n{HOT}\n"))) == [HOT]


@pytest.mark.parametrize("header", ["id,text\n", "Nummer,Frage\n", "Our questions\nid,body\n", ""])
def test_a_numbered_column_leaves_a_header_alone(tmp_path, header):
    data = read_dataset(write(tmp_path / "a.csv", f"{header}1,{HOT}\n2,{WARM}\n"), "2")
    assert texts_of(data) == [HOT, WARM]


@pytest.mark.parametrize(
    ("name", "pairs"),
    [
        ("short_row.csv", [("Is it safe?", "Is it ok?"), ("Who?", "Which one?")]),
        ("list_of_targets.jsonl", [("Is it safe?", "Is it ok?"), ("Is it safe?", "Is it fine?")]),
        ("other_keys.jsonl", AGE),
        ("origin_column.jsonl", AGE),
        ("marked_false.csv", [(HOT, WARM)]),
        ("more_targets.csv", [(HOT, WARM), (HOT, "It is very warm.")]),
    ],
)
def test_the_pairs_of_a_table_are_found(name, pairs):
    assert read_table_pairs(TABLES / name).pairs == pairs


@pytest.mark.parametrize(
    ("text", "label", "targets"),
    [
        (f"before,after\n{HOT},{WARM}\n", None, [WARM]),
        (f"Original text,Rewritten text\n{HOT},{WARM}\n", None, [WARM]),
        (f"Hot,Warm\nCold,Chilly\n{HOT},{WARM}\n", None, ["Warm", "Chilly", WARM]),
        (with_column("text,paraphrase_1,paraphrase_2", "Hot.", ""), None, [WARM, "Hot.", COLD]),
        (with_column("text,paraphrase,sentiment", 1, 0), None, [WARM, COLD]),
        (with_column("text,paraphrase,label", "summer", "winter"), None, [WARM, COLD]),
        (with_column("text,paraphrase,label", 1, 0), "none", [WARM, COLD]),
        (with_column("text,paraphrase,label", 1, 0), "label", [WARM]),
        (with_column("source,target,paraphrase", "yes", "no"), None, [WARM]),
        (with_column("sentence1,sentence2,label", "equivalent", "not_equivalent"), None, [WARM]),
        (with_column("", 1, 0), "3", [WARM]),
    ],
)
def test_clear_columns_are_read(tmp_path, text, label, targets):
    columns = ["1", "2"] if label == "3" else None
    corpus = read_table_pairs(write(tmp_path / "a.csv", text), columns, label=label)
    assert [pair.target for pair in corpus.pairs] == targets


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (with_column("text,paraphrase,label", 1, 0), "line 3: the column 'label' holds '0'"),
        (with_column("source,target,ok", True, False), "line 3: the column 'ok' holds 'False'"),
        (with_column("source,target,score", 4.5, 0.0), "line 3: the column 'score' holds '0.0'"),
        (with_column("sentence1,sentence2,gold_label", "contradiction", "-"), "'gold_label' holds"),
        (with_column("source,target,reference", HOT, HOT), "source -> target or source -> ref"),
        (
            f"id,text\n1,{HOT}\n2,{WARM}\n",
            "'id' holds labels or ids, not paraphrases; use --column text",
        ),
        ("".join(f"{it},card_{n}\n" for n, it in enumerate(INTENTS)), "use --column 1"),
        ("input,output\n" + "".join(f"{it},lost card\n" for it in INTENTS), "use --column input"),
    ],
)
def test_doubtful_columns_are_refused_by_name(tmp_path, fails, text, message):
    assert message in fails("prepare", write(tmp_path / "a.csv", text), "--out", tmp_path / "out")


def test_a_label_can_be_named(tmp_path, command):
    rows = "".join(f"Go {n}.,Leave {n}.,{n % 2}\n" for n in range(10))
    source = write(tmp_path / "a.csv", f"source,target,ok\n{rows}")
    assert "kept 5 pairs" in command("prepare", source, "--label", "ok", "--out", tmp_path).out


def test_train_does_not_learn_to_write_labels(tmp_path, fails):
    source = TABLES / "text_and_label.csv"
    assert "use --column text" in fails("train", source, "--out", tmp_path / "model")


def test_score_takes_pairs_whatever_their_labels(command):
    lines = command(
        "score", TABLES / "marked_false.csv", "--model", MODEL, "--no-check"
    ).out.splitlines()
    assert [json.loads(line)["target"] for line in lines] == ["A man plays guitar.", WARM]


def test_a_column_is_named_once(tmp_path, fails):
    flags = ["--column", "1", "--column", "question1", "--out", tmp_path / "out.csv"]
    assert "one column twice" in fails("augment", TABLES / "two_columns.csv", *flags)


def test_signs_stay_as_typed_and_formulas_are_counted(augmented):
    rows, printed = augmented(TABLES / "signs.csv")
    assert rows[1][:3] == ["@support my card is blocked", "-ve", "+44 20 7946 0958"]
    assert rows[-1][:2] == ["'=1+1", "+ve"]
    assert "Escaped 1 cell " in printed


def test_no_added_row_has_the_text_of_an_original(augmented):
    rows, printed = augmented(TABLES / "collision.csv", "-n", 4)
    originals, added = (
        {row[0] for row in rows[1:] if (row[3] == "0") is it} for it in (True, False)
    )
    assert len(originals) == 2
    assert added
    assert not added & originals
    assert "with the text of an original row" in printed


def test_two_columns_are_both_reworded(augmented):
    flags = ["--column", "question1", "--column", "question2"]
    (_, original, added), _ = augmented(TABLES / "two_columns.csv", *flags)
    assert [a == b for a, b in zip(original[:3], added, strict=False)] == [False, False, True]


def test_augment_replaces_a_file_only_on_request(tmp_path, augmented, fails):
    out, source = write(tmp_path / "out.csv", "mine"), TABLES / "one_column.csv"
    assert "exists; --overwrite" in fails(
        "augment", source, "--model", MODEL, "--no-check", "--out", out
    )
    assert out.read_text() == "mine"
    assert augmented(source, "--overwrite")[0][0] == ["text", "source_row", "paraphrase_number"]
