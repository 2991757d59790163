"""Records, findings and results in a notebook."""

from collections.abc import Sequence
from html import escape
from typing import Any

from recast.annotation.records import Record
from recast.behaviour.results import BehaviourResult, Erasure
from recast.building.search import SearchResult
from recast.building.validate import Validation
from recast.core.findings import Finding
from recast.dataset.probe_results import CheckResult, StudyResult
from recast.reports.behaviour_tables import behaviour_tables, describe_erasure, single_erasure_tables
from recast.reports.gathering import short_names
from recast.reports.matches import matches_html
from recast.reports.probe_tables import check_table, study_tables
from recast.reports.scoring import score_lines, score_tables
from recast.reports.summary import behaviour_findings
from recast.reports.table import ResultTable
from recast.reports.views import record_view, render
from recast.schemas.task_schema import TaskSchema
from recast.scoring.score import Score
from recast.tasks.abilities import Drawing
from recast.tasks.registry import builtin_tasks

SHOWN_FINDINGS = 50
Shown = tuple[list[str], list[ResultTable]]  # lines of text, and the tables below them


def _likely_task(record: Record) -> tuple[TaskSchema, Drawing]:
    """The schema and drawing of a record's task. A record does not know its task, but its labels mostly tell."""
    labels = {target.label for target in record.targets}
    kind = "edge" if any(target.span2 for target in record.targets) else "vertex"
    fitting = [task for task in builtin_tasks() if task.schema.kind == kind and labels <= task.schema.labels.keys()]
    if task := min(fitting, key=lambda task: len(task.schema.labels), default=None):
        return task.schema, task.drawing
    return TaskSchema.model_validate({"name": "own", "kind": kind, "labels": sorted(labels)}), Drawing()


def _record_frame(record: Record) -> str:
    """A record's drawing in an iframe, which keeps its styles and script apart from the notebook's."""
    page = render("record.html", view=record_view(record, *_likely_task(record)))
    style = "width: 100%; height: 240px; border: 0"
    return f'<iframe title="{escape(record.text)}" srcdoc="{escape(page)}" style="{style}"></iframe>'


def _finding_tables(findings: Sequence[Finding]) -> list[ResultTable]:
    rows = [[one.severity, one.code, f"{one.file}:{one.line}", one.message] for one in findings[:SHOWN_FINDINGS]]
    caption = f"{len(rows)} of {len(findings):,} finding(s)"
    return [ResultTable("findings", caption, ["severity", "code", "where", "message"], rows)] if rows else []


def _shown_result(result: StudyResult | CheckResult | BehaviourResult | Erasure) -> Shown:
    if isinstance(result, StudyResult):
        return result.warnings, study_tables(result)
    if isinstance(result, BehaviourResult):
        names = short_names(model.model for model in result.results)
        return [*behaviour_findings(result, names), *result.warnings], behaviour_tables(result, names)
    verdict = f"{result.verdict}: {result.reason}"
    if isinstance(result, CheckResult):
        table = check_table(result)
        return [verdict, *result.warnings], [table] if table else []
    names = short_names([result.model])
    return [verdict, describe_erasure(result, names), *result.warnings], single_erasure_tables(result, names)


def _shown(thing: Any) -> Shown:
    if isinstance(thing, Finding):
        return [], _finding_tables([thing])
    if isinstance(thing, Validation):
        return ["valid" if thing.ok else "not valid"], _finding_tables(thing.findings)
    if isinstance(thing, Score):
        return score_lines(thing), score_tables(thing)
    return _shown_result(thing.result)


def to_html(thing: Any) -> str:
    """What a notebook shows for any `Drawn` object."""
    if isinstance(thing, Record):
        return _record_frame(thing)
    if isinstance(thing, SearchResult):
        return matches_html(thing)
    lines, tables = _shown(thing)
    return render("notebook.html", lines=lines, tables=tables)
