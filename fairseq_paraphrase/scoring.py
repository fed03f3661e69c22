"""What a model, its discriminator and the check say of given pairs."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from fairseq_paraphrase.checks import ready
from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.generators.native.engine import Engine
from fairseq_paraphrase.results import PairScore
from fairseq_paraphrase.rewriting.request import require_text
from fairseq_paraphrase.tokenizers.vocabulary import Tokens

DIGITS = 4  # later ones are noise: they depend on the rest of the batch

ByToken = tuple[tuple[str, float], ...]


def score_pairs(
    engine: Engine, pairs: Iterable[tuple[str, str]], check: bool, language: str = "en"
) -> list[PairScore]:
    texts = [readable_pair(engine, pair, number) for number, pair in enumerate(pairs, 1)]
    tokens = [(engine.encode(source), engine.encode(target)) for source, target in texts]
    forward, backward = map(engine.score_tokens, (tokens, [(y, x) for x, y in tokens]))
    fakeness = [None] * len(tokens) if engine.discriminator is None else by_token(engine, tokens)
    scores = [
        PairScore(
            forward=round(there.total, DIGITS),
            backward=round(back.total, DIGITS),
            forward_per_token=round(there.per_token, DIGITS),
            backward_per_token=round(back.per_token, DIGITS),
            discriminator=fake,
        )
        for there, back, fake in zip(forward, backward, fakeness, strict=True)
    ]
    if not check:
        return scores
    verdicts = ready.check(texts, language, engine.device)
    return [
        replace(score, meaning=it.meaning, grammar=it.grammar, accepted=it.accepted)
        for score, it in zip(scores, verdicts, strict=True)
    ]


def readable_pair(engine: Engine, pair: tuple[str, str], number: int) -> tuple[str, str]:
    if isinstance(pair, str) or len(pair) != 2:
        raise InputError(f"pair {number} is not a source and a target: {pair!r:.80}")
    source, target = (require_text(text, "pairs") for text in pair)
    if cause := engine.too_long([source, target]):
        raise InputError(f"pair {number}: {cause}")
    return source, target


def by_token(engine: Engine, pairs: Sequence[tuple[Tokens, Tokens]]) -> Sequence[ByToken | None]:
    """Each target's tokens and its end mark, with their probabilities of being fake."""

    def spelling(token: int) -> str:
        piece = engine.tokenizer.pieces.to_bytes(engine.dictionary.symbols[token])
        return (piece or b"").decode(errors="replace")

    return [
        tuple(zip([*map(spelling, target), ""], (round(p, DIGITS) for p in fake), strict=True))
        for (_, target), fake in zip(pairs, engine.fake_probabilities(pairs), strict=True)
    ]
