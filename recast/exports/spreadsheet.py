"""CSV files: one row for each target, and one for each step of a WH path."""

import csv
from collections.abc import Iterable, Iterator
from pathlib import Path

from recast.pipeline.validate import installed_task
from recast.schemas.dataset import Dataset
from recast.schemas.records import Json, Record


def as_text(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula; a leading apostrophe keeps it text."""
    cell = " ".join(map(str, cell)) if isinstance(cell, list) else cell
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(tuple("=+-@\t\r")) else cell


def write_csv(path: Path, rows: Iterable[Json]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8-sig", newline="") as stream:
        writer = csv.writer(stream)
        for number, row in enumerate(rows):
            if not number:
                writer.writerow(map(as_text, row))
            writer.writerow(map(as_text, row.values()))


def _target_rows(record: Record) -> Iterator[Json]:
    tokens = record.tokens
    for target in record.targets:
        row: Json = {"id": record.id}
        for n, (start, end) in enumerate(target.spans, 1):
            row |= {f"start{n}": start, f"end{n}": end, f"words{n}": tokens[start:end]}
        yield row | {"label": target.label, "rule": target.info.get("rule", ""), "text": record.text}


def write(dataset: Dataset, folder: Path) -> dict[str, str]:
    task = installed_task(dataset.schema)
    for name, rows_of in {"data": _target_rows, **(task.sidecars if task else {})}.items():
        for split in dataset.files:
            write_csv(
                folder / name / f"{split}.csv", (row for record in dataset.records(split) for row in rows_of(record))
            )
    return {split: f"data/{split}.csv" for split in dataset.files}
