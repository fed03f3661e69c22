import math
from argparse import Namespace

import pytest
import torch
from fairseq import models
from fairseq.data import Dictionary
from fairseq.sequence_generator import SequenceGenerator
from omegaconf import OmegaConf

import fairseq_paraphrase.plugin  # noqa: F401
from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.generators.native.greedy import greedy_decode
from fairseq_paraphrase.generators.native.shortlist import Shortlist
from fairseq_paraphrase.models.adversarial_pair import AdversarialPair
from fairseq_paraphrase.tasks.networks import load_generator

PAD, EOS = 1, 2
SOURCE = torch.tensor([[4, 5, 6, 7, EOS], [PAD, PAD, 8, 9, EOS]])
LENGTHS = torch.tensor([5, 3])
TARGET = torch.tensor([[5, 4, 7, EOS], [9, EOS, PAD, PAD]])
NET_INPUT = {
    "src_tokens": SOURCE,
    "src_lengths": LENGTHS,
    "prev_output_tokens": torch.tensor([[EOS, 5, 4, 7], [EOS, 9, PAD, PAD]]),
}


@pytest.fixture
def task():
    torch.manual_seed(1)
    dictionary = Dictionary()
    for index in range(20):
        dictionary.add_symbol(f"w{index}")
    return Namespace(source_dictionary=dictionary, target_dictionary=dictionary, schedule=None)


def build(arch, task, **flags):
    return models.build_model(OmegaConf.create({"_name": arch, **flags}), task).eval()


@pytest.fixture
def pair(task):
    generator = build("conv_adv_generator_tiny", task, dropout=0.0)
    return AdversarialPair(generator, build("conv_token_discriminator_tiny", task)).eval()


@pytest.mark.parametrize(
    ("arch", "outputs"), [("conv_adv_generator", 24), ("conv_token_discriminator", 1)]
)
def test_the_paper_size_has_the_papers_shape_and_he_uniform_weights(task, arch, outputs):
    model = build(arch, task)
    network = model.as_network()
    assert len(network.encoder) == len(network.decoder) == 5
    assert network.hidden.weight.shape == (768, 512)
    assert network.output.weight.shape == (outputs, 768)
    for layer, fan_in in [
        (network.encoder_in, 768),
        (network.encoder[0], 3 * 512),
        (network.decoder[4].convolution, 3 * 512),
        (network.decoder[2].context, 768),
        (network.hidden, 512),
    ]:
        assert layer.weight.abs().max().item() == pytest.approx(math.sqrt(6 / fan_in), rel=1e-3)
        assert layer.weight.var().item() == pytest.approx(2 / fan_in, rel=0.02)


def test_flags_override_a_preset_even_with_zero(task):
    config = build("conv_adv_generator_small", task, sampled_softmax=0, conv_dim=8).config
    assert (config.sampled_softmax, config.conv_dim, config.embed_dim) == (0, 8, 192)


def test_an_impossible_size_is_refused(task):
    with pytest.raises(SystemExit, match="--kernel-size must be 1 or more: 0"):
        build("conv_adv_generator_tiny", task, kernel_size=0)


def test_a_discriminator_score_sees_the_source_and_the_prefix_only(pair):
    changed = TARGET.clone()
    changed[0, 2] = 11
    before, after = pair.discriminator(SOURCE, [TARGET, changed])
    assert before.shape == TARGET.shape
    assert before[0].eq(after[0]).tolist() == [True, True, False, False]
    (other_source,) = pair.discriminator(SOURCE.flip(0), [TARGET])
    assert other_source.ne(before).all()


def test_padding_does_not_change_a_sentences_scores(pair):
    (batched,) = pair.discriminator(SOURCE, [TARGET])
    (alone,) = pair.discriminator(SOURCE[1:, 2:], [TARGET[1:, :2]])
    torch.testing.assert_close(batched[1:, :2], alone)


def test_the_generators_loss_shortcut_equals_its_forward_pass(pair):
    log_probs = pair(**NET_INPUT)[0].log_softmax(-1).gather(2, TARGET.unsqueeze(2)).squeeze(2)
    torch.testing.assert_close(pair.token_nll(NET_INPUT, TARGET), -log_probs * TARGET.ne(PAD))


def test_the_softmax_is_sampled_in_training_only(task):
    generator = build("conv_adv_generator_tiny", task, dropout=0.0, sampled_softmax=2)
    assert generator.token_nll(NET_INPUT, TARGET).equal(generator.token_nll(NET_INPUT, TARGET))
    generator.train()
    assert not generator.token_nll(NET_INPUT, TARGET).equal(generator.token_nll(NET_INPUT, TARGET))


def test_greedy_decoding_gives_the_tokens_of_fairseqs_search(pair, task):
    pair.decoder.output.bias.data[EOS] = 0.3
    source = torch.cat([torch.randint(4, 24, (40, 5)), torch.full((40, 1), EOS)], dim=1)
    net_input = {"src_tokens": source, "src_lengths": torch.full((40,), 6)}
    search = SequenceGenerator([pair], task.target_dictionary, beam_size=1, max_len_b=12)
    expected = [best["tokens"][:12].tolist() for (best,) in search({"net_input": net_input})]
    with torch.no_grad():
        network = pair.generator.as_network()
        rows = greedy_decode(network, source, Shortlist(network.output, source, 24, None), 12)
    assert [row[row.ne(PAD)].tolist() for row in rows] == expected
    assert len(set(map(len, expected))) > 2


def test_a_checkpoint_is_refused_with_another_dictionary_of_the_same_size(pair, task, tmp_path):
    weights = pair.state_dict()
    config = {"model": {"_name": "conv_adv_generator"}, "task": {"data": "data"}}
    torch.save({"model": weights, "cfg": config}, tmp_path / "checkpoint.pt")
    load_generator(pair.generator, tmp_path / "checkpoint.pt")

    task.target_dictionary.symbols[4:6] = ["w1", "w0"]
    with pytest.raises(SystemExit, match="another dictionary"):
        pair.load_state_dict(weights)
    with pytest.raises(InputError, match="another dictionary"):
        load_generator(pair.generator, tmp_path / "checkpoint.pt")


def test_a_checkpoint_from_a_later_release_is_refused(pair):
    with pytest.raises(SystemExit, match=r"format version 2.*upgrade"):
        pair.load_state_dict(pair.state_dict() | {"format_version": torch.tensor(2)})
