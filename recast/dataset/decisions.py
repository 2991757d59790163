"""A reviewer's decision, in a form that outlives the record's id, split and tokens."""

import uuid
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Literal

from pydantic import Field

from recast.annotation.records import Record
from recast.annotation.spans import Span
from recast.annotation.targets import ATTRIBUTES, PARTS, Target
from recast.core.config import StrictModel
from recast.core.identity import digest
from recast.core.json_rows import Json

# Version 2 added the fields in _ADDED_FIELDS. A line that uses none of them is still written as version 1.
CORRECTIONS_VERSIONS = (1, 2)
_ADDED_FIELDS = ("details", "note", "within", "batch", "proposed")
OVERLAP = 50  # records that every reviewer decides blind, by default
MAX_NOTE_LENGTH = 2000
RANDOM_QUEUE = "random"
REVIEWER_RULE = "reviewer"
PHRASE_KEY = "span"  # In a target's info: the whole phrase, of which its last span is only the head.
DETAIL_KEYS = (ATTRIBUTES, *PARTS)

Action = Literal["accept", "edit", "reject", "undo"]


class Mark(StrictModel):
    """A target whose spans count characters of the decision's text."""

    spans: tuple[Span, ...] = Field(min_length=1, max_length=2)
    label: str


class Detail(StrictModel):
    """What a target says besides its label: its whole `phrase`, in characters, and the rest of its `info`."""

    mark: Mark
    phrase: Span | None = None
    info: Json = {}


class Decision(StrictModel):
    """One line of `corrections.jsonl`. The manual's page on reviews describes each field."""

    format_version: int = CORRECTIONS_VERSIONS[0]
    id: str = Field(default_factory=lambda: uuid.uuid4().hex)
    time: str = Field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="microseconds"))
    reviewer: str
    action: Action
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
    details: tuple[Detail, ...] = ()
    note: str = Field(default="", max_length=MAX_NOTE_LENGTH)
    within: str = ""
    batch: str = ""
    proposed: bool = False

    @property
    def is_final(self) -> bool:
        """An edit is work in progress until the record is accepted."""
        return self.action in ("accept", "reject")

    @property
    def labels(self) -> set[str]:
        """Every label that it mentions."""
        return {mark.label for mark in self.marks | self.automatic}

    @property
    def outcome(self) -> frozenset[Mark] | None:
        """What the reviewer left, in letters of the source, so that outcomes compare across tokenisations."""
        return None if self.action == "reject" else frozenset(self.in_source(self.marks))

    def in_source(self, marks: Iterable[Mark]) -> list[Mark]:
        """Those of `marks` that stand on the source's own words, counted in its letters."""
        return _in_letters(marks, self.text, self.added)

    def to_line(self) -> str:
        """As a line of the log, in the earliest version of the format that can hold it."""
        unused = {name for name in _ADDED_FIELDS if not getattr(self, name)}
        version = CORRECTIONS_VERSIONS[0] if len(unused) == len(_ADDED_FIELDS) else CORRECTIONS_VERSIONS[1]
        if not self.info:
            unused |= {"info", "automatic_info"}
        return self.model_copy(update={"format_version": version}).model_dump_json(exclude=unused) + "\n"

    def renamed(self, new_names: Mapping[str, str]) -> "Decision":
        """The same decision, with the labels called by their present names."""

        def rename(mark: Mark) -> Mark:
            return Mark(spans=mark.spans, label=new_names.get(mark.label, mark.label))

        if self.labels.isdisjoint(new_names):
            return self
        changes = {
            "marks": frozenset(map(rename, self.marks)),
            "automatic": frozenset(map(rename, self.automatic)),
            "details": tuple(detail.model_copy(update={"mark": rename(detail.mark)}) for detail in self.details),
        }
        return self.model_copy(update=changes)


def _in_letters(marks: Iterable[Mark], text: str, added: Span | None) -> list[Mark]:
    """Count positions without spaces and without the words that recast added, and drop the marks on those words."""
    added_start, added_end = added or (0, 0)
    added_letters = len(text[added_start:added_end].replace(" ", ""))

    def in_letters(span: Span) -> Span:
        start, end = (offset - text.count(" ", 0, offset) for offset in span)
        shift = added_letters if span[0] >= added_end else 0
        return start - shift, end - shift

    return [
        Mark(spans=tuple(map(in_letters, mark.spans)), label=mark.label)
        for mark in marks
        if not any(added_start <= start < added_end for start, _ in mark.spans)
    ]


def added_tokens(record: Record) -> range:
    """The tokens that recast put into the text, and that the source lacks."""
    return range(*record.info.get("added", (0, 0)))


def source_key(record: Record) -> str:
    """A name for the source row, from its letters and its given label, whatever the tokens, id or split."""
    tokens = record.tokens
    cut = record.boundary or len(tokens)
    for index in added_tokens(record):
        if index < len(tokens):
            tokens[index] = ""
    first = "".join(tokens[:cut])
    second = "".join(tokens[cut:])
    return digest(first, second, record.info.get("label", ""), record.info.get("variant", "")).hex()


def character_span(record: Record, span: Span) -> Span:
    """A span of tokens, counted in characters of the record's text."""
    tokens = record.tokens
    start = sum(map(len, tokens[: span[0]])) + span[0]
    return start, start + len(" ".join(tokens[span[0] : span[1]]))


def added_characters(record: Record) -> Span | None:
    """The characters that recast put into the text, if any."""
    return character_span(record, record.info["added"]) if record.info.get("added") else None


def _mark(record: Record, target: Target) -> Mark:
    return Mark(spans=tuple(character_span(record, span) for span in target.spans), label=target.label)


def marks_of(record: Record) -> frozenset[Mark]:
    """The record's targets, in characters of its text."""
    return frozenset(_mark(record, target) for target in record.targets)


def source_marks(record: Record) -> frozenset[Mark]:
    """The record's targets, in letters of its source. They compare with a decision's `outcome`."""
    return frozenset(_in_letters(marks_of(record), record.text, added_characters(record)))


def details_of(record: Record) -> tuple[Detail, ...]:
    """What the record's targets say besides their labels."""
    details = []
    for target in record.targets:
        info = target.details
        phrase = target.phrase
        if phrase:
            del info[PHRASE_KEY]
        if info or phrase:
            characters = character_span(record, phrase) if phrase else None
            details.append(Detail(mark=_mark(record, target), phrase=characters, info=info))
    return tuple(details)
