"""CSV files that are safe to open in a spreadsheet."""

import csv
from collections.abc import Iterable
from pathlib import Path

from recast.core.records import Json


def as_text(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula; a leading apostrophe keeps it text."""
    cell = " ".join(map(str, cell)) if isinstance(cell, list) else cell
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(tuple("=+-@\t\r")) else cell


def write_rows(path: Path, rows: Iterable[Iterable[object]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8-sig", newline="") as stream:
        csv.writer(stream).writerows(map(as_text, row) for row in rows)


def write_csv(path: Path, rows: Iterable[Json]) -> None:
    """The first row's keys are the header."""
    write_rows(
        path, (line for number, row in enumerate(rows) for line in ([row.values()] if number else [row, row.values()]))
    )
