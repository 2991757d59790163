"""A reviewer's decision, and how it is laid over a record whose tokens may have changed since."""

import uuid
from dataclasses import replace
from datetime import UTC, datetime
from itertools import accumulate
from typing import Literal

from pydantic import Field

from recast.core.config import StrictModel
from recast.core.identity import digest
from recast.core.records import Json, Record, Span, Target
from recast.schemas.task_schema import TaskSchema

CORRECTIONS_VERSION = 1
OVERLAP = 50  # records that every reviewer decides blind, by default


class Unfit(Exception):
    """The decision cannot be laid over this record; the message says why."""


class Mark(StrictModel):
    """A target whose spans count characters of the decision's text."""

    spans: tuple[Span, ...] = Field(min_length=1, max_length=2)
    label: str


class Decision(StrictModel):
    format_version: int = CORRECTIONS_VERSION
    id: str = Field(default_factory=lambda: uuid.uuid4().hex)
    time: str = Field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="microseconds"))
    reviewer: str
    action: Literal["accept", "edit", "reject", "undo"]
    queue: str = "all"
    task: str
    key: str
    record_id: str
    text: str
    added: Span | None = None
    marks: frozenset[Mark] = frozenset()
    automatic: frozenset[Mark] = frozenset()
    replaces: tuple[str, ...] = ()
    # The entries of the record's `info` that the edits changed, after and before.
    info: Json | None = None
    automatic_info: Json | None = None

    @property
    def is_final(self) -> bool:
        """An edit is work in progress until the record is accepted."""
        return self.action in ("accept", "reject")

    def to_line(self) -> str:
        return self.model_dump_json(exclude=None if self.info else {"info", "automatic_info"}) + "\n"

    @property
    def outcome(self) -> frozenset[Mark] | None:
        """What the reviewer left, in letters of the source, so that outcomes compare across tokenisations."""
        return None if self.action == "reject" else frozenset(self.in_source(self.marks))

    def in_source(self, marks: frozenset[Mark]) -> list[Mark]:
        """Those of `marks` that stand on the source's own words, counted in its letters."""
        start, end = self.added or (0, 0)
        added_letters = len(self.text[start:end].replace(" ", ""))

        def position(offset: int, after_added: bool) -> int:
            return offset - self.text.count(" ", 0, offset) - added_letters * after_added

        return [
            Mark(spans=tuple((position(a, a >= end), position(b, a >= end)) for a, b in mark.spans), label=mark.label)
            for mark in marks
            if not any(start <= a < end for a, _ in mark.spans)
        ]


def _added_tokens(record: Record) -> range:
    return range(*record.info.get("added", (0, 0)))


def source_key(record: Record) -> str:
    """Names the source row by its letters and its given label, whatever the tokens, id or split."""
    added, tokens = _added_tokens(record), record.tokens
    cut = record.boundary or len(tokens)
    sides = ("".join(tokens[i] for i in side if i not in added) for side in (range(cut), range(cut, len(tokens))))
    return digest(*sides, record.info.get("label", ""), record.info.get("variant", "")).hex()


def character_span(record: Record, span: Span) -> Span:
    tokens = record.tokens
    start = sum(map(len, tokens[: span[0]])) + span[0]
    return start, start + len(" ".join(tokens[span[0] : span[1]]))


def marks_of(record: Record) -> frozenset[Mark]:
    return frozenset(
        Mark(spans=tuple(character_span(record, span) for span in target.spans), label=target.label)
        for target in record.targets
    )


def lay_over(record: Record, decision: Decision, marks: frozenset[Mark], schema: TaskSchema) -> Record:
    """The record with `marks` as its targets."""
    added = _added_tokens(record)
    if record.text.replace(" ", "") == decision.text.replace(" ", ""):
        added, decision = range(0), decision.model_copy(update={"added": None})
    elif len(decision.in_source(marks ^ decision.automatic)) < len(marks ^ decision.automatic):
        raise Unfit("it changed the labels of added words that are no longer there")
    kept = [(i, len(token)) for i, token in enumerate(record.tokens) if i not in added]
    ends = accumulate(width for _, width in kept)
    extents = {i: (end - width, end) for (i, width), end in zip(kept, ends)}
    place = _label_tokens if schema.constraints.every_token and schema.constraints.max_width == 1 else _match_spans
    earlier = {(target.spans, target.label): target for target in record.targets}
    targets = [target for target in record.targets if target.span1[0] in added]
    for spans, label in place(decision.in_source(marks), extents):
        corrected = Target(spans[0], label, spans[1] if len(spans) > 1 else None, {"rule": "reviewer"})
        targets.append(earlier.get((spans, label), corrected))
    return replace(record, targets=sorted(targets, key=lambda target: (target.spans, target.label)))


def _label_tokens(marks: list[Mark], extents: dict[int, Span]) -> set[tuple[tuple[Span, ...], str]]:
    """Each token takes the labels of the letters that it covers; the schema then refuses a token with two."""
    token_of = [token for token, extent in extents.items() for _ in range(*extent)]
    return {(((t, t + 1),), mark.label) for mark in marks for t in token_of[slice(*mark.spans[0])]}


def _match_spans(marks: list[Mark], extents: dict[int, Span]) -> set[tuple[tuple[Span, ...], str]]:
    starts = {start: token for token, (start, _) in extents.items()}
    ends = {end: token + 1 for token, (_, end) in extents.items()}
    if any(a not in starts or b not in ends for mark in marks for a, b in mark.spans):
        raise Unfit("a span's end now falls inside a token")
    return {(tuple((starts[a], ends[b]) for a, b in mark.spans), mark.label) for mark in marks}
