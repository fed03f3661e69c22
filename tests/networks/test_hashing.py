import torch

from fairseq_paraphrase.networks.hashing import PRIME, uniform_from


def exactly(key):
    for _ in range(3):
        key = (key**2 + 12_345) % PRIME
    return key / PRIME


def test_draws_in_float32_are_those_of_exact_arithmetic():
    keys = [0, 1, 48_271, 2**40 + 7, *range(1000, 2000)]
    draws = uniform_from(torch.tensor(keys))
    assert draws.dtype == torch.float32
    torch.testing.assert_close(draws, torch.tensor([*map(exactly, keys)]), atol=1e-7, rtol=0)


def test_a_draw_that_would_round_to_1_stays_below_it():
    assert 1 - 2**-25 < exactly(151_665_359) < 1
    assert uniform_from(torch.tensor(151_665_359)) < 1
