"""Giving an output the capitals and the ending of its input."""

from collections.abc import Collection

import regex

from fairseq_paraphrase.words import WORD

ENDING = regex.compile(r"[.?!\u2026\u3002\uff01\uff1f]+$")
FIRST_LETTER = regex.compile(r"^([\p{P}\s]*)(\p{L})")


def restore_case(output: str, source: str, common: Collection[str]) -> str:
    """For a model that lowercases: each word as the source writes it."""
    if source.isupper() and sum(map(str.isalpha, source)) > 3:
        return output.upper()
    first, *others = WORD.findall(source) or [""]
    forms = {"i": "I"} if not source.islower() else {}
    if first.lower() not in common:  # a common word has its capital from its place alone
        forms[first.lower()] = first
    forms |= {word.lower(): word for word in reversed(others)}
    return str(WORD.sub(lambda word: forms.get(word[0], word[0]), output))


def match_edges(output: str, source: str) -> str:
    """Capitals, and a mark at the end, only where the source has them."""
    start = FIRST_LETTER.match(source)
    if not start or start[2].isupper():
        output = FIRST_LETTER.sub(lambda match: match[1] + match[2].upper(), output)
    elif source.islower():
        output = output.lower()
    if source[-1].isalnum():
        return str(ENDING.sub("", output)).rstrip()
    ending = ENDING.search(source)
    return output + ending[0] if ending and output[-1:].isalnum() else output
