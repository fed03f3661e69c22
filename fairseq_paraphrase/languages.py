"""Language codes, and telling English from other text."""

from functools import lru_cache

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.words import ENGLISH_WORDS, words_of

# No other widely written language has these among its common words.
ONLY_ENGLISH = frozenset(
    words_of(
        """the and you your with this that what how why which please where when would could should
        there they from about because does"""
    )
)
LEAST_COMMON = 4  # English words, where only one of them is among those
# In log-probability. Short English lines often seem a little more like some other language.
FOREIGN_MARGIN = 12.0


def language_code(given: str) -> str:
    """The bare code in lower case, so that ``DE`` and ``de-DE`` are ``de``."""
    if given == "en":
        return given
    from langcodes import Language, tag_is_valid  # slow to import

    code = Language.get(given).language if isinstance(given, str) and tag_is_valid(given) else None
    if not code:
        raise InputError(f"language must be a code such as en, de or pt-BR: {given!r}")
    return str(code)


@lru_cache(maxsize=4096)
def language_of(sentence: str, given: str) -> str:
    """``given``, unless that is the default, English, and the sentence clearly is not."""
    words = set(words_of(sentence))
    sure, common = len(words & ONLY_ENGLISH), len(words & (ENGLISH_WORDS | ONLY_ENGLISH))
    if given != "en" or sure > 1 or (sure and common >= max(LEAST_COMMON, len(words) / 2)):
        return given
    import py3langid  # slow to load

    ranking = py3langid.rank(sentence.lower().encode(errors="replace").decode())
    code, best = ranking[0]
    return str(code) if best - dict(ranking)["en"] > FOREIGN_MARGIN else given
