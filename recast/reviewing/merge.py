"""Bringing other reviewers' corrections, and labelled samples, into a dataset."""

import getpass
import logging
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from recast.annotators.registry import drawing_of
from recast.core.errors import InputError
from recast.core.json_rows import Json
from recast.dataset.agreement import reviewer_agreement
from recast.dataset.corrections import read_decisions
from recast.dataset.decisions import Decision
from recast.dataset.folder import Dataset, open_dataset
from recast.reviewing.returns import Returned, Returns
from recast.reviewing.session import Session
from recast.reviewing.tool_returns import returned_by_annotator
from recast.sources.structured import json_lines
from recast.sources.tools.finding import tool_files

logger = logging.getLogger(__name__)


def _is_log(file: Path) -> bool:
    """Does the file hold decisions, and not records? A log may end in a line that a crash cut short."""
    if not file.is_file():
        raise InputError(f"{file}: holds no annotation tool's files" if file.is_dir() else f"{file}: no such file")
    with file.open("rb") as lines:
        first = next((line for line in lines if line.strip()), b"")
    return not first or (b'"action"' in first and b'"record_id"' in first)


def _logged_decisions(file: Path, task: str) -> list[Decision]:
    decisions = []
    for line, decision in read_decisions(file):
        if decision.task != task:
            raise InputError(f"{file}:{line}: a decision about {decision.task}, but the dataset is {task}")
        decisions.append(decision)
    return decisions


def merge_corrections(
    dataset: str | Path | Dataset,
    files: str | Path | Iterable[str | Path],
    *,
    reviewer: str | None = None,
    encoding: str = "utf-8-sig",
) -> Json:
    """Add to a dataset the decisions that it lacks. If any file is faulty, nothing is added.

    Args:
        dataset: a dataset folder.
        files: other reviewers' `corrections.jsonl`, or samples that someone has labelled: files of records, or an
            annotation tool's files or folders.
        reviewer: who labelled the samples. By default whom a tool's files name, or else your login name.
            Where the files name several, each keeps their own name.
        encoding: of the samples.

    Returns:
        How many decisions were `added`, the reviewers' agreement, and their `conflicts`.
    """
    dataset = open_dataset(dataset)
    paths = [Path(files)] if isinstance(files, str | Path) else list(map(Path, files))
    decisions: list[Decision] = []
    rows: list[Returned] = []
    from_tools = [path for path in paths if path.exists() and tool_files([path], encoding)]
    for file in (path for path in paths if path not in from_tools):
        if _is_log(file):
            decisions += _logged_decisions(file, dataset.schema.name)
        else:
            rows += [Returned(f"{file}:{line}", row) for line, row in json_lines(file, encoding)]
    with closing(Session(dataset, reviewer or getpass.getuser(), {})) as session:
        decisions += Returns(session).decisions(rows) if rows else []
        returned = returned_by_annotator(tool_files(from_tools, encoding), session, encoding) if from_tools else {}
        keys = session.index.number_of
    for annotator, records in returned.items():
        name = (reviewer or annotator) if len(returned) == 1 else (annotator or reviewer)
        with closing(Session(dataset, name or getpass.getuser(), {})) as session:
            decisions += Returns(session).decisions(records)
    new = {decision.id: decision for decision in decisions if decision.id not in dataset.corrections.decisions}
    foreign = {decision.key for decision in new.values()} - keys.keys()
    if foreign:
        logger.warning(
            "%d decided record(s) are not in this dataset; their decisions are kept, but count nowhere", len(foreign)
        )
    dataset.corrections.append(new.values())
    ours = [key for key in dataset.corrections.keys if key in keys]
    agreement = reviewer_agreement(dataset.corrections, drawing_of(dataset).background, ours)
    return {"added": len(new), **agreement.to_json()}
