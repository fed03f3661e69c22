"""Short stand-ins for protected spans, which a model can carry along and the search can demand."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fairseq_paraphrase.formats.text import tidy
from fairseq_paraphrase.generators.lexicon import Lexicon
from fairseq_paraphrase.rewriting.markup import visible
from fairseq_paraphrase.rewriting.spans import Range, occurrences
from fairseq_paraphrase.rewriting.surface import straight_quotes
from fairseq_paraphrase.words import WORD, numbers_in, words_of


class Unmasked(NamedTuple):
    text: str
    starts: tuple[int, ...]  # of the protected spans


@dataclass(frozen=True)
class Masked:
    text: str  # what the model reads
    originals: dict[str, str]  # by stand-in
    required: list[str]  # a stand-in for each span, after a space if the text has one there
    spans: Sequence[Range]  # in the sentence

    def unmask(self, output: str) -> Unmasked | None:
        """None unless the stand-ins are there as in the input, in order, and no other number."""
        places = [(*span, word) for word in self.originals for span in occurrences(word, output)]
        found: list[tuple[int, int, str]] = []
        for start, end, word in sorted(places, key=lambda it: (it[0], -it[1])):
            if not found or start >= found[-1][1]:  # or else it is part of a longer stand-in
                found.append((start, end, word))
        if [word for *_, word in found] != list(map(str.strip, self.required)):
            return None
        if numbers_in(output) != numbers_in(self.text):
            return None
        text, starts, place = "", [], 0
        for start, end, stand_in in found:
            text += output[place:start]
            starts.append(len(text))
            text += self.originals[stand_in]
            place = end + (text.endswith(".") and output[end:] == ".")  # as after "the U.S."
        return Unmasked(text + output[place:], tuple(starts))


class Part(NamedTuple):
    """A sentence of a text, ready for the generator."""

    whole: str
    start: int
    end: int
    masked: Masked
    label: str | None = None

    @property
    def sentence(self) -> str:
        return self.whole[self.start : self.end]


def mask(sentence: str, spans: Sequence[Range], lexicon: Lexicon) -> Masked | None:
    """None where the sentence has no word to change, or too many spans to tell apart."""
    edges = [0, *(edge for span in spans for edge in span), len(sentence)]
    free = [sentence[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    if not any(map(str.isalpha, "".join(free))):
        return None
    free = [straight_quotes(part, sentence) for part in free]
    rest = " ".join(free)
    taken = set(words_of(rest))
    chosen: dict[str, str] = {}
    text, required = free[0], []
    for (start, end), after in zip(spans, free[1:], strict=True):
        if (original := sentence[start:end]) not in chosen:
            offered = lexicon.stand_ins(straight_quotes(visible(original), sentence), taken)
            options = (it for it in offered if it.lower() not in taken)
            choice = next((it for it in options if not occurrences(it, rest)), "")
            if not choice:
                return None
            chosen[original] = choice
            taken.add(choice.lower())
        # A stand-in that is a word must not fuse with a word beside it.
        if WORD.match(text[-1:]):
            text += " "
        required.append(" " * (not text[-1:].strip()) + chosen[original])
        text += chosen[original] + " " * bool(WORD.match(after)) + after
    originals = {word: original for original, word in chosen.items()}
    return Masked(tidy(text), originals, required, spans)
