"""A number keeps its unit, and a quantity in words stays that quantity."""

from functools import lru_cache

import regex

from fairseq_paraphrase.words import NUMBER_WORDS, words_of

UNITS = frozenset(
    regex.findall(
        r"\S+",
        """% percent percentage dollar cent euro pound pence yen rupee usd eur gbp
        mg g kg gram kilo kilogram ton tonne oz ounce lb mm cm m km meter metre kilometer kilometre
        inch inche ft foot feet yard mile acre ml l liter litre gallon pint cup teaspoon tablespoon
        mph km/h degree °c °f celsiu fahrenheit calorie kcal hz mhz ghz kb mb gb tb mbp
        v volt w watt kw kwh mah px am pm a.m p.m
        second sec minute min hour hr day week month year decade""",
    )
)
# The word after a number, which may be its unit.
MEASURE = regex.compile(
    rf"(\d+|\b(?:{'|'.join(sorted(NUMBER_WORDS))}))[ \u00a0\u202f\-]?(%|°?\p{{L}}+(?:[./]\p{{L}})?)"
)
IN_WORDS = regex.compile(
    r"\b(?:half[ \-](?:a[ \-])?dozen|half|dozens?|twice|thrice|(?:hundred|thousand|[mb]illion)s"
    r"|(?:a|one)[ \-](?:third|quarter|fifth|tenth)|(?:third|quarter|fifth|tenth)s)\b"
)


@lru_cache(maxsize=16)  # the source is asked about for each of its outputs
def quantities_in(text: str) -> list[str]:
    """Sorted, and without the differences that do not matter, such as a plural."""
    text = text.lower().replace("per cent", "percent")
    found = [regex.sub(r"^(?:a|one)\W|\Wa\W|\W", " ", it).strip() for it in IN_WORDS.findall(text)]
    if any(map(str.isdigit, text)) or not NUMBER_WORDS.isdisjoint(words_of(text)):
        measures = ((number, word.removesuffix("s")) for number, word in MEASURE.findall(text))
        found += [f"{n} {unit.replace('percent', '%')}" for n, unit in measures if unit in UNITS]
    return sorted(found)
