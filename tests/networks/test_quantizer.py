import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from fairseq_paraphrase.networks import quantizer
from fairseq_paraphrase.networks.quantizer import Codebook, nearest_codes, quantize, residual_mix


def settled(codes, decay=0.5):
    """A codebook whose codes are all alive, each with a count of 1."""
    book = Codebook(len(codes), 1, decay)
    book.codes.copy_(torch.tensor(codes)[:, None])
    book.counts.fill_(1)
    book.idle.zero_()
    return book


def feed(book, values):
    vectors = torch.tensor(values)[:, None]
    book.update(vectors, nearest_codes(vectors, book.codes))


@given(st.integers(1, 40), st.integers(1, 40), st.integers(1, 200))
def test_the_search_in_blocks_finds_the_nearest_code(vectors, codes, cells):
    torch.manual_seed(vectors)
    vectors, codebook = torch.randn(vectors, 3), torch.randn(codes, 3)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(quantizer, "CPU_BLOCK", (1 + cells % 9, 1 + cells // 4))
        assert nearest_codes(vectors, codebook).equal(torch.cdist(vectors, codebook).argmin(1))


def test_the_search_at_the_papers_size_never_holds_all_distances():
    vectors, codebook = torch.randn(1024, 4), torch.randn(65_536, 4)  # 256 MB of distances
    with torch.profiler.profile(profile_memory=True) as profile:
        nearest_codes(vectors, codebook)
    assert 2**20 < max(event.self_cpu_memory_usage for event in profile.events()) <= 2**26


def test_the_residual_mixes_values_and_passes_the_whole_gradient():
    vectors, alpha = torch.tensor([2.0], requires_grad=True), torch.tensor(0.25, requires_grad=True)
    mixed = residual_mix(vectors, torch.tensor([6.0]), alpha)
    mixed.backward()
    assert (mixed.item(), vectors.grad.item(), alpha.grad.item()) == (5, 1, -4)


def test_a_code_is_the_moving_average_of_its_vectors():
    book = settled([0.0, 10.0])
    feed(book, [1.0, 3.0])
    assert book.codes.flatten().tolist() == pytest.approx([(0.5 * 0 + 0.5 * 4) / 1.5, 10])
    assert book.counts.tolist() == [1.5, 0.5]
    assert book.perplexity() == pytest.approx(0.75**-0.75 * 0.25**-0.25)


def test_more_codes_than_vectors_fill_from_data_over_several_updates():
    torch.manual_seed(1)
    book = Codebook(40, 1, decay=0.9)
    feed(book, (100 + torch.rand(6)).tolist())
    assert len(book.codes[book.codes > 99].unique()) == 7  # six restarted and the one chosen
    assert book.live_share() == pytest.approx(1 / 40)
    for _ in range(6):
        feed(book, (100 + torch.rand(6)).tolist())
    assert book.codes.min() >= 100


def test_a_restarted_code_is_not_pulled_back_by_its_past():
    book = settled([0.0, 1000.0], decay=0.999)
    book.counts[1] = 500
    feed(book, [5.0] * (book.lifetime - 1))
    assert book.codes[1] == 1000
    feed(book, [5.0])
    assert (book.codes[1], book.live_share()) == (5, 0.5)
    feed(book, [6.0])
    assert book.codes[1].item() == pytest.approx(6)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_precision_keeps_small_steps_and_ignores_overflow(dtype):
    book = settled([100.0], decay=0.9999).to(dtype)
    vectors = torch.tensor([[101.0], [torch.inf]], dtype=dtype)
    quantized, indices = quantize(vectors, book.codes)
    book.update(vectors, indices)
    assert quantized.dtype == dtype
    assert book.codes.item() == pytest.approx(100.0001, abs=2e-5)
