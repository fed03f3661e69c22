"""A system's outputs: plain lines, or what fairseq-generate and fairseq-interactive print."""

import re
from pathlib import Path

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats.text import read_lines

DECODED = re.compile(r"D-(\d{1,12})\t[^\t]*(?:\t(.*))?")  # sentence number, score, text


def read_outputs(path: Path, encoding: str | None = None) -> list[str]:
    """One output per input, in input order; of several for one input, the first."""
    lines = read_lines(path, encoding)
    outputs: dict[int, str] = {}
    for match in filter(None, map(DECODED.fullmatch, lines)):
        outputs.setdefault(int(match[1]), match[2] or "")
    if not outputs:
        return lines
    for index in range(len(outputs)):
        if index not in outputs:
            raise InputError(f"{path}: no D-{index} line, so input line {index + 1} has no output")
    return [outputs[index] for index in range(len(outputs))]
