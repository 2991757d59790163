"""The further files that a task keeps beside its records."""

import logging
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from recast.annotation.records import Record
from recast.core.json_rows import Json
from recast.dataset.folder import Dataset
from recast.dataset.items import items_name, stored_items
from recast.sources.structured import json_lines
from recast.tasks.registry import task_of

logger = logging.getLogger(__name__)

RowsOfSplit = Callable[[str], Iterator[Json]]


def _made_rows(dataset: Dataset, rows_of: Callable[[Record], Iterable[Json]], split: str) -> Iterator[Json]:
    for record in dataset.records(split):
        yield from rows_of(record)


def _stored_rows(dataset: Dataset, name: str, split: str) -> Iterator[Json]:
    file = dataset.folder / name / f"{split}.jsonl"
    if file.exists():
        yield from (row for _, row in json_lines(file, "utf-8"))


def _task_sidecars(dataset: Dataset) -> dict[str, RowsOfSplit]:
    """The task makes them from the corrected records, if it is at hand."""
    if task := task_of(dataset):
        return {name: partial(_made_rows, dataset, rows_of) for name, rows_of in task.sidecars.items()}
    names = [Path(name).name for name in dataset.about.annotator.sidecars] if dataset.about.annotator else []
    if names and (dataset.corrections.decisions or dataset.left_out()):
        logger.warning("the task is not at hand, so %s are exported as built, without later changes", ", ".join(names))
    return {name: partial(_stored_rows, dataset, name) for name in names if name.strip(".")}


def sidecar_rows(dataset: Dataset) -> dict[str, RowsOfSplit]:
    """For each sidecar, its rows in a split. A generator's test items are one too."""
    sidecars = _task_sidecars(dataset)
    if name := items_name(dataset):
        sidecars[name] = partial(stored_items, dataset)
    return sidecars
