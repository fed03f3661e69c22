"""Candidates for single sentences: search, check, rank, and search harder where they fall short."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import regex
import torch
from fairseq.sequence_generator import SequenceGenerator

from fairseq_paraphrase.corpus.text import wording
from fairseq_paraphrase.decoding.engine import Engine, Tokens
from fairseq_paraphrase.decoding.steering import BARRED, SteeredSearch, TokenClasses
from fairseq_paraphrase.rewriting import checks, surface
from fairseq_paraphrase.rewriting.lexicon import Lexicon
from fairseq_paraphrase.rewriting.masking import Masked
from fairseq_paraphrase.rewriting.spans import WORD, numbers_in

# Taken off a candidate's mean log-probability: for losing all content words, and per word added.
LOSS_WEIGHT, ADDITION_WEIGHT = 1.5, 0.3
GROWTH, SLACK = 1.5, 8  # an output has at most this many tokens per source token, and these more
BEAM_TOKENS = 3000  # source tokens times the beam, per batch


class Attempt(NamedTuple):
    extra_beam: int
    bonus: float  # for protected tokens: a small one places them best, a large one for sure
    noise: float


ATTEMPTS = (Attempt(2, 3.0, 0.0), Attempt(6, 6.0, 0.3), Attempt(10, 12.0, 0.7))


class Hypothesis(NamedTuple):
    tokens: Tokens
    score: float  # per token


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


class Rewriter:
    def __init__(self, engine: Engine) -> None:
        self.engine, dictionary = engine, engine.dictionary
        self.lexicon = Lexicon(engine.tokenizer, dictionary.symbols, dictionary.count)
        self.classes = token_classes(self.lexicon, dictionary.eos(), engine.device)

    def rewrite(
        self, sentences: Sequence[tuple[str, Masked]], n: int, seed: int, variety: float
    ) -> list[list[Candidate]]:
        """Up to ``n`` different wordings of each sentence, best first."""
        jobs = [self.job(*sentence) for sentence in sentences]
        for attempt in ATTEMPTS:
            short = [job for job in jobs if len(job.found) < n]
            beam = min(2 * n + attempt.extra_beam, len(self.engine.dictionary) // 2 - 1)
            attempt = attempt._replace(noise=max(attempt.noise, variety))
            search = partial(self.search, beam=beam, attempt=attempt, seed=seed)
            sizes = [len(job.source) + 1 for job in short]
            outputs = self.engine.in_batches(search, short, sizes, BEAM_TOKENS // beam)
            self.collect(short, outputs, noisy=attempt.noise > 0)
        return [sorted(job.found.values(), key=lambda it: -it.score)[:n] for job in jobs]

    def job(self, sentence: str, masked: Masked) -> Job:
        index = self.engine.dictionary.index
        required = tuple(tuple(map(index, self.lexicon.pieces(word))) for word in masked.required)
        return Job(sentence, masked, self.engine.encode(masked.text), required)

    def search(
        self, jobs: list[Job], beam: int, attempt: Attempt, seed: int
    ) -> list[list[Hypothesis]]:
        engine, required = self.engine, [job.required for job in jobs]
        seeds = (zlib.crc32(f"{seed} {attempt} {job.source}".encode()) for job in jobs)
        randoms = [torch.Generator().manual_seed(number) for number in seeds]
        tokens, lengths = engine.source_batch([job.source for job in jobs])
        steering = SteeredSearch(
            engine.dictionary, self.classes, required, attempt.bonus, attempt.noise, randoms
        )
        generator = SequenceGenerator(
            [engine.generator], engine.dictionary, beam, GROWTH, SLACK, search_strategy=steering
        )
        batch = {"net_input": {"src_tokens": tokens, "src_lengths": lengths}}
        return [
            [Hypothesis(tuple(it["tokens"][:-1].tolist()), float(it["score"])) for it in hypotheses]
            for hypotheses in generator(batch)
        ]

    def collect(
        self, jobs: Sequence[Job], outputs: Sequence[list[Hypothesis]], noisy: bool
    ) -> None:
        accepted = [
            (job, hypothesis, *result)
            for job, hypotheses in zip(jobs, outputs, strict=True)
            for hypothesis in hypotheses
            if len(hypothesis.tokens) < GROWTH * len(job.source) + SLACK  # or it was cut off
            and (result := self.finish(job, self.engine.decode(hypothesis.tokens)))
        ]
        # Bonuses and noise bend the search's scores, so those outputs are scored afresh.
        bent = [(job.source, it.tokens) for job, it, _, _ in accepted if noisy or job.required]
        afresh = iter(self.engine.score_tokens(bent))
        for job, hypothesis, text, penalty in accepted:
            odds = next(afresh).per_token if noisy or job.required else hypothesis.score
            candidate = Candidate(text, round(odds - penalty, 4))
            if candidate.score > job.found.setdefault(wording(text), candidate).score:
                job.found[wording(text)] = candidate

    def finish(self, job: Job, output: str) -> tuple[str, float] | None:
        """The output as the user gets it, and its penalty; None if unacceptable."""
        source = job.masked.text
        if not checks.is_sound(output, source, self.lexicon):
            return None
        lost, added = checks.content_change(output, source, self.lexicon)
        penalty = LOSS_WEIGHT * lost + ADDITION_WEIGHT * added
        if self.engine.tokenizer.lowercase:
            output = surface.restore_case(output, job.sentence, self.lexicon.common)
        text = job.masked.unmask(surface.match_edges(output, job.sentence))
        return (text, penalty) if text and wording(text) != wording(job.sentence) else None


def token_classes(lexicon: Lexicon, eos: int, device: torch.device) -> TokenClasses:
    spellings = lexicon.spellings
    forbidden = [
        not seen or bool(numbers_in(text) if text != text.strip() else regex.search(r"\p{N}", text))
        for text, seen in zip(spellings, lexicon.seen, strict=True)
    ]
    # Where pieces carry their space at the end, no piece runs on from a finished word.
    leading = any(text.startswith(" ") for text in spellings)
    suffixes = [leading and bool(WORD.match(text)) for text in spellings]
    endings = ["?" in text for text in spellings]
    forbidden[eos], endings[eos] = False, True
    barred = (BARRED * torch.tensor(mask, device=device) for mask in (forbidden, suffixes, endings))
    return TokenClasses(*barred)
