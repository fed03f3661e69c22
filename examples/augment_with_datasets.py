"""Paraphrase a table's rows in two processes with Hugging Face's datasets (pip install datasets).

python examples/augment_with_datasets.py examples/intents.csv added.jsonl [MODEL]
"""

import sys

import multiprocess
import pandas
from datasets import Dataset

from fairseq_paraphrase import Paraphraser


def new_rows(batch, paraphraser):
    results = paraphraser.paraphrase(batch["text"], n=2)
    added = [(row, it.text) for row, own in enumerate(results) for it in own if not it.unchanged]
    copies = {name: [values[row] for row, _ in added] for name, values in batch.items()}
    return copies | {"text": [text for _, text in added]}


if __name__ == "__main__":
    multiprocess.set_start_method("spawn")  # torch's threads do not survive a fork
    source, out, *model = sys.argv[1:]
    rows = Dataset.from_pandas(pandas.read_csv(source, dtype=str, keep_default_na=False))
    paraphraser = Paraphraser.load(*model, workers=1)  # each process loads it again from its pickle
    added = rows.map(new_rows, batched=True, num_proc=2, fn_kwargs={"paraphraser": paraphraser})
    added.to_json(out)
