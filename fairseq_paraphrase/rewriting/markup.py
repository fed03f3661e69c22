"""Markdown and HTML: telling a text's structure from its prose.

Structure is overwritten with line breaks, so that the prose keeps its offsets and no sentence runs
across it. markdown-it finds code blocks, but gives no offsets for anything within a line.
"""

import html

import regex

from fairseq_paraphrase.annotated import AnnotatedText, Span
from fairseq_paraphrase.rewriting.literals import EMOJI, HINT, LINK, LITERAL
from fairseq_paraphrase.words import spaced, words_of

BLOCKS = (
    "p|div|li|[uod]l|d[dt]|h[1-6]|t[dhr]|table|thead|tbody|blockquote|section|article|header|footer"
    "|body|html|head|title|caption|figure|figcaption|summary|details|option|nav|main|form"
)
INLINE = "a|b|i|u|em|strong|span|img|font|small"
BLOCK_TAG = regex.compile(rf"</?({BLOCKS})(?:\s[^<>]{{0,1000}})?>", regex.IGNORECASE)
NO_PROSE = regex.compile(
    r"""
      <(pre|script|style|textarea|svg)\b(?s:.*?)</\1> | <!--(?s:.*?)--> | <[bh]r\s*/?>
    | \A---\r?\n(?:\w+:.*\n)(?s:.*?)^---  # front matter
    | ^[ ]*\[[^\]^\n]+\]:[ ]+\S*[/.\#]\S.*  # the definition of a link
    | ^[ >]*(?:(?:[\-*+]|\d+[.)])[ ]+)?  # a term in bold, with its colon
      (\*\*|__|<b>|<strong>)[^*_<\n]{1,40}(?::(?:\2|</\w+>)|(?:\2|</\w+>):)
    | (?<!\S)__label__\S+
    """,
    regex.VERBOSE | regex.MULTILINE | regex.IGNORECASE,
)
FENCE = regex.compile(
    r"[ >]*(?:(?P<fence>`{3,}|~~~)[\w +#\-]*$|<(?P<tag>pre|script|style)\b[^<>]*>(?!.*</(?P=tag)>)"
    r"(?! \w))"
)
PAIR = regex.compile(
    r"""
      <(?P<tag>[a-zA-Z][\w:\-]*|\d)(?:\s[^<>\n]{0,500})?>(?P<inner>.{1,2000}?)</(?P=tag)>
    | \[(?P<tag>[a-z]{1,8})(?:=[^\]\n]{1,200})?\](?P<inner>.{1,2000}?)\[/(?P=tag)\]
    | \{%-?[ ]*(?P<tag>\w++)[^%\n]{0,200}%\}(?P<inner>.{1,2000}?)\{%-?[ ]*end(?P=tag)[ ]*-?%\}
    | \{\{[\#^](?P<tag>\w++)[^{}\n]{0,200}\}\}(?P<inner>.{1,2000}?)\{\{/(?P=tag)\}\}
    | (?<![\w*~=\\])(?P<tag>\*{1,3}+|_{1,3}+|~~|==(?!=))
      (?P<inner>\S.{0,600}?)(?<=\S)(?P=tag)(?![\w*])
    """,
    regex.VERBOSE,
)
CODE_TAGS = ("code", "kbd", "samp", "tt", "var")
# What stands before or after a sentence without being part of it.
FRINGE = regex.compile(
    rf"(?:^|(?<=[.?!]))(?:[ ]*+(?:{EMOJI}))++|(?:{EMOJI})(?:[ ]*+(?:{EMOJI})){{0,50}}+[ ]*$"
    rf"|^[ ]*<(?P<tag>{INLINE})\b[^<>\n]*>(?!.*</(?P=tag)>)"  # it is closed on a later line
    rf"|^[^<\n]*\K</(?:{INLINE})>[ ]*$|[ ](?:\#+|\{{\#[\w\-]+\}})[ ]*$",
    regex.MULTILINE,
)
OPENER = (
    r"(?i:the|an?|this|i|my|we|our|you|your|it|he|she|they|there|please|hi|hey|hello|thanks"
    r"|how|what|why|when|where|who|which|(?:can|could|do|does|is|are)[ ](?:i|you|it))\b"
)
# A time, a speaker, an addressee, a tag or a section's number before a line's first sentence. Those
# that could also be a subject count only before a word that opens a sentence.
LEAD = regex.compile(
    rf"""
    (?<=^[ >\#*+\-]{{0,8}}(?:\d{{1,3}}[.)][ ])?)
    (?: \[(?:!\w+|[\d:.]+)\][ ]++
      | (?:Q|A|Question|Answer|User|Customer|Agent|Assistant|System|Human|Bot|Speaker)[ \d]*:[ ]++
      | (?:RT[ ])?(?:@\w++(?::[ ]|,?[ ](?=@|{OPENER})))++
      | (?:\[[^\[\]\n]{{1,40}}\]|\d++(?:\.\d++)++\.?)[ ](?=\p{{Lu}})(?={OPENER})
    ){{1,3}}
    """,
    regex.VERBOSE | regex.MULTILINE,
)
# A template's statement, an empty element or a spelled space between two sentences.
BETWEEN = regex.compile(
    r"(?m)(?:^|(?<=\w[.?!]))"
    r"(?: *+(?:\{%[^%\n]*+%\}|\{\{(?:[#/^]|else)[^{}\n]*+\}\}|<\w[^<>\n]*/>|&nbsp;|\\[nrt]))++"
    r"(?= *+(?:\p{Lu}|$))"
)
# A whole sentence in quotes or brackets. A short quotation is protected instead.
QUOTED = regex.compile(
    r'(?m)^ *\K["(\u201c]((?=(?:\S+ ){4})[^"()\u201c\u201d\n]+[.?!])[")\u201d](?= *$)'
)
CELL_EDGE = r"\t|(?<=[.?!] )\|(?= )|(?<= )\|(?= \p{Lu})"  # in a line with no bar at either end
LINE = regex.compile(r"[^\n\r]+")
SENTENCE_END = regex.compile(r"[.?!\u3002](?:\s|$)")
FEWEST_WORDS = 3  # of a cell beside others; a shorter one is a key or a label


class Fences:
    """Follows code blocks through a document that is reworded one line at a time."""

    closing: str | None = None  # of the block that is open

    def protect(self, line: str) -> AnnotatedText:
        """A line of code becomes one span."""
        if self.closing is None:
            if opening := FENCE.match(line):
                self.closing = opening["fence"] or f"</{opening['tag']}>"
            return AnnotatedText(line)
        if self.closing in line:
            self.closing = None
        return AnnotatedText(line, (Span(0, len(line)),) if line else ())


def prose_of(text: str) -> str:
    """The text at its own length, with line breaks in place of all that is structure."""
    if not HINT.search(text) and not QUOTED.match(text):
        return text
    plain = NO_PROSE.sub(blank, without_code_blocks(text))
    plain = BLOCK_TAG.sub(lambda tag: tag[0] if is_mention(tag) else blank(tag), plain)
    lines = (prose_of_line(plain[slice(*line.span())]) for line in LINE.finditer(text))
    return str(LINE.sub(lambda _: next(lines), text))


def blank(match: "regex.Match[str]") -> str:
    return "\n" * len(match[0])


def without_code_blocks(text: str) -> str:
    """Indented lines count as code only in a text that does not begin with one."""
    if not any(sign in text for sign in ("```", "~~~", "\n    ", "\n\t")):
        return text
    from markdown_it import MarkdownIt

    lines = regex.split(r"(?<=\n|\r(?!\n))", text)
    kinds = ("fence",) if text[0].isspace() else ("fence", "code_block")
    for token in MarkdownIt().parse(text):
        if token.type in kinds and token.map:
            for row in range(*token.map):
                lines[row] = "\n" * len(lines[row])
    return "".join(lines)


def is_mention(tag: "regex.Match[str]") -> bool:
    """Whether a tag is talked about, as in "what is <p> for?"."""
    text, (start, end) = tag.string, tag.span()
    paired = f"<{tag[1]}" in text and f"</{tag[1]}>" in text
    around = f"{text[max(0, start - 2) : start]}|{text[end : end + 2]}"
    return not paired and bool(regex.match(r"\w \|(?: \w|[,.?!])", around))


def prose_of_line(line: str) -> str:
    """``line`` already has breaks in place of block tags."""
    marks = list(line)
    # Marks inside an address or a piece of code are no markup.
    shown = LITERAL.sub(lambda it: it[0] if it[0][0] in "<[" else "x" * len(it[0]), line)
    is_row = shown.strip().startswith("|") or shown.strip().endswith("|")
    for cell_edge in regex.finditer(r"\t|(?<!\\)\|" if is_row else CELL_EDGE, shown):
        marks[cell_edge.start()] = "\n"
    shown = "".join("\n" if mark == "\n" else it for mark, it in zip(marks, shown, strict=True))
    for cell in LINE.finditer(shown):
        for start, end in wrappers(shown, *cell.span()):
            marks[start:end] = "\n" * (end - start)
    line = LEAD.sub(blank, BETWEEN.sub(blank, FRINGE.sub(blank, "".join(marks))))
    line = QUOTED.sub(r"\n\1\n", line)
    if sum(any(map(str.isalpha, it)) for it in line.split("\n")) < 2:
        return line
    return str(LINE.sub(lambda it: it[0] if length(it[0]) >= FEWEST_WORDS else blank(it), line))


def wrappers(text: str, start: int, end: int) -> list[tuple[int, int]]:
    """The marks of each pair that holds a sentence or most of the words. Others stay whole."""
    found, whole = [], length(text[start:end])
    for pair in PAIR.finditer(text, start, end):
        words = length(pair["inner"])
        large = 2 * words > whole or SENTENCE_END.search(pair["inner"])
        if words > 1 and large and pair["tag"] not in CODE_TAGS:
            left, right = pair.span("inner")
            found += [(pair.start(), left), (right, pair.end()), *wrappers(text, left, right)]
    return found


def length(text: str) -> int:
    return len(words_of(spaced(visible(text))))


def visible(text: str) -> str:
    """What a reader sees: the words of links and of emphasis, and the characters of entities."""
    if not HINT.search(text):
        return text
    text = regex.sub(LINK, r"\g<inner>", text, flags=regex.VERBOSE)
    return html.unescape(PAIR.sub(lambda pair: visible(pair["inner"]), text))
