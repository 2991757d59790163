"""A dataset as the corpus that a format writes."""

import logging
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from recast.annotation.records import Record
from recast.core.json_rows import Json
from recast.core.progress import silent
from recast.dataset.folder import Dataset
from recast.dataset.items import items_name, stored_items
from recast.formats.common.corpus import Corpus, Parsing, RowsOfSplit
from recast.formats.jsonl import json_lines
from recast.parsing.normalising import parse_normalised
from recast.parsing.parser import load_parser
from recast.tasks.registry import drawing_of, task_of

logger = logging.getLogger(__name__)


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


def _sidecars(dataset: Dataset) -> dict[str, RowsOfSplit]:
    """For each sidecar, its rows in a split. A generator's test items are one too."""
    sidecars = _task_sidecars(dataset)
    if name := items_name(dataset):
        sidecars[name] = partial(stored_items, dataset)
    return sidecars


def _whole_layer(dataset: Dataset) -> str | None:
    task = task_of(dataset)
    is_balanced = dataset.about.annotator and dataset.about.annotator.balance
    if not task or not task.annotator.keeps_splits:
        return None
    if task.annotator.takes == "features":
        return "features"
    if is_balanced:
        return None
    if task.annotator.takes == "tags":
        return str(dataset.about.options.get("tags") or "upos")
    return "dependencies" if task.annotator.takes == "dependencies" else None


def _english_parser() -> Parsing:
    parser = load_parser(pretokenized=True)
    parser.prepare(silent)
    described = parser.describe()
    return Parsing(f"{described.get('name')} {described.get('version')}", partial(parse_normalised, parser))


def corpus_of(dataset: Dataset) -> Corpus:
    """The dataset's records, with their corrections, as its selection leaves them."""
    return Corpus(
        schema=dataset.schema,
        splits=list(dataset.files),
        records=dataset.records,
        background=drawing_of(dataset).background,
        sidecars=_sidecars(dataset),
        origin_of=dataset.about.origins.of,
        whole_layer=_whole_layer(dataset),
        load_parser=_english_parser if dataset.about.is_english else None,
    )
