"""One sentence on its way: the outputs found so far, and what became of them."""

import regex

from fairseq_paraphrase.checks.labels import Move
from fairseq_paraphrase.checks.verdict import Pair, Verdict
from fairseq_paraphrase.formats.text import wording
from fairseq_paraphrase.generators.interface import Output
from fairseq_paraphrase.generators.lexicon import Lexicon
from fairseq_paraphrase.rewriting import ranking, rules, surface
from fairseq_paraphrase.rewriting.markup import visible
from fairseq_paraphrase.rewriting.masking import Part
from fairseq_paraphrase.rewriting.quantities import quantities_in
from fairseq_paraphrase.rewriting.ranking import Draft
from fairseq_paraphrase.rewriting.selection import Candidate
from fairseq_paraphrase.tuning import Tuning
from fairseq_paraphrase.words import changed_share

LONGEST_CHECKED = 1000  # characters; a longer sentence is checked with its stand-ins
BRITISH = regex.compile(
    r"(?<=\p{L}{3})(?:(l)l(?=ed|ing|er)|(o)u(?=r)|(?<=[iy])(s)(?=e|ing|ation))|(?<=\p{L}{2}t)(re)\b"
)
AMERICAN = {"l": "l", "o": "o", "s": "z", "re": "er"}


def key_of(text: str) -> str:
    """The same for texts that differ only in case, spacing, punctuation or British spelling."""
    return wording(BRITISH.sub(lambda it: AMERICAN[it[it.lastindex or 0]], text.lower()))


class Job:
    def __init__(self, part: Part) -> None:
        self.part, self.sentence, self.masked = part, part.sentence, part.masked
        self.outputs: dict[str, Output] = {}  # by text
        self.drafts: dict[str, Draft] = {}  # by ``key_of`` their texts
        self.verdicts: dict[str, Verdict] = {}  # by a draft's text
        self.guesses: dict[str, Verdict] = {}  # by an output's text: that on its least sure edit
        self.chosen: list[Candidate] = []

    def draft(self, output: Output, lexicon: Lexicon, tuning: Tuning) -> Draft | None:
        """The output as the user would get it, unless it is plainly unfit."""
        source, text = self.masked.text, output.text
        if text.lower() == source.lower() or not rules.is_well_formed(text, source, lexicon):
            return None
        lost, added = rules.content_change(text, source, lexicon)
        if lost > tuning.most_lost:
            return None
        if lexicon.lowercase:
            text = surface.restore_case(text, self.sentence, lexicon.common)
        text = surface.match_quotes(surface.match_edges(text, self.sentence), self.sentence)
        whole, starts = self.masked.unmask(text) or ("", ())
        if not whole or key_of(whole) == key_of(self.sentence):
            return None
        if quantities_in(whole) != quantities_in(self.sentence):
            return None
        if tuning.least_change and not changed_share(whole, self.sentence):
            return None
        return Draft(whole, output, lost, added, ranking.overlap(whole, self.sentence), starts)

    def draft_of(self, text: str) -> Draft:
        return self.drafts[key_of(text)]

    def pair_to_check(self, draft: Draft) -> Pair:
        if len(self.sentence) > LONGEST_CHECKED:
            return self.masked.text, draft.output.text
        return visible(self.sentence), visible(draft.text)

    def awaits_verdict(self, text: str) -> bool:
        verdict = self.verdicts.get(text)
        return verdict is None or (verdict.partial and verdict.accepted)

    def move(self, draft: Draft) -> Move:
        """A label belongs to the whole text, so the draft is put in its place there."""
        whole, start, end, _, label = self.part
        return Move(whole, whole[:start] + draft.text + whole[end:], str(label))

    def has_enough(self, n: int, sure: float) -> bool:
        verdicts = [self.verdicts[it.text] for it in self.chosen if it.text in self.verdicts]
        return len(self.chosen) == n and all(it.sureness >= sure for it in verdicts)
