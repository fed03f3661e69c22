"""The fast networks and search against fairseq's commands."""

from pathlib import Path

import pytest
import torch
import torch.nn.functional as F
from fairseq import checkpoint_utils
from helpers import PACKAGE, run, train
from torch.utils._python_dispatch import TorchDispatchMode

from fairseq_paraphrase.formats.text import read_lines
from fairseq_paraphrase.generators.native import pruning
from fairseq_paraphrase.generators.native.loading import engine_of, read_model
from fairseq_paraphrase.generators.native.penalties import Penalties
from fairseq_paraphrase.generators.native.steering import Steering
from fairseq_paraphrase.paraphraser import load_engine
from fairseq_paraphrase.storage.loading import load_network
from fairseq_paraphrase.tokenizers.vocabulary import EOS, PAD

LIMIT = 14


def training_folder(model):
    return Path(f"{model}.training")


def held_out(engine, data):
    return list(map(engine.encode, read_lines(data / "text" / "test.src")))


def search(engine, sentences, beam):
    bars = torch.zeros(4, len(engine.dictionary), device=engine.device)
    steering = Steering(bars, [()] * len(sentences))
    with torch.inference_mode():
        return engine.search(sentences, steering, beam, [LIMIT] * len(sentences))


def assert_finds_what_fairseq_finds(checkpoint, data, beam):
    task = torch.load(checkpoint)["cfg"]["task"]["_name"]
    flags = ["--beam", beam, "--nbest", beam, "--max-len-b", LIMIT, "--num-workers", 0]
    plugin = ["--user-dir", PACKAGE, "--task", task]
    output = run("fairseq-generate", data / "bin", *plugin, "--path", checkpoint, *flags).stdout
    engine = load_engine(checkpoint, "cpu", exact=True)
    sentences = held_out(engine, data)
    expected = [[] for _ in sentences]
    for line in (line for line in output.split("\n") if line.startswith("H-")):
        number, score, pieces = line[2:].split("\t")
        tokens = tuple(map(engine.dictionary.index, pieces.split()))
        expected[int(number)].append((tokens, pytest.approx(float(score) * 0.693147, abs=1e-4)))
    assert search(engine, sentences, beam) == expected


@pytest.mark.parametrize("beam", [1, 5])
def test_the_exact_search_gives_the_tokens_and_scores_of_fairseq_generate(model, beam):
    work = training_folder(model)
    assert_finds_what_fairseq_finds(work / "checkpoint_last.pt", work / "data", beam)


def test_it_does_so_for_the_papers_generator(data, tmp_path):
    train(data, tmp_path, "--no-epoch-checkpoints", epochs=(5, 0, 0))
    for beam in (1, 5):
        assert_finds_what_fairseq_finds(tmp_path / "checkpoint_last.pt", data, beam)


@pytest.mark.slow
def test_it_does_so_for_a_stock_architecture_too(data, tmp_path):
    sizes = [f"--{side}-embed-dim=16" for side in ("encoder", "decoder", "decoder-out")]
    train(data, tmp_path, "--arch", "lstm", *sizes, epochs=(3, 0, 0))
    assert_finds_what_fairseq_finds(tmp_path / "checkpoint_last.pt", data, beam=3)


def test_scores_are_those_of_the_model_that_fairseq_loads(model):
    checkpoint = training_folder(model) / "checkpoint_last.pt"
    (network,), _, _ = checkpoint_utils.load_model_ensemble_and_task([str(checkpoint)])
    engine = load_engine(checkpoint, "cpu")
    sources = held_out(engine, training_folder(model) / "data")
    targets, source = sources[::-1], engine.pad(sources, left=True)
    logits = network.eval()(source, source.ne(PAD).sum(1), engine.pad(targets, shift=True))[0]
    losses = F.cross_entropy(logits.mT, engine.pad(targets), ignore_index=PAD, reduction="none")
    found = engine.score_tokens(list(zip(sources, targets, strict=True)))
    assert [-it.total for it in found] == pytest.approx(losses.sum(1).tolist(), rel=1e-4)


def test_a_shortlist_limits_the_search_unless_it_is_exact(text_run):
    (model := read_model(text_run.folder)).own_tuning = {"shortlist": 20}
    for exact in (False, True):
        engine = engine_of(model, "cpu", exact)
        sentences = held_out(engine, training_folder(text_run.folder) / "data")
        foreign = [
            {token for it in found for token in it.tokens} - {*range(20), *source}
            for source, found in zip(sentences, search(engine, sentences, 4), strict=True)
        ]
        assert any(foreign) == exact


def test_the_search_works_in_half_precision(model):
    engine = load_engine(model, "cpu")
    sentences = held_out(engine, training_folder(model) / "data")
    full = [found[0].score for found in search(engine, sentences, 3)]
    engine.searcher = load_network(engine.model, "generator", engine.device, torch.float16)
    half = [found[0].score for found in search(engine, sentences, 3)]
    assert half != full
    assert sum(half) == pytest.approx(sum(full), rel=0.05)


class HostReads(TorchDispatchMode):
    """Counts the operations for which a host would wait on a GPU."""

    count = 0

    def __torch_dispatch__(self, function, types, arguments=(), keywords=None):
        name = function.__name__.partition(".")[0]
        masks = name.startswith("index") and isinstance(arguments[1], list)
        masks = masks and any(it is not None and it.dtype == torch.bool for it in arguments[1])
        self.count += masks or name in ("item", "_local_scalar_dense") or "nonzero" in name
        return function(*arguments, **(keywords or {}))


def test_off_the_cpu_the_host_waits_every_few_steps_only(model, monkeypatch):
    engine = load_engine(model, "cpu")
    sentences = held_out(engine, training_folder(model) / "data")[:2]

    def waits(limit):
        bars = torch.zeros(4, len(engine.dictionary))
        bars[:, EOS] = -1e6  # so every output runs to its limit
        steering, source = (
            Steering(bars, [[it[:1]] for it in sentences]),
            engine.pad(sentences, True),
        )
        steering.penalties = Penalties(source, 0.1 * source, 0.0 * source, source.ne(1).sum(1))
        with torch.inference_mode(), HostReads() as reads:
            engine.search(sentences, steering, 2, [limit] * 2)
        return reads.count

    assert waits(23) - waits(7) == 16
    monkeypatch.setattr(pruning, "STEPS_BETWEEN_LOOKS", {})
    assert waits(23) - waits(7) == 2


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_searches_in_half_precision_with_nearly_the_same_scores(model):
    fast, exact = (load_engine(model, "cuda", exact) for exact in (False, True))
    assert fast.searcher.output.weight.dtype == torch.float16
    sentences = held_out(fast, training_folder(model) / "data")
    half, full = (sum(it[0].score for it in search(one, sentences, 3)) for one in (fast, exact))
    assert half == pytest.approx(full, rel=0.05)
