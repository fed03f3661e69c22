"""Giving an output the capitals, the quotes and the ending of its input."""

from collections.abc import Collection

import regex

from fairseq_paraphrase.words import WORD

ENDING = regex.compile(r"(?r)(\s*)([.?!:;,\u2026\u3002\uff01\uff1f]+)$")
CLOSED_ENDING = regex.compile(r"""(?r)[.?!]["')\u2019\u201d]+$""")
STRAIGHT_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")
FIRST_LETTER = regex.compile(r"^([\p{P}\s]*)(\p{L})")


def restore_case(output: str, source: str, common: Collection[str]) -> str:
    """For a model that lowercases: each word as the source writes it."""
    if source.isupper() and sum(map(str.isalpha, source)) > 3:
        return output.upper()
    first, *others = WORD.findall(source) or [""]
    forms = {"i": "I"} if not source.islower() else {}
    if first.lower() not in common:  # a common word has its capital from its place alone
        forms[first.lower()] = first
    forms |= {word.lower(): word for word in sorted(others)}  # of "IT" and "it", the latter
    return str(WORD.sub(lambda word: forms.get(word[0], word[0]), output))


def match_edges(output: str, source: str) -> str:
    """Capitals, and a mark at the end, only where the source has them."""
    start = FIRST_LETTER.match(source)
    if not start or start[2].isupper():
        output = FIRST_LETTER.sub(lambda match: match[1] + match[2].upper(), output)
    elif source.islower():
        output = output.lower()
    ending, own = ENDING.search(source), ENDING.search(output)
    if CLOSED_ENDING.search(output) or (not ending and CLOSED_ENDING.search(source)):
        return output
    bare = output[: own.start()] if own else output
    if not ending:
        return bare
    # A question may become a request, and a request a question.
    turned = own and own[2][-1] in ".?" and ending[2][-1] in ".?!" and own[2][-1] not in ending[2]
    return bare + ending[1] + (own if own and turned else ending)[2]


def straight_quotes(text: str, source: str) -> str:
    """Models know these best. German quotes stay, as they could not be told apart again."""
    return text if text.isascii() or "\u201e" in source else text.translate(STRAIGHT_QUOTES)


def match_quotes(output: str, source: str) -> str:
    """Typographic quotes and apostrophes, where the source has only those."""
    if source.isascii() or straight_quotes(source, source) == source:
        return output
    for straight, opening, closing in ("'\u2018\u2019", '"\u201c\u201d'):
        if straight not in source:
            output = regex.sub(rf"(?<![^\s(\[\u2014\"\u2018]){straight}", opening, output)
            output = output.replace(straight, closing)
    return output
