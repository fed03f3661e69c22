"""Names and jargon, which are protected without being asked for."""

import regex

from fairseq_paraphrase.generators.lexicon import Lexicon
from fairseq_paraphrase.rewriting.spans import Range, merged
from fairseq_paraphrase.words import units_of


def names_in(sentence: str, lexicon: Lexicon) -> list[Range]:
    """Capitalised words inside the sentence, and whatever is too strange for the model."""
    units = units_of(sentence)
    words = [unit for unit in units if unit[0][0].isalpha()]
    # In headlines and shouting, capitals say nothing about names.
    later = [word[0] for word in words[1:] if word[0].lower() in lexicon.common and word[0] != "I"]
    capitals_tell = 2 * sum(word[0].isupper() for word in later) <= len(later)

    def is_name(unit: "regex.Match[str]") -> bool:
        text = unit[0]
        if lexicon.is_strange(text):
            return True
        if not text[0].isupper() or not text[0].isalpha() or text == "I":
            return False
        if unit is words[0]:
            unusual = text.istitle() and lexicon.is_unusual(text)
            return capitals_tell and len(text) > 1 and (text.isupper() or unusual)
        return capitals_tell or (len(text) > 1 and text.isupper() and not sentence.isupper())

    spans = [unit.span() for unit in units if is_name(unit)]
    return merged(sentence, spans, across_spaces=True)
