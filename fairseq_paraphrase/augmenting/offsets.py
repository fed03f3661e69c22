"""Character offsets, wherever a value holds them: [17, 23, "CITY"], or {"start": 17, "end": 23}."""

import re
from collections.abc import Callable
from functools import lru_cache
from numbers import Integral
from typing import Any, NamedTuple

STARTS, ENDS = {"start", "begin", "offset", "offsets"}, {"end", "stop"}
IN_TOKENS = {"token", "tok", "word", "byte", "subj", "obj", "head", "child", "tail"}
IN_CHARACTERS = {"char", "character", "pos", "position", "index", "idx", "span", "answer", "entity"}
TOKEN_NUMBERS = ("token_start", "token_end")  # in Prodigy's spans
HOLDS_SPANS = re.compile(r"span|offset|entit|^ents$|^pos(ition)?s?$", re.IGNORECASE)


class Unfit(Exception):
    """What a column holds that no paraphrase would fit."""


class Place(NamedTuple):
    start: int
    end: int
    confirmed: bool  # the annotation also has the words that it points at
    token_numbers: bool = False


# Gives a place's new start, and by how many tokens it has moved.
Move = Callable[[Place], tuple[int, int]]


def is_whole(value: Any) -> bool:
    if isinstance(value, str):
        return value.isdecimal() and len(value) < 19
    return isinstance(value, Integral) and not isinstance(value, bool)


@lru_cache(maxsize=4096)
def words_of(key: Any) -> frozenset[str]:
    return frozenset(re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", "_", str(key)).lower()))


def is_position(key: Any) -> bool:
    """Such as "start", "startPos" and "answer_start", but not "start_year"."""
    words, edges = words_of(key), STARTS | ENDS
    return bool(words & edges or words == {"child"}) and words <= edges | IN_TOKENS | IN_CHARACTERS


def moved(value: Any, name: str, text: str, move: Move) -> Any:
    """A copy of ``value``, which is stored under ``name``, with each of its spans moved."""
    if isinstance(value, dict):
        changes = moved_members(value, text, move)
        return {
            k: changes[k] if k in changes else moved(v, k, text, move) for k, v in value.items()
        }
    if not isinstance(value, list | tuple):
        return value
    if (at := edges_in(value, name, text)) is None:
        return type(value)(moved(item, name, text, move) for item in value)
    start, end = value[at : at + 2]
    shift = move(Place(int(start), int(end), text[int(start) : int(end)] in value))[0] - int(start)
    return type(value)([*value[:at], plus(start, shift), plus(end, shift), *value[at + 2 :]])


def edges_in(items: Any, name: str, text: str) -> int | None:
    """Where a start and an end stand in a list that is one span."""
    if not 2 <= len(items) <= 5 or any(isinstance(it, list | tuple | dict) for it in items):
        return None
    whole = [is_whole(it) and type(it) is not str for it in items]
    for at in (at for at in (0, 1) if whole[at : at + 2] == [True, True]):
        labelled = sum(whole) == 2 and any(type(it) is str for it in items)
        fits = int(items[at]) < int(items[at + 1]) <= len(text)
        if (labelled and fits) or (HOLDS_SPANS.search(str(name)) and (labelled or len(items) < 4)):
            return at
    return None


def moved_members(members: dict[Any, Any], text: str, move: Move) -> dict[Any, Any]:
    """New values for the keys of one object that hold positions."""
    changes: dict[Any, Any] = {}
    for first, last in edge_keys(members):
        start, end = int(members[first]), int(members[last])
        confirmed = any(type(it) is str and it == text[start:end] for it in members.values())
        if not confirmed and not is_position(first):
            continue
        if not confirmed and type(words := members.get("text")) is str:
            raise Unfit(f"offsets that select {text[start:end]!r:.40} and not {words!r:.40}")
        numbers = [key for key in TOKEN_NUMBERS if is_whole(members.get(key))]
        new, tokens = move(Place(start, end, confirmed, bool(numbers))) if start or end else (0, 0)
        changes |= {key: plus(members[key], new - start) for key in (first, last)}
        changes |= {key: plus(members[key], tokens) for key in numbers}
    for key, value in members.items():
        values = value if isinstance(value, list) else [value]
        if key not in changes and is_position(key) and any(map(is_whole, values)):
            raise Unfit(f"positions under {key!r:.40} that cannot be moved")
    return changes


def edge_keys(members: dict[Any, Any]) -> list[tuple[Any, Any]]:
    """The pairs of keys that may hold a start and its end in characters."""
    keys = {re.sub(r"[\W_]", "", str(k).lower()): k for k, it in members.items() if is_whole(it)}
    ends = {
        key: re.sub("^from$", "to", re.sub("start|begin", "end", it)) for it, key in keys.items()
    }
    pairs = ((first, keys.get(end, first)) for first, end in ends.items())
    return [(a, b) for a, b in pairs if a != b and not words_of(a) & IN_TOKENS]


def plus(number: Any, shift: int) -> Any:
    """Of the same type, so that "17" in a CSV file stays text."""
    return type(number)(int(number) + shift)


def cuts_word(text: str, place: Place) -> bool:
    """As most spans do whose offsets count tokens or bytes, or include their end."""
    inside = text[place.start : place.end]
    around = (text[edge - 1 : edge + 1] for edge in place[:2] if edge)
    cut = any(re.fullmatch(r"[0-9A-Za-z\xc0-\u052f]{2}", pair) for pair in around)
    return not place.confirmed and (cut or inside != inside.strip())
