from html.parser import HTMLParser

import pytest
from helpers import write
from hypothesis import given
from hypothesis import strategies as st

from fairseq_paraphrase.evaluation.report.charts import HEIGHT, WIDTH, chart
from fairseq_paraphrase.evaluation.report.logs import read_validations
from fairseq_paraphrase.evaluation.report.marking import marked

MARKUP = '<script>alert("x")</script> & <img src=x> {{ 7 * 7 }}'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def reporting(tmp_path):
    source = write(tmp_path / "src", f"Who would buy my old piano?\n{MARKUP}\n")
    reference = write(tmp_path / "ref", f"Who wants my used piano?\n{MARKUP} too\n")
    flags = ["report", "--source", source, "--reference", reference, "--out", tmp_path / "r.html"]
    return [*flags, "--system", MARKUP, reference, "--system", "parrot", source]


def test_the_page_stands_alone_and_keeps_text_as_text(reporting, command, pairs_run, tmp_path):
    (log,) = pairs_run.folder.with_name("model.training").glob("*.log")
    command(*reporting, "--log", MARKUP, log, "--discriminator", pairs_run.folder)
    page = Page(tmp_path / "r.html")
    names = {tag for tag, _ in page.tags}
    assert not names & {"script", "img", "link", "iframe", "a"}
    assert {"svg", "polyline", "circle"} <= names
    assert page.text.count(MARKUP) == 8  # a name in four places, and the four cells of one row
    assert "copy the input" in page.text
    assert len({it["title"] for _, it in page.tags if "P(fake)" in it.get("title", "")}) > 1


def test_a_page_that_is_there_is_replaced_only_on_request(reporting, command, fails, tmp_path):
    page = write(tmp_path / "r.html", "mine")
    assert "r.html: exists; --overwrite replaces it" in fails(*reporting)
    assert page.read_text() == "mine"
    command(*reporting, "--overwrite")
    assert "parrot" in Page(page).text


def test_what_cannot_be_shown_is_refused(reporting, fails, text_run, tmp_path):
    assert "src: holds no validation results" in fails(*reporting, "--log", "a", tmp_path / "src")
    assert "'parrot' is given twice" in fails(*reporting, "--system", "parrot", tmp_path / "src")
    assert "no trained discriminator" in fails(*reporting, "--discriminator", text_run.folder)
    assert not (tmp_path / "r.html").exists()


def test_changed_words_and_verdicts_land_on_their_characters():
    verdicts = [(" how", 0.1), (" do", 0.9), (" i", 0.2), (" ski", 0.3), ("?", 0.4), ("", 0.5)]
    assert marked("How do I ski?", "how can i ski?", verdicts) == [
        ("How", False, 0.1),
        (" ", False, 0.9),
        ("do", True, 0.9),
        (" I", False, 0.2),
        (" ski", False, 0.3),
        ("?", False, 0.4),
    ]


def test_only_the_changed_characters_of_an_unspaced_script_are_marked():
    assert [it.text for it in marked("我如何学中文", "我怎样学中文") if it.changed] == ["如何"]


@given(text=st.text(), source=st.text(), token=st.text())
def test_marking_loses_no_text(text, source, token):
    assert "".join(it.text for it in marked(text, source, [(token, 0.5)])) == text


def test_both_log_formats_are_read_and_a_resumed_run_wins(tmp_path):
    lines = [
        "t | INFO | valid | epoch 001 | valid on 'valid' subset | loss 9 | num_updates 20",
        "t | INFO | train | epoch 001 | loss 1 | num_updates 30",
        't | INFO | valid | {"epoch": 1, "valid_lo',
        't | INFO | valid | {"valid_loss": "3.5", "valid_ibleu": "nan", "valid_num_updates": "10"}',
        "t | INFO | valid | epoch 001 | valid on 'valid' subset | loss 2.5 | num_updates 20",
    ]
    found = read_validations(write(tmp_path / "log", "\n".join(lines)))
    assert [(update, it["loss"]) for update, it in found.items()] == [(10, 3.5), (20, 2.5)]
    assert "ibleu" not in found[10]


@given(st.lists(st.tuples(st.integers(0, 10**6), st.integers(-(10**6), 10**6)), min_size=1))
def test_curves_stay_inside_their_axes(points):
    (line,) = chart("", {"run": [(x, y / 1000) for x, y in points]}).lines.values()
    assert all(0 <= x <= WIDTH and 0 <= y <= HEIGHT for x, y in line)
