"""Addresses, placeholders, code and the like, which are not words of the sentence around them."""

import regex

EMOJI = (
    r"(?=\p{Emoji_Presentation}|\p{Extended_Pictographic}\ufe0f)\X"
    r"|(?<![\w:]):[a-z0-9_+\-]{2,40}:(?!\w)|(?<!\S)(?:[:;]-?[()DP]|<3)(?![\w()])"
)
ADDRESS = r"""
    (?i:\b(?:[a-z]{2,12}://|www\.|mailto:|[a-z0-9\-]{1,63}(?:\.[a-z]{2,24}){1,4}(?::\d+)?(?:/|\?\w)))
    [^\s<>"]*[^\s<>"'.,;:!?)\]*\u2019\u201d]\)?(?<=\([^\s()]*\)|[^)])
  | (?<!\S)(?:~?/|\.{1,2}/|[A-Za-z]:\\|--|\*?\.(?=[A-Za-z]))[\w./\\=\-]*\w
"""
BRACES = r"\{[^{}\n]*+\}"
for _ in range(5):  # ICU messages nest this deep
    BRACES = rf"\{{(?:[^{{}}\n]++|{BRACES})*+\}}"
# These are printf's, and those of template languages and shells.
PLACEHOLDER = r"""
    <%[^\n]{1,200}?%> | %[A-Z_]{2,}%
  | (?<!\d)%(?:\(\w+\)|\d+\$)?[\-+\#0]{0,3}(?:\d+|\*)?(?:\.(?:\d+|\*))?[hlz]{0,2}[a-zA-Z@](?![a-z])
  | (?<!\w)%\d+ | %% | \$\(\w+\) | (?<!\S):[a-z]\w+
"""
# Code in backticks, calls, scoped names, TeX's formulas, and all else that has a backslash.
CODE = r"""
    `{1,2}[^`\n]{1,200}`{1,2}
  | (?<![\w.$])(?=[\w.$]{0,80}?(?:[$_]|\w\.\w|\(\)))[\w.$]{1,80}+\([^()\n]{0,80}\)
  | (?<=\w)(?:::|->)(?=\w)
  | (?<![\w$])\$\$?+[^\s\d$][^$\n]{0,200}+(?<=\S)\$\$?+(?!\w)
  | \\[(\[][^\n]{1,200}?\\[)\]] | \\{1,2}\w+
"""
# A link or an image of Markdown, or an entity of Rasa. What ``inner`` holds is read as text.
LINK = r"""
    !?\[(?P<inner>(?:[^\[\]\n]|\[[^\[\]\n]{0,200}\]){1,200}+)\]
    (?:\((?:[^()\n]|\([^()\n]{0,200}\)){0,500}+\) | \{[^{}\n]{1,500}\} | \[[^\[\]\n]{0,500}\])
"""
TAG = r"</?[^\s<>\d][^<>\n]{0,500}> | </?\d/?>"
SLOT = r"\[\[?[^\s\[\]][^\[\]\n]{0,80}\]\]?"
ENTITY = r"&(?:[A-Za-z][A-Za-z0-9]{1,30}|\#\d{1,7}|\#[xX][0-9A-Fa-f]{1,6});"
PHONE = r"(?:\+\d{1,3}[ ]?)?\(\d{1,5}\)[ .\-]?\d[\d .\-]{3,20}\d"

LITERAL = regex.compile(
    rf"{LINK}|{ADDRESS}|{EMOJI}|[$%\#]?{BRACES}|{PLACEHOLDER}|{CODE}|{TAG}|{SLOT}|{ENTITY}|{PHONE}",
    regex.VERBOSE,
)
# Most texts have none of the characters that a literal needs, and are spared the search.
HINT = regex.compile(r"""[^\p{L}\p{N} ,.?!'"\-]|\.\w|--""")
