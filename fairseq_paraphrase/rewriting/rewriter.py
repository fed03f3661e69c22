"""Candidates for single sentences: generate, check, rank, and try harder where they fall short."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from operator import attrgetter

from fairseq_paraphrase.checks.labels import LabelCheck
from fairseq_paraphrase.checks.similarity import Similarity
from fairseq_paraphrase.checks.verdict import Check, Screen, Verdict
from fairseq_paraphrase.generators import phrase_table
from fairseq_paraphrase.generators.interface import Generator, Output, Prompt
from fairseq_paraphrase.languages import language_of
from fairseq_paraphrase.rewriting import ranking, rules
from fairseq_paraphrase.rewriting.combining import combinations
from fairseq_paraphrase.rewriting.job import Job, key_of
from fairseq_paraphrase.rewriting.masking import Part
from fairseq_paraphrase.rewriting.ranking import Aim, Draft
from fairseq_paraphrase.rewriting.request import Request
from fairseq_paraphrase.rewriting.searches import Lookup, aim_for, searches_for, uses_table
from fairseq_paraphrase.rewriting.selection import Candidate, Selection, surest
from fairseq_paraphrase.tuning import Search

LONG = 8  # words, at which a local search has twice as many edits screened as its beam is wide
MANY_WORDS = 16  # from here on, four of five whole rewordings fail, so the phrase table comes first
SPARE = 4  # combinations of edits that are made beyond those asked for
SEARCHES_FOR_DOUBT = 2  # later ones seldom find a surer output, so they only fill gaps
POOLED_SEARCHES = 3
MOST_AVOIDED = 2  # paraphrases that a further search is pushed away from
SURENESS = attrgetter("sureness")


@dataclass
class Rewriter:
    generator: Generator
    check: Check | None = None
    similarity: Similarity | None = None  # for ``min_meaning``, in place of the check's score
    labels: LabelCheck | None = None  # of the request's classes; it needs ``check``
    screen: Screen | None = None  # for the edits of a local search

    def rewrite(self, parts: Sequence[Part], request: Request) -> list[list[Candidate]]:
        """Up to ``n`` different wordings of each sentence, best first."""
        jobs, tuning = list(map(Job, parts)), self.generator.tuning
        aim = aim_for(request.overlap, self.generator.takes_hint)
        known = [job for job in jobs if self.knows_language(job.sentence, request.language)]
        short = known
        searches = searches_for(request, tuning, aim)
        if self.labels and not aim and not isinstance(searches[0], Lookup):
            # A classifier gains from new words, so these need a wide pool.
            pooled, searches = searches[:POOLED_SEARCHES], searches[POOLED_SEARCHES:]
            prompts = [self.prompt(job, aim) for job in short]
            for search in pooled:  # a local search gives more outputs than are worth checking
                outputs = self.generator.generate(prompts, search, request.seed)
                self.add_drafts(short, [own[: search.beam + 2] for own in outputs], request)
            short = self.choose(short, request, aim, only_new=True)
        for index, search in enumerate(searches):
            near = None if search.overlap is None else aim
            if aim and not near:  # from here on, any overlap will do
                short = self.choose(short, request, aim, only_new=True)
            if sum(not isinstance(it, Lookup) for it in searches[:index]) >= SEARCHES_FOR_DOUBT:
                short = [job for job in short if len(job.chosen) < request.n]
            due = short
            if request.n == 1 and any(isinstance(it, Lookup) for it in searches[index + 1 :]):
                due = [job for job in short if len(job.sentence.split()) < MANY_WORDS]
            self.add_drafts(due, self.outputs(due, search, request, aim), request)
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

    def outputs(
        self, jobs: list[Job], search: Search, request: Request, aim: Aim | None
    ) -> list[list[Output]]:
        if isinstance(search, Lookup):
            change = self.generator.tuning.least_change
            sets = ((job.masked.text, self.looked_up(job, request)) for job in jobs)
            return [list(dict(combinations(*it, change, search.beam))) for it in sets]
        prompts = [self.prompt(job, aim) for job in jobs]
        outputs = self.generator.generate(prompts, search, request.seed)
        if not search.local:
            return outputs
        return [
            self.combined(job, [*self.looked_up(job, request), *own], search, request)
            for job, own in zip(jobs, outputs, strict=True)
        ]

    def looked_up(self, job: Job, request: Request) -> list[Output]:
        if not uses_table(request, self.generator.tuning):
            return []
        edits = phrase_table.english().edits(job.masked.text)
        return [it for it in edits if self.draft(job, it)]

    def combined(
        self, job: Job, outputs: list[Output], search: Search, request: Request
    ) -> list[Output]:
        """From outputs with one change each, outputs with several that have passed the screen."""
        tuning, drafts = self.generator.tuning, filter(None, map(partial(self.draft, job), outputs))
        most = int(search.beam * (1 + len(job.sentence.split()) / LONG))
        pairs = {it.output: job.pair_to_check(it) for it in islice(drafts, most)}
        edits, verdicts = list(pairs), {}
        if self.screen:
            found = self.screen(list(pairs.values()), request.language)
            edits = surest(verdicts := dict(zip(pairs, found, strict=True)), tuning)
        made = dict(combinations(job.masked.text, edits, tuning.least_change, request.n + SPARE))
        for output, parts in made.items() if verdicts else ():
            job.guesses[output.text] = min((verdicts[it] for it in parts), key=SURENESS)
        return list(made)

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
            key = key_of(draft.text)
            if draft.output.log_prob > job.drafts.setdefault(key, draft).output.log_prob:
                job.drafts[key] = draft

    def draft(self, job: Job, output: Output) -> Draft | None:
        if self.check is None and not rules.keeps_negation(output.text, job.masked.text):
            return None
        return job.draft(output, self.generator.lexicon, self.generator.tuning)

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
            for draft in drafts:
                selection.expect(draft.text, job.guesses.get(draft.output.text))
            job.chosen = selection.chosen
            waiting.append((job, selection))
        while asked := [(job, it, text) for job, it in waiting if (text := it.advance())]:
            self.judge([(job, job.draft_of(text)) for job, _, text in asked], request)
            waiting = [(job, selection) for job, selection, _ in asked]
        return [job for job in jobs if not job.has_enough(request.n, sure)]

    def judge(self, drafts: list[tuple[Job, Draft]], request: Request) -> None:
        """Has the check read on in each of these drafts that it has not finished with."""
        assert self.check
        least = 0.0 if self.similarity else request.min_meaning or 0.0
        new = [(job, it) for job, it in drafts if job.awaits_verdict(it.text)]
        earlier = [job.verdicts.get(it.text) for job, it in new]
        found = self.check([job.pair_to_check(it) for job, it in new], earlier, request.language)
        for (job, draft), it in zip(new, found, strict=True):
            job.verdicts[draft.text] = it._replace(accepted=it.accepted and it.meaning >= least)
        if self.labels:
            whole = [(job, it) for job, it in new if not job.awaits_verdict(it.text)]
            own = [
                (job, it) for job, it in whole if job.part.label and job.verdicts[it.text].accepted
            ]
            drifts = self.labels([job.move(it) for job, it in own])
            for (job, draft), drift in zip(own, drifts, strict=True):
                meaning, grammar, *_ = job.verdicts[draft.text]
                job.verdicts[draft.text] = Verdict(meaning, grammar, drift is not None, drift or 0)
