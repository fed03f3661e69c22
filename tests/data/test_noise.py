import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from fairseq_paraphrase.data.noise import Noise, WordFinder
from fairseq_paraphrase.tokenizers.vocabulary import EOS, PAD, UNK

PLAIN = WordFinder([f"w{index}" for index in range(1001)])


def noised(length, drop, shuffle, seed):
    sentence = torch.tensor([*range(length), 1000])
    *words, end = Noise(PLAIN, drop, shuffle).apply(sentence, np.random.default_rng(seed)).tolist()
    assert end == 1000
    return words


@pytest.mark.parametrize(
    ("symbols", "words"),
    [
        (["\u2581un", "do", "\u2581it", "!"], [[0, 1], [2, 3]]),
        (["Ġun", "do", "Ġit", "Ġnow"], [[0, 1], [2], [3]]),
        (["un@@", "do", "it", "!"], [[0, 1], [2], [3]]),
        (["\u2581我", "喜", "欢", "猫"], [[0], [1], [2], [3]]),
    ],
)
def test_words_are_found_in_each_kind_of_piece(symbols, words):
    assert [word.tolist() for word in WordFinder(symbols).split(np.arange(4))] == words


@given(st.integers(0, 30), st.integers(0, 4), st.integers(0, 99))
def test_shuffling_keeps_every_word_within_its_distance(length, shuffle, seed):
    words = noised(length, 0, shuffle, seed)
    assert sorted(words) == list(range(length))
    assert all(abs(place - word) <= shuffle for place, word in enumerate(words))


def test_shuffling_uses_its_whole_distance():
    assert max(abs(place - word) for place, word in enumerate(noised(1000, 0, 3, seed=1))) == 3


def test_dropping_loses_its_share_but_never_everything():
    assert 850 < len(noised(1000, 0.1, 0, seed=1)) < 950
    assert len(noised(3, 0.999, 0, seed=1)) == 1


def test_a_batch_has_whole_words_blanked_and_comes_back_padded_left():
    words = WordFinder(["<s>", "<pad>", "</s>", "<unk>", "\u2581un", "do"])
    batch = torch.tensor([[4, 5] * 10 + [EOS]] * 200 + [[4, 5, EOS] + [PAD] * 18])
    noisy = Noise(words, 0, 0, blank=0.2).apply_to_batch(batch, np.random.default_rng(1))
    assert noisy[:, -1].eq(EOS).all()
    assert noisy[-1, :18].eq(PAD).all()
    blanked = noisy[:200, :-1].eq(UNK)
    assert blanked[:, ::2].equal(blanked[:, 1::2])
    assert blanked.float().mean() == pytest.approx(0.2, abs=0.03)
