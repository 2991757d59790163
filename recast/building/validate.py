"""`validate`: the schema's checks, and the task's own."""

import logging
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from recast.annotation.records import WAITING
from recast.building.validate_tools import tool_findings
from recast.core.display import Drawn
from recast.core.errors import DataError, InputError, unknown_name
from recast.core.findings import ERRORS, WARNINGS, Finding
from recast.dataset.folder import Dataset
from recast.dataset.validation import dataset_findings
from recast.schemas.task_schema import TaskSchema
from recast.sources.tools.finding import tool_files
from recast.tasks.abilities import Checks
from recast.tasks.registry import builtin_tasks, load_task, task_of
from recast.tasks.task import Task

logger = logging.getLogger(__name__)

Validated = str | Path | Dataset | Iterable[str | Path]


@dataclass(frozen=True)
class Validation(Drawn):
    """What `validate` found: its errors and warnings, each with a file and a line."""

    findings: list[Finding]

    @property
    def ok(self) -> bool:
        """True if there are at most warnings."""
        return all(finding.severity != "error" for finding in self.findings)


def _task_findings(dataset: Dataset, task: Task | None) -> Iterator[Finding]:
    checks = task and task.ability(Checks)
    if checks:
        yield from checks.check(dataset)
    elif not task and dataset.about.annotator and dataset.about.annotator.checks:
        advice = "install it, or pass its file with --task"
        yield Finding(
            "task-missing", str(dataset.path), 0, f"the task {dataset.schema.name} has checks of its own; {advice}"
        )


def _refuse_unknown_codes(codes: Collection[str], task: Task | None) -> None:
    for code in set(codes) - (ERRORS | WARNINGS).keys():
        known = [*ERRORS, *WARNINGS]
        for one in filter(None, (*builtin_tasks(), task)):
            checks = one.ability(Checks)
            known += checks.findings if checks else ()
        if code not in known:
            raise unknown_name("finding", code, dict.fromkeys(known))


def _paths(dataset: Validated) -> list[Path]:
    if isinstance(dataset, Dataset):
        return [dataset.path]
    paths = [Path(dataset)] if isinstance(dataset, str | Path) else list(map(Path, dataset))
    if not paths:
        raise InputError("name a dataset or some files to validate")
    return paths


def iter_findings(
    dataset: Validated,
    *,
    schema: str | Path | TaskSchema | None = None,
    select: Collection[str] = (),
    ignore: Collection[str] = (),
    task: str | Path | Task | None = None,
    layer: str | None = None,
    encoding: str = "utf-8-sig",
    format: str | None = None,
) -> Iterator[Finding]:
    """The findings that `validate` would list, one at a time, so that a large dataset's need not fit in memory.

    Args:
        dataset, schema, select, ignore, task, layer, encoding, format: as for `validate`.

    Returns:
        An iterator of the findings.
    """
    paths = _paths(dataset)
    files = [] if isinstance(dataset, Dataset) else tool_files(paths, encoding, format)
    named_task = load_task(task) if task else None
    streams: list[Iterable[Finding]] = []
    if files:
        _refuse_unknown_codes([*select, *ignore], named_task)
        rules = schema or (named_task.schema if named_task else None)
        streams.append(tool_findings(files, rules, layer=layer, encoding=encoding))
    elif layer:
        raise InputError(f"{paths[0]}: --layer is for the files of annotation tools, and these are none")
    for path in [] if files else paths:
        opened = Dataset(path, schema=schema or getattr(dataset, "schema", None))
        its_task = named_task or task_of(opened)
        _refuse_unknown_codes([*select, *ignore], its_task)
        streams += [dataset_findings(opened), _task_findings(opened, its_task)]
    findings = chain.from_iterable(streams)
    return (finding for finding in findings if finding.code not in ignore and (not select or finding.code in select))


def validate(
    dataset: Validated,
    *,
    schema: str | Path | TaskSchema | None = None,
    select: Collection[str] = (),
    ignore: Collection[str] = (),
    task: str | Path | Task | None = None,
    layer: str | None = None,
    encoding: str = "utf-8-sig",
    format: str | None = None,
) -> Validation:
    """Check a dataset, a file of records, or an annotation tool's files against a schema.

    Args:
        dataset: a dataset, or one or more files and folders.
        schema: a task's name, a schema file, or brat's annotation.conf. By default a dataset's own; without any, a
            tool's files are checked for faults of their format and for probable slips.
        select, ignore: the codes of the only findings to report, and of those to leave out.
        task: whose own checks to run, if recast cannot find it.
        layer: of a tool's files, as for `import_dataset`. By default the one that fits the schema's kind.
        encoding, format: of a tool's files.

    Returns:
        The findings, each with its file and line.

    Example:
        >>> recast.validate("fixtures/tools/brat", schema="fixtures/tools/letters.toml").ok
        True
    """
    findings = iter_findings(
        dataset, schema=schema, select=select, ignore=ignore, task=task, layer=layer, encoding=encoding, format=format
    )
    return Validation(list(findings))


# What says that records or decisions may be missing from whatever is made of the dataset.
_SIGNS_OF_LOSS = ("count-stale", "file-ignored", "task-missing")


def require_valid(dataset: Dataset, *, tolerate: Collection[str] = ()) -> Counter[str]:
    """Raise DataError unless the dataset is valid, but for the codes in `tolerate`, and has labels.

    Returns how often each warning occurs.
    """
    warnings: Counter[str] = Counter()
    for finding in iter_findings(dataset, ignore=tolerate):
        if finding.severity == "error":
            raise DataError(f"{finding}; the dataset is not valid, and `recast validate` lists all that is wrong")
        warnings[finding.code] += 1
        if finding.code in _SIGNS_OF_LOSS:
            logger.warning("%s", finding)
    if next(dataset.records(), None) is None and dataset.left_out().get(WAITING):
        raise DataError(f"{dataset.path}: every record still waits for a reviewer, so there are no labels yet")
    return warnings
