"""Draw sentences to tune on: the same six kinds as the test sentences, from other splits.

Usage: python -m default_model.validation DATA > valid.tsv
"""

import csv
import gzip
import random
import sys
import zipfile
from pathlib import Path

from fairseq_paraphrase.formats.text import read_lines, wording

EACH = 50
WORDS = range(4, 31)


def column(path: Path, index: int) -> list[str]:
    return [line.split("\t")[index] for line in read_lines(path)[1:]]


def intents(path: Path) -> list[str]:
    return [row["text"] for row in csv.DictReader(read_lines(path))]


def kinds(data: Path) -> dict[str, list[str]]:
    tatoeba = zipfile.ZipFile(data / "ende/tatoeba/deu-eng.zip").read("deu.txt").decode()
    return {
        "support": intents(data / "intents/banking77/train.csv"),
        "assistant": intents(data / "intents/clinc150/train.csv"),
        "everyday": [line.split("\t")[0] for line in tatoeba.splitlines()],
        "news": column(data / "mrpc/msr_paraphrase_train.txt", 3),
        "review": column(data / "sst2/sst2-cased.dev.tsv", 0),
        "question": column(data / "quora/quora_nonduplicates.tsv", 3),
    }


def main(data: Path) -> None:
    from sacremoses import MosesDetokenizer

    paired = gzip.decompress((data / "pairs/open/tatoeba.tsv.gz").read_bytes()).decode()
    used = [*column(data / "ordinary/dev.tsv", 1), *paired.replace("\n", "\t").split("\t")]
    taken, join = set(map(wording, used)), MosesDetokenizer().detokenize
    print("kind\ttext")
    for kind, texts in kinds(data).items():
        drawn = random.Random(1).sample(texts, 10 * EACH)
        fit = [it for it in drawn if len(it.split()) in WORDS and wording(it) not in taken]
        for text in fit[:EACH]:
            print(
                kind,
                join(text.split()).replace(" n't", "n't") if kind == "review" else text,
                sep="\t",
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
