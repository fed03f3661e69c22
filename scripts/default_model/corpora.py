"""Reading the model-written and model-labelled files of corpora/."""

from pathlib import Path

from fairseq_paraphrase.formats.text import read_lines

CORPORA = Path(__file__).parents[2] / "corpora"


def rows_in(folder: str, pattern: str = "*") -> dict[str, list[list[str]]]:
    """By the file's name."""
    paths = sorted((CORPORA / folder).glob(f"{pattern}.tsv"))
    return {path.stem: [line.split("\t") for line in read_lines(path, "utf-8")] for path in paths}
