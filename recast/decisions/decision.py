"""One decision, in a form that outlives the record's id, split and tokens."""

import uuid
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal, NotRequired, Self

from pydantic import Field
from typing_extensions import TypedDict

from recast.annotation.records import END_SPANS, Record
from recast.annotation.spans import Span
from recast.annotation.targets import Target, in_order
from recast.annotation.unknown import Unknown
from recast.core.config import StrictModel
from recast.core.identity import identity_of
from recast.core.json_rows import Json
from recast.evaluation.matching import match

CORRECTIONS_VERSION = 3
OVERLAP = 50  # records that every reviewer decides blind, by default
MAX_NOTE_LENGTH = 2000
RANDOM_QUEUE = "random"
PAIRS_LAYER = {"judging": "pairs"}  # Its decisions say whether a pair is sound, and nothing of any record's labels.
SHORT_HASH = 12  # characters

Action = Literal["accept", "edit", "reject", "undo"]
AuthorKind = Literal["person", "model"]


@dataclass(frozen=True)
class Author:
    """Who makes a decision: a person or a model, with a name."""

    name: str
    kind: AuthorKind = "person"


class TargetRow(TypedDict):
    """A target as `Target.to_json` writes it."""

    span1: Span
    span2: NotRequired[Span]
    label: str
    info: NotRequired[Json]


def target_rows(record: Record) -> tuple[Any, ...]:
    """A record's targets as a decision stores them: in order, and without the notes on how each was found."""
    return tuple(Target.on(one.spans, one.label, one.details).to_json() for one in in_order(record.targets))


class Asked(StrictModel):
    """How a language model was asked about a record.

    Attributes:
        guidelines: a hash of the instructions and the examples.
        settings: those that were sent, such as a temperature.
        examples: how many reviewed records the prompt had.
        withheld: the starts of the keys of those records, and of any others that must leave a sample with them.
        request: a hash of all this and the record's text.
        served: the model that the server named, if that is not the one that was asked for.
    """

    guidelines: str
    settings: Json = {}
    examples: int = 0
    withheld: tuple[str, ...] = ()
    request: str = ""
    served: str = ""

    @property
    def version(self) -> str:
        """A short name for the guidelines and the settings together."""
        return identity_of(self.guidelines, self.settings)[:SHORT_HASH] if self.settings else self.guidelines


class Sight(StrictModel):
    """A record as it was put before an author. The manual's page on reviews describes each field."""

    queue: str = "all"
    within: str = ""
    task: str
    layer: Json | None = None
    annotator: str = ""
    key: str
    record_id: str
    text: str
    boundary: int | None = None
    added: Span | None = None
    automatic: tuple[TargetRow, ...] = ()
    partial: bool = False
    blind: bool = False
    asked: Asked | None = None

    def _record(self, rows: Iterable[TargetRow]) -> Record:
        info = {"boundary": self.boundary, "added": self.added}
        given = {key: value for key, value in info.items() if value}
        return Record(self.record_id, self.text, list(map(Target.from_json, rows)), given)

    @property
    def seen(self) -> Record:
        """The record as the annotator had labelled it then."""
        return self._record(self.automatic)

    @property
    def layer_name(self) -> str:
        """Its task and layer, in words."""
        if self.layer == PAIRS_LAYER:
            return f"the pairs of the task {self.task!r}"
        options = ", ".join(f"{name} {value}" for name, value in (self.layer or {}).items() if value)
        return f"the task {self.task!r}" + (f" with {options}" if options else "")

    def advice_on_merging(self, layer: Json | None) -> str:
        """What to do with its answer, if that came to a dataset of another `layer`."""
        if PAIRS_LAYER in (self.layer, layer):
            return "merge pairs into DATASET/pairs, and records into DATASET"
        return "build the dataset for that again, and merge"

    def in_layer(self, layer: Json | None) -> Self:
        """The same, with this layer if it has not recorded one."""
        return self if self.layer or layer in (None, {}, PAIRS_LAYER) else self.model_copy(update={"layer": layer})

    def is_about(self, task: str, layer: Json | None) -> bool:
        """Whether it belongs to this layer of this task. A layer that is None was not recorded, and so is any."""
        if PAIRS_LAYER in (self.layer, layer):
            return self.task == task and self.layer == layer
        return self.task == task and (self.layer is None or layer is None or self.layer == layer)


class MergedFrom(StrictModel):
    """Hashes of the file from which a decision was merged: of its `path`, of all its `content`, and of the `line`."""

    path: str
    content: str
    line: str


class Decision(Sight):
    """One line of `corrections.jsonl`. The manual's page on reviews describes each field."""

    format_version: int = CORRECTIONS_VERSION
    id: str = Field(default_factory=lambda: uuid.uuid4().hex)
    time: str = Field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="microseconds"))
    reviewer: str
    by: AuthorKind = "person"
    action: Action
    targets: tuple[TargetRow, ...] = ()
    replaces: tuple[str, ...] = ()
    # The entries of the record's `info` that the edits changed, after and before.
    info: Json | None = None
    automatic_info: Json | None = None
    note: str = Field(default="", max_length=MAX_NOTE_LENGTH)
    batch: str = ""
    proposed: bool = False
    merged: MergedFrom | None = None

    @property
    def author(self) -> Author:
        """Who made it."""
        return Author(self.reviewer, self.by)

    @property
    def is_final(self) -> bool:
        """An edit is work in progress until the record is accepted."""
        return self.action in ("accept", "reject")

    @property
    def labels(self) -> set[str]:
        """Every label that it mentions."""
        return {row["label"] for row in (*self.targets, *self.automatic)}

    @property
    def outcome(self) -> Record | None:
        """The record as its author left it, on the tokens that it had then. None if they rejected it."""
        if self.action == "reject":
            return None
        record = self._record(self.targets)
        end_spans = (self.info or {}).get(END_SPANS)
        return record if end_spans is None else record.with_info({END_SPANS: end_spans})

    def to_line(self) -> str:
        """As a line of the log, without the fields that say nothing."""
        silent = {name for name, value in self if not value and name != "layer"}
        unsaid = {name for name, value in self.asked or () if not value}
        return self.model_dump_json(exclude={"asked": unsaid} | dict.fromkeys(silent, True)) + "\n"

    def renamed(self, new_names: Mapping[str, str]) -> Self:
        """The same decision, with the labels called by their present names."""

        def rename(rows: Iterable[TargetRow]) -> tuple[Json, ...]:
            return tuple({**row, "label": new_names.get(row["label"], row["label"])} for row in rows)

        if not new_names or self.labels.isdisjoint(new_names):
            return self
        return self.model_copy(update={"targets": rename(self.targets), "automatic": rename(self.automatic)})

    def undoing(self) -> "Decision":
        """The decision that withdraws this one."""
        named = self.model_dump(include={"reviewer", "by", "task", "layer", "key", "record_id", "text"})
        return Decision(**named, action="undo", replaces=(self.id,))


def comparable(decisions: Sequence[Decision]) -> list[Record | None]:
    """The outcomes of several decisions on one record, without the targets that one of their authors never saw."""
    outcomes = [decision.outcome for decision in decisions]
    for partial in (decision for decision in decisions if decision.partial):
        shown = partial.seen
        shown.targets += map(Target.from_json, partial.targets)
        for number, outcome in enumerate(outcomes):
            if outcome and not decisions[number].partial:
                unseen = frozenset(place.spans for place in match(outcome, shown) if not place.second)
                outcomes[number] = outcome.with_unknown(Unknown(unseen))
    return outcomes
