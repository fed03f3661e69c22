"""Structure, annotations and typography survive a generator that rewords whatever it is given."""

import json
import re

import pytest
from helpers import ROOT
from hypothesis import given
from hypothesis import strategies as st

from fairseq_paraphrase import AnnotatedText, InputError, Span
from fairseq_paraphrase.cli import main
from fairseq_paraphrase.generators.interface import Generator, Output
from fairseq_paraphrase.generators.lexicon import Lexicon
from fairseq_paraphrase.rewriting import pipeline, rules
from fairseq_paraphrase.rewriting.markup import prose_of
from fairseq_paraphrase.rewriting.quantities import quantities_in
from fairseq_paraphrase.rewriting.request import Request, Wanted
from fairseq_paraphrase.rewriting.rewriter import Rewriter
from fairseq_paraphrase.rewriting.spans import fixed_spans

MARKED = (ROOT / "tests/inputs/marked.jsonl").read_text(encoding="utf-8").splitlines()
CASES = [pytest.param(case, id=case["why"]) for case in map(json.loads, MARKED)]


class Careless(Generator):
    """Puts words around a sentence, ends it with a question mark, and may drop one word."""

    def generate(self, prompts, search, seed):
        return [[Output(it, -1.0, 5) for it in self.outputs(prompt.text)] for prompt in prompts]

    def outputs(self, text):
        words = re.sub(r"(?<!\.\w)[.?! ]+$", "", text).split()
        yield f"So {' '.join(words)} then?"
        if len(words) > 3:
            yield from (f"So {' '.join(words[:i] + words[i + 1 :])}?" for i in range(len(words)))


def paraphrased(text, n=1, spans=(), keep=()):
    wanted = Wanted(AnnotatedText(text, spans), n, keep=tuple(keep))
    return pipeline.paraphrase([wanted], Request(), Rewriter(Careless()))[0]


def assert_fits(case, texts):
    for text in texts:
        assert all(it in text for it in case.get("contains", ())), text
        assert all(re.search(it, text) for it in case.get("matches", ())), text
        assert not any(re.search(it, text) for it in case.get("never", ())), text


@pytest.mark.parametrize("case", CASES)
def test_marked_text_is_reworded_and_keeps_its_marks(case):
    found = paraphrased(case["text"], 20, keep=case.get("keep", ()))
    assert not found[0].unchanged
    assert_fits(case, [it.text for it in found])


@pytest.mark.parametrize(
    "layout",
    [
        *("Q: @@", "1. **Q:** @@", "> [!NOTE] @@", "[00:01:02] Speaker 1: @@", "[Bug] @@"),
        *("### 2.1 @@", "@help @bank @@", "RT @bob: @@", '"@@"', "\u201c@@\u201d", "(@@)"),
        *("{% if a %}@@{% else %}@@{% endif %}", "{{#if a}}@@{{/if}}", "{% if a %}@@"),
        *('@@ <break time="1s"/> @@', "@@&nbsp;@@", r"@@\n\n@@", "@@ | @@", "Key | @@"),
    ],
)
def test_what_stands_around_a_sentence_stays_in_its_place(layout):
    (result,) = paraphrased(layout.replace("@@", "How can we learn this?"))
    assert result.text == layout.replace("@@", "So How can we learn this then?")


@pytest.mark.parametrize(
    "text",
    ["@bob is away.", "[CITY] Airport is shut.", "2.5 GB is free.", '<x id="1"/> is away.'],
)
def test_a_subject_is_not_taken_for_structure(text):
    assert prose_of(text) == text


@pytest.mark.parametrize(
    "part",
    [
        *("[flight](thing)s", "{count}th", "un<b>fair</b>ly", "==much better==", "a->b"),
        *("$t(a, b)", "os.walk(top, down)", "print()", "std::vector", r"\\server\share"),
        *("$a + b$", r"\(a + b\)", r"\frac{a}{b}", "Settings > Privacy > Camera"),
    ],
)
def test_code_formulas_and_the_words_that_touch_markup_are_one_span(part):
    text = f"see {part} for the card(s), at $5 or 6$ each"
    assert [text[slice(*it)] for it in fixed_spans(text)] == [part, "$5", "6$"]


BITS = ["see", "the", "old", "Oslo", "5", "<b>", "</b>", "<p>", "**", "|", "&amp;", "🙂", "```"]
BITS += ["'", "\u2019", "[a](b)", '"', "Q: ", r"\n", "$", ".", "?", *"     \n\t", "\r\n"]
TEXTS = st.lists(st.sampled_from(BITS), min_size=1, max_size=30).map("".join)


@given(TEXTS | st.text(max_size=30))
def test_prose_keeps_its_offsets(text):
    assert all(it in (own, "\n") for it, own in zip(prose_of(text), text, strict=True))


@given(TEXTS, st.data())
def test_every_span_selects_its_own_text_after_rewording(text, data):
    text = f"please do {text}"
    edges = st.sets(st.integers(0, len(text)), min_size=2, max_size=2).map(sorted)
    spans = [Span(*it, text[slice(*it)]) for it in data.draw(st.lists(edges, max_size=3))]
    for result in paraphrased(text, 3, spans):
        assert [result.text[start:end] for start, end, _ in result.spans] == [
            it.payload for it in spans
        ]


def test_a_span_follows_its_own_mention_where_the_word_occurs_twice():
    (result,) = paraphrased("Hi there. fly from paris to paris", spans=[(28, 33, "to")])
    assert result.text == "So Hi there then? so fly from paris to paris then"
    assert result.spans == (Span(39, 44, "to"),)


@pytest.mark.parametrize("span", [(2, 2), (3, 1), (-1, 2), (0, 9), (0.0, 2)])
def test_a_span_outside_its_text_is_refused(span):
    with pytest.raises(InputError, match="is not inside 'text'"):
        AnnotatedText("text", [span])


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("up 49 per cent in 2 years", "a 2-year rise of 49%", True),
        ("half a dozen eggs, a third", "a half-dozen eggs, one third", True),
        ("up 49 percent", "up 49 times", False),
        ("5 kg in 3 days", "3 kg in 5 days", False),
        ("half a dozen", "a dozen and a half", False),
    ],
)
def test_quantities_are_compared_with_their_units(first, second, same):
    assert (quantities_in(first) == quantities_in(second)) == same


@pytest.mark.parametrize(
    "output",
    ["i didn't not pay it", "i didn't pay.it is so", "i didn't 'pay it", "i didn't *pay* it"],
)
def test_new_marks_and_doubled_negations_are_refused(output):
    assert rules.is_well_formed("i haven't paid it", "i didn't pay it", Lexicon())
    assert not rules.is_well_formed(output, "i didn't pay it", Lexicon())


def test_generate_leaves_the_code_blocks_of_a_file_alone(tmp_path, capsys):
    question = "How can I learn to cook?"
    lines = [question, "```text", question, "", "```", question, "<pre>", question, "</pre>"]
    (path := tmp_path / "page.md").write_text("\n".join([*lines, question]))
    model = str(ROOT / "examples/models/quora-small")
    main(["generate", "--input", str(path), "--model", model, "--no-check"])
    found = capsys.readouterr().out.splitlines()
    assert [row for row, line in enumerate([*lines, question]) if found[row] != line] == [0, 5, 9]
