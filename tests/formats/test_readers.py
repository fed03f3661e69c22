"""Whatever a file holds, its reader gives a result or one line of error."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from readers import READERS, refusal, sound_file

from fairseq_paraphrase.formats.text import MOST_COLUMNS
from fairseq_paraphrase.tokenizers.vocabulary import Vocabulary

BITS = [
    b"",
    b"\n",
    b"\r",
    b"\t",
    b",",
    b";",
    b'"',
    b" ",
    b"\0",
    b"\xff",
    b"\xef\xbb\xbf",
    b"\xc2\xb2",
]
BITS += [b"{", b"]", b"-", b"1e999", b"9" * 5000, b"[" * 5000, b"null", b"\\ud800", b"\xd9\xa3"]
EDITS = st.lists(
    st.tuples(st.integers(0, 200), st.integers(0, 4), st.sampled_from(BITS)), min_size=1, max_size=4
)


@pytest.mark.parametrize("name", READERS)
@given(EDITS)
@settings(max_examples=40)
def test_a_damaged_file_is_read_or_refused_in_one_line(tmp_path_factory, name, edits):
    path, content = tmp_path_factory.getbasetemp() / name, bytearray(sound_file(name))
    for place, length, new in edits:
        place %= len(content) + 1
        content[place : place + length] = new
    refusal(path, content)


@pytest.mark.parametrize("name", READERS)
def test_a_sound_file_is_read_and_a_binary_one_is_not(tmp_path, name):
    assert refusal(tmp_path / name, sound_file(name)) is None
    assert refusal(tmp_path / name, bytes(range(256)))


@pytest.mark.parametrize(
    ("name", "content", "line"),
    [
        ("data.csv", "source" + ",a" * MOST_COLUMNS + "\nGo.\n", 1),
        ("data.jsonl", "".join(f'{{"text": "", "{it}": 1}}\n' for it in range(20_000)), 10_000),
        ("pairs.jsonl", "".join(f'{{"{it}": 1}}\n' for it in range(20_000)), 10_001),
    ],
    ids=["header", "keys", "keys of pairs"],
)
def test_too_many_columns_are_refused_before_each_row_is_filled_up(tmp_path, name, content, line):
    assert f"line {line}: " in (message := refusal(tmp_path / name, content.encode()))
    assert "more than 10,000" in message


def test_blank_lines_of_a_dictionary_take_no_index(tmp_path):
    (path := tmp_path / "dict.txt").write_bytes(b"go 3\r\n \r\nstay 1\r\n\r\n")
    assert Vocabulary.load(path).symbols[4:] == ["go", "stay"]
