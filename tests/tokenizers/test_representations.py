"""--tokens bert, fasttext and fastbpe."""

import bz2
import gzip
import lzma
import zipfile

import numpy as np
import pytest
from helpers import SAMPLE, build_run, train, train_arguments, write
from hypothesis import example, given
from hypothesis import strategies as st
from safetensors.numpy import save_file

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats.text import read_lines, tidy
from fairseq_paraphrase.hub import model_file
from fairseq_paraphrase.tokenizers.fastbpe_pieces import FastBpePieces
from fairseq_paraphrase.tokenizers.pretrained import BERT, read_bert_ids
from fairseq_paraphrase.tokenizers.tokenizer import Tokenizer, as_model_input
from fairseq_paraphrase.tokenizers.vectors import load_vectors
from fairseq_paraphrase.tokenizers.word_pieces import SPACE, WordPieces
from fairseq_paraphrase.tokenizers.word_vectors import read_word_vectors

TEXT = as_model_input(SAMPLE.read_text(encoding="utf-8").splitlines()[:400], lowercase=True)
CHARACTERS = "abhow@#<>/sunk'?."
ENTRIES = ["[UNK]", "what", "how", "the", "##ing", *"abcdefghijklmnopqrstuvwxyz@#<>/'?."]
ENTRIES += [f"##{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"]
VEC = "4 2\nthe 1 2 \nThe 3 4 \ncafé 5 6 \n? 7 8 \n"


@pytest.fixture(scope="module", params=["wordpiece", "fastbpe"])
def tokenizer(request, tmp_path_factory):
    text = TEXT + [f" <unk> </s> a@@ @@ ## ##a {CHARACTERS}"] * 50
    if request.param == "wordpiece":
        pieces = WordPieces.learn(set(ENTRIES), text)
    else:
        pieces = FastBpePieces.learn(text, None)
    folder = tmp_path_factory.mktemp("stored") / "tokenizer"
    Tokenizer(pieces, lowercase=True).save(folder)
    return Tokenizer.load(folder)


@given(text=st.text(CHARACTERS + " "))
@example(text="<unk> </s> a@@ @@ b ## ##a how's a.b?")
def test_text_of_known_characters_survives_with_its_spacing(tokenizer, text):
    encoded = tokenizer.encode(text)
    assert not {"<unk>", "</s>"} & set(encoded.split())
    assert tokenizer.decode(encoded) == tidy(text)


@given(text=st.text())
@example(text=f"龍 {SPACE} a{SPACE}b")
def test_other_text_becomes_known_pieces_or_unk(tokenizer, text):
    assert set(tokenizer.encode(text).split()) <= {*tokenizer.pieces.vocabulary, "<unk>"}


def test_word_pieces_are_those_of_the_hubs_bert():
    from tokenizers import BertWordPieceTokenizer

    try:
        ids, path = read_bert_ids(BERT), model_file(BERT, "vocab.txt")
    except InputError as error:
        pytest.skip(str(error))
    text = [*TEXT, " isn't 3.9's tokenization (c++) unaffable? 中文"]
    text = [line for line in text if line.isascii() or "中" in line]
    pieces, theirs = WordPieces.learn(ids, text), BertWordPieceTokenizer(str(path))
    for line in text:
        own = [piece.removeprefix(SPACE) for piece in pieces.split(line)]
        assert own == theirs.encode(line, add_special_tokens=False).tokens
    assert WordPieces.learn(ids, [" café"]).split(" café") == [f"{SPACE}café"]


def test_bert_vectors_reach_the_model_by_piece(pairs_file, tmp_path, command, fails):
    write(tmp_path / "vocab.txt", "\n".join(ENTRIES))
    vectors = np.random.default_rng(1).normal(0, 0.1, (len(ENTRIES), 48)).astype(np.float32)
    save_file({"bert.embeddings.word_embeddings.weight": vectors}, tmp_path / "model.safetensors")
    flags = ["prepare", pairs_file, "--out", tmp_path, "--tokens", "bert", "--pretrained", tmp_path]
    assert "add --lowercase" in fails(*flags)
    command(*flags, "--lowercase")
    task, model, _ = build_run(train_arguments(tmp_path, "unused"))
    table = model.generator.encoder.embed_tokens.weight.detach().numpy()
    for piece, entry in ((f"{SPACE}what", "what"), ("##ing", "##ing"), ("?", "?")):
        own = table[task.tgt_dict.index(piece)]
        assert own == pytest.approx(vectors[ENTRIES.index(entry)], abs=1e-3)


def zipped(path, content):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("README", "x")
        archive.writestr("words.vec", content)
    return path.read_bytes()


@pytest.mark.parametrize("form", ["plain", "windows", "headless", "gzip", "bz2", "xz", "zip"])
def test_vectors_are_read_in_any_wrapping(tmp_path, form):
    path, content = tmp_path / "vectors", VEC.encode()
    forms = {
        "plain": content,
        "windows": VEC.replace("\n", "\r\n").encode("utf-8-sig"),
        "headless": content[4:],
        "gzip": gzip.compress(content),
        "bz2": bz2.compress(content),
        "xz": lzma.compress(content),
        "zip": zipped(path, content),
    }
    path.write_bytes(forms[form])
    found = {word: it.tolist() for word, it in read_word_vectors(path, 9, lowercase=True).items()}
    assert found == {"the": [1, 2], "café": [5, 6], "?": [7, 8]}


def test_vectors_are_read_no_further_than_needed(tmp_path):
    path = write(tmp_path / "a.vec", VEC.replace("5 6", "broken"))
    assert list(read_word_vectors(path, 2, lowercase=False)) == ["the", "The"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"2 2\na 1 2\nb 1\n", "line 3: not a word and 2 numbers"),
        (b"2 2\na 1 nan\n", "line 2: not a word and 2 numbers"),
        (b"3 2\na 1 2\n", "ends after 1 vectors of 3"),
        (b"", "ends after 0"),
        (gzip.compress(VEC.encode(), mtime=0)[:-12], "ended before"),
        (b"PK\x03\x04 cut", "not a zip file"),
    ],
)
def test_damaged_vectors_are_refused(tmp_path, content, message):
    (tmp_path / "a.vec").write_bytes(content)
    with pytest.raises(InputError, match=rf"a\.vec.*{message}"):
        read_word_vectors(tmp_path / "a.vec", 9, lowercase=False)


def test_whole_words_train_and_paraphrase_with_unknown_ones(pairs_file, tmp_path, command, fails):
    words = [*sorted({word.strip("?.,") for line in TEXT for word in line.split()})[::2], "?"]
    vectors = np.random.default_rng(1).normal(size=(len(words), 50)).round(2)
    lines = (" ".join([word, *map(str, row)]) for word, row in zip(words, vectors, strict=True))
    flags = ["prepare", pairs_file, "--out", tmp_path, "--tokens", "fasttext", "--lowercase"]
    assert "needs --pretrained FILE" in fails(*flags)
    command(*flags, "--pretrained", write(tmp_path / "a.vec", "\n".join(lines)))
    pieces = Tokenizer.load(tmp_path / "bin/tokenizer").pieces.vocabulary
    stored = load_vectors(tmp_path / "bin/tokenizer")
    assert stored[pieces.index("?")] == pytest.approx(vectors[-1], abs=1e-2)
    assert "<unk>" in (tmp_path / "tokens/train.src").read_text(encoding="utf-8")

    train(tmp_path, tmp_path, epochs=(1, 0, 0))
    output = command(
        "generate", "--model", tmp_path / "checkpoint_last.pt", "--no-check", "Is 7 a zyzzyva?"
    ).out
    assert "zyzzyva" in output


def test_fastbpe_pieces_are_those_of_the_real_package(pairs_file, tmp_path, command, fails):
    real = pytest.importorskip("fastBPE")
    flags = ["prepare", pairs_file, "--tokens", "fastbpe", "--out"]
    command(*flags, tmp_path / "learnt")
    codes = tmp_path / "learnt/bin/tokenizer/codes"
    text, tokens = (read_lines(tmp_path / "learnt" / it / "train.src") for it in ("text", "tokens"))
    assert real.fastBPE(str(codes)).apply(text) == tokens
    assert "@@ " in tokens[0]

    fewer = write(tmp_path / "codes", "".join(f"{line}\n" for line in read_lines(codes)[:50]))
    command(*flags, tmp_path / "given", "--pretrained", fewer)
    given_tokens = read_lines(tmp_path / "given/tokens/train.src")
    assert real.fastBPE(str(fewer)).apply(text) == given_tokens != tokens
    assert "line 1: not two pieces" in fails(*flags, tmp_path / "bad", "--pretrained", SAMPLE)
