"""The further files that a task keeps beside its records."""

import logging
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from recast.annotators.registry import task_of
from recast.core.records import Json, Record
from recast.dataset.folder import Dataset
from recast.sources.structured import json_lines

logger = logging.getLogger(__name__)


def sidecar_rows(dataset: Dataset) -> dict[str, Callable[[str], Iterator[Json]]]:
    """For each sidecar, its rows in a split. The task makes them from the corrected records, if it is at hand."""

    def made(rows_of: Callable[[Record], Iterable[Json]], split: str) -> Iterator[Json]:
        return (row for record in dataset.records(split) for row in rows_of(record))

    def stored(name: str, split: str) -> Iterator[Json]:
        file = dataset.folder / name / f"{split}.jsonl"
        return (row for _, row in (json_lines(file, "utf-8") if file.exists() else ()))

    if task := task_of(dataset):
        return {name: partial(made, rows_of) for name, rows_of in task.sidecars.items()}
    names = [Path(name).name for name in dataset.about.annotator.sidecars] if dataset.about.annotator else []
    if names and (dataset.corrections.decisions or dataset.left_out()):
        logger.warning("the task is not at hand, so %s are exported as built, without later changes", ", ".join(names))
    return {name: partial(stored, name) for name in names if name.strip(".")}
