"""The files that the commands write into folders. No other file is ever removed."""

import re
from pathlib import Path

SPLIT, SIDE = "(train|valid|test)", "(src|tgt)"
TOKENIZER = (
    r"tokenizer/((config|gpt2|pieces|wordpieces)\.json"
    r"|sentencepiece\.model|codes|vectors\.safetensors)"
)
PREPARED = (
    rf"prepare\.json|(text|tokens)/{SPLIT}\.{SIDE}|tokens/dict\.txt"
    rf"|bin/(dict\.{SIDE}\.txt|{SPLIT}\.src-tgt\.{SIDE}\.(bin|idx)|{TOKENIZER})"
)
MODEL = (
    r"config\.json|model\.safetensors|README\.md"
    rf"|(sides/(source|written|read)/)?(dict\.txt|{TOKENIZER})"
)
CHECKPOINT = r"checkpoint(\d+|_\d+_\d+|_best|_last|\.best_\w+_[\d.-]+)\.pt(\.tmp)?"
RUN = (
    rf"(plan|progress)\.json|train\.log|pairs\.jsonl(\.unfinished)?|{CHECKPOINT}"
    rf"|data/({PREPARED})|(data/)?\.unfinished-.*"
)
RESULT_FILE, WORK_FILE = re.compile(f"{PREPARED}|{MODEL}"), re.compile(RUN)
ANY_FILE = re.compile(".+")


def files_in(folder: Path, names: re.Pattern[str], under: str = ".") -> list[Path]:
    """The files at or below ``under`` whose path from ``folder`` is one of ``names``."""
    paths = [folder / under, *sorted((folder / under).rglob("*"))]
    files = (path for path in paths if path.is_file() or (path.is_symlink() and not path.exists()))
    return [path for path in files if names.fullmatch(path.relative_to(folder).as_posix())]
