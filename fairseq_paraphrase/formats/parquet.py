"""Parquet, through pyarrow, in batches of rows. A Parquet file's columns keep their types."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats.dataset import (
    Dataset,
    Destination,
    Reading,
    of_objects,
    refuse_repeated_names,
)
from fairseq_paraphrase.formats.jsonl import Number, to_cell
from fairseq_paraphrase.formats.text import opened

BATCH = 10_000  # rows


@contextmanager
def parquet_file(path: Path) -> Iterator[Any]:
    import pyarrow.parquet  # slow to import

    with opened(path) as file:
        try:
            found = pyarrow.parquet.ParquetFile(file, pre_buffer=False, buffer_size=2**20)
            if len(set(names := found.schema_arrow.names)) < len(names):
                raise ValueError("two columns have one name")
            yield found
        except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
            raise InputError(f"{path}: is not a readable Parquet file ({error!r:.120})") from None


def objects_of(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    with parquet_file(path) as file:
        batches = file.iter_batches(BATCH, use_threads=False)
        yield from enumerate(chain.from_iterable(it.to_pylist() for it in batches), 1)


def read(path: Path, reading: Reading) -> Dataset:
    data = of_objects(path, partial(objects_of, path), reading.column)
    with parquet_file(path) as file:
        data.unit, data.writers = "row", {".parquet": partial(write, given=file.schema_arrow)}
    return data


def write(data: Dataset, out: Destination, given: Any = None) -> None:
    """``given`` is the schema of the first columns. A first pass finds the others' types."""
    import pyarrow.parquet

    refuse_repeated_names(data, out)
    fields = list(given or ())
    if fields and pyarrow.types.is_dictionary(kind := fields[data.column].type):
        fields[data.column] = fields[data.column].with_type(kind.value_type)  # new texts need room
    found = [pyarrow.field(name, pyarrow.null()) for name in data.names[len(fields) :]]
    for batch in batches(data):
        found = list(map(widened, found, batch[len(fields) :]))
    schema = pyarrow.schema(fields + found, given.metadata if given else None)
    with pyarrow.parquet.ParquetWriter(out.file.buffer, schema) as writer:
        for batch in batches(data):
            columns = zip(schema, batch, strict=True)
            writer.write_batch(pyarrow.record_batch([array(*it) for it in columns], schema))


def batches(data: Dataset) -> Iterator[list[list[Any]]]:
    """The values of each column."""
    rows = data.rows()
    while batch := list(islice(rows, BATCH)):
        yield [[row.values.get(column) for row in batch] for column in range(len(data.names))]


def widened(field: Any, values: list[Any]) -> Any:
    """With a type that holds these values too: text, if their types are mixed."""
    import pyarrow

    try:
        own = field.with_type(pyarrow.array(map(native, values)).type)
        schemas = [pyarrow.schema([field]), pyarrow.schema([own])]
        wider = pyarrow.unify_schemas(schemas, promote_options="permissive")[0]
        if "struct<>" not in str(wider.type):  # which Parquet lacks
            return wider
    except (pyarrow.ArrowException, OverflowError, UnicodeError):
        pass
    return field.with_type(pyarrow.string())


def array(field: Any, values: list[Any]) -> Any:
    import pyarrow

    convert = to_cell if field.type == pyarrow.string() else native
    return pyarrow.array([it if it is None else convert(it) for it in values], field.type)


def native(value: Any) -> Any:
    """With JSON's numbers as Python's."""
    if isinstance(value, dict):
        return {key: native(member) for key, member in value.items()}
    if isinstance(value, list):
        return list(map(native, value))
    return json.loads(value) if isinstance(value, Number) else value
