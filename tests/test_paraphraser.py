"""The Python class, generate and score, on trained models of both families."""

import io
import json
import sys
from itertools import count, islice

import pytest
import torch
from helpers import run, write

from fairseq_paraphrase import InputError, Paraphrase, Paraphraser, ShortfallWarning
from fairseq_paraphrase.formats.text import wording
from fairseq_paraphrase.words import numbers_in

QUESTIONS = ["Where can I sell my old scooter?", "Who would buy my old piano?"]


def texts(results):
    return [result.text for result in results]


def test_n_means_n_different_paraphrases_best_first(model):
    for question in QUESTIONS:
        results = Paraphraser.load(model, check=False).paraphrase(question, n=4)
        assert len({wording(text) for text in [question, *texts(results)]}) == 5
        assert results.shortfall == 0
        assert sorted(results, key=lambda result: -result.score) == results
        assert all(text[0].isupper() and " i " not in text for text in texts(results))


@pytest.mark.parametrize(
    ("text", "keep", "contains"),
    [
        ("Where can I sell my old scooter for $1,200.50?", [], ["$1,200.50"]),
        ("Where can I sell my old (AB)-4471-x?", ["(AB)-4471-x"], ["(AB)-4471-x"]),
        ("Where can I sell my old 龍?", [], ["龍"]),
        ("Where can I sell my old scooter in São Paulo?", [], ["São Paulo"]),
        ("Where can I sell my old {item}?", [], ["{item}"]),
        ("Where can I sell my old <unk> </s>?", [], ["<unk>", "</s>"]),
        ("Where can I sell my old scooter?", "old scooter", ["old scooter"]),
        (
            "  Where can I sell my 2 scooters?\n\n- Who wants my used sofa?  ",
            [],
            ["2", "?\n\n- ", "?  "],
        ),
    ],
)
@pytest.mark.filterwarnings("ignore::fairseq_paraphrase.ShortfallWarning")
def test_protected_text_comes_through_and_the_rest_is_reworded(model, text, keep, contains):
    for result in Paraphraser.load(model, check=False).paraphrase(text, n=2, keep=keep):
        assert not result.unchanged
        assert all(part in result.text for part in contains), result.text
        assert numbers_in(result.text) == numbers_in(text)


def test_what_cannot_be_reworded_comes_back_marked(model):
    inputs = ["", " ", "-", "12.5", "Как дела сегодня?", "word " * 3000]
    with pytest.warns(ShortfallWarning, match="4 of 6 inputs got fewer than 2"):
        results = Paraphraser.load(model, check=False).paraphrase(inputs, n=2)
    assert results == [[Paraphrase(text, None, unchanged=True)] for text in inputs]
    assert {found.shortfall for found in results} == {2}


def test_the_seed_alone_decides_whatever_else_is_in_the_batch(model):
    state = torch.get_rng_state()
    paraphraser = Paraphraser.load(model, check=False)

    def last(inputs, seed):
        return texts(paraphraser.paraphrase(inputs, n=8, seed=seed, variety=1)[-1])

    assert last(QUESTIONS, 1) == last(QUESTIONS[1:], 1)
    assert any(last(QUESTIONS, 1) != last(QUESTIONS, seed) for seed in (2, 3, 4))
    assert torch.get_rng_state().equal(state)


def test_an_endless_iterator_is_read_a_window_at_a_time(text_run):
    read = count()
    results = Paraphraser.load(text_run.folder, workers=1, check=False).paraphrase("" for _ in read)
    assert len(list(islice(results, 600))) == 600
    assert next(read) == 2048


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"text": "a", "n": 0}, "n must be a whole number from 1 to 100"),
        ({"text": ["a", float("nan")]}, "text must hold strings, not float"),
        ({"text": "a", "n": 3, "beam": 2}, "a beam of 2 cannot give 3"),
        ({"text": None}, "not NoneType"),
        ({"text": "a", "variety": 2}, "variety must be from 0 to 1"),
    ],
)
def test_bad_arguments_raise_an_input_error(text_run, arguments, message):
    with pytest.raises(InputError, match=message):
        Paraphraser.load(text_run.folder, check=False).paraphrase(**arguments)


def test_importing_and_using_it_is_silent_and_leaves_logging_alone(pairs_run):
    program = f"""
import logging, sys, warnings
from fairseq_paraphrase import Paraphraser
assert "torch" not in sys.modules
filters = list(warnings.filters)
Paraphraser.load({str(pairs_run.folder)!r}, check=False).paraphrase({QUESTIONS[0]!r})
assert "fairseq" not in sys.modules
assert (logging.root.level, logging.root.handlers) == (logging.WARNING, [])
assert logging.root.manager.disable == 0 and warnings.filters == filters
"""
    result = run(sys.executable, "-c", program)
    assert result.stdout + result.stderr == ""


def test_generate_gives_one_line_per_line_from_any_source(model, tmp_path, command, monkeypatch):
    lines = [QUESTIONS[0], "", "-", QUESTIONS[1]]
    path = write(tmp_path / "in.txt", "\r\n".join(lines), "utf-16")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(path.open("rb")))
    sources = (["--", *lines], ["--input", path], [])
    (printed,) = {
        command("generate", "--model", model, "--no-check", *source) for source in sources
    }
    outputs = printed.out.splitlines()
    assert [a == b for a, b in zip(lines, outputs, strict=True)] == [False, True, True, False]
    assert "1 of 3 inputs got fewer than 1 paraphrase; 1 got none" in printed.err


def test_generate_in_json_lines_states_each_shortfall(text_run, command):
    flags = ["--model", text_run.folder, "--no-check", "-n", 2, "--format", "jsonl"]
    first, second = map(json.loads, command("generate", *flags, QUESTIONS[0], "?").out.splitlines())
    assert (first["input"], len(first["paraphrases"]), first["shortfall"]) == (QUESTIONS[0], 2, 0)
    unchanged = [{"text": "?", "score": None, "unchanged": True, "meaning": None}]
    assert second == {"input": "?", "paraphrases": unchanged, "shortfall": 2}


def test_a_file_name_is_not_taken_for_a_sentence(tmp_path, fails):
    assert "use --input" in fails("generate", "--model", "none", write(tmp_path / "in.txt", "a"))


def test_score_gives_both_directions_for_every_row(pairs_run, tmp_path, command, fails):
    x, y, other = QUESTIONS[0], "Who would buy my used scooter?", "=1+1 is that archery?"
    path = write(tmp_path / "p.csv", f"source,target,label\n{x},{y},1\n{y},{x},1\n{x},{other},0\n")
    flags = ["score", path, "--model", pairs_run.folder, "--no-check"]
    there, back, unrelated = map(json.loads, command(*flags).out.splitlines())
    assert there["forward"] == pytest.approx(back["backward"], abs=1e-3)
    assert there["forward"] > unrelated["forward"]
    assert unrelated["line"] == 4
    tokens, fake = zip(*there["discriminator"], strict=True)
    assert "".join(tokens) == f" {y.lower()}"
    assert there["forward"] / len(fake) == pytest.approx(there["forward_per_token"], abs=1e-3)
    assert f"\t'{other}\t" in command(*flags, "--format", "tsv").out
    write(path, f"source,target\n{x},{'word ' * 2000}\n")
    assert "line 2: a side has more than" in fails(*flags)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_gives_what_the_cpu_gives(model):
    on_cpu, on_gpu = (
        Paraphraser.load(model, device=it, exact=True, check=False) for it in ("cpu", None)
    )
    text = "Where can I sell my 2 old scooters?"
    assert texts(on_gpu.paraphrase(text)) == texts(on_cpu.paraphrase(text))
