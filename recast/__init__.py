"""Recast NLI corpora and treebanks into probing datasets, validate them, and test that they can be learned.

The names below are the public API. Each is imported on first use, so that `import recast` is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from recast.core.display import draw_with

if TYPE_CHECKING:
    from recast.annotation.examples import Example
    from recast.annotation.records import Record, Rejection
    from recast.annotation.sentence import Phrase, Role, Sentence, Word
    from recast.annotation.targets import Target
    from recast.annotators.whgap.evaluation import evaluate_gap_model
    from recast.annotators.whgap.models import load_gap_model, train_gap_model
    from recast.annotators.whgap.restore import restore_gaps
    from recast.behaviour.behaving import Behaved, behave
    from recast.behaviour.erasure import Erased, erase
    from recast.behaviour.finetuning import Finetuned, finetune
    from recast.building.build import annotate, build
    from recast.building.generate import generate
    from recast.building.schema_checks import SchemaDiff, check_schema, diff_schemas
    from recast.building.search import SearchResult, search
    from recast.building.validate import Validation, iter_findings, validate
    from recast.building.writer import BuildResult
    from recast.core.config import Config
    from recast.core.errors import DataError, InputError, RecastError
    from recast.core.findings import Finding
    from recast.dataset.folder import Dataset
    from recast.dataset.origins import OriginShares, origin_shares
    from recast.dataset.splits import Splitter, SplitterOptions
    from recast.formats import export
    from recast.formats.importing import draft_schema, import_dataset
    from recast.formats.release import Release
    from recast.learning.learn import learn
    from recast.learning.results import Learned
    from recast.models.encoder import Encoded, Encoder, EncoderOptions
    from recast.parsing.parser import Parser, ParserOptions
    from recast.parsing.roles import semantic_roles
    from recast.parsing.roles.training import train_role_model
    from recast.patterns import Graph, Pattern
    from recast.probes.arrays import PooledFeatures, features
    from recast.probes.saved import Probe, load_probe
    from recast.probes.study import Study, probe
    from recast.probes.verdict import Check, check
    from recast.recipes.run import RunResult, run
    from recast.reports.html import report
    from recast.reviewing.merge import merge_corrections
    from recast.reviewing.samples import Sample, sample
    from recast.reviewing.server import review
    from recast.schemas.task_schema import TaskSchema, load_schema
    from recast.scoring.compare import Comparison, compare
    from recast.scoring.score import Score, score
    from recast.storage.cache import cache_sizes, clear_cache
    from recast.tasks.abilities import (
        Balance,
        Checks,
        Drawing,
        Generator,
        Layered,
        Lookups,
        Origins,
        Revising,
        Sidecars,
        Spelling,
    )
    from recast.tasks.documents import Document
    from recast.tasks.generation import GeneratedItems
    from recast.tasks.library import copy_task
    from recast.tasks.negatives import Negatives
    from recast.tasks.options import TaskOptions
    from recast.tasks.registry import load_task, task_names
    from recast.tasks.task import Annotator, Item, Task, token_targets

_MODULES = {
    "tasks.options": "TaskOptions",
    "tasks.registry": "task_names load_task",
    "tasks.abilities": "Balance Origins Checks Drawing Generator Layered Lookups Revising Sidecars Spelling",
    "tasks.task": "Annotator Item token_targets Task",
    "annotators.whgap.evaluation": "evaluate_gap_model",
    "annotators.whgap.models": "train_gap_model load_gap_model",
    "annotators.whgap.restore": "restore_gaps",
    "building.build": "build annotate",
    "building.generate": "generate",
    "building.schema_checks": "check_schema diff_schemas SchemaDiff",
    "building.validate": "Validation iter_findings validate",
    "building.writer": "BuildResult",
    "core.config": "Config",
    "core.errors": "RecastError InputError DataError",
    "annotation.examples": "Example",
    "core.findings": "Finding",
    "annotation.records": "Record Rejection",
    "annotation.targets": "Target",
    "annotation.sentence": "Word Role Phrase Sentence",
    "scoring.compare": "Comparison compare",
    "dataset.folder": "Dataset",
    "scoring.score": "Score score",
    "learning.learn": "learn",
    "learning.results": "Learned",
    "tasks.documents": "Document",
    "dataset.origins": "origin_shares OriginShares",
    "behaviour.behaving": "behave Behaved",
    "tasks.generation": "GeneratedItems",
    "building.search": "search SearchResult",
    "tasks.library": "copy_task",
    "patterns": "Pattern Graph",
    "tasks.negatives": "Negatives",
    "dataset.splits": "SplitterOptions Splitter",
    "models.encoder": "EncoderOptions Encoded Encoder",
    "formats": "export",
    "formats.importing": "draft_schema import_dataset",
    "formats.release": "Release",
    "parsing.parser": "ParserOptions Parser",
    "parsing.roles": "semantic_roles",
    "parsing.roles.training": "train_role_model",
    "probes.arrays": "PooledFeatures features",
    "behaviour.erasure": "Erased erase",
    "behaviour.finetuning": "Finetuned finetune",
    "probes.saved": "Probe load_probe",
    "probes.study": "Study probe",
    "probes.verdict": "Check check",
    "recipes.run": "RunResult run",
    "reports.html": "report",
    "reviewing.merge": "merge_corrections",
    "reviewing.samples": "Sample sample",
    "reviewing.server": "review",
    "schemas.task_schema": "TaskSchema load_schema",
    "storage.cache": "cache_sizes clear_cache",
}
__all__ = [
    "Annotator",
    "Balance",
    "Behaved",
    "BuildResult",
    "Check",
    "Checks",
    "Comparison",
    "Config",
    "DataError",
    "Dataset",
    "Document",
    "Drawing",
    "Encoded",
    "Encoder",
    "EncoderOptions",
    "Erased",
    "Example",
    "Finding",
    "Finetuned",
    "GeneratedItems",
    "Generator",
    "Graph",
    "InputError",
    "Item",
    "Layered",
    "Learned",
    "Lookups",
    "Negatives",
    "OriginShares",
    "Origins",
    "Parser",
    "ParserOptions",
    "Pattern",
    "Phrase",
    "PooledFeatures",
    "Probe",
    "RecastError",
    "Record",
    "Rejection",
    "Release",
    "Revising",
    "Role",
    "RunResult",
    "Sample",
    "SchemaDiff",
    "Score",
    "SearchResult",
    "Sentence",
    "Sidecars",
    "Spelling",
    "Splitter",
    "SplitterOptions",
    "Study",
    "Target",
    "Task",
    "TaskOptions",
    "TaskSchema",
    "Validation",
    "Word",
    "annotate",
    "behave",
    "build",
    "cache_sizes",
    "check",
    "check_schema",
    "clear_cache",
    "compare",
    "copy_task",
    "diff_schemas",
    "draft_schema",
    "erase",
    "evaluate_gap_model",
    "export",
    "features",
    "finetune",
    "generate",
    "import_dataset",
    "iter_findings",
    "learn",
    "load_gap_model",
    "load_probe",
    "load_schema",
    "load_task",
    "merge_corrections",
    "origin_shares",
    "probe",
    "report",
    "restore_gaps",
    "review",
    "run",
    "sample",
    "score",
    "search",
    "semantic_roles",
    "task_names",
    "token_targets",
    "train_gap_model",
    "train_role_model",
    "validate",
]


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names.split():
            return getattr(import_module(f"recast.{module}"), name)
    raise AttributeError(f"module 'recast' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__


def _to_html(thing: object) -> str:
    from recast.reports.notebook import to_html

    return to_html(thing)


draw_with(_to_html)
