"""Short stand-ins for protected spans, which a model can carry along and the search can demand."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import regex

from fairseq_paraphrase.corpus.text import tidy
from fairseq_paraphrase.rewriting.lexicon import Lexicon
from fairseq_paraphrase.rewriting.spans import WORD, Span, numbers_in, occurrences, words_of

MOST_PIECES = 3
PLAIN = regex.compile(r"\p{L}+(?: \p{L}+)*|\d+")
STRAIGHT_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")


@dataclass(frozen=True)
class Masked:
    text: str  # what the model reads
    originals: dict[str, str]  # by stand-in
    required: list[str]  # a stand-in for each span, after a space if the text has one there

    def unmask(self, output: str) -> str | None:
        """None unless the stand-ins are there as in the input, in order, and no other number."""
        found = sorted(
            (*span, stand_in)
            for stand_in in self.originals
            for span in occurrences(stand_in, output)
        )
        if [word for *_, word in found] != list(map(str.strip, self.required)):
            return None
        if numbers_in(output) != numbers_in(self.text):
            return None
        parts, place = [], 0
        for start, end, stand_in in found:
            if start < place:
                return None
            parts += [output[place:start], self.originals[stand_in]]
            place = end
        return "".join([*parts, output[place:]])


def mask(sentence: str, spans: Sequence[Span], lexicon: Lexicon) -> Masked | None:
    """None where the sentence has no word to change, or too many spans to tell apart."""
    edges = [0, *(edge for span in spans for edge in span), len(sentence)]
    free = [sentence[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    if not any(map(str.isalpha, "".join(free))):
        return None
    if not lexicon.can_spell("\u2019"):
        free = [part.translate(STRAIGHT_QUOTES) for part in free]

    taken = set(words_of(" ".join(free)))
    chosen: dict[str, str] = {}
    text, required = free[0], []
    for (start, end), after in zip(spans, free[1:], strict=True):
        if (original := sentence[start:end]) not in chosen:
            options = stand_ins(original, lexicon)
            choice = next((word for word in options if taken.isdisjoint(word.lower().split())), "")
            if not choice:
                return None
            chosen[original] = choice
            taken.update(choice.lower().split())
        # A stand-in that is a word must not fuse with a word beside it.
        if WORD.match(text[-1:]):
            text += " "
        required.append(" " * (not text[-1:].strip()) + chosen[original])
        text += chosen[original] + " " * bool(WORD.match(after)) + after
    return Masked(tidy(text), {word: original for original, word in chosen.items()}, required)


def stand_ins(original: str, lexicon: Lexicon) -> Iterator[str]:
    """Best first: the span itself, a part of it, and then anything of its kind."""

    def suits(text: str) -> bool:
        return (
            bool(PLAIN.fullmatch(text))
            and lexicon.can_spell(text)
            and len(lexicon.pieces(f" {text}")) <= MOST_PIECES
        )

    if suits(original) and original.split()[0].lower() not in lexicon.common:
        yield original
    if digits := regex.match(r"\W{0,2}(\d+)(?!.* \p{Lu})", original):
        yield from sorted(lexicon.numbers, key=lambda number: abs(len(number) - len(digits[1])))
    parts = regex.findall(r"\p{L}{3,}", original.rpartition("://")[2])
    yield from (part for part in parts if part.lower() not in lexicon.common and suits(part))
    yield from filter(suits, [original])
    yield from lexicon.names
    yield from map(str, range(2, 40))
