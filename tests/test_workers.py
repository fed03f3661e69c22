"""Sharing a long input among processes."""

import os
import shutil
import time
from itertools import count
from threading import Event

import psutil
import pytest

from fairseq_paraphrase import InputError, Paraphraser, paraphraser
from fairseq_paraphrase.threads import in_two_threads, torch_threads
from fairseq_paraphrase.workers import Workers

pytestmark = pytest.mark.filterwarnings("ignore::fairseq_paraphrase.ShortfallWarning")
QUESTIONS = [f"Where can I sell my {n} old scooters?" for n in range(2, 10)]


def until(condition):
    """Windows for as long as it takes a helper to start."""
    deadline = time.monotonic() + 120
    for number in count():
        if condition():
            return
        assert time.monotonic() < deadline
        time.sleep(0.02)
        yield number


def test_helpers_share_the_work_and_the_order_stays():
    def work(window, request):
        return window + request, os.getpid()

    results, workers = [], Workers(2, lambda: work)
    for result in workers.map(work, until(lambda: len({it[1] for it in results}) == 2), 100):
        results.append(result)
    assert [number for number, _ in results] == list(range(100, 100 + len(results)))


def test_a_helper_that_dies_costs_no_result(caplog):
    workers = Workers(2, lambda: lambda window, request: os._exit(1))
    results = list(workers.map(lambda window, _: window, until(lambda: caplog.text), None))
    assert results == list(range(len(results)))
    assert "going on without helpers" in caplog.text


def test_ctrl_c_ends_a_helper_in_mid_window(tmp_path):
    def endless(window, mark):
        mark.with_suffix(".new").write_text(str(os.getpid()))
        mark.with_suffix(".new").rename(mark)
        time.sleep(300)

    def own(window, mark):
        if window == 1:
            workers.ready.result()  # so the next two go to the helper
        elif window > 1:
            list(until(mark.exists))
            raise KeyboardInterrupt

    workers, mark = Workers(2, lambda: endless), tmp_path / "pid"
    with pytest.raises(KeyboardInterrupt):
        list(workers.map(own, range(9), mark))
    assert not psutil.pid_exists(int(mark.read_text()))


def test_what_came_before_a_bad_line_is_delivered():
    def windows():
        yield from range(3)
        raise InputError("line 4")

    results = []
    with pytest.raises(InputError, match="line 4"):
        results.extend(Workers(2, lambda: max).map(max, windows(), 0))
    assert results == [0, 1, 2]


def test_a_helper_paraphrases_as_its_parent_does_and_only_with_the_same_model(pairs_run, tmp_path):
    folder = shutil.copytree(pairs_run.folder, tmp_path / "model")
    model = Paraphraser.load(folder, workers=2, check=False)
    request = paraphraser.Request(2, variety=0.5)
    wanted = [paraphraser.Wanted(paraphraser.AnnotatedText(it), 2) for it in QUESTIONS]
    helped = model._workers.submit(1, 1, wanted, request).result()
    alone = model.paraphrase(QUESTIONS, 2, variety=0.5)
    assert helped == alone
    assert [it.shortfall for it in helped] == [it.shortfall for it in alone]

    (folder / "model.safetensors").touch()
    with pytest.raises(InputError, match="has changed since it was loaded"):
        model._workers.prepare()


def test_two_threads_keep_the_order():
    with torch_threads(2):
        found = in_two_threads(lambda own: [(it, own[0]) for it in own], list(range(21)))
    assert found == [(it, it % 2) for it in range(21)]


def test_ctrl_c_stops_the_other_thread_too():
    begun, finished = Event(), Event()

    def work(own):
        if own[0] == 0:
            begun.wait()
            raise KeyboardInterrupt
        begun.set()
        for _ in range(3000):
            time.sleep(0.01)
        finished.set()

    with torch_threads(2), pytest.raises(KeyboardInterrupt):
        in_two_threads(work, list(range(20)))
    assert not finished.is_set()
