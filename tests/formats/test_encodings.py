import gzip
import os
from pathlib import Path

import pytest
from helpers import write

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats.pairs import read_table_pairs
from fairseq_paraphrase.formats.text import read_lines, stream_lines


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Gdzie mogę kupić bilet?", "cp1250"),
        ("Şifremi nasıl değiştirebilirim? Kartım çalışmıyor.", "cp1254"),  # noqa: RUF001
        ("Люди ждут", "cp1251"),
        ("¿Dónde está mi niño?", "cp1252"),
        ("It costs £5", "cp1252"),
        ("Where is my café order, don\u2019t", "mac-roman"),
        ("カードを紛失しました。", "cp932"),
        ("我的卡丢了。怎么办。", "gbk"),
        ("No byte order mark", "utf-16-le"),
        ("Plain ~{ab~} +AGE- \x1b[0m \x01\x02 text", "utf-8"),
        ("BMW", "utf-8"),
    ],
)
def test_text_keeps_its_letters_in_any_usual_encoding(tmp_path, text, encoding):
    assert read_lines(write(tmp_path / "a", f"{text}\n", encoding)) == [text]


def test_the_first_accent_may_come_late_in_a_file(tmp_path):
    text = "Where is it?\n" * 20_000 + "Où est le café?\n"
    assert read_lines(write(tmp_path / "a", text, "cp1252"))[-1] == "Où est le café?"


def test_a_stray_byte_does_not_garble_a_utf8_file(tmp_path):
    (path := tmp_path / "a").write_bytes("Où est\nle café?\n".encode() + b"caf\xe9\n")
    with pytest.raises(InputError, match="line 3: not utf-8 text"):
        read_lines(path)


def test_a_byte_order_mark_overrides_the_named_encoding(tmp_path):
    assert read_lines(write(tmp_path / "a", "café\n", "utf-16"), "cp1250") == ["café"]
    with pytest.raises(InputError, match="line 2: not utf-8 text"):
        read_lines(write(tmp_path / "a", "a\ncafé\n", "cp1252"), "utf-8")


def test_a_gzip_file_is_read_as_what_it_holds(tmp_path):
    packed = gzip.compress('{"source": "Où?", "target": "Where?"}\n'.encode())
    (path := tmp_path / "a.jsonl.gz").write_bytes(packed)
    assert read_table_pairs(path).pairs == [("Où?", "Where?")]
    path.write_bytes(packed[:-9])
    with pytest.raises(InputError, match="the compressed file is damaged"):
        read_table_pairs(path)


def test_a_pipe_gives_each_line_before_the_next_is_written():
    reading, writing = os.pipe()
    os.set_blocking(reading, False)  # so that reading too far fails, and does not hang
    with open(reading, "rb") as source, open(writing, "wb", buffering=0) as sink:
        lines = stream_lines(source, Path("pipe"), None)
        sink.write(b"a\ncaf\xc3")
        assert next(lines) == "a"
        sink.write(b"\xa9\r\n")
        assert next(lines) == "café"
