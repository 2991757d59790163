"""A pandas DataFrame, a `datasets.Dataset` or any iterable of dicts as a source."""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from recast.core.errors import InputError
from recast.core.json_rows import Row
from recast.core.split_names import split_name
from recast.formats.hf.reading import dataset_rows

_LONGEST_NAME = 255  # characters, in most file systems


@dataclass(frozen=True)
class Rows:
    """A source that is in memory: a name for messages, its numbered rows, and its split if it has one."""

    name: str
    rows: Iterator[Row]
    split: str | None = None


def _is(thing: object, module: str, *classes: str) -> bool:
    """Whether a thing is of one of a library's classes. It does not import a library that the caller never used."""
    library = sys.modules.get(module)
    return library is not None and isinstance(thing, tuple(getattr(library, name) for name in classes))


def _frame_rows(frame: Any) -> Iterator[Row]:
    columns = list(map(str, frame.columns))
    if len(set(columns)) < len(columns):
        raise InputError("the DataFrame has two columns of one name; rename one")
    cells = frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)
    return ((number, dict(zip(columns, row))) for number, row in enumerate(cells, 1))


def _dict_rows(rows: Iterable[Any]) -> Iterator[Row]:
    for number, row in enumerate(rows, 1):
        if not isinstance(row, Mapping):
            raise InputError(f"row {number} is a {type(row).__name__}; give all rows as dicts, or all sources as names")
        yield number, {str(key): value for key, value in row.items()}


def _rows_of_split(split: str, part: Any) -> Iterator[Rows]:
    for source in as_sources(part):
        if not isinstance(source, Rows):
            raise InputError("a dict as a source maps each split to its rows; put a single row in a list")
        yield Rows(f"{source.name}:{split}", source.rows, split_name(split))


def _as_rows(thing: Any) -> list[Rows] | None:
    """The rows of a DataFrame, a Dataset or a dict of splits. None for anything else."""
    if _is(thing, "pandas", "DataFrame"):
        return [Rows("DataFrame", _frame_rows(thing))]
    if _is(thing, "datasets", "Dataset", "IterableDataset"):
        return [Rows("Dataset", dataset_rows(thing), split_name(str(thing.split)) if thing.split else None)]
    if isinstance(thing, Mapping):  # A DatasetDict, or a dict of any of these.
        return list(chain.from_iterable(_rows_of_split(str(split), part) for split, part in thing.items()))
    return None


def _is_a_text(name: str) -> bool:
    """Whether it names no file, and looks like a sentence and not like a mistyped path."""
    is_like_a_path = " " not in name or re.search(r"^(hf|nltk):|\.\w{2,10}$|[/\\]", name)
    return (not is_like_a_path or len(name) > _LONGEST_NAME) and not os.path.exists(name)


def as_sources(sources: Any) -> list[str | Path | Rows]:
    """Turn whatever a caller gave as its sources into a flat list of names, paths and rows in memory."""
    if isinstance(sources, str) and _is_a_text(sources):
        advice = "a string names a source, so give texts as rows: [{'text': text} for text in texts]"
        raise InputError(f"{sources[:60]}: no such file or folder; in Python {advice}")
    if isinstance(sources, str | Rows):
        return [sources]
    if isinstance(sources, os.PathLike):
        return [Path(sources)]
    whole = _as_rows(sources)
    if whole is not None:
        return list(whole)
    if not isinstance(sources, Iterable) or isinstance(sources, bytes):
        raise InputError(f"a {type(sources).__name__} is no source; give files, a DataFrame, a Dataset or dicts")
    stream = iter(sources)
    first = list(islice(stream, 1))
    if first and isinstance(first[0], Mapping) and not _is(first[0], "datasets", "DatasetDict"):
        return [Rows("rows", _dict_rows(chain(first, stream)))]
    return list(chain.from_iterable(map(as_sources, chain(first, stream))))
