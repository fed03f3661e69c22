"""Taking a text apart into maskable sentences, and putting their candidates back together."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice, product
from statistics import fmean

from fairseq_paraphrase.annotated import AnnotatedText, Span
from fairseq_paraphrase.generators.interface import Generator
from fairseq_paraphrase.results import Paraphrase, Paraphrases
from fairseq_paraphrase.rewriting import segments
from fairseq_paraphrase.rewriting.job import key_of
from fairseq_paraphrase.rewriting.markup import prose_of
from fairseq_paraphrase.rewriting.masking import Masked, Part, mask
from fairseq_paraphrase.rewriting.names import names_in
from fairseq_paraphrase.rewriting.request import Request, Wanted
from fairseq_paraphrase.rewriting.selection import Candidate
from fairseq_paraphrase.rewriting.spans import Range, Terms, fixed_spans, merged

CHARACTERS_PER_TOKEN = 30  # more than any model reads, so longer text is not even looked at
FEWEST_OPENING_WORDS = 4


def take_apart(wanted: Wanted, request: Request, generator: Generator) -> Iterator[Part]:
    whole, given = wanted.text.text, [span[:2] for span in wanted.text.spans]
    text = prose_of(whole)
    given += Terms.of(tuple(request.keep)).spans_in(text) + Terms(wanted.keep).spans_in(text)
    fixed = fixed_spans(text, given)
    for start, end in segments.sentences(text, fixed, request.language):
        inside = fixed[bisect_left(fixed, (start, start)) : bisect_left(fixed, (end, end))]
        spans = [(left - start, right - start) for left, right in inside]
        length, masked = readable_part(text[start:end], spans, generator)
        if masked:
            yield Part(whole, start, start + length, masked, wanted.label)


def readable_part(
    sentence: str, fixed: list[Range], generator: Generator
) -> tuple[int, Masked | None]:
    """The sentence or, if it is longer than the model has seen, its opening clauses."""
    lexicon, longest = generator.lexicon, generator.longest_input

    def masked_up_to(end: int) -> Masked | None:
        """None also where it is too long."""
        opening, spans = sentence[:end], [span for span in fixed if span[1] <= end]
        if end - sum(right - left for left, right in spans) > CHARACTERS_PER_TOKEN * longest:
            return None
        spans = merged(opening, spans + names_in(opening, lexicon), across_spaces=True)
        masked = mask(opening, spans, lexicon)
        return masked if masked and lexicon.length(masked.text) <= longest else None

    if masked := masked_up_to(len(sentence)):
        return len(sentence), masked
    end = segments.fitting_start(sentence, fixed, lambda end: bool(masked_up_to(end)))
    return end, masked_up_to(end) if len(sentence[:end].split()) >= FEWEST_OPENING_WORDS else None


def put_together(
    source: AnnotatedText,
    parts: Sequence[Part],
    candidates: Sequence[Sequence[Candidate]],
    n: int,
    fits: Callable[[str], bool] | None = None,
) -> Paraphrases:
    """Up to ``n`` different texts, best first.

    First every sentence changes from one text to the next; then any other mix will do.
    """
    reworded = [(part, found) for part, found in zip(parts, candidates, strict=True) if found]
    counts = [len(found) for _, found in reworded]
    in_step = ([rank % count for count in counts] for rank in range(max(counts, default=0)))
    mixes = islice(product(*(range(count + 1) for count in counts)), 4 * n)  # count: as it was
    results: dict[str, Paraphrase] = {}
    own = key_of(source.text)
    for ranks in chain(in_step, mixes):
        ranked = zip(reworded, ranks, strict=True)
        if changes := [(part, found[rank]) for (part, found), rank in ranked if rank < len(found)]:
            result = spliced(source, changes)
            if (key := key_of(result.text)) != own and (not fits or fits(result.text)):
                results.setdefault(key, result)
        if len(results) == n:
            break
    return Paraphrases.of(source, sorted(results.values(), key=lambda it: -(it.score or 0)), n)


def spliced(source: AnnotatedText, changes: Sequence[tuple[Part, Candidate]]) -> Paraphrase:
    """The text with these sentences replaced. It gets their mean score and their least meaning."""
    text, place = "", 0
    shifts = {0: 0}  # how far each stretch of unchanged text has moved, by its start in the source
    for part, candidate in changes:
        text += source.text[place : part.start]
        for (start, _), moved in zip(part.masked.spans, candidate.starts, strict=True):
            shifts[part.start + start] = len(text) + moved - (part.start + start)
        text, place = text + candidate.text, part.end
        shifts[place] = len(text) - place
    starts, spans = list(shifts), []
    for start, end, payload in source.spans:
        shift = shifts[starts[bisect_right(starts, start) - 1]]
        spans.append(Span(start + shift, end + shift, payload))
    score = round(fmean(it.score for _, it in changes), 4)
    meaning = min((it.meaning for _, it in changes if it.meaning is not None), default=None)
    return Paraphrase(text + source.text[place:], score, meaning=meaning, spans=tuple(spans))
