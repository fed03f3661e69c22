"""Augmenting rows or a pandas DataFrame that a program holds."""

import io
import warnings
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from fairseq_paraphrase.augmenting.augmentation import Augmentation, Reword
from fairseq_paraphrase.augmenting.columns import Choice
from fairseq_paraphrase.augmenting.example import HASHES
from fairseq_paraphrase.augmenting.journal import Journal
from fairseq_paraphrase.augmenting.outcome import Outcome
from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats.dataset import Dataset, of_objects
from fairseq_paraphrase.results import ShortfallWarning
from fairseq_paraphrase.rewriting.request import Request


def augment(
    rows: Any, choice: Choice, balanced: bool, reword: Reword, request: Request, scored: bool
) -> Any:
    """A DataFrame for a DataFrame, and else a list of dictionaries."""
    frame = rows if hasattr(rows, "iloc") and hasattr(rows, "columns") else None
    if frame is not None:
        if not frame.columns.is_unique:
            raise InputError("rows has two columns of one name")
        rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
    if not (objects := objects_in(rows)):
        return [] if frame is None else frame.copy()
    keys = {str(key): key for row in objects for key in row}
    numbered = partial(enumerate, [{str(k): plain(v) for k, v in it.items()} for it in objects], 1)
    data = of_objects(Path("rows"), numbered, next(iter(choice.texts), None))
    job, journal = Augmentation(replace(data, unit="row"), choice, balanced), Journal(io.BytesIO())
    for _ in job.run(reword, request, journal):
        pass
    if shortfall := (outcome := Outcome(job, journal)).shortfall(request.n):
        warnings.warn(shortfall, ShortfallWarning, stacklevel=3)
    result = outcome.dataset(scored)
    names = [keys.get(name, name) for name in result.names]
    if frame is not None:
        return frame_of(result, names, frame)
    return [{names[i]: plain(value) for i, value in it.values.items()} for it in result.rows()]


def objects_in(rows: Any) -> list[Mapping[Any, Any]]:
    objects = list(rows) if hasattr(rows, "__iter__") else [rows]
    for row in objects:
        if not isinstance(row, Mapping):
            advice = 'such as [{"text": "Hello.", "label": "greet"}]'
            raise InputError(f"rows must be a DataFrame or dictionaries, {advice}: {row!r:.80}")
    return objects


def plain(value: Any) -> Any:
    """A copy that shares no list with another row, and has Python's types for numpy's."""
    if hasattr(value, "tolist") and type(value).__module__ == "numpy":
        value = value.tolist()
    if type(value) is dict:
        return {key: plain(member) for key, member in value.items()}
    return type(value)(map(plain, value)) if type(value) in (list, tuple) else value


def frame_of(result: Dataset, names: list[Any], source: Any) -> Any:
    """With a new index. Columns keep their types, and categories gain the new values."""
    import pandas

    rows = [row.values for row in result.rows()]
    frame = pandas.DataFrame(index=range(len(rows)))
    for column, name in enumerate(names):
        values = [plain(row.get(column)) for row in rows]
        kind = source[name].dtype if name in source.columns else None
        if isinstance(kind, pandas.CategoricalDtype):
            known = dict.fromkeys([*kind.categories, *(it for it in values if it is not None)])
            kind = kind if len(known) == len(kind.categories) else "category"
        elif name in HASHES:  # which added rows lack
            kind = object
        frame[name] = pandas.Series(values, dtype=kind)
    return frame
