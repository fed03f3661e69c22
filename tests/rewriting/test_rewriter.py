"""Masking, checking and choosing around a generator that is a table, and a check that is one."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_paraphrase import AnnotatedText, InputError
from fairseq_paraphrase.checks.verdict import Verdict
from fairseq_paraphrase.generators import phrase_table
from fairseq_paraphrase.generators.interface import Output
from fairseq_paraphrase.generators.lexicon import Lexicon
from fairseq_paraphrase.rewriting import pipeline
from fairseq_paraphrase.rewriting.request import Request, Wanted
from fairseq_paraphrase.rewriting.rewriter import Rewriter
from fairseq_paraphrase.rewriting.searches import Lookup, searches_for
from fairseq_paraphrase.rewriting.selection import Selection, doubt
from fairseq_paraphrase.tuning import FOR_PRETRAINED, Search, Tuning, for_speed, tuning_with
from fairseq_paraphrase.words import changed_share


class Canned:
    """Each search gives the next list of outputs, the likeliest first."""

    lexicon, longest_input, takes_hint = Lexicon(), 64, False

    def __init__(self, *outputs, **tuning):
        self.searches, self.tuning, self.prompts = iter(outputs), Tuning(**tuning), []

    def generate(self, prompts, search, seed):
        self.prompts += prompts
        texts = next(self.searches, [])
        return [[Output(it, -1.0 - rank, 5) for rank, it in enumerate(texts)] for _ in prompts]


def rejecting(word, seen):
    def check(pairs, earlier, language):
        seen.extend(text for _, text in pairs)
        return [Verdict(*((0.1, 1.0, False) if word in y else (0.9, 1.0, True))) for _, y in pairs]

    return check


def rewritten(text, generator, check=None, **request):
    request = Request(**request)
    wanted = Wanted(AnnotatedText(text), request.n)

    def screen(pairs, language):
        return check(pairs, [None] * len(pairs), language)

    (found,) = pipeline.paraphrase(
        [wanted], request, Rewriter(generator, check, screen=check and screen)
    )
    return [it.text for it in found if not it.unchanged]


def test_any_generator_gets_protected_text_as_constraints_and_is_held_to_them():
    generator = Canned(["Mail X1 to Anna.", "Mail $5.50 to Anna at X1.", "Mail $5 to Anna at X1."])
    found = rewritten("Send $5.50 to Anna at {address}.", generator, n=3)
    assert found == ["Mail $5.50 to Anna at {address}."]
    assert generator.prompts[0][:2] == ("Send $5.50 to Anna at X1.", [" $5.50", " Anna", " X1"])


def test_the_check_decides_and_sees_no_more_than_it_must():
    outputs, seen = ["I confirm my order.", "I revoke my purchase.", "I call off my order."], []
    found = rewritten("I cancel my order.", Canned(outputs), rejecting("confirm", seen))
    assert (found, seen) == (outputs[1:2], outputs[:2])
    assert rewritten("I cancel my order.", Canned(outputs), rejecting("I", [])) == []
    assert rewritten("I cancel my order.", Canned(outputs), rejecting("?", []), min_meaning=1) == []


@pytest.mark.parametrize(
    "spellings",
    ["cancelled canceled", "coloured colored", "organised organized", "centre center"],
)
def test_another_spelling_is_no_other_paraphrase(spellings):
    british, american = (f"I want it {word}." for word in spellings.split())
    assert rewritten("Do that for me.", Canned([british, american]), n=2) == [british]
    assert rewritten(american, Canned([british])) == []


def test_negation_is_left_to_the_check_unless_there_is_none():
    outputs = ["He dislikes rain."]
    assert rewritten("He doesnt like rain.", Canned(outputs), rejecting("?", [])) == outputs
    assert rewritten("He doesnt like rain.", Canned(outputs)) == []


def test_outputs_that_are_hardly_new_come_last_and_later_searches_avoid_the_chosen():
    text = "Please fix my old red car by noon today."
    slight, good = (
        "Kindly fix my old red car by noon today.",
        "Repair my old red vehicle by noon today.",
    )
    twin, other = (
        "Mend my old red vehicle by noon today.",
        "By noon today, get my old red car fixed.",
    )
    generator = Canned([slight, good, twin], [other], least_change=0.2)
    assert rewritten(text, generator, n=3) in ([other, good, twin], [other, good, slight])
    assert generator.prompts[1].avoid == [good]
    assert rewritten(text, Canned([slight], least_change=0.2)) == [slight]


def test_a_model_of_one_language_leaves_the_others_alone():
    generator = Canned(["Wo ist the Bahnhof?"], language="en")
    assert rewritten("Können Sie mir sagen, wo ist der Bahnhof?", generator) == []
    assert generator.prompts == []


@given(st.lists(st.tuples(st.floats(-5, 0), *[st.floats(0, 1)] * 2)), st.integers(1, 4))
def test_checking_lazily_and_by_halves_chooses_what_checking_everything_would(drafts, n):
    scores = {str(index): it[0] for index, it in enumerate(drafts)}
    halves = {str(i): Verdict(p, None, p > 0.3, partial=True) for i, (_, p, _) in enumerate(drafts)}
    truth = {str(i): Verdict(p * q, None, p * q > 0.3) for i, (_, p, q) in enumerate(drafts)}
    selection = Selection("source", scores, verdicts := {}, Tuning(), n, only_new=False)
    while text := selection.advance():
        assert text not in verdicts or verdicts[text].accepted
        verdicts[text] = (truth if text in verdicts else halves)[text]
    final = [scores[it] - doubt(truth[it], Tuning()) for it in scores if truth[it].accepted]
    best = sorted(final, reverse=True)[:n]
    assert [it.score for it in selection.chosen] == pytest.approx(best, abs=1e-4)


@pytest.mark.parametrize(
    ("first", "second", "share"),
    [
        ("I don't have a pin.", "i do not have the pin", 0),
        ("I cant go", "I cannot go", 0),
        ("fix my car now", "repair my car now", 0.25),
        ("one two", "three four", 1),
    ],
)
def test_articles_case_and_contractions_are_no_change(first, second, share):
    assert changed_share(first, second) == share


@pytest.mark.parametrize(
    "changes",
    [
        {"speed": 1},
        {"table_after": 0.5},
        {"searches": []},
        {"searches": [{"beam": 10**6}]},
        {"most_lost": "all"},
    ],
)
def test_a_tuning_that_cannot_be_used_is_refused(changes):
    with pytest.raises(InputError, match="its tuning"):
        tuning_with(changes, Tuning())


def test_only_phrases_that_pass_the_check_are_combined_and_doubt_calls_for_another_search():
    text, whole = "One big dog ate my small lunch today.", "A big dog had my small lunch."
    changes = [("dog", "cat"), ("big", "large"), ("lunch", "meal")]
    searches = Search(4), Search(4, local=True)
    for sure, expected in ((0.8, whole), (0.95, "One large dog ate my small meal today.")):
        outputs = [text, text, text, whole], [text.replace(*it) for it in changes]
        generator = Canned(*outputs, searches=searches, least_change=0.2, sure=sure)
        assert rewritten(text, generator, rejecting("cat", [])) == [expected]


def test_only_the_surest_combination_is_read_and_that_whole_and_both_ways():
    text, seen = "One big dog ate my small lunch in the old park today.", []
    likelier, surer = text.replace("big", "huge"), text.replace("small", "modest")

    def check(pairs, earlier, language):
        seen.extend((y, bool(it)) for (_, y), it in zip(pairs, earlier, strict=True))
        both = zip(pairs, earlier, strict=True)
        return [
            Verdict(0.2 if "huge" in y else 0.9, 1.0, True, partial=not it) for (_, y), it in both
        ]

    generator = Canned([likelier, surer], searches=(Search(4, local=True),))
    assert rewritten(text, generator, check) == [surer]
    assert seen[2:] == [(surer, False), (surer, True)]


@pytest.fixture
def looking_up(monkeypatch):
    rules = [("big", "large", 9), ("dog", "cat", 7), ("lunch", "meal", 8), ("today", "now", 10)]
    table = phrase_table.PhraseTable(phrase_table.Rule(*it) for it in rules)
    monkeypatch.setattr(phrase_table, "english", lambda: table)
    return {"searches": (Search(4, local=True),), "least_change": 0.2, "table_after": 0}


def test_the_safest_looked_up_phrases_spare_the_generator_but_not_the_check(looking_up):
    generator, seen = Canned(**looking_up), []
    text, check = "One big dog ate my small lunch today.", rejecting("cat", seen)
    expected = ["One large dog ate my small meal today."]
    assert rewritten(text, generator, check, keep=["today"]) == seen == expected
    assert generator.prompts == []


def test_too_few_looked_up_phrases_are_combined_with_the_generators(looking_up):
    text = "One big hound ate my small snack there."
    outputs = [text.replace("small", "tiny"), text.replace("snack", "bite")]
    found = rewritten(text, Canned(outputs, **looking_up), rejecting("tiny", []))
    assert found == ["One large hound ate my small bite there."]


@pytest.mark.parametrize("steering", [{"beam": 2}, {"variety": 0.5}, {"overlap": 0.5}])
def test_a_steered_search_does_without_the_phrase_table(looking_up, steering):
    assert rewritten("One big dog ate lunch.", Canned(**looking_up), **steering) == []


@pytest.mark.parametrize(("repeats", "n", "asked"), [(1, 1, 1), (4, 1, 0), (4, 2, 1)])
def test_one_rewording_of_a_long_sentence_is_looked_up_first(looking_up, repeats, n, asked):
    text = (
        "One big dog"
        + "".join(f" saw{it} that{it} old{it}" for it in "abcd"[:repeats])
        + " eat lunch."
    )
    generator = Canned(searches=(Search(4),), least_change=0.1, table_after=1)
    assert "large" in rewritten(text, generator, n=n)[0]
    assert len(generator.prompts) == asked


@pytest.mark.parametrize("steering", [{"beam": 2}, {"variety": 0.5}])
def test_a_fast_tuning_still_follows_the_beam_and_the_variety(steering):
    fast = for_speed(replace(FOR_PRETRAINED, table_after=1))
    assert [(type(it), it.local) for it in searches_for(Request(), fast, None)] == [
        (Lookup, False),
        (Search, True),
    ]
    first = searches_for(Request(**steering), fast, None)[0]
    assert (type(first), first.local) == (Search, False)
