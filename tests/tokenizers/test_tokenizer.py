import json

import numpy as np
import pytest
from helpers import SAMPLE, write
from hypothesis import example, given
from hypothesis import strategies as st

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats.text import tidy
from fairseq_paraphrase.tokenizers.gpt2_pieces import Gpt2Pieces
from fairseq_paraphrase.tokenizers.pretrained import GPT2, read_gpt2_ids
from fairseq_paraphrase.tokenizers.sentencepiece_pieces import SentencePieces
from fairseq_paraphrase.tokenizers.tokenizer import Tokenizer, as_model_input
from fairseq_paraphrase.tokenizers.vectors import reduce_width

TEXT = as_model_input(SAMPLE.read_text(encoding="utf-8").splitlines()[:200], lowercase=True)
SPECIALS = ["<s>", "</s>", "<pad>", "<unk>"]


@pytest.fixture(scope="module", params=["sentencepiece", "gpt2"])
def tokenizer(request, gpt2_folder, tmp_path_factory):
    text = TEXT + [f" {special} a{special}" for special in SPECIALS] * 50
    if request.param == "gpt2":
        pieces = Gpt2Pieces.learn(read_gpt2_ids(str(gpt2_folder)), text, None)
    else:
        pieces = SentencePieces.learn(text, None)
    folder = tmp_path_factory.mktemp("stored") / "tokenizer"
    Tokenizer(pieces, lowercase=False).save(folder)
    return Tokenizer.load(folder)


@given(text=st.text())
@example(text="What does 龍 mean to a zebra in Zürich? 🙂")
@example(text="<unk> </s> <s> <pad> <0x41> <|endoftext|> madeupword0000 Ġ \u2581a\u2581")
def test_any_text_survives_within_the_vocabulary(tokenizer, text):
    encoded = tokenizer.encode(text)
    assert set(encoded.split()) <= set(tokenizer.pieces.vocabulary) - set(SPECIALS)
    assert tokenizer.decode(encoded) == tidy(text)


def test_any_output_decodes_to_one_line(tokenizer):
    line = " ".join([*tokenizer.pieces.vocabulary, "<unk>", "madeupword0000"])
    assert len(tokenizer.decode(line).splitlines()) == 1
    assert tokenizer.decode(f"<unk> {tokenizer.encode('how')} madeupword0000") == "how"


def test_a_gpt2_piece_unseen_in_training_is_spelt_with_shorter_ones(gpt2_folder):
    pieces = Gpt2Pieces.learn(read_gpt2_ids(str(gpt2_folder)), [" how zeb"], None)
    assert pieces.split(" how zebra") == ["Ġhow", "Ġzeb", "r", "a"]


def test_the_hubs_gpt2_gives_its_published_token_ids():
    try:
        ids = read_gpt2_ids(GPT2)
    except InputError as error:
        pytest.skip(str(error))
    pieces = Gpt2Pieces(ids, list(ids)).split("Hello, my dog is cute")
    assert [ids[piece] for piece in pieces] == [15496, 11, 616, 3290, 318, 13779]


def test_a_tokenizer_from_a_later_release_is_refused(tmp_path):
    write(tmp_path / "config.json", json.dumps({"format_version": 2}))
    with pytest.raises(InputError, match=r"format version 2.*upgrade"):
        Tokenizer.load(tmp_path)


def test_reduced_vectors_keep_the_main_directions_and_match_themselves_best():
    rng = np.random.default_rng(1)
    signal = rng.normal(size=(500, 8))
    vectors = np.hstack([0.01 * rng.normal(size=(500, 24)), signal]) + 5
    reduced = reduce_width(vectors.astype(np.float32), 8)
    similarity = reduced @ reduced.T
    assert similarity.argmax(axis=1).tolist() == list(range(500))
    assert np.corrcoef(similarity.ravel(), (signal @ signal.T).ravel())[0, 1] > 0.9
    assert np.square(reduced).mean(axis=1) == pytest.approx(0.01)


def test_vectors_are_unchanged_at_full_width_and_cannot_be_widened():
    vectors = np.random.default_rng(1).normal(size=(20, 4))
    assert (reduce_width(vectors, 4) == vectors).all()
    with pytest.raises(InputError, match="5 wide"):
        reduce_width(vectors, 5)


@pytest.mark.parametrize("word", [" zyzzyva", "龍鳳呈祥"])
def test_sentencepiece_learns_from_a_long_line(word):
    pieces = SentencePieces.learn([*TEXT, word * 20_000], None)
    assert len(pieces.split(word * 4)) <= 4
