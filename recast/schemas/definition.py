"""What a schema says: its labels, constraints, attributes and forbidden patterns. `TaskSchema` also checks them."""

from typing import Any, Literal

from pydantic import Field, field_validator

from recast.core.config import StrictModel

SCHEMA_VERSION = 1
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
    by_word: bool = False
    one_side: bool = False
    phrase_apart: bool = False
    chains: str | None = None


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


class Asking(StrictModel):
    """What a language model is asked, and what follows from its answer. The manual's page on asking has each key."""

    otherwise: str | None = None
    given: bool = False
    phrases: Literal["heads", "words"] | None = None
    transitive: bool = False
    filler: str = ""
    shows: tuple[str, ...] = ()


FOR_ASKING = ("guidelines", "asking")  # The keys of a schema that change none of its annotator's labels.
# The keys that need the slower checks. Most tasks have none of them.
_LABEL_GUIDELINES = Label.model_fields.keys() - {"description", "side", "inverse", "requires", "examples"}
_TASK_GUIDELINES = {"discontinuous", "nesting", "overlapping", "max_leaving", "max_entering", "acyclic"}


class SchemaDefinition(StrictModel):
    """The fields of a `TaskSchema`, which describes them, and what follows from them alone."""

    format_version: int = SCHEMA_VERSION
    name: str = Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]*$")
    kind: Literal["vertex", "edge"]
    description: str = ""
    guidelines: str = ""
    labels: dict[str, Label] = Field(min_length=1)
    constraints: Constraints = Constraints()
    renamed: dict[str, str] = {}
    version: str = Field(default="", coerce_numbers_to_str=True)
    span_labels: dict[str, Label] = {}
    attributes: dict[str, Attribute] = {}
    forbidden: tuple[Forbidden, ...] = ()
    asking: Asking = Asking()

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
