import pytest
from helpers import write

from fairseq_paraphrase.formats.sentences import is_plain_text, read_sentences

TOKENIZED = "\" I didn 't pay $ 5 for Ann 's cat ( or dog ) , \" he said .\n"


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("news.en-001", '"Well, no," she said.\nYes, sir; now.\nA stray\ttab.\n', True),
        ("pairs.txt", "a\tb\nc\td\n", False),
        ("pairs.txt", "Source;Target\na;b\n", False),
        ("pairs.csv", "a,b\n", False),
    ],
)
def test_running_text_is_told_from_a_table(tmp_path, name, text, expected):
    assert is_plain_text(write(tmp_path / name, text)) == expected


def test_only_the_tokenised_file_is_detokenised(tmp_path):
    files = [
        write(tmp_path / "a", TOKENIZED),
        write(tmp_path / "b", "Ça va ? Oui.\n\n猫が好き。\n"),
    ]
    corpus = read_sentences(files)
    assert [pair.source for pair in corpus.pairs] == [
        "\"I didn't pay $5 for Ann's cat (or dog),\" he said.",
        "Ça va ? Oui.",
        "猫が好き。",
    ]
    assert all(source == target for source, target in corpus.pairs)
    assert (corpus.skipped, len(corpus.notes)) == ({"empty row": [3]}, 1)
    assert read_sentences(files, tokenized=False).pairs[0].source == TOKENIZED.strip()
