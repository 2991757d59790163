"""The task of a schema that has no rule: its records wait for a reviewer."""

from collections.abc import Iterator

from recast.annotation.records import WAITING, Record
from recast.dataset.manifest import USUAL_BACKGROUND, Manifest
from recast.schemas.task_schema import TaskSchema
from recast.tasks.abilities import Drawing
from recast.tasks.task import Annotator, Item, Task


def _without_labels(item: Item) -> Record:
    record = item.record([])
    record.info[WAITING] = True
    return record


def _advice(about: Manifest) -> Iterator[str]:
    if not about.counts.reviewed and not about.counts.labels:
        yield "the schema has no rule, so the records wait for labels from `recast review`, `sample` or `ask`"


def blank_task(schema: TaskSchema) -> Task:
    """A task that divides texts into tokens, and labels nothing."""
    background = (schema.asking.otherwise,) if schema.asking.otherwise else USUAL_BACKGROUND
    return Task.of(
        schema, Annotator(annotate=_without_labels, uses="tokens", advice=_advice), Drawing(background=background)
    )


def is_blank(task: Task) -> bool:
    """Is it a task that `blank_task` made?"""
    return task.annotator.annotate is _without_labels
