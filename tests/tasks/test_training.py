"""Algorithm 1 through the real fairseq-train, and its checkpoints through fairseq-generate."""

import json
import math
import shutil
import sys
import sysconfig
from argparse import Namespace
from pathlib import Path

import pytest
from helpers import PLUGIN, decoded, load, logged, resume_from, run, same_weights, train

from fairseq_paraphrase import Paraphraser
from fairseq_paraphrase.cli import main
from fairseq_paraphrase.formats.text import read_lines
from fairseq_paraphrase.paraphraser import load_engine
from fairseq_paraphrase.training.finish import best_model

EPOCHS = (6, 2, 2)
PHASES = [
    *["pretrain-generator"] * 6,
    *["pretrain-discriminator"] * 2,
    *["adversarial-generator", "adversarial-discriminator"] * 2,
]
FLAGS = ["--adversarial-lr", "0.001", "--best-checkpoint-metric", "ibleu"]
GREEDY = ["--beam", "1", "--max-len-a", "2", "--max-len-b", "10", "--num-workers", "0"]


@pytest.fixture(scope="module")
def trained(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    output = train(data, folder, *FLAGS, epochs=EPOCHS).stdout
    return Namespace(
        folder=folder,
        train=logged(output, "train"),
        valid=logged(output, "valid"),
        at={epoch: load(folder / f"checkpoint{epoch}.pt") for epoch in range(1, 13)},
    )


def test_one_run_goes_through_the_phases_at_their_rates_and_ends(trained):
    assert [log["phase"] for log in trained.train] == PHASES
    rates = [float(log["lr"]) for log in trained.train]
    assert rates == [0.01] * 6 + [0.003] * 2 + [0.001, 0.003] * 2


def test_the_idle_network_stays_bit_identical_and_the_other_moves(trained):
    for epoch, phase in enumerate(PHASES[1:], 2):
        for network in ("generator", "discriminator"):
            unchanged = same_weights(trained.at[epoch - 1], trained.at[epoch], f"{network}.")
            assert unchanged != phase.endswith(network), (epoch, network)


def test_each_network_counts_its_own_adam_steps(trained):
    totals = [0, *(int(log["num_updates"]) for log in trained.train)]
    own = sum(totals[i + 1] - totals[i] for i, p in enumerate(PHASES) if p.endswith("generator"))
    states = trained.at[12]["last_optimizer_state"]["state"].values()
    assert {state["step"] for state in states} == {own, totals[-1] - own}


def test_the_generator_and_the_discriminator_really_learn(trained):
    assert float(trained.valid[5]["loss"]) < 0.6 * float(trained.valid[0]["loss"])
    after_pretraining = trained.valid[7]
    assert float(after_pretraining["disc_accuracy"]) > 0.6
    assert float(after_pretraining["penalty_std"]) > 0.1


def test_the_penalty_changes_the_loss_in_the_rounds_only(trained):
    assert trained.train[5]["loss"] == trained.train[5]["nll_loss"]
    assert trained.train[8]["loss"] != trained.train[8]["nll_loss"]
    assert {"penalty_mean", "penalty_std"} <= trained.train[8].keys()
    assert all(None not in log.values() for log in trained.train + trained.valid)


def test_the_best_checkpoint_is_the_last_with_the_generators_best_score(trained):
    assert trained.valid[5]["loss"] == trained.valid[6]["loss"] == trained.valid[7]["loss"]
    _, best = max((float(log["ibleu"]), log["epoch"]) for log in trained.valid)
    assert same_weights(load(trained.folder / "checkpoint_best.pt"), trained.at[best])


def test_a_run_stopped_in_every_phase_ends_like_an_unbroken_one(data, trained, tmp_path):
    folder = resume_from(trained.folder / "checkpoint5.pt", tmp_path / "resumed")
    for epoch in (6, 7, 9, 10):
        stop = int(trained.train[epoch - 1]["num_updates"]) - 3
        output = train(data, folder, *FLAGS, "--max-update", stop, epochs=EPOCHS).stdout
        assert logged(output, "train")[-1]["phase"] == PHASES[epoch - 1]
    train(data, folder, *FLAGS, epochs=EPOCHS)
    assert same_weights(load(folder / "checkpoint_last.pt"), trained.at[12])


def test_a_run_can_start_from_a_generator_and_steps_at_the_given_rates(data, trained, tmp_path):
    start = ["--generator-checkpoint", trained.folder / "checkpoint6.pt"]
    rates = ["--adversarial-lr", "0.0002", "--discriminator-lr", "0.00003"]
    one_batch = ["--max-tokens", "20000", "--required-batch-size-multiple", "1"]
    result = train(data, tmp_path, *start, *rates, *one_batch, epochs=(0, 0, 1))
    first, second = (load(tmp_path / f"checkpoint{epoch}.pt") for epoch in (1, 2))

    # Adam's first step moves a weight by exactly the learning rate.
    def moved(before, after, network):
        key = f"{network}.decoder.hidden.weight"
        return (after["model"][key] - before["model"][key]).abs().max().item()

    assert moved(trained.at[6], first, "generator") == pytest.approx(0.0002, rel=0.01)
    assert moved(first, second, "discriminator") == pytest.approx(0.00003, rel=0.01)
    assert "the discriminator is at chance" in result.stdout


def test_generate_gives_every_sentence_and_the_validation_scores(data, trained, tmp_path, capsys):
    model = [data / "bin", *PLUGIN, "--path", trained.folder / "checkpoint_last.pt"]
    batches = ["--gen-subset", "valid", "--max-tokens", "300"]
    habit = ["--post-process", "sentencepiece"]  # must not undo the pieces twice
    output = run("fairseq-generate", *model, *GREEDY, *batches, *habit).stdout
    sources = read_lines(data / "text" / "valid.src")
    assert sorted(decoded(output)) == list(range(13))
    assert all(f"S-{index}\t{source}\n" in output for index, source in enumerate(sources))

    (tmp_path / "out").write_text(output, encoding="utf-8")
    text = ["--source", f"{data}/text/valid.src", "--reference", f"{data}/text/valid.tgt"]
    main(["evaluate", *text, "--hypothesis", str(tmp_path / "out"), "--json"])
    scores = json.loads(capsys.readouterr().out)
    assert scores["bleu4"] > 1  # two zeros would agree too
    assert scores["bleu4"] == pytest.approx(float(trained.valid[-1]["bleu"]), abs=0.01)
    assert scores["ibleu"] == pytest.approx(float(trained.valid[-1]["ibleu"]), abs=0.01)


def test_an_exported_model_decodes_and_scores_like_fairseq(data, trained, tmp_path, command):
    checkpoint, sources = trained.folder / "checkpoint_last.pt", read_lines(data / "text/test.src")
    command("export", checkpoint, "--out", tmp_path)
    model = [data / "bin", *PLUGIN, "--path", checkpoint]
    stock = decoded(run("fairseq-generate", *model, *GREEDY).stdout)
    outputs = dict(enumerate(load_engine(tmp_path, "cpu").sample(sources, 0, 1)))
    # An output that loops runs to the limit on length, which the two set differently.
    cut = {number for number, text in outputs.items() if text != stock[number]}
    assert len(cut) <= 2
    for number in cut:
        short, long = sorted([outputs[number], stock[number]], key=len)
        assert long.startswith(short)
        assert len(short) > 1.5 * len(sources[number])

    lines = run("fairseq-generate", *model, "--score-reference").stdout.splitlines()
    rows = [line[2:].split("\t") for line in lines if line.startswith("D-")]
    bits = [value for _, value in sorted((int(row[0]), float(row[1])) for row in rows)]
    pairs = zip(sources, read_lines(data / "text/test.tgt"), strict=True)
    ours = [
        score.forward_per_token / math.log(2)
        for score in Paraphraser.load(tmp_path, check=False).score(pairs)
    ]
    assert ours == pytest.approx(bits, abs=1e-3)


@pytest.mark.parametrize(("epoch", "has_one"), [(6, False), (7, True)])
def test_a_discriminator_is_exported_once_it_has_trained(trained, epoch, has_one):
    (score,) = Paraphraser.load(trained.folder / f"checkpoint{epoch}.pt", check=False).score(
        [("a", "b")]
    )
    assert (score.discriminator is not None) == has_one


@pytest.mark.parametrize(
    ("best", "rounds"),
    [(6, "no adversarial round"), (9, "1 adversarial round"), (12, "2 adversarial rounds")],
)
def test_train_exports_one_checkpoint_and_tells_its_history(data, trained, tmp_path, best, rounds):
    shutil.copytree(data, tmp_path / "data")
    for name, epoch in (("best", best), ("last", 12)):
        shutil.copy(trained.folder / f"checkpoint{epoch}.pt", tmp_path / f"checkpoint_{name}.pt")
    model, history = best_model(tmp_path)
    assert f"6 epochs of maximum likelihood and {rounds}." in history
    assert ("discriminator" in model.networks) == (best > 6)
    stored = trained.at[best]["model"]
    assert all(it.equal(stored[name]) for name, it in model.weights.items() if name in stored)


def test_interactive_answers_every_line_in_readable_text(data, trained):
    question = "Is Oslo expensive?"
    lines = [f"\ufeff{question}", question, "", "龍 <unk> 🙂", "very " * 1500, "Is Lima safe?"]
    model = [data / "bin", *PLUGIN, "--path", trained.folder / "checkpoint_last.pt"]
    result = run(
        "fairseq-interactive", *model, "--max-len-b", "20", input="\n".join(lines), fresh=True
    )
    outputs = decoded(result.stdout)
    assert sorted(outputs) == list(range(6))
    assert outputs[0] == outputs[1]
    assert outputs[0].endswith("?")
    assert "\u2581" not in "".join(outputs.values())
    assert "is cut to 1023" in result.stderr


def test_the_installed_plugin_is_found_by_name_from_any_folder(data, trained, tmp_path):
    program = shutil.which("fairseq-generate", path=f"{sys.prefix}/bin")
    if not Path(sysconfig.get_path("purelib"), "fairseq_paraphrase").is_dir():
        pytest.skip("needs the package installed, and not as editable")
    flags = ["--user-dir", "fairseq_paraphrase", "--task", "adversarial_paraphrase"]
    model = [data / "bin", *flags, "--path", trained.folder / "checkpoint_best.pt"]
    result = run(sys.executable, "-I", program, *model, "--score-reference", cwd=tmp_path)
    assert decoded(result.stdout) == dict(enumerate(read_lines(data / "text" / "test.tgt")))
