"""Tags are realigned and offsets are moved, or else the file is refused."""

import csv
import json

import pytest
from helpers import ROOT, write
from hypothesis import given
from hypothesis import strategies as st

from fairseq_paraphrase.annotated import Span
from fairseq_paraphrase.augmenting.augmentation import Augmentation
from fairseq_paraphrase.augmenting.columns import Choice
from fairseq_paraphrase.augmenting.tokens import chunks
from fairseq_paraphrase.formats.dataset import of_objects

TABLES = ROOT / "tests" / "tables"
TEXT = "we fly to san diego tonight"  # the city is at 10 to 19, and 11 further after "well then, "
NEW = f"well then, {TEXT}"
TAGS = ["O", "O", "O", "B-city", "I-city", "B-time"]


def reworded(row, text):
    """The row with a paraphrase that has the text of each span once."""
    data = of_objects("rows", lambda: [(1, row)], None)
    (example,) = Augmentation(data, Choice()).examples(next(data.rows()))
    words = [example.text[start:end] for start, end, _ in example.annotated.spans]
    changes = example.reworded(
        text, [Span(text.index(it), text.index(it) + len(it)) for it in words]
    )
    return changes and row | {data.names[column]: it for column, it in changes.items()}


def test_the_sample_files_need_no_flags(augment):
    assert augment(TABLES / "tags.tsv").read_text().splitlines()[2].split("\t")[:3] == [
        "well then please book a table in san diego for tonight",
        "O O O O O O O B-city I-city O B-time",
        "Book",
    ]
    added = json.loads(augment(TABLES / "offsets.jsonl").read_text().splitlines()[1])
    ((start, end, kind),) = added["entities"]
    assert (added["text"][start:end], kind, start) == ("Lisbon", "CITY", 28)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([[10, 19, "city"]], [[21, 30, "city"]]),
        ([["city", 10, 19], ["part", 14, 19]], [["city", 21, 30], ["part", 25, 30]]),
        ([[10, 19]], [[21, 30]]),
        (
            [{"start": 10, "end": 19, "entity": "city"}],
            [{"start": 21, "end": 30, "entity": "city"}],
        ),
        ([{"startPos": "10", "endPos": "19"}], [{"startPos": "21", "endPos": "30"}]),
        ([{"start_offset": 10, "end_offset": 19}], [{"start_offset": 21, "end_offset": 30}]),
        (
            {"sc": [{"value": {"start": 3, "end": 6}}]},
            {"sc": [{"value": {"start": 14, "end": 17}}]},
        ),
        ([{"from": 3, "to": 6, "term": "fly"}], [{"from": 14, "to": 17, "term": "fly"}]),
        ('[{"start": 10, "end": 19}]', '[{"start": 21, "end": 30}]'),
        ("[(10, 19, 'city')]", "[(21, 30, 'city')]"),
        ({"start_year": 3, "end_year": 9}, {"start_year": 3, "end_year": 9}),
        ([], []),
    ],
)
def test_offsets_move_in_any_layout(before, after):
    assert reworded({"text": TEXT, "spans": before}, NEW) == {"text": NEW, "spans": after}


def test_offsets_in_columns_move_and_times_do_not(augment):
    for row, expected in (("10,19", ["21", "30"]), ("1500,2700", ["1500", "2700"])):
        out = augment("a.csv", f"text,start,end\n{TEXT},{row}\n", "--overwrite")
        assert list(csv.reader(out.read_text().splitlines()))[2][:3] == [NEW, *expected]


def test_spacys_pairs_stay_pairs(augment):
    out = augment("a.json", json.dumps([[TEXT, {"entities": [[10, 19, "city"]]}]]))
    assert json.loads(out.read_text())[1] == [NEW, {"entities": [[21, 30, "city"]]}]


def test_prodigys_tokens_are_rebuilt_and_its_hashes_dropped(prefacing):
    def task(text, words, first):
        starts = [text.index(it) for it in words]
        tokens = [
            {
                "text": it,
                "start": at,
                "end": at + len(it),
                "id": n,
                "ws": text[at + len(it) :][:1] == " ",
            }
            for n, (it, at) in enumerate(zip(words, starts, strict=True))
        ]
        edges = {"start": starts[first], "end": starts[first] + 9}
        spans = [edges | {"token_start": first, "token_end": first + 1, "label": "city"}]
        return {"text": text, "tokens": tokens, "spans": spans, "relations": []}

    text = "fly to san diego"
    original, added = prefacing.augment([task(text, text.split(), 2) | {"_input_hash": 7}])
    expected = task(f"well then, {text}", ["well", "then", ",", *text.split()], 5)
    assert added == expected | {"source_row": 1, "paraphrase_number": 1}
    assert original["_input_hash"] == 7


def test_answers_in_a_context_stay_when_the_question_is_reworded(prefacing):
    row = {"context": TEXT, "question": "who flies", "answers": {"answer_start": [0]}}
    assert prefacing.augment([row])[1]["answers"] == row["answers"]


@pytest.mark.parametrize(
    ("tokens", "tags", "text", "expected"),
    [
        (
            TEXT,
            " ".join(TAGS),
            "tonight, we're off to san diego!",
            "tonight we're off to san diego",
        ),
        (
            "we fly to Rome .",
            "O O O U-city O",
            "Isn't Rome's food good?",
            "Is n't Rome 's food good ?",
        ),
        ("we fly to Rome today.", "O O O city O", "Today, to Rome we go.", "Today, to Rome we go."),
        ("to St. Paul , please", "O B-city E-city O O", "St. Paul at 9:30.", "St. Paul at 9:30 ."),
    ],
)
def test_a_paraphrase_is_tokenised_as_its_row_was(tokens, tags, text, expected):
    row = reworded({"tokens": tokens, "tags": tags}, text)
    before = dict(zip(tokens.split(), tags.split(), strict=True))
    assert row["tokens"] == expected
    assert row["tags"].split() == [before.get(it, "O") for it in expected.split()]


def test_text_tokens_tags_and_offsets_of_one_row_stay_in_step():
    row = {"text": TEXT, "tokens": TEXT.split(), "ner_tags": repr(TAGS), "ents": [[10, 19, "c"]]}
    assert reworded(row, "tonight: san diego") == {
        "text": "tonight: san diego",
        "tokens": ["tonight", ":", "san", "diego"],
        "ner_tags": "['B-time', 'O', 'B-city', 'I-city']",
        "ents": [[9, 18, "c"]],
    }


def test_a_paraphrase_that_would_merge_two_entities_is_dropped():
    row = {"tokens": "give Ann to Bob", "tags": "O I-PER O I-PER"}
    assert reworded(row, "give Bob Ann") is None
    assert reworded(row, "to Bob give Ann")["tags"] == "O I-PER O I-PER"


@given(st.lists(st.tuples(st.integers(1, 3), st.booleans()), min_size=1, max_size=5), st.randoms())
def test_each_token_keeps_its_tag_in_any_order(groups, random):
    parts = [
        [(f"w{n}x{i}", f"{'BI'[i > 0]}-x" if tagged else "O") for i in range(size)]
        for n, (size, tagged) in enumerate([*groups, (2, True), (1, False)])
    ]
    words, tags = zip(*(it for part in parts for it in part), strict=True)
    random.shuffle(parts)
    expected = [it for part in parts for it in part]
    row = reworded({"tokens": list(words), "tags": list(tags)}, " ".join(dict(expected)))
    assert list(zip(row["tokens"], row["tags"], strict=True)) == expected


def test_entities_are_found_in_every_scheme():
    tags = ["I-a", "I-a", "B-a", "O", "S-b", "B-b", "L-b", "I-b", "c", "c", "I-d"]
    assert [(it.start, it.stop) for it in chunks(tags)] == [
        *[(0, 2), (2, 3), (4, 5), (5, 7), (7, 8), (8, 10), (10, 11)]
    ]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"tags": TAGS[:5]}, "'tags' holds 5 tags for 6 tokens"),
        ({"tags": ",".join(TAGS)}, "'tags' holds 1 tag for 6 tokens"),
        ({"tags": TAGS, "xpos": "PRP VB TO NN NN NN"}, "'xpos' holds a value for each token"),
        ({"ner_tags": [0, 0, 0, 1, 2, 3]}, "'ner_tags' holds a value for each token"),
        ({"tokens": TEXT.upper().split()}, "'tokens' holds tokens that are empty or do not spell"),
        ({"tokens": [{"start": 0, "end": 27, "pos": "X"}]}, "'tokens' holds tokens with 'pos'"),
        ({"relations": [{"head": 1, "child": 3}]}, "'relations' holds positions under 'child'"),
        ({"answers": {"answer_start": [10]}}, "'answers' holds positions under 'answer_start'"),
        ({"annot": "we fly to [city : san diego] tonight"}, "'annot' holds the text again"),
        ({"input_ids": [101, 7, 102]}, "'input_ids' holds the text as a model's tokens"),
        ({"sents": [{"start": 0, "end": 27}]}, "'sents' holds the bounds of sentences"),
        ({"spans": "[{'start': 0, 'end': 2} {'start': 3}]"}, "'spans' holds offsets in a spelling"),
        ({"spans": "10:19:city"}, "'spans' holds offsets in a spelling"),
        ({"answer_start": 10}, "'answer_start' holds positions"),
        ({"subj_start": 3, "subj_end": 4}, "'subj_start' holds positions"),
        ({"spans": {"start": [10], "end": [19]}}, "'spans' holds positions under 'start'"),
        ({"spans": [[10, 99, "city"]]}, "'spans' holds the offsets 10 to 99, in a text of 27"),
        ({"spans": [[10, 18, "city"]]}, "'spans' holds offsets that mostly cut through words"),
        ({"spans": [{"start": 0, "end": 2, "text": "I"}]}, "select 'we' and not 'I'"),
        ({"tags": TAGS, "spans": [{"start": 3, "end": 5}]}, "'spans' holds positions among tokens"),
    ],
)
def test_what_cannot_be_carried_is_refused_by_name(tmp_path, fails, row, message):
    source = write(tmp_path / "a.jsonl", "\n" + json.dumps({"text": TEXT} | row))
    refusal = fails("augment", source, "--model", "none", "--out", tmp_path / "b.jsonl")
    assert message in refusal
    assert "a.jsonl, line 2: " in refusal


@pytest.mark.parametrize(
    "others",
    [
        {"tokens": 6, "words": "fly"},
        {"reply": "O carro vai para a cidade"},
        {"end": 1, "tag": "B-2"},
    ],
)
def test_columns_that_only_resemble_annotations_are_copied(others):
    assert reworded({"text": TEXT} | others, NEW) == {"text": NEW} | others


def test_a_row_for_each_token_is_refused(tmp_path, fails):
    source = write(tmp_path / "a.csv", "sentence,word,tag\n1,to,O\n1,Rome,B-city\n")
    refusal = fails("augment", source, "--column", "word", "--out", tmp_path / "b.csv")
    assert "line 2: 'tag' holds the tag of one token in each row" in refusal
