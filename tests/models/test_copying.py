"""Copy attention, the hint of overlap, and the pairs that follow from the given ones."""

import pytest
import torch
import torch.nn.functional as F
from helpers import PLUGIN, build_run, logged, run, train, train_arguments, write
from hypothesis import given
from hypothesis import strategies as st

from fairseq_paraphrase.data.more_pairs import more_links
from fairseq_paraphrase.models.convs2s import shared_ngrams
from fairseq_paraphrase.tokenizers.vocabulary import EOS, PAD

ARCH = ["--arch", "conv_copy_generator_tiny", "--dropout", 0]


@pytest.fixture
def built(data, tmp_path):
    task, pair, _ = build_run(train_arguments(data, tmp_path, *ARCH, "--overlap-hints", 1))
    for parameter in pair.generator.decoder.parameters():  # some start at zero
        parameter.data += 0.05 * torch.randn_like(parameter)
    task.load_dataset("valid")
    return pair.eval(), task.dataset("valid").collater(list(task.dataset("valid")))


def test_the_mixture_is_a_distribution_whose_loss_training_takes(built):
    pair, batch = built
    lprobs = pair(**batch["net_input"])[0]
    torch.testing.assert_close(lprobs.exp().sum(2), torch.ones(lprobs.shape[:2]))
    expected = F.nll_loss(lprobs.mT, batch["target"], ignore_index=PAD, reduction="none")
    torch.testing.assert_close(pair.token_nll(batch["net_input"], batch["target"]), expected)


@torch.no_grad()
def test_step_by_step_it_gives_what_one_pass_gives_with_a_hint_or_without(built):
    pair, batch = built
    network, results = pair.generator.as_network(), []
    source, prefix = (batch["net_input"][key] for key in ("src_tokens", "prev_output_tokens"))
    for hint in (None, 0.3):
        overlap = hint and torch.full([len(source)], hint)
        whole = network.decode(prefix, network.encode(source), overlap)
        decoding = network.start(source, hint)
        steps = torch.stack([decoding.step(tokens[:, None]) for tokens in prefix.T], dim=1)
        torch.testing.assert_close(steps, whole, atol=1e-4, rtol=1e-4)
        results.append(whole)
    assert not torch.allclose(*results, atol=1e-3)


def test_the_hint_is_the_share_of_the_targets_ngrams_in_the_source():
    source = torch.tensor([[PAD, 4, 5, 6, EOS]] * 3)
    target = torch.tensor([[4, 5, 6, EOS, PAD], [7, 8, 9, 9, 9], [6, 4, 5, 7, EOS]])
    assert shared_ngrams(source, target).tolist() == pytest.approx([1, 0, (4 / 5 + 1 / 4) / 4])


def test_it_trains_through_all_phases_and_copies_tokens_that_training_never_showed(tmp_path):
    words = [f"w{number}" for number in range(60)]
    picks = torch.randint(50, (600, 2), generator=torch.Generator().manual_seed(1)).tolist()
    write(tmp_path / "t.src", "".join(f"is {words[a]} near {words[b]}\n" for a, b in picks))
    write(tmp_path / "t.tgt", "".join(f"{words[b]} by {words[a]} ?\n" for a, b in picks))
    listed = write(
        tmp_path / "dict", "".join(f"{w} 1\n" for w in ["is", "near", "by", "?", *words])
    )
    sets = ["--trainpref", tmp_path / "t", "--validpref", tmp_path / "t", "--srcdict", listed]
    flags = ["-s", "src", "-t", "tgt", "--joined-dictionary", "--destdir", tmp_path / "bin"]
    run("fairseq-preprocess", *sets, *flags)
    output = train(tmp_path, tmp_path, *ARCH, "--no-epoch-checkpoints", epochs=(6, 1, 1)).stdout
    assert "adversarial-generator" in {line["phase"] for line in logged(output, "train")}

    flags = ["--path", tmp_path / "checkpoint_last.pt"]
    lines = "is w57 near w58\nis Oslo near w3\n"
    output = run("fairseq-interactive", tmp_path / "bin", *PLUGIN, *flags, input=lines).stdout
    written = [line.split("\t")[2] for line in output.split("\n") if line.startswith("H-")]
    assert written == ["w58 by w57 ?", "w3 by <unk> ?"]


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=1), st.integers(0, 3))
def test_further_pairs_are_new_and_at_most_two_steps_apart(pairs, neighbours):
    sentences = [pair[side] for side in (0, 1) for pair in pairs]
    found = [(sentences[a], sentences[b]) for a, b in more_links(sentences, True, neighbours)]
    linked, new = {*pairs, *((b, a) for a, b in pairs)}, found[len(pairs) :]
    assert found[: len(pairs)] == pairs
    assert linked <= set(found)
    assert len(set(new) - set(pairs)) == len(new)
    further = set(found) - linked
    assert further <= {(a, d) for a, b in linked for c, d in linked if b == c and a != d}
    assert all(sum(a == own for a, _ in further) <= neighbours for own in sentences)


def test_the_flags_add_pairs_to_the_training_set_alone(data, tmp_path):
    assert more_links(["a", "b", "b", "c"], False, 3)[2:] == [(0, 3), (3, 0)]
    task, _, _ = build_run(train_arguments(data, tmp_path, "--both-directions"))
    for split in ("train", "valid"):
        task.load_dataset(split)
    pairs = {(*it["source"].tolist(), *it["target"].tolist()) for it in task.dataset("train")}
    assert pairs == {
        (*it["target"].tolist(), *it["source"].tolist()) for it in task.dataset("train")
    }
    assert (len(pairs), len(task.dataset("valid"))) == (2 * 234, 13)
