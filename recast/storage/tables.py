"""CSV files that are safe to open in a spreadsheet."""

import csv
from collections.abc import Iterable, Iterator
from pathlib import Path

from recast.core.json_rows import Json


def as_text(cell: object) -> object:
    """A cell that no spreadsheet will run. Text that starts like a formula gets a leading apostrophe."""
    cell = " ".join(map(str, cell)) if isinstance(cell, list) else cell
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(tuple("=+-@\t\r")) else cell


def write_rows(path: Path, rows: Iterable[Iterable[object]]) -> None:
    """Write CSV with the byte-order mark by which Excel knows UTF-8."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8-sig", newline="") as stream:
        csv.writer(stream).writerows(map(as_text, row) for row in rows)


def _under_header(rows: Iterable[Json]) -> Iterator[Iterable[object]]:
    for number, row in enumerate(rows):
        if number == 0:
            yield row.keys()
        yield row.values()


def write_csv(path: Path, rows: Iterable[Json]) -> None:
    """Write rows that all have the same keys, under a header of those keys."""
    write_rows(path, _under_header(rows))
