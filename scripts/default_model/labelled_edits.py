"""Reading corpora/edits: what the phrase table makes of sentences, with a label for each edit."""

from typing import NamedTuple

from default_model.corpora import rows_in


class LabelledEdits(NamedTuple):
    source: str
    labels: dict[str, str]  # by the edited sentence


def labelled_edits(split: str) -> list[LabelledEdits]:
    def edited(source: str, start: str, old: str, new: str) -> str:
        return source[: int(start)] + new + source[int(start) + len(old) :]

    found = []
    for source, *fields in rows_in("edits", split)[split]:
        parts = (it.split("|") for it in fields)
        found.append(LabelledEdits(source, {edited(source, *it): label for *it, label in parts}))
    return found
