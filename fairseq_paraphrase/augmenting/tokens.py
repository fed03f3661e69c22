"""Tokens and their BIO tags: spans on the way in, and tokens again on the way out."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import regex

from fairseq_paraphrase.annotated import AnnotatedText, Span

OUTSIDE = "O"
PREFIXED = regex.compile(r"(?P<prefix>[BIESLU])(?:[-_](?P<kind>\S+))?")
CLITIC = r"(?:n['\u2019]t|['\u2019](?:s|re|ve|ll|d|m))(?!\w)"
WORD = r"\w+(?:(?:[-'\u2019./@&]|(?<=\d)[,:](?=\d))\w+)*"
MARK = r"[.,;:!?]"
CLOSING = regex.compile(rf"{MARK}+|[%)\]]|{CLITIC}", regex.IGNORECASE)
# The three ways in which a row treats punctuation.
APART = regex.compile(rf"{CLITIC}|\w+?(?={CLITIC})|{WORD}|\.\.\.|\S", regex.IGNORECASE)
ATTACHED = regex.compile(r"\S+")
ABSENT = regex.compile(rf"(?!{MARK})\S+?(?={MARK}*(?!\S))")
TOKEN_KEYS = {"text", "start", "end", "id", "ws"}  # of Prodigy's and spaCy's tokens


class Token(NamedTuple):
    start: int
    end: int
    source: int | None = None  # in a paraphrase, which token of the original this is


def joined(words: Sequence[str]) -> str:
    """As people write them, since that is what a model reads best."""
    return "".join(it if CLOSING.fullmatch(it) else f" {it}" for it in words).removeprefix(" ")


def located(words: Sequence[Any], text: str) -> list[Token] | None:
    """None unless the words spell the text."""
    tokens, end = [], 0
    for word in words:
        if isinstance(word, dict):
            word = word.get("text") or text[int(word["start"]) : int(word["end"])]
        if (start := text.find(word, end)) < 0 or text[end:start].strip():
            return None
        tokens.append(Token(start, end := start + len(word)))
    return None if text[end:].strip() else tokens


def chunks(tags: Sequence[str]) -> list[range]:
    """The tokens of each entity, in IO, IOB1, BIO, BIOES or BILOU."""
    found: list[range] = []
    current = None  # the kind of entity that may go on
    for index, tag in enumerate(tags):
        parts = PREFIXED.fullmatch(tag)
        prefix, kind = (parts["prefix"], parts["kind"] or "") if parts else ("I", tag)
        if tag != OUTSIDE:
            start = found.pop().start if prefix in "IEL" and kind == current else index
            found.append(range(start, index + 1))
        current = kind if tag != OUTSIDE and prefix in "BI" else None
    return found


def style_of(source: AnnotatedText, tokens: Sequence[Token]) -> Any:
    """What splits a text as this one was split outside its spans."""
    outside = (it for it in tokens if not any(a <= it.start < b for a, b, _ in source.spans))
    words = [source.text[it.start : it.end] for it in outside]
    if any(map(CLOSING.fullmatch, words)):
        return APART
    return ATTACHED if any(regex.search(f"{MARK}$", it) for it in words) else ABSENT


def retokenized(
    source: AnnotatedText, tokens: Sequence[Token], text: str, spans: Sequence[Span], style: Any
) -> list[Token]:
    """A span keeps its tokens, and the rest of the paraphrase is split anew."""
    kept = {
        Token(token.start + new.start - old.start, token.end + new.start - old.start, index)
        for old, new in zip(source.spans, spans, strict=True)
        for index, token in enumerate(tokens)
        if old.start <= token.start and token.end <= old.end
    }
    rest = list(text)
    for start, end, _ in kept:
        rest[start:end] = " " * (end - start)
    others = (Token(*match.span()) for match in style.finditer("".join(rest)))
    return sorted([*kept, *others], key=lambda it: it[:2])


def described(like: dict[str, Any], text: str, token: Token, index: int) -> dict[str, Any]:
    """A token as an object with the keys of ``like``."""
    start, end, _ = token
    known = {"text": text[start:end], "start": start, "end": end, "id": index}
    return {key: known.get(key, text[end : end + 1] == " ") for key in like}
