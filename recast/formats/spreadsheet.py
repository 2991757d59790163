"""CSV files: one row for each target, and the rows of the task's sidecars."""

from collections.abc import Iterator
from pathlib import Path

from recast.core.records import Json, Record
from recast.dataset.folder import Dataset
from recast.formats.sidecars import sidecar_rows
from recast.storage.tables import write_csv


def _target_rows(record: Record) -> Iterator[Json]:
    tokens = record.tokens
    for target in record.targets:
        row: Json = {"id": record.id}
        for n, (start, end) in enumerate(target.spans, 1):
            row |= {f"start{n}": start, f"end{n}": end, f"words{n}": tokens[start:end]}
        yield row | {"label": target.label, "rule": target.info.get("rule", ""), "text": record.text}


def write(dataset: Dataset, folder: Path) -> dict[str, str]:
    sidecars = sidecar_rows(dataset)
    for split in dataset.files:
        write_csv(folder / "data" / f"{split}.csv", (row for r in dataset.records(split) for row in _target_rows(r)))
        for name, rows_in in sidecars.items():
            write_csv(folder / name / f"{split}.csv", rows_in(split))
    return {split: f"data/{split}.csv" for split in dataset.files}
