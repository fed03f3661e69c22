import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from fairseq_paraphrase.data.noise import Noise, WordFinder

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
