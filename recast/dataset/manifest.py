"""`manifest.json`: what a dataset is, and what made it."""

from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Literal, get_args

from pydantic import ConfigDict, Field, ValidationError

from recast.annotation.targets import Target
from recast.core.config import Results
from recast.core.errors import InputError, describe, require_version
from recast.core.identity import identity_of
from recast.core.json_rows import Json
from recast.dataset.selection import Selection
from recast.migrations.datasets import upgrade_manifest
from recast.storage.reading import read_settings

DATASET_VERSION = 2
MANIFEST_FILE = "manifest.json"
Origin = Literal["source", "rule", "model", "generator", "reviewer"]
ORIGINS: tuple[str, ...] = get_args(Origin)
UNSTATED = "unstated"
UNKNOWN_LANGUAGE = "und"
USUAL_BACKGROUND = ("none", "other", "O")
# The options that choose among the annotator's labels, or say where it runs, and change none of them.
_NOT_OF_THE_ANNOTATOR = ("split", "limit", "balance", "holdout", "keep", "device", "dtype", *Selection.model_fields)
_NOT_OF_THE_ANNOTATOR += ("pairs", "unimorph")


class Counts(Results):
    """What a build counted. `notes` counts what annotators left out. A task's own tallies are further keys."""

    model_config = ConfigDict(extra="allow")

    rows: int = 0
    records: int = 0
    rejected: int = 0
    flagged: int = 0
    reviewed: int = 0
    splits: dict[str, int] = {}
    labels: dict[str, int] = {}
    rejections: dict[str, int] = {}
    flags: dict[str, int] = {}
    origins: dict[str, int] = {}
    notes: dict[str, int] = {}


class OriginNote(Results):
    """The origin of the targets that do not state their own: by their rule, or else the `default`.

    A key of `by_rule` may hold * for any text.
    """

    default: str = UNSTATED
    by_rule: dict[str, str] = {}

    def of(self, target: Target) -> str:
        """The origin of a target."""
        rule = target.rule
        stated = target.origin
        if rule == "reviewer":
            return "reviewer"
        if stated is not None and stated in ORIGINS:
            return stated
        for pattern, origin in self.by_rule.items() if rule else ():
            if fnmatchcase(rule, pattern):
                return origin
        return self.default


class AnnotatorNote(Results):
    """What made a dataset's labels.

    `code` is a hash of the task's code. `models` describes each model that had a hand in the labels, by name.
    `balance` has the keys within which the labels were balanced, and `patterns` the whole of a task made of patterns.
    """

    identity: str = ""
    code: str = ""
    installed: bool = True
    checks: bool = False
    sidecars: list[str] = []
    models: dict[str, Json] = {}
    balance: list[str] = []
    patterns: Json | None = None


class Manifest(Results):
    """What `manifest.json` holds.

    given_splits: those that recast did not draw, because the source or --holdout made them.
    held_out: for each split that is held out by a named word, that word's key and its values there.
    all_automatic: whether the annotator's labels are known to be automatic, even if `origins` does not say how.
    languages: of the texts, as in ["de"]. "und" is one that is not English, and that nobody named.
    items: what a generator or `build --pairs` wrote beside its records, for `behave`.
    agreement: that of the annotators of imported files.
    layer: the options that change the task's question, if it has any.
    background: the labels that mark nothing.
    sentences_once: whether the targets of a sentence that stands in several pairs are kept in only one.
    copied: whether `import` made it from another dataset, whose sources and annotator these are.
    older_decisions: notes that `recast.migrations` keeps for itself.
    """

    format_version: int = DATASET_VERSION
    recast_version: str = ""
    task: str = ""
    sources: list[Json] = []
    parser: Json | None = None
    annotator: AnnotatorNote | None = None
    imported: dict[str, int] | None = None
    generated: Json | None = None
    items: Json | None = None
    agreement: Json | None = None
    origins: OriginNote = OriginNote()
    all_automatic: bool = Field(default=False, exclude=True)
    languages: list[str] = ["en"]
    layer: Json | None = None
    background: list[str] = list(USUAL_BACKGROUND)
    sentences_once: bool = False
    copied: bool = False
    older_decisions: Json | None = None
    seed: int = 0
    options: Json = {}
    given_splits: list[str] = []
    held_out: dict[str, dict[str, list[str]]] | None = None
    counts: Counts = Counts()
    task_schema: Json | None = Field(default=None, alias="schema")

    @property
    def is_english(self) -> bool:
        """Whether English is the only language of the texts."""
        return self.languages == ["en"]

    @cached_property
    def filters(self) -> Selection:
        """The records that the build left out as doubtful."""
        return Selection.pick(self.options)

    @cached_property
    def annotator_hash(self) -> str:
        """A hash of the annotator and its sources. While it stays the same, so do the texts that have a record."""
        sources = [{key: value for key, value in source.items() if key != "name"} for source in self.sources]
        options = {name: value for name, value in self.options.items() if name not in _NOT_OF_THE_ANNOTATOR}
        return identity_of(self.annotator and self.annotator.code, sources, options)[:16]

    def to_json(self) -> Json:
        """As it is stored."""
        optional = ("annotator", "imported", "generated", "items", "agreement", "layer", "older_decisions", "held_out")
        absent = {name for name in optional if getattr(self, name) is None}
        return self.model_dump(mode="json", by_alias=True, exclude=absent)


def read_manifest(folder: Path) -> tuple[Json, Manifest]:
    """As it stands in the file, and typed. A folder without one has an empty one."""
    if not (file := folder / MANIFEST_FILE).exists():
        return {}, Manifest()
    advice = "restore the file, or make the dataset again with --force, which keeps its corrections"
    try:
        stored = read_settings(file)
    except InputError as error:
        raise InputError(f"{error}; {advice}") from error
    require_version(stored.get("format_version"), tuple(range(1, DATASET_VERSION + 1)), file)
    try:
        return stored, Manifest.model_validate(upgrade_manifest(stored))
    except ValidationError as error:
        raise InputError(f"{file}: {describe(error)}; {advice}") from error
