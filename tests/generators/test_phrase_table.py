"""The phrase table: what a rule makes of a sentence, and the table that comes with the package."""

import sys

import pytest
import regex
from helpers import ROOT, run
from hypothesis import given
from hypothesis import strategies as st

from fairseq_paraphrase.generators.phrase_table import (
    LONGEST,
    TABLE,
    PhraseTable,
    Rule,
    english,
    read_rules,
)
from fairseq_paraphrase.words import changed_share, numbers_in

SMALL = PhraseTable(
    [
        Rule("^ can you", "^ could you", 9),
        Rule("as well $", "too $", 9),
        Rule("huge", "enormous", 8),
        Rule("odd", "unusual", 8),
        Rule("odd number", "unusual number", 1),
        Rule("easy", "useful", 7),
        Rule("frank", "honest", 7),
        Rule("let me", "may i", 7),
    ]
)


@pytest.mark.parametrize(
    ("text", "edited"),
    [
        ("Can you come?", ["Could you come?"]),
        ("Why can you come?", []),
        ("I came as well.", ["I came too."]),
        ("He sang as well as she did", []),
        ("It costs as well $", []),
        ("A huge dog", ["An enormous dog"]),
        ("an easy way, an odd way", ["an easy way, an unusual way", "a useful way, an odd way"]),
        ("a frank word", ["an honest word"]),
        ("Ask Frank about HUGE, hugely or huge-ish things", []),
        ('What does "a huge deal" mean?', []),
        ("Now let me see", ["Now may I see"]),
        ("now let me see", ["now may i see"]),
    ],
)
def test_a_rule_fits_whole_plain_words_and_keeps_the_sentence_whole(text, edited):
    assert [it.text for it in SMALL.edits(text)] == edited


def test_the_rule_with_most_context_gives_the_rating():
    assert [it.rating for it in SMALL.edits("an odd number, and odd")] == [0.8, 0.1]


@given(st.text(" .?^$-aI\n") | st.text(st.characters(exclude_characters="\"'")))
def test_an_edit_leaves_the_rest_of_any_text_alone(noise):
    edits = english().edits(f"{noise} , it happened immediately , {noise}")
    assert f"{noise} , it happened right away , {noise}" in [it.text for it in edits]


def test_every_rule_can_match_and_changes_a_word_but_no_number():
    phrase = regex.compile(r"(\^ )?[a-z]+(?:['\- ][a-z]+)*( \$)?")
    for old, new, rating in read_rules():
        assert phrase.fullmatch(old).groups() == phrase.fullmatch(new).groups()
        assert len(old.split()) <= LONGEST
        assert changed_share(old, new) > 0
        assert numbers_in(old) == numbers_in(new)
        assert 7 <= rating <= 10


def test_the_table_is_what_the_written_rules_and_the_labels_give():
    rebuilt = run(sys.executable, "-m", "default_model.rate_phrases", cwd=ROOT / "scripts").stdout
    assert rebuilt.splitlines() == TABLE.read_text(encoding="utf-8").splitlines()
