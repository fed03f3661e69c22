"""Candidates for single sentences: search, check, rank, and search harder where they fall short."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import regex
import torch

from fairseq_paraphrase.corpus.text import wording
from fairseq_paraphrase.data.vocabulary import EOS, Tokens
from fairseq_paraphrase.decoding.beam import Hypothesis
from fairseq_paraphrase.decoding.engine import Engine
from fairseq_paraphrase.decoding.steering import Steering, token_bars
from fairseq_paraphrase.rewriting import checks, surface
from fairseq_paraphrase.rewriting.lexicon import Lexicon
from fairseq_paraphrase.rewriting.masking import Masked
from fairseq_paraphrase.rewriting.request import Request
from fairseq_paraphrase.rewriting.spans import WORD, numbers_in

# Taken off a candidate's mean log-probability: for losing all content words, and per word added.
LOSS_WEIGHT, ADDITION_WEIGHT = 1.5, 0.3
GROWTH, SLACK = 1.5, 8  # an output has at most this many tokens per source token, and these more
BATCH_TOKENS = 6000  # of the sources, at beam 1


class Attempt(NamedTuple):
    extra_beam: int
    bonus: float  # for protected tokens: a small one places them best, a large one for sure
    noise: float


ATTEMPTS = (Attempt(2, 3.0, 0.0), Attempt(6, 6.0, 0.3), Attempt(10, 12.0, 0.7))


class Candidate(NamedTuple):
    text: str
    score: float


@dataclass
class Job:
    sentence: str
    masked: Masked
    source: Tokens
    required: tuple[Tokens, ...]
    found: dict[str, Candidate] = field(default_factory=dict)  # by wording

    @property
    def limit(self) -> int:
        return int(GROWTH * len(self.source) + SLACK)


class Rewriter:
    def __init__(self, engine: Engine) -> None:
        self.engine, dictionary = engine, engine.dictionary
        self.lexicon = Lexicon(engine.tokenizer, dictionary.symbols, dictionary.count)
        self.bars = bars_for(self.lexicon).to(engine.device)

    def rewrite(
        self, sentences: Sequence[tuple[str, Masked]], request: Request
    ) -> list[list[Candidate]]:
        """Up to ``n`` different wordings of each sentence, best first."""
        jobs, n = [self.job(*sentence) for sentence in sentences], request.n
        for attempt in ATTEMPTS[: 1 if request.beam else None]:
            short = [job for job in jobs if len(job.found) < n]
            beam = request.beam or 2 * n + attempt.extra_beam
            beam = min(beam, len(self.engine.dictionary) // 2 - 1)
            attempt = attempt._replace(noise=max(attempt.noise, request.variety))
            search = partial(self.search, beam=beam, attempt=attempt, seed=request.seed)
            sizes = [len(job.source) + 1 for job in short]
            outputs = self.engine.in_batches(search, short, sizes, int(BATCH_TOKENS / beam**0.5))
            for job, hypotheses in zip(short, outputs, strict=True):
                self.collect(job, hypotheses)
        return [sorted(job.found.values(), key=lambda it: -it.score)[:n] for job in jobs]

    def job(self, sentence: str, masked: Masked) -> Job:
        index = self.engine.dictionary.index
        required = tuple(tuple(map(index, self.lexicon.pieces(word))) for word in masked.required)
        return Job(sentence, masked, self.engine.encode(masked.text), required)

    def search(
        self, jobs: list[Job], beam: int, attempt: Attempt, seed: int
    ) -> list[list[Hypothesis]]:
        keys = (f"{seed} {attempt} {job.source}" for job in jobs if attempt.noise)
        seeds = [zlib.crc32(key.encode()) for key in keys]
        required = [job.required for job in jobs]
        steering = Steering(self.bars, required, attempt.bonus, attempt.noise, seeds)
        limits = [job.limit for job in jobs]
        return self.engine.search([job.source for job in jobs], steering, beam, limits)

    def collect(self, job: Job, hypotheses: Sequence[Hypothesis]) -> None:
        for tokens, odds in hypotheses:
            cut_off = len(tokens) >= job.limit
            if not cut_off and (result := self.finish(job, self.engine.decode(tokens))):
                text, penalty = result
                candidate, key = Candidate(text, round(odds - penalty, 4)), wording(text)
                if candidate.score > job.found.setdefault(key, candidate).score:
                    job.found[key] = candidate

    def finish(self, job: Job, output: str) -> tuple[str, float] | None:
        """The output as the user gets it, and its penalty; None if unacceptable."""
        source = job.masked.text
        if output.lower() == source.lower() or not checks.is_sound(output, source, self.lexicon):
            return None
        lost, added = checks.content_change(output, source, self.lexicon)
        penalty = LOSS_WEIGHT * lost + ADDITION_WEIGHT * added
        if self.engine.tokenizer.lowercase:
            output = surface.restore_case(output, job.sentence, self.lexicon.common)
        text = job.masked.unmask(surface.match_edges(output, job.sentence))
        return (text, penalty) if text and wording(text) != wording(job.sentence) else None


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
