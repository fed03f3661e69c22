import pytest
import yaml
from helpers import write

from fairseq_paraphrase.formats.files import read_dataset

# The lines that augment is to add are marked with a plus.
BOTH = """\
# Questions about trips
version: "3.1"
nlu:
  - intent: book  # the commonest
    metadata: {owner: sales}
    examples: |
      - fly to [paris](city) or [nyc](city:New York)
+      - well then, fly to [paris](city) or [nyc](city:New York)
      # not an example

      -   i need [two]{"entity": "count", "value": 2} seats: yes
+      -   well then, i need [two]{"entity": "count", "value": 2} seats: yes
  - synonym: New York
    examples: |
      - the big apple
  - regex: code
    examples: |
      - [a-z](\\d){3}
  - intent: empty
    examples:
  - intent: greet
    examples:
    - text: |
        hello there
      metadata:
        tone: [warm, short]
+    - text: "well then, hello there"
+      metadata:
+        tone: [warm, short]
    # a comment between items
    - {text: good morning}
+    - {text: "well then, good morning"}
  - lookup: city
    examples: |
      - paris
  - intent: leave
    examples: |-
      - off to [rome][{"entity": "city"}, {"entity": "goal"}] we go
+      - well then, off to [rome][{"entity": "city"}, {"entity": "goal"}] we go
"""
BEFORE = "".join(line for line in BOTH.splitlines(True) if line[0] != "+")
AFTER = BOTH.replace("\n+", "\n")


@pytest.mark.parametrize(("start", "end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_new_examples_follow_their_originals_and_all_else_stays(augment, start, end):
    out = augment("nlu.yml", start + BEFORE.replace("\n", end).rstrip())
    assert out.read_bytes().decode() == start + AFTER.replace("\n", end)
    greetings = yaml.safe_load(out.read_bytes())["nlu"][4]["examples"]
    assert greetings[1] == {"text": "well then, hello there", "metadata": greetings[0]["metadata"]}


def test_the_model_reads_plain_words_and_a_table_gets_them_too(augment, prefacing):
    out = augment("nlu.yml", BEFORE, out="more.jsonl")
    assert not any("entity" in it or "(city" in it for it in prefacing._generator.texts)
    assert list(next(read_dataset(out).rows()).values.values())[:2] == [
        "fly to paris or nyc",
        "book",
    ]


def test_a_bracket_that_would_spoil_an_annotation_is_not_written(tmp_path):
    data = read_dataset(write(tmp_path / "nlu.yml", BEFORE))
    entities = [{"start": 2, "end": 6, "text": "rome", "annotation": "(city)"}]
    assert [data.can_hold({0: it, 2: entities}) for it in ("a rome", "[ rome")] == [True, False]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("nlu:\n- intent: a\n  examples: |\n    - b\n  - c\n", "line 5: is not valid YAML"),
        ("nlu:\n- intent: a\n  examples:\n    - b\n", "line 4: write the examples as a block"),
        ('nlu:\n- intent: a\n  examples: "- b"\n', "line 3: write the examples as a block"),
        (
            "nlu:\n- intent: a\n  examples:\n  - &a {text: b}\n",
            "line 4: an example with a YAML anchor",
        ),
        ("stories:\n- story: a\n", "is not Rasa's NLU data"),
    ],
)
def test_other_yaml_is_refused(tmp_path, fails, text, message):
    assert message in fails("augment", write(tmp_path / "a.yml", text), "--out", tmp_path / "b.yml")
