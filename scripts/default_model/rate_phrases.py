"""Print the phrase table: the written rules, with ratings that labelled edits have corrected.

Usage: python -m default_model.rate_phrases > fairseq_paraphrase/ready/phrase-table.tsv
"""

from collections import defaultdict

from default_model.corpora import CORPORA
from default_model.labelled_edits import labelled_edits
from fairseq_paraphrase.generators.phrase_table import BEST_RATING, PhraseTable, read_rules

WRITTEN_WEIGHT = 3  # labels that a written rating counts as
LEAST_RATING = 7  # lower ones, even when screened, spared few searches


def main() -> None:
    table = PhraseTable(rules := read_rules(CORPORA / "rules" / "english.tsv"))
    ratings = defaultdict(list)
    for source, labels in labelled_edits("train") + labelled_edits("ratings"):
        for rule, output in table.matches(source):
            if output in labels:
                ratings[rule].append(BEST_RATING * (labels[output] == "keep"))
    for rule in rules:
        own = [rule.rating] * WRITTEN_WEIGHT + ratings[rule]
        if (rating := round(sum(own) / len(own))) >= LEAST_RATING:
            print(rule.old, rule.new, rating, sep="\t")


if __name__ == "__main__":
    main()
