"""Spans, sentences, stand-ins, case and steering, without a trained model."""

from collections import Counter
from types import SimpleNamespace

import pytest
import torch
from helpers import SAMPLE
from hypothesis import given
from hypothesis import strategies as st

from fairseq_paraphrase import AnnotatedText
from fairseq_paraphrase.formats.text import read_lines
from fairseq_paraphrase.generators.native.steering import Progress
from fairseq_paraphrase.generators.subword_lexicon import SmallModelLexicon
from fairseq_paraphrase.rewriting import rules, segments, surface
from fairseq_paraphrase.rewriting.assembly import put_together, take_apart
from fairseq_paraphrase.rewriting.names import names_in
from fairseq_paraphrase.rewriting.request import Request, Wanted
from fairseq_paraphrase.rewriting.selection import Candidate
from fairseq_paraphrase.rewriting.spans import Terms, fixed_spans
from fairseq_paraphrase.tokenizers.sentencepiece_pieces import SentencePieces
from fairseq_paraphrase.tokenizers.tokenizer import Tokenizer


def sample_lexicon():
    text = [f" {line.lower()}".replace("\t", " ") for line in read_lines(SAMPLE)]
    pieces = SentencePieces.learn(text, 1200)
    counts = Counter(piece for line in text for piece in pieces.split(line))
    return SmallModelLexicon(
        Tokenizer(pieces, lowercase=True), *zip(*counts.most_common(), strict=True)
    )


def parts_of(text, longest=60, keep=()):
    generator = SimpleNamespace(lexicon=LEXICON, longest_input=longest)
    return list(take_apart(Wanted(AnnotatedText(text), 1), Request(keep=keep), generator))


LEXICON = sample_lexicon()
BITS = ["how", "do", "I", "sell", "it", "Oslo", "São", "3.5", "$1,200", "{x}", "a@b.org", "龍", "7"]
BITS += [
    "🙂",
    "<b>",
    "(",
    ")",
    ",",
    ".",
    "?",
    " ",
    " ",
    " ",
    "  ",
    "\n",
    "\r\n",
    "\t",
    "- ",
    "\ud83d",
]
TEXTS = st.lists(st.sampled_from(BITS), max_size=25).map("".join) | st.text(max_size=30)


@pytest.mark.parametrize(
    "span",
    [
        *[
            "3.9.18",
            "$12,500.50",
            "-4.5%",
            "12,50€",
            "5kg",
            "3rd",
            "COVID-19",
            "10:30",
            ".5",
            "1/2",
        ],
        *[
            "2031-01-05",
            "+49-30-1234",
            "1\u00a0000",
            "21°C",
            "twenty-five",
            "Zwölf",
            "٣٤",
            "C++",
            "C#",
        ],
        *["a.b+c@example.org", "https://example.org/a?b=1&c=%20", "www.example.org", "example.org"],
        *["https://example.org/A_(b)", "/usr/bin/env", "C:\\Users\\me", "--no-save", "@me", "#tag"],
        *["{guests}", "{{ user.name }}", "${HOME}", "$name", "%(name)s", "%s", "[CITY]", "</s>"],
        *["`ls -l`", "snake_case", "iPhone", ":smile:", ":name", "%.2f", "%@", ".env", "AT&T"],
        *["example.org/help?a=1&b=2", "(555) 010-4477", "[CITY NAME]", "[a b](c)", "&nbsp;"],
    ],
)
def test_each_kind_of_span_is_found_whole(span):
    for text in (f"so is {span} the one?", f"it is {span}.", f"{span}, he said"):
        assert [text[start:end] for start, end in fixed_spans(text)] == [span]


def test_terms_are_found_in_any_case_and_form_but_not_inside_words():
    text = "Is pythonic PYTHON in new  york, or cafe\u0301 (AB)-x?"
    found = fixed_spans(
        text, Terms(["Python", "New York", "café", "(AB)-x", "absent"]).spans_in(text)
    )
    assert [text[a:b] for a, b in found] == ["PYTHON", "new  york", "cafe\u0301", "(AB)-x"]


@pytest.mark.parametrize(
    ("sentence", "names"),
    [
        ("How do I get from Zürich to São Paulo?", ["Zürich", "São Paulo"]),
        ("NASA said 龍 is 🙂, and I don\u2019t", ["NASA", "龍", "🙂"]),
        ("How Do I Sell My Bicycle?", []),
    ],
)
def test_names_and_unknown_characters_are_protected(sentence, names):
    assert [sentence[start:end] for start, end in names_in(sentence, LEXICON)] == names


def test_with_a_large_vocabulary_an_unknown_first_word_is_a_name(monkeypatch):
    monkeypatch.setattr(LEXICON, "is_large", True)
    assert [names_in(text, LEXICON) for text in ("Where is it?", "Bam is it?")] == [[], [(0, 3)]]


def test_sentences_end_at_line_breaks_but_not_inside_a_term():
    text = "  Dr. Li left.  Why?\r\n\n- see Who? Me now\n2. go"
    found = segments.sentences(text, fixed_spans(text, Terms(["Who? Me"]).spans_in(text)), "en")
    assert [text[a:b] for a, b in found] == ["Dr. Li left.", "Why?", "see Who? Me now", "go"]


@given(TEXTS)
def test_taking_apart_and_unmasking_loses_nothing(text):
    parts = parts_of(text, keep=["sell it"])
    restored = [part.masked.unmask(part.masked.text).text for part in parts]
    straight = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")
    for part, sentence in zip(parts, restored, strict=True):
        assert LEXICON.can_spell(part.masked.text)
        own = text[part.start : part.end].translate(straight)
        assert "".join(sentence.translate(straight).split()) == "".join(own.split())
    marked = [
        [Candidate(f"~{it.sentence}", 0.0, starts=[start + 1 for start, _ in it.masked.spans])]
        for it in parts
    ]
    for whole in put_together(AnnotatedText(text), parts, marked, 1):
        assert whole.text.replace("~", "") == text.replace("~", "")


def test_an_output_with_a_lost_doubled_swapped_or_new_number_is_refused():
    masked = parts_of("go from 3.9 to 3.12")[0].masked
    a, b = masked.originals
    assert masked.unmask(f"move {a} up to {b}") == ("move 3.9 up to 3.12", (5, 15))
    for output in (a, f"{a} {b} {b}", f"{b} {a}", f"{a} {b} 1877", f"{a} {b} two", f"{a}x {b}"):
        assert masked.unmask(output) is None


def test_an_over_long_sentence_is_cut_at_a_clause_or_left_alone():
    text = "How do I sell it, " + "and then sell it, " * 50 + "in 2033?"
    (part,) = parts_of(text, 20)
    assert 17 < part.end < 100
    assert text[part.end] == ","
    assert not parts_of(text.replace(",", ""), 20)


def test_a_paragraph_mixes_its_sentences_to_reach_n():
    text = "Sell it. Buy it."
    candidates = [[Candidate("A.", -1.0, 0.9)], [Candidate("B.", -3.0, 0.8)]]
    results = put_together(AnnotatedText(text), parts_of(text), candidates, 5)
    found = [(it.text, it.score, it.meaning) for it in results]
    assert found == [("A. Buy it.", -1, 0.9), ("A. B.", -2, 0.8), ("Sell it. B.", -3, 0.8)]


@pytest.mark.parametrize(
    ("source", "output", "expected"),
    [
        ("How is Lena's iPad?", "tell me how i use lena's ipad", "Tell me how I use Lena's iPad?"),
        ("Oslo is big.", "it is big in oslo.", "It is big in Oslo."),
        ("book a table", "can i book a table?", "can i book a table"),
        ("is there a way to go", "Can I go", "can i go"),
        ("SELL IT NOW!", "now sell it!", "NOW SELL IT!"),
    ],
)
def test_case_and_ending_follow_the_input(source, output, expected):
    assert surface.match_edges(surface.restore_case(output, source, {"how"}), source) == expected


def test_broken_outputs_are_told_from_sound_ones():
    source, sound = "how do i polish brass hinges?", "what polishes brass hinges?"
    assert rules.is_well_formed(sound, source, LEXICON)
    broken = [f"what {sound}", f"({sound}", f"{sound} yes?", "brass"]
    assert not any(rules.is_well_formed(output, source, LEXICON) for output in broken)
    assert rules.content_change("how do i wash my zebra?", source, LEXICON)[0] == 1
    assert not rules.keeps_negation("what doesn't polish brass hinges?", source)


@pytest.mark.parametrize(
    ("first", "second", "sound"),
    [
        ("I sold a used camera.", "I sold an unused camera.", False),
        ("Please activate my card.", "Deactivate my card, please.", False),
        ("That is not possible.", "That isn't impossible.", False),
        ("That is not possible.", "That is impossible.", True),
        ("Lock it, then unlock it.", "Unlock it after you lock it.", True),
        ("She walked to the shop.", "She went into the shop.", True),
    ],
)
def test_a_word_may_not_become_its_opposite_by_a_prefix(first, second, sound):
    assert rules.is_well_formed(first, second, LEXICON) == sound
    assert rules.is_well_formed(second, first, LEXICON) == sound


def test_progress_follows_phrases_in_order_and_restarts_after_a_false_start():
    state, seen = Progress.start([((5, 6), (7,))], torch.device("cpu")), []
    for token in (7, 5, 5, 6, 7):
        state = state.after(torch.tensor([[0]]), torch.tensor([[token]]))
        seen.append((state.due.item(), state.begun.item(), state.completed.item()))
    assert seen == [(5, 0, False), (6, 1, False), (6, 1, False), (7, 0, True), (1, 0, True)]
