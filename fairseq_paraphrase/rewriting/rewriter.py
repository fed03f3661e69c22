"""Candidates for single sentences: generate, check, rank, and try harder where they fall short."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from fairseq_paraphrase.checks.similarity import Similarity
from fairseq_paraphrase.checks.verdict import Check, Pair, Verdict
from fairseq_paraphrase.formats.text import wording
from fairseq_paraphrase.generators.interface import Generator, Output, Prompt
from fairseq_paraphrase.languages import language_of
from fairseq_paraphrase.rewriting import ranking, rules, surface
from fairseq_paraphrase.rewriting.masking import Masked
from fairseq_paraphrase.rewriting.ranking import Aim, Draft
from fairseq_paraphrase.rewriting.request import Request
from fairseq_paraphrase.rewriting.searches import aim_for, searches_for
from fairseq_paraphrase.rewriting.selection import Candidate, Selection

LONGEST_CHECKED = 1000  # characters; a longer sentence is checked with its stand-ins
MOST_AVOIDED = 2  # paraphrases that a further search is pushed away from


@dataclass
class Job:
    sentence: str
    masked: Masked
    outputs: dict[str, Output] = field(default_factory=dict)  # by text
    drafts: dict[str, Draft] = field(default_factory=dict)  # by wording
    verdicts: dict[str, Verdict] = field(default_factory=dict)  # by a draft's text
    chosen: list[Candidate] = field(default_factory=list)

    def as_written(self, text: str) -> str:
        return self.drafts[wording(text)].output.text

    def pair_to_check(self, text: str) -> Pair:
        if len(self.sentence) > LONGEST_CHECKED:
            return self.masked.text, self.as_written(text)
        return self.sentence, text


@dataclass
class Rewriter:
    generator: Generator
    check: Check | None = None
    similarity: Similarity | None = None  # for ``min_meaning``, in place of the check's score

    def rewrite(
        self, sentences: Sequence[tuple[str, Masked]], request: Request
    ) -> list[list[Candidate]]:
        """Up to ``n`` different wordings of each sentence, best first."""
        jobs, tuning = [Job(*it) for it in sentences], self.generator.tuning
        aim = aim_for(request.overlap, self.generator.takes_hint)
        known = [job for job in jobs if self.knows_language(job.sentence, request.language)]
        short = known
        for search in searches_for(request, tuning, aim):
            near = None if search.overlap is None else aim
            if aim and not near:  # from here on, any overlap will do
                short = self.choose(short, request, aim, only_new=True)
            prompts = [self.prompt(job, aim) for job in short]
            self.add_drafts(short, self.generator.generate(prompts, search, request.seed), request)
            short = self.choose(short, request, aim, only_new=True, near=near)
        self.choose(known if aim else short, request, aim, only_new=False)
        return [job.chosen for job in jobs]

    def knows_language(self, sentence: str, given: str) -> bool:
        own = self.generator.tuning.language
        return own is None or language_of(sentence, given) == own

    def prompt(self, job: Job, aim: Aim | None) -> Prompt:
        avoid = [job.as_written(it.text) for it in job.chosen[:MOST_AVOIDED] if not aim]
        return Prompt(job.masked.text, job.masked.required, avoid)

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
        whole = job.masked.unmask(surface.match_edges(text, job.sentence))
        if not whole or wording(whole) == wording(job.sentence):
            return None
        return Draft(whole, output, lost, added, ranking.overlap(whole, job.sentence))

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
        tuning = replace(tuning, least_change=0.0) if aim else tuning
        waiting = []
        for job in jobs:
            drafts = [it for it in job.drafts.values() if not near or near.is_met_by(it)]
            scores = ranking.scores(drafts, list(job.outputs.values()), job.sentence, tuning, aim)
            verdicts = job.verdicts if self.check else None
            selection = Selection(job.sentence, scores, verdicts, tuning, request.n, only_new)
            job.chosen = selection.chosen
            waiting.append((job, selection))
        while asked := [(job, it, text) for job, it in waiting if (text := it.advance())]:
            pairs = [job.pair_to_check(text) for job, _, text in asked]
            for (job, _, text), verdict in zip(asked, self.verdicts(pairs, request), strict=True):
                job.verdicts[text] = verdict
            waiting = [(job, selection) for job, selection, _ in asked]
        return [job for job in jobs if len(job.chosen) < request.n]

    def verdicts(self, pairs: list[Pair], request: Request) -> list[Verdict]:
        assert self.check
        least = 0.0 if self.similarity else request.min_meaning or 0.0
        found = self.check(pairs, request.language)
        return [it._replace(accepted=it.accepted and it.meaning >= least) for it in found]
