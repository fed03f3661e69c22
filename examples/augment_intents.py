"""Augment an intent classifier's training data, and check on held-out rows whether it helped.

python examples/augment_intents.py MODEL examples/intents.csv
"""

import csv
import sys
import warnings

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from fairseq_paraphrase import Paraphraser, ShortfallWarning

with open(sys.argv[2], encoding="utf-8-sig", newline="") as file:
    rows = [(row["text"], row["label"]) for row in csv.DictReader(file)]
train, test = rows[::2], rows[1::2]  # split first, or paraphrases of test rows get trained on

warnings.simplefilter("ignore", ShortfallWarning)
results = Paraphraser.load(sys.argv[1]).paraphrase([text for text, _ in train], n=3)
added = [
    (result.text, label)
    for (_, label), found in zip(train, results, strict=True)
    for result in found
    if not result.unchanged
]

for name, examples in {"original": train, "augmented": train + added}.items():
    classifier = make_pipeline(TfidfVectorizer(), LogisticRegression(C=10))
    accuracy = classifier.fit(*zip(*examples, strict=True)).score(*zip(*test, strict=True))
    print(f"{name}: {len(examples)} examples, accuracy {accuracy:.0%} on {len(test)} others")
