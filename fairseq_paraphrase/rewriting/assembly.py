"""Taking a text apart into maskable sentences, and putting their candidates back together."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import chain, islice, product
from statistics import fmean
from typing import NamedTuple

from fairseq_paraphrase.formats.text import wording
from fairseq_paraphrase.generators.lexicon import Lexicon
from fairseq_paraphrase.rewriting import segments
from fairseq_paraphrase.rewriting.masking import Masked, mask
from fairseq_paraphrase.rewriting.names import names_in
from fairseq_paraphrase.rewriting.selection import Candidate
from fairseq_paraphrase.rewriting.spans import Span, Terms, fixed_spans, merged

CHARACTERS_PER_TOKEN = 30  # more than any model reads, so longer text is not even looked at
FEWEST_OPENING_WORDS = 4


class Part(NamedTuple):
    start: int
    end: int
    masked: Masked


def take_apart(
    text: str, keep: Terms, lexicon: Lexicon, longest: int, language: str
) -> Iterator[Part]:
    fixed = fixed_spans(text, keep)
    for start, end in segments.sentences(text, fixed, language):
        inside = fixed[bisect_left(fixed, (start, start)) : bisect_left(fixed, (end, end))]
        spans = [(left - start, right - start) for left, right in inside]
        if part := readable_part(text[start:end], spans, lexicon, longest):
            yield Part(start, start + part.end, part.masked)


def readable_part(sentence: str, fixed: list[Span], lexicon: Lexicon, longest: int) -> Part | None:
    """The sentence or, if it is longer than the model has seen, its opening clauses."""

    def masked_up_to(end: int) -> Masked | None:
        """None also where it is too long."""
        opening, spans = sentence[:end], [span for span in fixed if span[1] <= end]
        if end - sum(right - left for left, right in spans) > CHARACTERS_PER_TOKEN * longest:
            return None
        spans = merged(opening, spans + names_in(opening, lexicon), across_spaces=True)
        masked = mask(opening, spans, lexicon)
        return masked if masked and lexicon.length(masked.text) <= longest else None

    if masked := masked_up_to(len(sentence)):
        return Part(0, len(sentence), masked)
    end = segments.fitting_start(sentence, fixed, lambda end: bool(masked_up_to(end)))
    masked = masked_up_to(end) if len(sentence[:end].split()) >= FEWEST_OPENING_WORDS else None
    return Part(0, end, masked) if masked else None


def put_together(
    text: str, parts: Sequence[Part], candidates: Sequence[Sequence[Candidate]], n: int
) -> list[Candidate]:
    """Up to ``n`` different texts, best first, with their sentences' mean score and least meaning.

    First every sentence changes from one text to the next; then any other mix will do.
    """
    reworded = [(part, found) for part, found in zip(parts, candidates, strict=True) if found]
    if not reworded:
        return []
    counts = [len(found) for _, found in reworded]
    in_step = ([rank % count for count in counts] for rank in range(max(counts)))
    mixes = islice(product(*(range(count + 1) for count in counts)), 4 * n)  # count: as it was
    results: dict[str, Candidate] = {}
    own = wording(text)
    for ranks in chain(in_step, mixes):
        pieces, used, place = [], [], 0
        for (part, found), rank in zip(reworded, ranks, strict=True):
            if rank < len(found):
                pieces += [text[place : part.start], found[rank].text]
                used.append(found[rank])
                place = part.end
        whole = "".join([*pieces, text[place:]])
        if (key := wording(whole)) != own:
            score = round(fmean(it.score for it in used), 4)
            meaning = min((it.meaning for it in used if it.meaning is not None), default=None)
            results.setdefault(key, Candidate(whole, score, meaning))
        if len(results) == n:
            break
    return sorted(results.values(), key=lambda result: -result.score)
