"""Every reader of users' files that is our own code, with a sound file for each.

``python tests/readers.py -max_total_time=300`` fuzzes them; that needs ``pip install atheris``.
"""

import gzip
import logging
import sys
import tempfile
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path

if FUZZING := __name__ == "__main__":
    import atheris

with atheris.instrument_imports(["fairseq_paraphrase"]) if FUZZING else nullcontext():
    from fairseq_paraphrase.augmenting.augmentation import Augmentation
    from fairseq_paraphrase.augmenting.columns import Choice
    from fairseq_paraphrase.errors import InputError
    from fairseq_paraphrase.evaluation.rating.key import Key, Option
    from fairseq_paraphrase.evaluation.rating.sheet import read_sheet
    from fairseq_paraphrase.evaluation.report.logs import read_validations
    from fairseq_paraphrase.formats import benchmarks, files, outputs, pairs, sentences
    from fairseq_paraphrase.tokenizers.fastbpe_pieces import read_codes
    from fairseq_paraphrase.tokenizers.vocabulary import Vocabulary
    from fairseq_paraphrase.tokenizers.word_vectors import read_word_vectors

KEY = Key("scales", ["a"], {"r1": Option(1, ["a"]), "r2": Option(2, ["a"])})
TABLE = 'source,target,duplicate\n"Go, now.",Leave café.,1\nStay.,"Don\'t ""go"".",0\n'
OBJECTS = '{"source": "Go.", "target": "Leave.", "text": "Go.", "id": [1.10]}\n'
RATED = "sentence1\tsentence2\tlabel\n" + "Go.\tLeave.\t1\nGo.\tStay.\t0\n" * 5
LOG = '1 | valid | {"valid_loss": "2.5", "valid_num_updates": "5"}\n1 | valid | num_updates 9\n'
VECTORS = "2 2\ngo 0.5 1\nstay -1 2e-3\n"
SPANS = '{"text": "to Rome", "tokens": ["to", "Rome"], "tags": "O B-a", "spans": [[3, 7, "a"]]}'
RASA = """nlu:
- intent: go
  examples: |
    - to [Rome](city)
- intent: stay
  examples:
  - text: wait
"""


def examples(path, column=None):
    return Augmentation(files.read_dataset(path, column), Choice())


READERS = {  # by file name
    "pairs.csv": (pairs.read_table_pairs, TABLE),
    "pairs.tsv": (pairs.read_table_pairs, 'Go "now".\tLeave.\nStay.\tWait.\n'),
    "pairs.csv.gz": (pairs.read_table_pairs, gzip.compress(TABLE.encode(), mtime=0)),
    "pairs.jsonl": (pairs.read_table_pairs, OBJECTS),
    "aligned.txt": (lambda it: pairs.read_aligned_pairs(it, it), "Go.\nStay.\n"),
    "plain.txt": (lambda it: sentences.read_sentences([it], tokenized=False), "Go.\nStay.\n"),
    "stream.txt": (lambda it: list(sentences.stream_sentences([it])), "Go , now .\nStay .\n"),
    "data.csv": (partial(examples, column="source"), TABLE),
    "data.txt": (partial(examples, column="2"), "1\tGo.\n2\tStay.\n"),
    "data.jsonl": (examples, OBJECTS),
    "data.json": (examples, f"[{SPANS},\n{OBJECTS}]"),
    "data.conll": (examples, "# id = 1\nto O\nRome B-city\n\nstay O\n"),
    "data.yml": (examples, RASA),
    "data.xlsx": (examples, (Path(__file__).parent / "tables" / "sheet.xlsx").read_bytes()),
    "generated.txt": (outputs.read_outputs, "S-1\tGo.\nD-1\t-0.5\tLeave.\nD-0\t-1\tWait.\n"),
    "rated.tsv": (lambda it: benchmarks.read_rated_pairs(it, None, True), RATED),
    "trec.label": (lambda it: benchmarks.read_examples(it, None), "LOC:city Where?\nNUM:n When?\n"),
    "codes": (read_codes, "g o</w> 3\ns t 2\n"),
    "dict.txt": (Vocabulary.load, "go 3\n<s> 1 #fairseq:overwrite\n"),
    "words.vec": (lambda it: read_word_vectors(it, 5, True), VECTORS),
    "words.gz": (
        lambda it: read_word_vectors(it, 5, True),
        gzip.compress(VECTORS.encode(), mtime=0),
    ),
    "key.json": (Key.load, KEY.dumps()),
    "sheet.csv": (
        lambda it: read_sheet(it, KEY, None, None),
        "id,relevance,fluency,diversity\nr1,1,2,3\nr2,5,4.0,\n",
    ),
    "train.log": (read_validations, LOG),
}


def sound_file(name):
    content = READERS[name][1]
    return content if isinstance(content, bytes) else content.encode()


def refusal(path, content):
    """None where the file is read. A refusal must be one line that names the file."""
    path.write_bytes(content)
    try:
        READERS[path.name][0](path)
    except InputError as error:
        message = str(error)
    else:
        return None
    assert message.startswith(str(path)), message
    assert "\n" not in message, message
    assert len(message) < 1000, message
    return message


def fuzz(folder):
    """The first byte chooses the reader."""
    names, seeds = list(READERS), folder / "seeds"
    seeds.mkdir()
    for number, name in enumerate(names):
        (seeds / name).write_bytes(bytes([number]) + sound_file(name))
    logging.disable()
    atheris.Setup(
        [*sys.argv, str(seeds)],
        lambda it: it and refusal(folder / names[it[0] % len(names)], it[1:]),
    )
    atheris.Fuzz()


if FUZZING:
    with tempfile.TemporaryDirectory() as scratch, suppress(KeyboardInterrupt):
        fuzz(Path(scratch))
