"""What a task's records may look like: its kind, labels and constraints."""

from functools import cache
from pathlib import Path
from typing import Any, Literal, Self

import tomli_w
from pydantic import Field, ValidationError, field_validator, model_validator

from recast.core.config import StrictModel
from recast.core.errors import InputError, describe, require_version, unknown_name
from recast.core.json_rows import Json
from recast.schemas.json_schema import record_schema
from recast.schemas.mistakes import schema_mistakes
from recast.storage.reading import read_settings

SCHEMA_VERSION = 1
BUILTIN_FOLDER = Path(__file__).parent.parent / "annotators"
Side = Literal["premise", "hypothesis"]


class Label(StrictModel):
    """What a label means, and where it may stand. The manual's page on schemas describes each key."""

    description: str = ""
    side: Side | None = None
    inverse: str | None = None
    requires: tuple[str, ...] = ()
    examples: tuple[str, ...] = ()
    min_width: int | None = Field(default=None, ge=1)
    max_width: int | None = Field(default=None, ge=1)
    min_count: int = Field(default=0, ge=0)
    max_count: int | None = Field(default=None, ge=0)
    # Where one of these three is None, the task's constraints decide.
    discontinuous: bool | None = None
    contains: tuple[str, ...] | None = None
    overlaps: tuple[str, ...] | None = None
    span1_labels: tuple[str, ...] = ()
    span2_labels: tuple[str, ...] = ()
    max_leaving: int | None = Field(default=None, ge=0)
    max_entering: int | None = Field(default=None, ge=0)
    acyclic: bool = False


class Constraints(StrictModel):
    """The rules for all of a task's targets."""

    pair: bool = False
    every_token: bool = False
    min_width: int = Field(default=1, ge=1)
    max_width: int | None = Field(default=None, ge=1)
    span1_side: Side | None = None
    span2_side: Side | None = None
    self_edges: bool = True
    multi_label: bool = False
    discontinuous: bool = False
    nesting: bool = True
    overlapping: bool = True
    max_leaving: int | None = Field(default=None, ge=0)
    max_entering: int | None = Field(default=None, ge=0)
    acyclic: bool = False


class Attribute(StrictModel):
    """Something that a target says besides its label.

    Without `values` any text will do, and without `labels` any target may have it.
    A new target from the review page or a learned annotator takes the `default`.
    """

    description: str = ""
    values: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    required: bool = False
    default: str | None = None


class Forbidden(StrictModel):
    """A pattern that no record may match, and the rule that it stands for, in words."""

    description: str = Field(min_length=1)
    match: str


# The keys that need the slower checks. Most tasks have none of them.
_LABEL_GUIDELINES = Label.model_fields.keys() - {"description", "side", "inverse", "requires", "examples"}
_TASK_GUIDELINES = {"discontinuous", "nesting", "overlapping", "max_leaving", "max_entering", "acyclic"}


class TaskSchema(StrictModel):
    """The labels of a task, and the rules that its records obey.

    Attributes:
        kind: "vertex" if a target is one span, and "edge" if it is two.
        span_labels: in an edge task, the labels of the spans that edges join.
        renamed: from a label's earlier name to its present one.
        version: the user's own name for this state of the schema.
    """

    format_version: int = SCHEMA_VERSION
    name: str = Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]*$")
    kind: Literal["vertex", "edge"]
    description: str = ""
    labels: dict[str, Label] = Field(min_length=1)
    constraints: Constraints = Constraints()
    renamed: dict[str, str] = {}
    version: str = Field(default="", coerce_numbers_to_str=True)
    span_labels: dict[str, Label] = {}
    attributes: dict[str, Attribute] = {}
    forbidden: tuple[Forbidden, ...] = ()

    @field_validator("labels", "span_labels", mode="before")
    @classmethod
    def _expand_shorthand(cls, labels: Any) -> Any:
        if isinstance(labels, list) and all(isinstance(name, str) for name in labels):
            if len(set(labels)) < len(labels):
                raise ValueError("a label is listed twice")
            return {name: {} for name in labels}
        if isinstance(labels, dict):
            return {name: {"description": v} if isinstance(v, str) else v for name, v in labels.items()}
        return labels

    @field_validator("attributes", mode="before")
    @classmethod
    def _expand_lists_of_values(cls, attributes: Any) -> Any:
        if isinstance(attributes, dict):
            return {name: {"values": v} if isinstance(v, list) else v for name, v in attributes.items()}
        return attributes

    @model_validator(mode="after")
    def _refuse_mistakes(self) -> Self:
        if mistakes := list(schema_mistakes(self)):
            raise ValueError("; ".join(mistakes))
        return self

    @property
    def all_labels(self) -> dict[str, Label]:
        """The labels of the targets, and then those of the spans that edges join."""
        return self.labels | self.span_labels

    @property
    def labels_of_spans(self) -> dict[str, Label]:
        """The labels that stand on one span, whatever the kind of task."""
        return self.labels if self.kind == "vertex" else self.span_labels

    @property
    def is_by_token(self) -> bool:
        """Whether each token has a label of its own."""
        return self.constraints.every_token and self.constraints.max_width == 1

    @property
    def has_guidelines(self) -> bool:
        """Whether it has any rule on attributes, parts, nesting, counts, one label's widths, or the graph of edges."""
        if self.attributes or self.span_labels or self.forbidden:
            return True
        if not _TASK_GUIDELINES.isdisjoint(self.constraints.model_fields_set):
            return True
        return any(not _LABEL_GUIDELINES.isdisjoint(label.model_fields_set) for label in self.labels.values())

    def may_be_broken(self, label: Label) -> bool:
        """Whether a span with this label may consist of several stretches."""
        return self.constraints.discontinuous if label.discontinuous is None else label.discontinuous

    def attributes_for(self, label: str) -> dict[str, Attribute]:
        """The attributes that a target with this label may have."""
        return {name: one for name, one in self.attributes.items() if not one.labels or label in one.labels}

    def to_json(self) -> Json:
        """As it is stored, without the keys that have their defaults."""
        return {"format_version": self.format_version, **self.model_dump(mode="json", exclude_defaults=True)}

    def to_toml(self) -> str:
        """As the text of a schema file."""
        return tomli_w.dumps(self.to_json())

    def to_json_schema(self) -> Json:
        """A JSON Schema for one record: shapes, labels, attributes and counts. Only `validate` checks the spans."""
        return record_schema(self)


def parse_schema(settings: Json, where: object) -> TaskSchema:
    """The schema that a file's settings describe. A mistake is an InputError that names `where`."""
    require_version(settings.get("format_version", SCHEMA_VERSION), SCHEMA_VERSION, where)
    try:
        return TaskSchema.model_validate(settings)
    except ValidationError as error:
        raise InputError(f"{where}: {describe(error)}") from error


@cache
def builtin_schemas() -> dict[str, TaskSchema]:
    """Read from beside each annotator, so that naming a schema imports no task."""
    schemas = (parse_schema(read_settings(path), path) for path in sorted(BUILTIN_FOLDER.glob("*/schema.toml")))
    return {schema.name: schema for schema in schemas}


def load_schema(schema: "str | Path | TaskSchema") -> TaskSchema:
    """Read a schema.

    Args:
        schema: a built-in task's name, or a TOML or JSON file.

    Returns:
        The schema. A mistake in the file is an InputError.
    """
    if isinstance(schema, TaskSchema):
        return schema
    if isinstance(schema, str) and schema in builtin_schemas():
        return builtin_schemas()[schema]
    if not Path(schema).suffix:
        raise unknown_name("schema", str(schema), [*builtin_schemas(), "or a .toml or .json file"])
    return parse_schema(read_settings(Path(schema)), schema)
