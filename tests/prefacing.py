"""A generator whose outputs are known, for tests of what happens around them."""

from fairseq_paraphrase.generators.interface import Generator, Output

OPENINGS = ["well then,", "listen my friend,", "so here's the thing,", "by the way,"]


class Prefacing(Generator):
    """It puts words in front, which moves every span."""

    def __init__(self):
        self.texts = []

    def generate(self, prompts, search, seed):
        self.texts += [it.text for it in prompts]
        return [
            [Output(f"{opening} {it.text}", -3.0 * rank) for rank, opening in enumerate(OPENINGS)]
            for it in prompts
        ]
