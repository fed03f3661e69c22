"""Paraphrase a table's rows with two actors of Ray Data (pip install "ray[data]").

python examples/augment_with_ray.py examples/intents.csv added [MODEL]

It writes a folder of JSON Lines files, in no fixed order. Set RAY_ADDRESS to use a cluster.
"""

import sys

import ray

from fairseq_paraphrase import Paraphraser


class NewRows:
    def __init__(self, *model):
        self.paraphraser = Paraphraser.load(*model, workers=1)

    def __call__(self, batch):
        results = self.paraphraser.paraphrase(batch["text"].fillna(""), n=2)
        texts = [[it.text for it in own if not it.unchanged] for own in results]
        return batch.assign(text=texts).explode("text").dropna(subset="text")


source, out, *model = sys.argv[1:]
ray.init(include_dashboard=False)
added = (
    ray.data.read_csv(source)
    .repartition(8)
    .map_batches(
        NewRows,
        fn_constructor_args=model,
        batch_format="pandas",
        batch_size=None,  # a whole block
        compute=ray.data.ActorPoolStrategy(size=2),
        num_cpus=0.5,  # so that two cores leave room for reading and writing
    )
)
added.write_json(out)
