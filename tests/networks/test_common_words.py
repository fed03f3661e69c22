import pytest
import torch
from fairseq.data import Dictionary
from hypothesis import given
from hypothesis import strategies as st

from fairseq_paraphrase.networks.checklist import following, unwritten
from fairseq_paraphrase.networks.common_words import CommonWordDrop

PAD, END = 1, 2


def dropper(symbols, rate, words=3):
    dictionary = Dictionary()
    for symbol in symbols.split():
        dictionary.add_symbol(symbol)
    return dictionary, CommonWordDrop(dictionary, words, rate, "Not").eval()


@pytest.mark.parametrize(
    ("symbols", "sentence", "left"),
    [
        (
            "? Ġthe Ġ5 Ġnot Ġin Ġcat dia",
            "Ġthe Ġcat Ġnot Ġin Ġin dia Ġ5 Ġthe ?",
            "Ġcat Ġnot Ġin dia Ġ5 ?",
        ),
        ("the in not cat@@", "the cat@@ in not in", "cat@@ in not"),
    ],
)
def test_only_whole_common_words_go(symbols, sentence, left):
    dictionary, drop = dropper(symbols, 0.99999)
    assert dictionary.string(drop(dictionary.encode_line(sentence).long()[None])) == left


@given(st.lists(st.lists(st.integers(4, 8), max_size=12), min_size=1, max_size=4))
def test_what_a_sentence_loses_does_not_depend_on_its_batch(sentences):
    _, drop = dropper("a b c d e", 0.5)
    batch = torch.tensor([[PAD] * (12 - len(tokens)) + [*tokens, END] for tokens in sentences])
    for tokens, row in zip(sentences, drop(batch), strict=True):
        assert row[row.ne(PAD)].equal(drop(torch.tensor([[*tokens, END]]))[0])


def test_the_rate_is_met_when_generating_and_varies_in_training():
    _, drop = dropper("a b c", 0.3)
    torch.manual_seed(1)
    batch = torch.cat([torch.randint(4, 7, (200, 50)), torch.full((200, 1), END)], dim=1)
    assert drop(batch).gt(END).sum() / 10_000 == pytest.approx(0.7, abs=0.02)
    left = drop.train()(batch).gt(END).sum(dim=1)
    assert left.min() < 5 < 40 < left.max()


def test_the_checklist_ticks_off_repeated_tokens_from_the_left():
    source, written = torch.tensor([[7, 8, 7, END]]), torch.tensor([[END, 7, 9, 7]])
    assert unwritten(source, written)[0].int().tolist() == [
        [1, 1, 1, 0],
        [0, 1, 1, 0],
        [0, 1, 1, 0],
        [0, 1, 0, 0],
    ]
    assert following(source, written)[0, 1].int().tolist() == [0, 1, 0, 1]
