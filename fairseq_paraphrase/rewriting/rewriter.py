"""Candidates for single sentences: generate, check, rank, and try harder where they fall short."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from fairseq_paraphrase.checks.labels import LabelCheck, Move
from fairseq_paraphrase.checks.similarity import Similarity
from fairseq_paraphrase.checks.verdict import Check, Pair, Verdict
from fairseq_paraphrase.formats.text import wording
from fairseq_paraphrase.generators.interface import Generator, Output, Prompt
from fairseq_paraphrase.languages import language_of
from fairseq_paraphrase.rewriting import ranking, rules, surface
from fairseq_paraphrase.rewriting.combining import combinations
from fairseq_paraphrase.rewriting.markup import visible
from fairseq_paraphrase.rewriting.masking import Masked, Part
from fairseq_paraphrase.rewriting.quantities import quantities_in
from fairseq_paraphrase.rewriting.ranking import Aim, Draft
from fairseq_paraphrase.rewriting.request import Request
from fairseq_paraphrase.rewriting.searches import aim_for, searches_for
from fairseq_paraphrase.rewriting.selection import Candidate, Selection, doubt
from fairseq_paraphrase.tuning import Tuning
from fairseq_paraphrase.words import changed_share

LONGEST_CHECKED = 1000  # characters; a longer sentence is checked with its stand-ins
LONG = 16  # words, at which a local search has twice as many edits checked as its beam is wide
POOLED_SEARCHES = 3
MOST_AVOIDED = 2  # paraphrases that a further search is pushed away from


@dataclass
class Job:
    sentence: str
    masked: Masked
    part: Part
    outputs: dict[str, Output] = field(default_factory=dict)  # by text
    drafts: dict[str, Draft] = field(default_factory=dict)  # by wording
    verdicts: dict[str, Verdict] = field(default_factory=dict)  # by a draft's text
    chosen: list[Candidate] = field(default_factory=list)

    def draft_of(self, text: str) -> Draft:
        return self.drafts[wording(text)]

    def pair_to_check(self, draft: Draft) -> Pair:
        if len(self.sentence) > LONGEST_CHECKED:
            return self.masked.text, draft.output.text
        return visible(self.sentence), visible(draft.text)

    def move(self, draft: Draft) -> Move:
        """A label belongs to the whole text, so the draft is put in its place there."""
        whole, start, end, _, label = self.part
        return Move(whole, whole[:start] + draft.text + whole[end:], str(label))

    def accepted(self, drafts: list[Draft], tuning: Tuning) -> list[Draft]:
        """The surest first."""
        passed = (it for it in drafts if self.verdicts[it.text].accepted)
        return sorted(passed, key=lambda it: doubt(self.verdicts[it.text], tuning))

    def has_enough(self, n: int, sure: float) -> bool:
        verdicts = [self.verdicts[it.text] for it in self.chosen if it.text in self.verdicts]
        return len(self.chosen) == n and all(
            it.meaning * (it.grammar or 1) >= sure for it in verdicts
        )


@dataclass
class Rewriter:
    generator: Generator
    check: Check | None = None
    similarity: Similarity | None = None  # for ``min_meaning``, in place of the check's score
    labels: LabelCheck | None = None  # of the request's classes; it needs ``check``

    def rewrite(self, parts: Sequence[Part], request: Request) -> list[list[Candidate]]:
        """Up to ``n`` different wordings of each sentence, best first."""
        jobs, tuning = [Job(it.sentence, it.masked, it) for it in parts], self.generator.tuning
        aim = aim_for(request.overlap, self.generator.takes_hint)
        known = [job for job in jobs if self.knows_language(job.sentence, request.language)]
        short = known
        searches = searches_for(request, tuning, aim)
        if self.labels and not aim:  # a classifier gains from new words, so these need a wide pool
            pooled, searches = searches[:POOLED_SEARCHES], searches[POOLED_SEARCHES:]
            prompts = [self.prompt(job, aim) for job in short]
            for search in pooled:
                outputs = self.generator.generate(prompts, search, request.seed)
                self.add_drafts(short, [own[: search.beam + 2] for own in outputs], request)
            short = self.choose(short, request, aim, only_new=True)
        for search in searches:
            near = None if search.overlap is None else aim
            if aim and not near:  # from here on, any overlap will do
                short = self.choose(short, request, aim, only_new=True)
            prompts = [self.prompt(job, aim) for job in short]
            outputs = self.generator.generate(prompts, search, request.seed)
            if search.local:
                outputs = self.combined(short, outputs, search.beam, request)
            self.add_drafts(short, outputs, request)
            short = self.choose(short, request, aim, only_new=True, near=near)
        self.choose(known if aim else short, request, aim, only_new=False)
        return [
            [it._replace(starts=job.draft_of(it.text).starts) for it in job.chosen] for job in jobs
        ]

    def knows_language(self, sentence: str, given: str) -> bool:
        own = self.generator.tuning.language
        return own is None or language_of(sentence, given) == own

    def prompt(self, job: Job, aim: Aim | None) -> Prompt:
        avoid = [job.draft_of(it.text).output.text for it in job.chosen[:MOST_AVOIDED] if not aim]
        return Prompt(job.masked.text, job.masked.required, avoid)

    def combined(
        self, jobs: list[Job], outputs: list[list[Output]], beam: int, request: Request
    ) -> list[list[Output]]:
        """From outputs with one change each, outputs with several that have passed the check."""
        tuning, tried = self.generator.tuning, []
        for job, own in zip(jobs, outputs, strict=True):
            drafts = [draft for output in own if (draft := self.draft(job, output))]
            tried.append((job, drafts[: int(beam * (1 + len(job.sentence.split()) / LONG))]))
        if self.check:
            self.judge([(job, it) for job, drafts in tried for it in drafts], request)
            tried = [(job, job.accepted(drafts, tuning)) for job, drafts in tried]
        change, count = tuning.least_change, request.n + 1
        return [
            list(combinations(job.masked.text, [it.output for it in drafts], change, count))
            for job, drafts in tried
        ]

    def add_drafts(self, jobs: list[Job], outputs: list[list[Output]], request: Request) -> None:
        new = []
        for job, own in zip(jobs, outputs, strict=True):
            for output in own:
                if job.outputs.setdefault(output.text, output) is output:
                    new += [(job, draft)] if (draft := self.draft(job, output)) else []
        if request.min_meaning is not None and self.similarity:
            cosines = self.similarity([job.sentence for job, _ in new], [it.text for _, it in new])
            new = [
                it for it, cosine in zip(new, cosines, strict=True) if cosine >= request.min_meaning
            ]
        for job, draft in new:
            key = wording(draft.text)
            if draft.output.log_prob > job.drafts.setdefault(key, draft).output.log_prob:
                job.drafts[key] = draft

    def draft(self, job: Job, output: Output) -> Draft | None:
        """The output as the user would get it, unless it is plainly unfit."""
        source, text, lexicon = job.masked.text, output.text, self.generator.lexicon
        if text.lower() == source.lower() or not rules.is_well_formed(text, source, lexicon):
            return None
        if self.check is None and not rules.keeps_negation(text, source):
            return None
        lost, added = rules.content_change(text, source, lexicon)
        if lost > self.generator.tuning.most_lost:
            return None
        if lexicon.lowercase:
            text = surface.restore_case(text, job.sentence, lexicon.common)
        text = surface.match_quotes(surface.match_edges(text, job.sentence), job.sentence)
        whole, starts = job.masked.unmask(text) or ("", ())
        if not whole or wording(whole) == wording(job.sentence):
            return None
        if quantities_in(whole) != quantities_in(job.sentence):
            return None
        if self.generator.tuning.least_change and not changed_share(whole, job.sentence):
            return None
        return Draft(whole, output, lost, added, ranking.overlap(whole, job.sentence), starts)

    def choose(
        self,
        jobs: list[Job],
        request: Request,
        aim: Aim | None,
        only_new: bool,
        near: Aim | None = None,
    ) -> list[Job]:
        """Sets each job's ``chosen``, and gives the jobs that still have too few."""
        tuning = self.generator.tuning
        tuning = replace(tuning, least_change=0.0, sure=0.0) if aim else tuning
        novelty = tuning.novelty_weight if self.labels and not aim else 0.0
        sure, waiting = 0.0 if self.labels else tuning.sure, []
        for job in jobs:
            drafts = [it for it in job.drafts.values() if not near or near.is_met_by(it)]
            scores = ranking.scores(drafts, list(job.outputs.values()), job.sentence, tuning, aim)
            verdicts = job.verdicts if self.check else None
            selection = Selection(
                job.sentence, scores, verdicts, tuning, request.n, only_new, novelty
            )
            job.chosen = selection.chosen
            waiting.append((job, selection))
        while asked := [(job, it, text) for job, it in waiting if (text := it.advance())]:
            self.judge([(job, job.draft_of(text)) for job, _, text in asked], request)
            waiting = [(job, selection) for job, selection, _ in asked]
        return [job for job in jobs if not job.has_enough(request.n, sure)]

    def judge(self, drafts: list[tuple[Job, Draft]], request: Request) -> None:
        """Gives each job the verdicts on these drafts that it lacks."""
        assert self.check
        least = 0.0 if self.similarity else request.min_meaning or 0.0
        new = [(job, it) for job, it in drafts if it.text not in job.verdicts]
        found = self.check([job.pair_to_check(it) for job, it in new], request.language)
        for (job, draft), it in zip(new, found, strict=True):
            job.verdicts[draft.text] = it._replace(accepted=it.accepted and it.meaning >= least)
        if self.labels:
            own = [
                (job, it) for job, it in new if job.part.label and job.verdicts[it.text].accepted
            ]
            drifts = self.labels([job.move(it) for job, it in own])
            for (job, draft), drift in zip(own, drifts, strict=True):
                meaning, grammar, *_ = job.verdicts[draft.text]
                job.verdicts[draft.text] = Verdict(meaning, grammar, drift is not None, drift or 0)
