"""The Transformer of unsupervised translation, set to write one of its two languages."""

from dataclasses import replace
from typing import Any

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.runtime.vqvae import VqvaeNetwork
from fairseq_paraphrase.runtime.weights import Dense, Weights

# The settings that make the VQ-VAE a plain Transformer.
PLAIN: dict[str, Any] = {"bottleneck": "continuous", "latent_positions": 0, "checklist": "off"}


class TaggedNetwork(VqvaeNetwork):
    def __init__(self, weights: Weights, dictionary: Any) -> None:
        super().__init__(replace(weights, settings={**weights.settings, **PLAIN}), dictionary)
        if (language := weights.size("language", least=0)) > 1:
            raise InputError(f"its settings describe no model (language is {language})")
        tags = weights.take("decoder.project_in_dim.tags", 2, weights.size("embed_dim"))
        self.turn = Dense(self.turn.weight, tags[language])

    def word_drop(self, weights: Weights, dictionary: Any) -> Any:
        return lambda source: source
