"""Candidates for single sentences: search, check, rank, and search harder where they fall short."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import regex
import torch

from fairseq_paraphrase.corpus.text import wording
from fairseq_paraphrase.data.vocabulary import EOS, Tokens
from fairseq_paraphrase.decoding.beam import Hypothesis
from fairseq_paraphrase.decoding.engine import Engine
from fairseq_paraphrase.decoding.prices import Prices
from fairseq_paraphrase.decoding.steering import Steering, token_bars
from fairseq_paraphrase.meaning import Meaning
from fairseq_paraphrase.rewriting import checks, ranking, surface
from fairseq_paraphrase.rewriting.attempts import Attempt, aim_for, attempts_for
from fairseq_paraphrase.rewriting.lexicon import Lexicon
from fairseq_paraphrase.rewriting.masking import Masked
from fairseq_paraphrase.rewriting.ranking import Aim, Candidate, Draft, Output
from fairseq_paraphrase.rewriting.request import Request
from fairseq_paraphrase.rewriting.spans import WORD, numbers_in

GROWTH, SLACK = 1.5, 8  # an output has at most this many tokens per source token, and these more


@dataclass
class Job:
    sentence: str
    masked: Masked
    source: Tokens
    required: tuple[Tokens, ...]
    outputs: dict[Tokens, Output] = field(default_factory=dict)
    drafts: dict[str, Draft] = field(default_factory=dict)  # by wording

    @property
    def limit(self) -> int:
        return int(GROWTH * len(self.source) + SLACK)

    def has_enough(self, n: int, aim: Aim | None) -> bool:
        drafts = self.drafts.values()
        return sum(not aim or abs(it.overlap - aim.overlap) <= aim.tolerance for it in drafts) >= n

    def best(self, n: int, aim: Aim | None) -> list[Candidate]:
        found = list(self.drafts.values()), list(self.outputs.values())
        return ranking.ranked(*found, self.sentence, aim)[:n]


class Rewriter:
    def __init__(self, engine: Engine, meaning_model: str) -> None:
        self.engine, self.meaning_model, dictionary = engine, meaning_model, engine.dictionary
        self.lexicon = Lexicon(engine.tokenizer, dictionary.symbols, dictionary.count)
        self.bars = bars_for(self.lexicon).to(engine.device)
        spaced = [text != text.strip() for text in self.lexicon.spellings]
        ends = [text.strip() in ("?", ".", "!") for text in self.lexicon.spellings]
        ends[EOS] = True
        self.spaced, self.ends = (torch.tensor(it, device=engine.device) for it in (spaced, ends))

    @cached_property
    def meaning(self) -> Meaning:
        return Meaning(self.meaning_model, str(self.engine.device))

    def rewrite(
        self, sentences: Sequence[tuple[str, Masked]], request: Request
    ) -> list[list[Candidate]]:
        """Up to ``n`` different wordings of each sentence, best first."""
        jobs = [self.job(*sentence) for sentence in sentences]
        aim = aim_for(request.overlap, self.engine.generator.takes_hint)
        for attempt in attempts_for(request, aim):
            near = None if attempt.overlap is None else aim
            short = [job for job in jobs if not job.has_enough(request.n, near)]
            beam = min(attempt.beam, len(self.engine.dictionary) // 2 - 1)
            search = partial(self.search, attempt=attempt._replace(beam=beam), seed=request.seed)
            sizes = [len(job.source) + 1 for job in short]
            most = int(self.engine.search_tokens / beam**0.5)
            outputs = self.engine.in_batches(search, short, sizes, most)
            new = [
                (job, it)
                for job, own in zip(short, outputs, strict=True)
                for it in self.drafts(job, own)
            ]
            if request.min_meaning is not None:
                cosines = self.meaning([job.sentence for job, _ in new], [it.text for _, it in new])
                new = [
                    it
                    for it, cosine in zip(new, cosines, strict=True)
                    if cosine >= request.min_meaning
                ]
            for job, draft in new:
                key = wording(draft.text)
                if draft.output.odds > job.drafts.setdefault(key, draft).output.odds:
                    job.drafts[key] = draft
        return [job.best(request.n, aim) for job in jobs]

    def job(self, sentence: str, masked: Masked) -> Job:
        index = self.engine.dictionary.index
        required = tuple(tuple(map(index, self.lexicon.pieces(word))) for word in masked.required)
        return Job(sentence, masked, self.engine.encode(masked.text), required)

    def search(self, jobs: list[Job], attempt: Attempt, seed: int) -> list[list[Hypothesis]]:
        keys = (f"{seed} {attempt} {job.source}" for job in jobs if attempt.noise)
        seeds = [zlib.crc32(key.encode()) for key in keys]
        sources, required = [job.source for job in jobs], [job.required for job in jobs]
        steering = Steering(self.bars, required, attempt.bonus, attempt.noise, seeds)
        if attempt.echo or attempt.haste:
            source = self.engine.pad(sources, left=True)
            echo, haste = attempt.echo * self.spaced[source], attempt.haste * self.ends[source]
            steering.prices = Prices(source, echo, haste)
        limits = [job.limit for job in jobs]
        return self.engine.search(sources, steering, attempt.beam, limits, attempt.overlap)

    def drafts(self, job: Job, hypotheses: Sequence[Hypothesis]) -> list[Draft]:
        """Notes the outputs that are new and were not cut off, and gives the acceptable ones."""
        new = {
            tokens: Output(self.engine.decode(tokens), odds, len(tokens) + 1)
            for tokens, odds in hypotheses
            if len(tokens) < job.limit and tokens not in job.outputs
        }
        job.outputs |= new
        return [draft for output in new.values() if (draft := self.finish(job, output))]

    def finish(self, job: Job, output: Output) -> Draft | None:
        source, text = job.masked.text, output.text
        if text.lower() == source.lower() or not checks.is_sound(text, source, self.lexicon):
            return None
        lost, added = checks.content_change(text, source, self.lexicon)
        if self.engine.tokenizer.lowercase:
            text = surface.restore_case(text, job.sentence, self.lexicon.common)
        whole = job.masked.unmask(surface.match_edges(text, job.sentence))
        if not whole or wording(whole) == wording(job.sentence):
            return None
        return Draft(whole, output, lost, added, ranking.overlap(whole, job.sentence))


def bars_for(lexicon: Lexicon) -> torch.Tensor:
    spellings = lexicon.spellings
    forbidden = [
        not seen or bool(numbers_in(text) if text != text.strip() else regex.search(r"\p{N}", text))
        for text, seen in zip(spellings, lexicon.seen, strict=True)
    ]
    # Where pieces carry their space at the end, no piece runs on from a finished word.
    leading = any(text.startswith(" ") for text in spellings)
    suffixes = [leading and bool(WORD.match(text)) for text in spellings]
    endings = ["?" in text for text in spellings]
    forbidden[EOS], endings[EOS] = False, True
    return token_bars(*map(torch.tensor, (forbidden, suffixes, endings)))
