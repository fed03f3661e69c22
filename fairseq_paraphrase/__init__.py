"""Paraphrase generation for fairseq.

The names in ``__all__`` are the supported Python interface. Importing them loads neither torch nor
fairseq. ``--user-dir fairseq_paraphrase`` or ``import fairseq_paraphrase.plugin`` registers the
plugin.
"""

__version__ = "0.1.0"

from fairseq_paraphrase.annotated import AnnotatedText, Span
from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.generators.interface import Generator, Output
from fairseq_paraphrase.paraphraser import Paraphraser
from fairseq_paraphrase.results import PairScore, Paraphrase, Paraphrases, ShortfallWarning
from fairseq_paraphrase.training.api import train

__all__ = [
    "AnnotatedText",
    "Generator",
    "InputError",
    "Output",
    "PairScore",
    "Paraphrase",
    "Paraphraser",
    "Paraphrases",
    "ShortfallWarning",
    "Span",
    "train",
]
