import json
import math
import sys

import pytest
import sacrebleu
from helpers import SAMPLE, run, write
from hypothesis import given
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer
from rouge_score.tokenizers import DefaultTokenizer

from fairseq_paraphrase.cli import main
from fairseq_paraphrase.evaluation import measures
from fairseq_paraphrase.evaluation.bleu import bleu_from, bleu_statistics
from fairseq_paraphrase.evaluation.scores import evaluate
from fairseq_paraphrase.evaluation.words import words


def arguments(folder, source, references, hypothesis):
    flags = ["evaluate", "--source", write(folder / "src", source)]
    for index, reference in enumerate(references):
        flags += ["--reference", write(folder / f"ref{index}", reference)]
    return [str(flag) for flag in (*flags, "--hypothesis", write(folder / "hyp", hypothesis))]


@pytest.fixture
def scores(tmp_path, capsys):
    def score(source, references, hypothesis, *flags):
        main([*arguments(tmp_path, source, references, hypothesis), "--json", *flags])
        return json.loads(capsys.readouterr().out)

    return score


def test_scores_match_values_worked_out_by_hand(scores):
    result = scores("a b c d x", ["a b c d e"], "A b c d x", "--alpha", "0.8")
    bleu4 = 100 * (4 / 5 * 3 / 4 * 2 / 3 * 1 / 2) ** 0.25
    expected = {
        "bleu2": 100 * math.sqrt(4 / 5 * 3 / 4),
        "bleu4": bleu4,
        "source_bleu": 100,
        "ibleu": 0.8 * bleu4 - 20,
        "rouge1": 80,
        "rouge2": 75,
        "copy_rate": 100,
    }
    assert {key: result[key] for key in expected} == pytest.approx(expected, abs=1e-3)
    assert result["copy_baseline"] == pytest.approx(expected, abs=1e-3)
    assert "nrefs:1|case:lc|tok:13a|smooth:exp|alpha:0.8" in result["signature"]


def test_scores_match_the_libraries_called_directly():
    lines = [line for line in SAMPLE.read_text(encoding="utf-8").splitlines() if line.isascii()]
    sources, references = zip(*(line.split("\t") for line in lines[1:101]), strict=True)
    outputs = [*sources[:25], *references[25:50], *references[:50]]
    system = evaluate(sources, [references], outputs, alpha=0.9).system
    bleu2 = sacrebleu.BLEU(lowercase=True, max_ngram_order=2).corpus_score(outputs, [references])
    against_source = sacrebleu.corpus_bleu(outputs, [sources], lowercase=True)
    rouge = map(RougeScorer(["rouge2"]).score, references, outputs)
    assert system["bleu2"] == pytest.approx(bleu2.score, abs=1e-3)
    assert system["source_bleu"] == pytest.approx(against_source.score, abs=1e-3)
    assert system["rouge2"] == pytest.approx(sum(r["rouge2"].fmeasure for r in rouge), abs=1e-3)
    assert system["copy_rate"] == 25


def test_each_sentence_may_match_any_reference(scores):
    result = scores("x\ny\n", ["a b c d\nq\n", "r\ne f g h\n"], "a b c d\ne f g h\n")
    assert (result["bleu4"], result["rouge2"], result["source_bleu"]) == (100, 100, 0)


def test_a_missing_second_reference_does_not_lift_the_brevity_penalty(scores):
    result = scores("x\n", ["a b c d e f g h i j\n", "\n"], "a b c d\n")
    assert result["bleu4"] == pytest.approx(100 * math.exp(1 - 10 / 4), abs=1e-3)


def test_rouge_counts_words_in_any_script(scores):
    assert scores("x", ["как дела сегодня утром"], "Как дела вчера вечером")["rouge1"] == 50


@given(st.text(st.characters(max_codepoint=127)))
def test_words_are_those_of_rouge_score_in_ascii_text(text):
    assert words(text) == DefaultTokenizer().tokenize(text)


@given(st.lists(st.lists(st.sampled_from("abc"), max_size=6).map(" ".join), min_size=2, max_size=4))
def test_rouge_and_the_bleu_of_a_copy_are_those_of_the_libraries(texts):
    output, *wanted = texts
    theirs = RougeScorer(["rouge1", "rouge2"]).score_multi(wanted, output)
    (ours,) = measures.rouge([output], [[it] for it in wanted])
    assert ours == pytest.approx([it.fmeasure for it in theirs.values()])
    row = measures.statistics([output], [wanted[:1]], [output])[0]
    assert row[10:20].tolist() == bleu_statistics([output], [[output]])


def test_an_empty_output_scores_zero_and_keeps_its_place(scores):
    assert scores("x\ny\nz\n", ["a\nb\nc\n"], "\nb\n\n")["rouge1"] == pytest.approx(100 / 3, 1e-3)


def test_fairseq_output_is_put_in_order_and_its_best_candidate_taken(scores):
    output = "a log line\nS-1\ty\nD-1\t-0.1\tb\nD-1\t-0.9\tworse\nH-0\t-1\t_a\nD-0\t-1\ta\n"
    assert scores("x\ny\n", ["a\nb\n"], output)["rouge1"] == 100


@pytest.mark.parametrize(
    ("source", "reference", "hypothesis", "message"),
    [
        ("x\ny\n", "a\nb\n", "a\n", "src, line 2: has no partner in"),
        ("x\ny\n", "a\nb\n", "a\nb\nc\n", "hyp, line 3: has no partner in"),
        ("x\ny\n", "a\nb\n", "D-1\t-1\tb\n", "hyp: no D-0 line"),
        ("\ny\n", "a\nb\n", "a\nb\n", "src, line 1: the source is empty"),
        ("x\ny\n", "a\n \n", "a\nb\n", "ref0, line 2: the reference is empty"),
        ("", "", "", "src: the file holds no text"),
    ],
)
def test_files_that_do_not_match_are_refused(
    tmp_path, fails, source, reference, hypothesis, message
):
    assert message in fails(*arguments(tmp_path, source, [reference], hypothesis))


def test_the_table_has_the_copy_row_and_needs_no_torch(tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "fairseq_paraphrase"]
    table = run(*command, *arguments(tmp_path, "a b c d", ["a b c d"], "e"))
    assert table.stdout.splitlines()[3].split()[:5] == ["copy", "the", "input", "100.00", "100.00"]
    for result in (table, run(*command, "--help")):
        imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
        assert "argparse" in imported
        assert not imported & {"torch", "fairseq"}


def test_statistics_do_not_depend_on_the_blocks(monkeypatch):
    sources, outputs = ["a b c", "d e", "f g h i", "j"], ["a b", "d e", "i h g f", ""]
    references = [["a b c", "e", "f g", "j"], ["", "d e f", "i h g", "k"]]
    whole = measures.statistics(sources, references, outputs)
    monkeypatch.setattr(measures, "BLOCK", 3)
    assert measures.statistics(sources, references, outputs).tolist() == whole.tolist()


@pytest.mark.parametrize("text", ["我怎样才能学好中文", "どこで切符を買えますか", "ฉันจะซื้อตั๋วได้ที่ไหน"])
def test_a_perfect_output_scores_100_in_a_script_without_spaces(scores, text):
    result = scores("something else", [text], text)
    assert [result[key] for key in ("bleu4", "rouge1", "rouge2")] == pytest.approx([100] * 3)
    assert "|unspaced:char" in result["signature"]
    assert "unspaced" not in scores("déjà vu", ["déjà vu"], "déjà vu")["signature"]


def test_chinese_scores_as_with_sacrebleus_zh_in_evaluate_and_in_validation(scores):
    output, reference = "我怎样才能学好Python语言。", "我如何才能学好Python语言。"
    expected = sacrebleu.corpus_bleu([output], [[reference]], tokenize="zh").score
    assert 30 < expected < 100
    assert scores(output, [reference], output)["bleu4"] == pytest.approx(expected, abs=1e-3)
    assert bleu_from(bleu_statistics([output], [[reference]])) == pytest.approx(expected)
