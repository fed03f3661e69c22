"""Print the pairs of corpora/paraphrases that the default model learns first.

Usage: python -m default_model.written_pairs > pairs.tsv
"""

from collections.abc import Iterator
from itertools import permutations

from default_model.corpora import rows_in
from fairseq_paraphrase.words import changed_share

# A small model that imitates freer rewordings loses the meaning far more often.
LEAST_CHANGE, MOST_CHANGE = 0.15, 0.62
SLOPPY = ("support", "commands", "questions", "conversation")  # some originals have mistakes


def written_pairs() -> Iterator[tuple[str, str]]:
    for name, rows in rows_in("paraphrases").items():
        for row in rows:
            for source, target in permutations(row, 2):
                if name in SLOPPY and target == row[0]:
                    continue
                if LEAST_CHANGE <= changed_share(source, target) <= MOST_CHANGE:
                    yield source, target


if __name__ == "__main__":
    for pair in [("source", "target"), *dict.fromkeys(written_pairs())]:
        print(*pair, sep="\t")
