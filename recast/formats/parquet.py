"""Parquet."""

import json
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from typing_extensions import override

from recast.core.errors import InputError, first_line
from recast.core.json_rows import Json, Row
from recast.formats.common.format import LAST_TURN, Format
from recast.formats.common.input_file import InputFile


def _class_name(value: Any, names: list[str]) -> Any:
    if isinstance(value, list):
        return [_class_name(item, names) for item in value]
    return names[value] if isinstance(value, int) and 0 <= value < len(names) else value


def with_class_names(rows: Iterator[Json], features: Json) -> Iterator[Row]:
    """Number the rows, and give integer classes their names. `features` describes the columns, as `datasets` does."""
    names = {}
    for column, feature in features.items():
        inner = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
        if isinstance(inner, dict) and isinstance(inner.get("names"), list):
            names[column] = inner["names"]
    for number, row in enumerate(rows, 1):
        yield number, row | {column: _class_name(row[column], names[column]) for column in names if column in row}


def parquet_rows(path: Path) -> Iterator[Row]:
    """Yield the numbered rows of a Parquet file. Integer classes are named, if `datasets` wrote it."""
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as table:
            described = json.loads((table.schema_arrow.metadata or {}).get(b"huggingface", b"{}"))
            features = described.get("info", {}).get("features", {})
            rows = chain.from_iterable(batch.to_pylist() for batch in table.iter_batches(1024))
            yield from with_class_names(rows, features)
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{path}: not a readable Parquet file ({first_line(error)})") from error


class Parquet(Format):
    """A table in Apache Parquet."""

    suffixes = (".parquet",)
    turn = LAST_TURN

    @override
    def read_rows(self, file: InputFile) -> Iterator[Row]:
        return parquet_rows(file.path)


FORMAT = Parquet
