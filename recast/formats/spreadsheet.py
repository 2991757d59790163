"""CSV files: one row for each target, and the rows of the task's sidecars."""

from collections.abc import Iterator
from pathlib import Path

from recast.annotation.records import Record
from recast.annotation.spans import words_in
from recast.core.json_rows import Json
from recast.dataset.folder import Dataset
from recast.dataset.manifest import OriginNote
from recast.dataset.origins import origin_note
from recast.formats.sidecars import sidecar_rows
from recast.schemas.task_schema import TaskSchema
from recast.storage.tables import write_csv


def _target_rows(record: Record, schema: TaskSchema, origins: OriginNote | None) -> Iterator[Json]:
    tokens = record.tokens
    for target in record.targets:
        row: Json = {"id": record.id}
        for n, ((start, end), parts) in enumerate(zip(target.spans, target.parts), 1):
            row |= {f"start{n}": start, f"end{n}": end, f"words{n}": words_in(parts, tokens).split()}
        row |= {"label": target.label, "rule": target.rule, "text": record.text}
        attributes = target.attributes
        row |= {f"attribute {name}": attributes.get(name, "") for name in schema.attributes}
        yield row | {"origin": origins.of(target)} if origins else row


def write(dataset: Dataset, folder: Path) -> dict[str, str]:
    """A file for each split. Where targets state their own origin, that is a further column."""
    sidecars = sidecar_rows(dataset)
    states_origins = any(target.origin for record in dataset.records() for target in record.targets)
    origins = origin_note(dataset) if states_origins else None
    for split in dataset.files:
        rows = (row for record in dataset.records(split) for row in _target_rows(record, dataset.schema, origins))
        write_csv(folder / "data" / f"{split}.csv", rows)
        for name, rows_in in sidecars.items():
            write_csv(folder / name / f"{split}.csv", rows_in(split))
    return {split: f"data/{split}.csv" for split in dataset.files}
