"""Recast NLI corpora and treebanks into probing datasets, validate them, and test that they can be learned.

The names below are the public API. Each is imported on first use, so that `import recast` is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from recast.annotators.registry import load_task, task_names
    from recast.annotators.task import Item, Task, token_targets
    from recast.exports import export
    from recast.gaps.evaluation import evaluate_gap_model
    from recast.gaps.models import load_gap_model, train_gap_model
    from recast.gaps.restore import restore_gaps
    from recast.parsing.roles import semantic_roles
    from recast.parsing.sentence import Sentence, Word
    from recast.pipeline.build import BuildResult, annotate, build
    from recast.pipeline.compare import Comparison, compare
    from recast.pipeline.importing import draft_schema, import_dataset
    from recast.pipeline.validate import Validation, iter_findings, validate
    from recast.probes.study import Study, probe
    from recast.probes.verdict import Check, check
    from recast.recipes import RunResult, run
    from recast.reports.html import report
    from recast.reviewing.merge import merge_corrections
    from recast.reviewing.server import review
    from recast.schemas.dataset import Dataset
    from recast.schemas.errors import DataError, InputError, RecastError
    from recast.schemas.findings import Finding
    from recast.schemas.records import Record, Rejection, Target
    from recast.schemas.task_schema import TaskSchema, load_schema
    from recast.sources.examples import Example
    from recast.storage.cache import cache_sizes, clear_cache

_MODULES = {
    "annotators.registry": "load_task task_names",
    "annotators.task": "Item Task token_targets",
    "exports": "export",
    "gaps.evaluation": "evaluate_gap_model",
    "gaps.models": "load_gap_model train_gap_model",
    "gaps.restore": "restore_gaps",
    "parsing.roles": "semantic_roles",
    "parsing.sentence": "Sentence Word",
    "pipeline.build": "BuildResult annotate build",
    "pipeline.compare": "Comparison compare",
    "pipeline.importing": "draft_schema import_dataset",
    "pipeline.validate": "Validation iter_findings validate",
    "probes.study": "Study probe",
    "probes.verdict": "Check check",
    "recipes": "RunResult run",
    "reports.html": "report",
    "reviewing.merge": "merge_corrections",
    "reviewing.server": "review",
    "schemas.dataset": "Dataset",
    "schemas.errors": "DataError InputError RecastError",
    "schemas.findings": "Finding",
    "schemas.records": "Record Rejection Target",
    "schemas.task_schema": "TaskSchema load_schema",
    "sources.examples": "Example",
    "storage.cache": "cache_sizes clear_cache",
}

__all__ = [
    "BuildResult",
    "Check",
    "Comparison",
    "DataError",
    "Dataset",
    "Example",
    "Finding",
    "InputError",
    "Item",
    "RecastError",
    "Record",
    "Rejection",
    "RunResult",
    "Sentence",
    "Study",
    "Target",
    "Task",
    "TaskSchema",
    "Validation",
    "Word",
    "annotate",
    "build",
    "cache_sizes",
    "check",
    "clear_cache",
    "compare",
    "draft_schema",
    "evaluate_gap_model",
    "export",
    "import_dataset",
    "iter_findings",
    "load_gap_model",
    "load_schema",
    "load_task",
    "merge_corrections",
    "probe",
    "report",
    "restore_gaps",
    "review",
    "run",
    "semantic_roles",
    "task_names",
    "token_targets",
    "train_gap_model",
    "validate",
]


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names.split():
            return getattr(import_module(f"recast.{module}"), name)
    raise AttributeError(f"module 'recast' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
