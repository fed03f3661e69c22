"""compare, with a small real model, files of outputs, and judges that are rules."""

import json
from html.parser import HTMLParser

import pytest
from helpers import ROOT, write
from scipy.stats import binomtest
from tiny_bases import save_bart

from fairseq_paraphrase import Paraphraser
from fairseq_paraphrase.checks import ready
from fairseq_paraphrase.checks.verdict import Verdict
from fairseq_paraphrase.evaluation.usable import Judges
from fairseq_paraphrase.formats.text import read_lines

pytestmark = pytest.mark.filterwarnings("ignore::fairseq_paraphrase.ShortfallWarning")
SMALL = ROOT / "examples" / "models" / "quora-small"
TEXTS = ["How can I learn to cook?", "Where do I buy <b>cheap</b> shoes?", "Why is the sky blue?"]
OTHERS = ["What is a way to learn cooking?", "Where is a <script>piano</script>?", TEXTS[2]]


@pytest.fixture(autouse=True)
def judges(monkeypatch):
    def entailment(pairs):
        return [float("piano" not in x + y) for x, y in pairs]

    rules = Judges(entailment, lambda texts: [0.0] * len(texts), "rules")
    monkeypatch.setattr(Judges, "load", lambda *_: rules)


@pytest.fixture
def source(tmp_path):
    return write(tmp_path / "mine.txt", "\n".join(TEXTS) + "\n")


def test_models_and_files_stand_in_one_table_beside_copying(source, tmp_path, command, monkeypatch):
    monkeypatch.setattr(
        ready, "read_on", lambda pairs, *_, **__: [Verdict(0, 0, False) for _ in pairs]
    )
    rival, out = write(tmp_path / "rival.txt", "\n".join(OTHERS)), tmp_path / "out"
    flags = ["--model", SMALL, "--also-unchecked", "--outputs", rival, "--out", out, "--json"]
    found = json.loads(command("compare", source, *flags).out)
    assert list(found["systems"]) == ["quora-small", "quora-small-unchecked", "rival"]
    checked, unchecked, other = found["systems"].values()
    assert checked["unchanged"] == found["copy_baseline"]["source_bleu"] == 100
    assert unchecked["speed"] > 0
    assert [round(other[it]) for it in ("usable", "broken", "unchanged")] == [33, 33, 33]
    ends = binomtest(1, 3).proportion_ci(method="wilson")
    assert other["usable_interval"] == pytest.approx([100 * it for it in ends], abs=0.01)
    expected = [it[0].text for it in Paraphraser.load(SMALL, check=False).paraphrase(TEXTS)]
    assert read_lines(out / "quora-small-unchecked.txt") == expected != TEXTS

    tags, parts, parser = [], [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.append(tag), parts.append
    parser.feed((out / "report.html").read_text(encoding="utf-8"))
    assert all(it in "".join(parts) for it in (*TEXTS, *OTHERS, *expected, "copy the input"))
    assert not {"b", "script"} & set(tags)


def test_a_sample_of_a_table_keeps_outputs_with_their_rows(tmp_path, command):
    rows = [f"Is {number} odd?" if number % 3 else "" for number in range(30)]
    table = write(tmp_path / "rows.csv", "\n".join(["label,text", *(f"a,{it}" for it in rows)]))
    (tmp_path / "other").mkdir()
    files = [write(tmp_path / it, "\n".join(rows)) for it in ("source.txt", "other/Source.txt")]
    flags = ["--outputs", *files, "--sentences", 5, "--out", out := tmp_path / "out"]
    printed = command("compare", table, *flags).out
    sample = read_lines(out / "source.txt")
    assert sample == read_lines(out / "source-2.txt") == read_lines(out / "Source-3.txt")
    assert len(set(sample) & set(filter(None, rows))) == 5
    assert "5 sentences" in printed
    command("compare", table, *flags, "--seed", 2, "--overwrite")
    assert read_lines(out / "source.txt") != sample


def test_a_prompt_goes_to_the_model_before_it(source, tmp_path, command, fails):
    own, flags = ["--model", save_bart(tmp_path / "bart")], [source, "--no-check", "--sentences", 1]
    prompt = ["--prompt", "say {}"]
    assert "bart" in command("compare", *flags, "--model", SMALL, *own, *prompt).out
    assert "takes no prompt" in fails("compare", *flags, "--model", SMALL, *prompt, *own)
    assert "must follow the --model" in fails("compare", *flags, *prompt, *own)


def test_mistakes_show_before_any_work_and_nothing_is_lost(source, tmp_path, fails):
    assert "name what to compare" in fails("compare", source)
    short, out = write(tmp_path / "short.txt", "One line.\n"), ["--out", tmp_path / "out"]
    assert "has no partner" in fails("compare", source, "--outputs", short, *out)
    assert "no such model" in fails("compare", source, "--model", SMALL, "--model", "lost", *out)
    assert "holds no text" in fails("compare", write(short, "\n \n"), "--model", SMALL, *out)
    assert not (tmp_path / "out").exists()
    own = write(tmp_path / "source.txt", "Keep me.\n")
    flags = ["--model", SMALL, "--out", tmp_path]
    assert "--overwrite replaces it" in fails("compare", source, *flags)
    assert "is given twice" in fails("compare", own, *flags, "--overwrite")
    assert "not a folder" in fails("compare", source, "--model", SMALL, "--out", own)
    assert own.read_text() == "Keep me.\n"
