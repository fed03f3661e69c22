"""Our constrained beam search over any of our networks, as a generator of text."""

import zlib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import regex
import torch

from fairseq_paraphrase.generators.interface import Generator, Output, Prompt
from fairseq_paraphrase.generators.native.engine import GROWTH, SLACK, Engine
from fairseq_paraphrase.generators.native.penalties import Penalties
from fairseq_paraphrase.generators.native.steering import Steering, token_bars
from fairseq_paraphrase.generators.native.substitutions import Tree, substitution_search
from fairseq_paraphrase.generators.subword_lexicon import SmallModelLexicon, SubwordLexicon
from fairseq_paraphrase.prompts import without_label
from fairseq_paraphrase.tokenizers.vocabulary import EOS, Tokens
from fairseq_paraphrase.tuning import Search
from fairseq_paraphrase.words import ENGLISH_WORDS, NUMBER_WORDS, WORD

DIGIT = regex.compile(r"\p{N}")
BUSY_SHARE = 0.4  # of the rows of a local search, on average


class Encoded(NamedTuple):
    source: Tokens
    constraints: tuple[Tokens, ...]
    avoid: Tokens


class NativeGenerator(Generator):
    lexicon: SubwordLexicon

    def __init__(self, engine: Engine) -> None:
        self.engine, self.tuning = engine, engine.model.tuning
        self.longest_input, self.takes_hint = engine.longest_input, engine.network.takes_hint
        kind = SubwordLexicon if engine.model.is_pretrained else SmallModelLexicon
        self.lexicon = kind(engine.tokenizer, engine.dictionary.symbols, engine.dictionary.count)
        if engine.model.is_transformers:  # its first tokens may be scraps of words, not common ones
            self.lexicon.common = {*self.lexicon.common, *ENGLISH_WORDS}
        self.bars = bars_for(self.lexicon).to(engine.device)
        spaced = [text != text.strip() for text in self.lexicon.spellings]
        ends = [text.strip() in ("?", ".", "!") for text in self.lexicon.spellings]
        ends[EOS] = True
        self.begins = [not text[:1].isalnum() for text in self.lexicon.spellings]
        self.spaced, self.ends = (torch.tensor(it, device=engine.device) for it in (spaced, ends))

    def generate(self, prompts: Sequence[Prompt], search: Search, seed: int) -> list[list[Output]]:
        search = replace(search, beam=min(search.beam, len(self.engine.dictionary) // 2 - 1))
        encoded = list(map(self.encode, prompts))
        sizes = [len(it.source) + 1 for it in encoded]
        busy = search.beam * (BUSY_SHARE if search.local else 1)
        most = int(self.engine.search_tokens / busy**0.5)
        work = partial(self.search_batch, search=search, seed=seed)
        found = self.engine.in_batches(work, encoded, sizes, most)
        if not (around := getattr(self.engine.network, "prompt", None)):
            return found
        return [
            [it._replace(text=without_label(it.text, around, prompt.text)) for it in outputs]
            for prompt, outputs in zip(prompts, found, strict=True)
        ]

    def encode(self, prompt: Prompt) -> Encoded:
        index, encode = self.engine.dictionary.index, self.engine.encode
        source = encode(prompt.text)
        constraints = [tuple(map(index, self.lexicon.pieces(it))) for it in prompt.constraints]
        # Some tokenisers give a word other pieces at the start of a sentence than inside it.
        if constraints and source[: len(first := encode(prompt.constraints[0]))] == first:
            constraints[0] = first
        avoid = tuple(token for text in prompt.avoid for token in (*encode(text), EOS))
        return Encoded(source, tuple(constraints), avoid)

    def search_batch(self, batch: list[Encoded], search: Search, seed: int) -> list[list[Output]]:
        """Outputs that were cut off at their limit are left out."""
        engine, sources = self.engine, [it.source for it in batch]
        limits = [int(GROWTH * len(it) + SLACK) for it in sources]
        if search.local:
            trees = [Tree(it, self.begins, search) for it in sources]
            shortlist = engine.shortlist(source := engine.pad(sources, left=True))
            found = substitution_search(engine.searcher, source, shortlist, trees, self.bars[0])
        else:
            steering = self.steering(batch, search, seed)
            found = engine.search(sources, steering, search.beam, limits, search.overlap)
        return [
            [
                Output(engine.decode(tokens), log_prob, len(tokens) + 1)
                for tokens, log_prob in hypotheses
                if len(tokens) < limit
            ]
            for hypotheses, limit in zip(found, limits, strict=True)
        ]

    def steering(self, batch: list[Encoded], search: Search, seed: int) -> Steering:
        keys = (f"{seed} {search} {it.source}" for it in batch if search.temperature)
        seeds = [zlib.crc32(it.encode()) for it in keys]
        constraints = [it.constraints for it in batch]
        steering = Steering(
            self.bars, constraints, search.constraint_bonus, search.temperature, seeds
        )
        if search.copy_penalty or search.early_end_penalty:
            steering.penalties = self.penalties(batch, search)
        return steering

    def penalties(self, batch: list[Encoded], search: Search) -> Penalties:
        source = self.engine.pad([it.source for it in batch], left=True)
        avoid = self.engine.pad([it.avoid for it in batch])[:, :-1]
        tokens = torch.cat([source, avoid], dim=1)
        endings = torch.cat([self.ends[source], torch.zeros_like(avoid)], dim=1)
        lengths = source.new_tensor([len(it.source) for it in batch])
        copying = search.copy_penalty * self.spaced[tokens]
        return Penalties(tokens, copying, search.early_end_penalty * endings, lengths)


def bars_for(lexicon: SubwordLexicon) -> torch.Tensor:
    """Numbers come only as constraints, and tokens that training never showed do not come."""
    spellings = lexicon.spellings
    forbidden = [
        not seen
        or bool(DIGIT.search(text))
        or (text != text.strip() and text.strip().lower() in NUMBER_WORDS)
        for text, seen in zip(spellings, lexicon.seen, strict=True)
    ]
    # Where pieces carry their space at the end, no piece runs on from a finished word.
    leading = any(text.startswith(" ") for text in spellings)
    suffixes = [leading and bool(WORD.match(text)) for text in spellings]
    endings = ["?" in text for text in spellings]
    forbidden[EOS], endings[EOS] = False, True
    return token_bars(*map(torch.tensor, (forbidden, suffixes, endings)))
