import csv
import io

import pytest
from helpers import write
from hypothesis import given
from hypothesis import strategies as st

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats.pairs import read_aligned_pairs, read_table_pairs
from fairseq_paraphrase.formats.text import tidy

PAIRS = [
    ("Where is my café order, please?", "When will it arrive; today?"),
    ('"Pending" means what?', 'What does "pending" mean?'),
    ("n/a", "003"),
]
QUORA_HEADER = "id\tqid1\tqid2\tquestion1\tquestion2\tis_duplicate\n"
PLAIN = "".join(f"{source}\t{target}\n" for source, target in PAIRS)


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("plain.tsv", PLAIN, "utf-8"),
        ("no-final-newline.txt", PLAIN.rstrip(), "utf-8"),
        ("bom.tsv", "source\ttarget\n" + PLAIN, "utf-8-sig"),
        ("windows.txt", PLAIN.replace("\n", "\r\n"), "utf-16"),
        ("old-mac.tsv", PLAIN.replace("\n", "\r"), "utf-8"),
        ("decomposed.tsv", PLAIN.replace("é", "e\u0301"), "utf-8"),
        ("titled.tsv", "My pairs\t\n\n Source \tTARGET\n" + PLAIN + "\t\n", "utf-8"),
        ("empty-column.tsv", PLAIN.replace("\n", "\t\n"), "utf-8"),
        ("joined.tsv", "src\ttgt\n" + PLAIN.replace("n/a", "\ufeffsrc\ttgt\nn/a"), "utf-8"),
        ("quoted.tsv", as_csv(PAIRS, delimiter="\t"), "utf-8"),
        ("commas.csv", as_csv([("Question 1", "Question 2"), *PAIRS]), "utf-8"),
        ("all-quoted.csv", as_csv(PAIRS, quoting=csv.QUOTE_ALL), "utf-8"),
        ("semicolons.csv", "sep=;\n" + as_csv(PAIRS, delimiter=";"), "utf-8-sig"),
        ("swapped.csv", as_csv([("target", "source"), *(p[::-1] for p in PAIRS)]), "utf-8"),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, name, text, encoding):
    assert read_table_pairs(write(tmp_path / name, text, encoding)).pairs == PAIRS


def test_a_bare_quote_does_not_swallow_the_rows_up_to_the_next(tmp_path):
    rows = '1\t\t\t"Why is it\tb\t1\n2\t\t\tc\td\t1\n3\t\t\tsix feet"\tf\t1\n'
    corpus = read_table_pairs(write(tmp_path / "q.tsv", QUORA_HEADER + rows))
    assert corpus.pairs == [('"Why is it', "b"), ("c", "d"), ('six feet"', "f")]


def test_a_quoted_line_break_stays_inside_its_pair(tmp_path):
    rows = '1\t1\t2\t"Why\n""so""?"\tb\t1\n2\t3\t4\tc\td\t0\n3\t5\t6\te\t\t1\n'
    corpus = read_table_pairs(write(tmp_path / "q.tsv", QUORA_HEADER + rows))
    assert corpus.pairs == [('Why "so"?', "b")]
    assert corpus.skipped == {"labelled as not a paraphrase": [4], "one side is empty": [5]}


def test_labels_are_read_as_spreadsheets_write_them(tmp_path):
    rows = "text1,text2,label\na,b,1.00\nc,d,FALSE\ne,f,1E+00\ng,h, Yes\ni,j,0.0\n"
    pairs = read_table_pairs(write(tmp_path / "p.csv", rows)).pairs
    assert [pair.source for pair in pairs] == ["a", "e", "g"]


def test_quoting_can_be_forced_off(tmp_path):
    path = write(tmp_path / "p.tsv", '"Yes"\tb\n')
    assert read_table_pairs(path).pairs == [("Yes", "b")]
    assert read_table_pairs(path, quoted=False).pairs == [('"Yes"', "b")]


def test_columns_are_chosen_by_name_or_number(tmp_path):
    path = write(tmp_path / "p.tsv", "id\tFrage\tVariante\n7\ta\tb\n")
    assert read_table_pairs(path, ["variante", "frage"]).pairs == [("b", "a")]
    assert read_table_pairs(write(path, "7\ta\tb\n"), ["2", "3"]).pairs == [("a", "b")]


def test_numbered_columns_still_heed_the_header_and_its_labels(tmp_path):
    path = write(tmp_path / "q.tsv", QUORA_HEADER + "1\t1\t2\ta\tb\t1\n2\t3\t4\tc\td\t0\n")
    assert read_table_pairs(path, ["5", "4"]).pairs == [("b", "a")]
    with pytest.raises(InputError, match="names column 4 twice"):
        read_table_pairs(path, ["4", "04"])


def test_unicode_line_separators_do_not_shift_aligned_files(tmp_path):
    source = write(tmp_path / "a", "one\u2028two\x0cthree\n\nfour\n\n\n")
    corpus = read_aligned_pairs(source, write(tmp_path / "b", "1\n2\n4"))
    assert corpus.pairs == [("one two three", "1"), ("four", "4")]
    assert corpus.skipped == {"one side is empty": [2]}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("p.tsv", b"a\tb\nc\td\te\nf\tg\n", "line 2: expected 2 columns, found 3"),
        ("p.tsv", b"a\tb\nc\td\nlonely\n", "line 3: expected 2 columns, found 1"),
        ("p.tsv", b'"a\tb\nc\td"\te\nf\tg\nh\ti\n', "line 1: a quote mark joins 2 lines"),
        ("p.csv", b"a, b;c\nd, e;f\n", "both ',' and ';' could separate"),
        ("p.csv", b"sentence,other,paraphrase\na,b,1\nc,d,0\n", "column 3 holds only 0 and 1"),
        ("p.tsv", b"sep=\t\n", "holds no text"),
        ("p.csv", b"a,b\nc,d\ne,f, and g\n", "line 3: expected 2 columns, found 3"),
        ("p.csv", b'a,b\nc,"never closed\ne,f\n', "line 2: broken quoting"),
        ("p.tsv", b"text1\ttext2\tlabel\na\tb\tmaybe\n", "line 2: the label is 'maybe'"),
        ("p.tsv", b"a\tb\n\0\0\n", "line 2: holds a NUL byte"),
        ("p.tsv", b"a\tb\tc\n", "line 1: cannot tell which of 3 columns"),
        ("p.tsv", b"One.\nTwo.\n", "line 1: one column only"),
        ("p.tsv", b"\n \n", "holds no text"),
    ],
)
def test_a_malformed_file_is_named_with_line_and_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_table_pairs(tmp_path / name)


def test_another_encoding_can_be_named(tmp_path):
    path = write(tmp_path / "p.tsv", PLAIN, "cp1252")
    assert read_table_pairs(path, encoding="cp1252").pairs == PAIRS


def test_misaligned_files_are_named_with_the_first_unmatched_line(tmp_path):
    with pytest.raises(InputError, match=r"long, line 3: has no partner in .*short"):
        read_aligned_pairs(
            write(tmp_path / "short", "a\nb\n\n"), write(tmp_path / "long", "a\nb\nc")
        )


def tables(alphabet):
    cell = st.text(alphabet, min_size=1, max_size=8).filter(str.strip)
    return st.lists(st.tuples(cell, cell), min_size=1, max_size=8)


@given(rows=tables('ab é,;"\n'), separator=st.sampled_from("\t,;"))
def test_whatever_a_csv_writer_writes_comes_back_or_is_called_ambiguous(
    tmp_path_factory, rows, separator
):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    write(path, as_csv([("source", "target"), *rows], delimiter=separator))
    try:
        pairs = read_table_pairs(path, ["source", "target"]).pairs
    except InputError as error:
        if "a quote mark joins" not in str(error):
            raise
        pairs = read_table_pairs(path, ["source", "target"], quoted=True).pairs
    assert pairs == [(tidy(a), tidy(b)) for a, b in rows]


@given(rows=tables('ab ,;"'))
def test_an_unquoted_tsv_never_loses_a_row(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "unquoted.tsv"
    write(path, "".join(f"{a}\t{b}\n" for a, b in [("X.", "Y."), *rows]))
    corpus = read_table_pairs(path, ["1", "2"])
    assert len(corpus.pairs) + sum(map(len, corpus.skipped.values())) == len(rows) + 1
