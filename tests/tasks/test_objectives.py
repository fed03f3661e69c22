"""Monte-Carlo search and REINFORCE, against sums over every sentence of a toy language."""

import json
from itertools import product

import pytest
import torch
import torch.nn.functional as F
from helpers import PLUGIN, build_run, load, logged, run, same_weights, train, train_arguments

from fairseq_paraphrase.criterions.penalized_nll import prefix_baseline, reinforce_loss
from fairseq_paraphrase.generators.native.batches import padded
from fairseq_paraphrase.generators.native.greedy import draw_columns, evaluating, greedy_decode
from fairseq_paraphrase.generators.native.rollouts import expected_verdicts, roll_out
from fairseq_paraphrase.generators.native.shortlist import Shortlist
from fairseq_paraphrase.networks.stock import network_of
from fairseq_paraphrase.schedule import Phase
from fairseq_paraphrase.tokenizers.vocabulary import EOS, PAD

A, B, TOKENS, STEPS = 4, 5, 6, 4
SOURCES = torch.tensor([[A, EOS], [B, EOS]])
# Every output: up to three words and the end mark, or four words and cut off.
SENTENCES = [
    (*words, EOS)[:STEPS] for n in range(1, STEPS + 1) for words in product((A, B), repeat=n)
]


class Toy:
    """The next token depends on the source and on the last two, so a mixed-up state shows."""

    output, most_positions = None, STEPS

    def __init__(self):
        generator = torch.Generator().manual_seed(1)
        self.table = torch.randn((TOKENS,) * 4, generator=generator, requires_grad=True)
        self.bars = torch.zeros(TOKENS, TOKENS)
        self.bars[:, [0, PAD, 3]] = self.bars[EOS, EOS] = -1e9

    def start(self, source, overlap=None):
        self.word, self.before = source[:, 0], torch.full((len(source),), EOS)
        return self

    def step(self, tokens):
        last, before, self.before = tokens[:, 0], self.before, tokens[:, 0]
        return (self.table[self.word, before, last] + self.bars[last]).detach()

    def select(self, rows, sentences):
        self.word, self.before = self.word[sentences], self.before[rows]

    def nll(self, source, sentences):
        past = F.pad(sentences, (2, 0), value=EOS)
        logits = self.table[source[:, :1], past[:, :-2], past[:, 1:-1]] + self.bars[past[:, 1:-1]]
        return F.cross_entropy(logits.mT, sentences, ignore_index=PAD, reduction="none")


def judge(sources, sentences, owners):
    """Rises with each repeat of the source's word, and falls with the length."""
    repeats = sentences.eq(sources[owners, :1]).sum(dim=1)
    return (2.0 * repeats - sentences.ne(PAD).sum(dim=1)).sigmoid()


def everything(source):
    return Shortlist(None, source, TOKENS, None)


def enumerated(toy, source):
    """The probability of each sentence, and the verdict on it."""
    sentences, owners = padded(SENTENCES), torch.zeros(len(SENTENCES), dtype=torch.long)
    probabilities = (-toy.nll(source[None][owners], sentences).sum(dim=1)).exp()
    assert probabilities.sum().item() == pytest.approx(1)
    return probabilities, judge(source[None], sentences, owners)


@pytest.mark.parametrize("samples", [[(A, B, A, EOS), (B, EOS)], [(B, B), (A, EOS)]])
def test_equation_5_approaches_the_exact_expectation_after_each_prefix(samples):
    torch.manual_seed(1)
    toy = Toy()
    found = expected_verdicts(toy, everything, judge, SOURCES, padded(samples), 4000, STEPS)
    exact = torch.zeros_like(found)
    for row, sample in enumerate(samples):
        probabilities, verdicts = enumerated(toy, SOURCES[row])
        for end in range(1, len(sample) + 1):
            weights = probabilities * torch.tensor([it[:end] == sample[:end] for it in SENTENCES])
            exact[row, end - 1] = (weights @ verdicts / weights.sum()).detach()
    assert exact[exact > 0].std() > 0.05
    torch.testing.assert_close(found, exact, atol=0.015, rtol=0)


def test_equation_2_estimates_the_gradient_of_the_expected_reward_and_better_with_a_baseline():
    torch.manual_seed(1)
    toy, sources = Toy(), SOURCES.repeat(15_000, 1)
    reward = sum(p @ (1 - fake) for p, fake in (enumerated(toy, it) for it in SOURCES)) / 2
    (exact,) = torch.autograd.grad(reward, toy.table)

    samples = greedy_decode(toy, sources, everything(sources), STEPS, draw_columns)
    fakeness = expected_verdicts(toy, everything, judge, sources, samples, 4, STEPS)
    errors = []
    for baseline in (0.0, prefix_baseline(fakeness)):
        loss = reinforce_loss(toy.nll(sources, samples), fakeness, baseline) / len(sources)
        errors.append((torch.autograd.grad(-loss, toy.table)[0] - exact).norm() / exact.norm())
    assert errors[1] < errors[0] < 0.1


@pytest.mark.parametrize(
    "arch", ["conv_adv_generator_tiny", "conv_copy_generator_tiny", "transformer_tiny"]
)
def test_roll_outs_of_real_networks_go_on_from_their_own_prefix(data, arch, monkeypatch):
    """With the randomness taken out, every roll-out of the greedy sample is that sample."""
    task, model, _ = build_run(train_arguments(data, "unused", "--arch", arch))
    source = padded([(9, 8, 70, EOS), (200, EOS), (31, 41, EOS)], left=True)
    best = lambda logits: logits.argmax(dim=1, keepdim=True)  # noqa: E731
    monkeypatch.setattr("fairseq_paraphrase.generators.native.rollouts.draw_columns", best)
    with evaluating(model):
        network = network_of(model.generator)
        lists = [Shortlist(network.output, source, len(task.tgt_dict), 64) for _ in range(2)]
        sample = greedy_decode(network, source, lists[0], 7)
        completions = roll_out(network, source, lists[1], sample[:, :4], 2, sample.size(1))
    assert len(sample.unique()) > 2
    assert completions.eq(sample[:, None, None]).all()


def test_the_penalty_weighs_the_targets_by_the_verdicts_on_the_samples_tokens(data):
    flags = ["--dropout", 0, "--penalty-k", 3]
    task, model, criterion = build_run(train_arguments(data, "unused", *flags))
    task.load_dataset("valid")
    batch = task.dataset("valid").collater([task.dataset("valid")[index] for index in (0, 1)])
    sample = task.with_fakes(batch, model, Phase.ADVERSARIAL_GENERATOR)
    with evaluating(model):
        (logits,) = model.discriminator(batch["net_input"]["src_tokens"], [sample["fakes"]])
    weights = (3 * logits.sigmoid()).where(sample["fakes"].ne(PAD), 1)
    expected = (weights * model.token_nll(batch["net_input"], batch["target"])).sum()

    loss, size, _ = criterion(model, sample)
    torch.testing.assert_close(loss, expected)
    assert size == batch["target"].ne(PAD).sum()
    loss.backward()
    assert all(parameter.grad is None for parameter in model.discriminator.parameters())
    assert all(parameter.grad is not None for parameter in model.generator.parameters())


def test_monte_carlo_weighs_the_targets_by_the_verdicts_on_whole_sentences(data):
    flags = ["--adversarial-objective", "monte-carlo", "--dropout", 0, "--penalty-k", 3]
    task, model, criterion = build_run(train_arguments(data, "unused", *flags))
    task.load_dataset("valid")
    batch = task.dataset("valid").collater([task.dataset("valid")[0]])
    model.discriminator.decoder.output.weight.data.zero_()  # P(fake) is 0.5 for any sentence
    plain = criterion(model, task.with_fakes(batch, model, Phase.GENERATOR_PRETRAINING))[0]
    sample = task.with_fakes(batch, model, Phase.ADVERSARIAL_GENERATOR)
    assert sample["fakes"].shape == batch["target"].shape
    assert criterion(model, sample)[0].item() == pytest.approx(1.5 * plain.item())


def test_the_sentence_discriminator_sees_the_first_word_of_a_long_sentence_and_no_padding(data):
    _, model, _ = build_run(train_arguments(data, "unused", "--adversarial-objective", "reinforce"))
    candidates = padded([(9, *[8] * 20, EOS), (10, *[8] * 20, EOS), (9, EOS)])
    with evaluating(model):
        (logits,) = model.discriminator(SOURCES, [candidates], torch.tensor([0, 0, 1]))
        (alone,) = model.discriminator(SOURCES[1:], [candidates[2:, :2]])
    assert logits.shape == (3, 1)
    assert logits[0] != logits[1]
    torch.testing.assert_close(logits[2:], alone)


@pytest.mark.parametrize(
    ("objective", "key"), [("monte-carlo", "penalty_mean"), ("reinforce", "reward")]
)
def test_each_objective_trains_generates_and_exports(data, tmp_path, command, objective, key):
    flags = ["--adversarial-objective", objective, "--rollouts", 2, "--truncate-training", 8]
    output = train(data, tmp_path, *flags, "--reinforce-baseline", epochs=(1, 1, 1)).stdout
    assert 0 < float(logged(output, "train")[2][key]) < 2
    assert float(logged(output, "valid")[-1]["disc_accuracy"]) > 0.52
    before, after = (load(tmp_path / f"checkpoint{epoch}.pt") for epoch in (2, 3))
    assert same_weights(before, after, "discriminator.")
    assert not same_weights(before, after, "generator.")

    last = tmp_path / "checkpoint_last.pt"
    assert "D-12" in run("fairseq-generate", data / "bin", *PLUGIN, "--path", last).stdout
    command("export", last, "--out", tmp_path / "model")
    assert (
        "discriminator" not in json.loads((tmp_path / "model/config.json").read_text())["networks"]
    )


def test_a_token_discriminator_is_refused_for_roll_outs(data):
    flags = ["--adversarial-objective", "reinforce"]
    flags += ["--discriminator-arch", "conv_token_discriminator"]
    with pytest.raises(SystemExit, match="must be one of conv_sentence_discriminator"):
        build_run(train_arguments(data, "unused", *flags))
