"""`validate`: the schema's checks, and the task's own."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from recast.annotators.registry import load_task, task_names
from recast.annotators.task import Task
from recast.schemas.dataset import Dataset
from recast.schemas.errors import DataError, unknown_name
from recast.schemas.findings import ERRORS, WARNINGS, Finding
from recast.schemas.task_schema import TaskSchema
from recast.schemas.validation import dataset_findings


@dataclass(frozen=True)
class Validation:
    findings: list[Finding]

    @property
    def ok(self) -> bool:
        """True if there are at most warnings."""
        return all(finding.severity != "error" for finding in self.findings)


def installed_task(schema: TaskSchema) -> Task | None:
    """The built-in or installed task of this schema's name, if there is one."""
    return load_task(schema.name) if schema.name in task_names() else None


def iter_findings(
    dataset: str | Path | Dataset,
    *,
    schema: str | Path | TaskSchema | None = None,
    select: Collection[str] = (),
    ignore: Collection[str] = (),
) -> Iterator[Finding]:
    """Stream the findings of a dataset folder or a file of records."""
    for code in (*select, *ignore):
        if code not in ERRORS | WARNINGS:
            raise unknown_name("finding", code, ERRORS | WARNINGS)
    opened = Dataset(
        dataset.path if isinstance(dataset, Dataset) else dataset, schema=schema or getattr(dataset, "schema", None)
    )
    task = installed_task(opened.schema)
    findings = chain(dataset_findings(opened), task.check(opened) if task and task.check else ())
    return (finding for finding in findings if finding.code not in ignore and (not select or finding.code in select))


def validate(
    dataset: str | Path | Dataset,
    *,
    schema: str | Path | TaskSchema | None = None,
    select: Collection[str] = (),
    ignore: Collection[str] = (),
) -> Validation:
    """All the findings of a dataset folder or a file of records."""
    return Validation(list(iter_findings(dataset, schema=schema, select=select, ignore=ignore)))


def require_valid(dataset: Dataset, *, tolerate: Collection[str] = ()) -> None:
    for finding in islice(iter_findings(dataset, select=ERRORS, ignore=tolerate), 1):
        raise DataError(f"{finding}; the dataset is not valid, and `recast validate` lists all that is wrong")
