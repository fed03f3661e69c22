"""The paraphraser inside other programs: threads, pickles, tables and pipes."""

import logging
import pickle
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from subprocess import PIPE, Popen
from threading import Event
from types import ModuleType

import psutil
import pytest
import torch
from helpers import ENV, ROOT

from fairseq_paraphrase import InputError, Paraphraser
from fairseq_paraphrase.generators.native.batches import within_memory
from fairseq_paraphrase.quiet import quietly
from fairseq_paraphrase.rewriting import spans
from fairseq_paraphrase.storage.location import DEFAULT, Pinned

QUESTION = "Where can I sell my old scooter?"


def test_overlapping_threads_leave_logging_and_warnings_as_they_were():
    filters, second_in, first_out = list(warnings.filters), Event(), Event()

    def second():
        with quietly():
            second_in.set()
            first_out.wait()

    with ThreadPoolExecutor() as pool:
        with quietly():
            pool.submit(second)
            second_in.wait(0.3)
        first_out.set()
    assert (logging.root.manager.disable, warnings.filters) == (0, filters)


def test_the_warning_that_torch_fell_back_to_the_cpu_gets_through():
    def noisy():
        with quietly():
            warnings.warn("CUDA initialization: the driver is too old", stacklevel=1)
            warnings.warn("anything else", stacklevel=1)

    with pytest.warns(UserWarning, match="driver is too old") as caught:
        noisy()
    assert len(caught) == 1


def test_a_pickled_paraphraser_is_small_and_keeps_its_settings(pairs_run):
    model = Paraphraser.load(pairs_run.folder, check=False)
    expected, stored = model.paraphrase(QUESTION, n=2), pickle.dumps(model)
    assert len(stored) < 2000
    assert pickle.loads(stored).paraphrase(QUESTION, n=2) == expected


def test_the_default_model_is_pickled_without_a_path_of_this_machine():
    assert Pinned.of(None) == Pinned.of(DEFAULT) == (None, None, None)
    assert Pinned().find() == DEFAULT


def test_the_architecture_pages_generator_runs_and_can_be_pickled(capsys, monkeypatch):
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    code = page.partition("## Adding a generator")[2].split("```")[1].removeprefix("python")
    monkeypatch.setitem(sys.modules, "toy", toy := ModuleType("toy"))
    exec(code.replace("Thesaurus())", "Thesaurus(), check=False)"), vars(toy))
    assert capsys.readouterr().out == "Where can I purchase 2 tickets?\n"
    model = pickle.loads(pickle.dumps(Paraphraser(toy.Thesaurus(), check=False)))
    assert (
        model.paraphrase("I buy at https://buy.example.")[0].text
        == "I purchase at https://buy.example."
    )
    with pytest.raises(InputError, match="needs a model's probabilities"):
        model.score([("a", "b")])
    with pytest.raises(InputError, match=r"Paraphraser\.load opens a model"):
        Paraphraser("some/model")


def test_a_table_is_not_taken_for_its_column_names(pairs_run):
    frame = type("DataFrame", (), {"columns": ["text"], "__iter__": lambda it: iter(it.columns)})
    for table in ({"text": [QUESTION]}, frame()):
        with pytest.raises(InputError, match="would give its keys"):
            Paraphraser.load(pairs_run.folder).paraphrase(table)


def test_a_text_is_searched_only_for_the_terms_that_it_may_hold():
    terms = spans.Terms([*(f"term{number} x" for number in range(10_000)), "Straße", "++"])
    spans.pattern_of.cache_clear()
    assert sorted(terms.spans_in("TERM77 X in der STRASSE ++")) == [(0, 8), (16, 23), (24, 26)]
    assert spans.pattern_of.cache_info().misses == 3


def test_a_batch_that_overflows_a_gpu_is_split():
    def work(batch):
        if sum(batch) > 5:
            raise torch.OutOfMemoryError
        return [-it for it in batch]

    assert within_memory(work, [1, 2, 3, 4, 5]) == [-1, -2, -3, -4, -5]
    with pytest.raises(InputError, match="too little memory for one sentence"):
        within_memory(work, [1, 6])


def test_a_pipe_is_answered_line_by_line_and_helpers_end_with_a_killed_parent(pairs_run):
    command = [sys.executable, "-m", "fairseq_paraphrase", "generate", "--model", pairs_run.folder]
    command += ["--no-check", "--workers", "2", "--beam", "1"]
    with Popen(command, stdin=PIPE, stdout=PIPE, env=ENV) as process, ThreadPoolExecutor() as pool:
        try:
            for lines in (f"{QUESTION}\n", "\n" * 5000):
                process.stdin.write(lines.encode())
                process.stdin.flush()
                for _ in lines.splitlines():
                    assert pool.submit(process.stdout.readline).result(timeout=120).endswith(b"\n")
            helpers = psutil.Process(process.pid).children()
        finally:
            process.kill()
    assert helpers
    alive = psutil.wait_procs(helpers, timeout=30)[1]
    assert all(it.status() == psutil.STATUS_ZOMBIE for it in alive)
