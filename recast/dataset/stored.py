"""A split's two files: `SPLIT.jsonl`, and `annotation/SPLIT.jsonl`.

The first is the product: the records as the decisions and the selection left them at the last build. Wherever that is
not what the annotator said, the second holds the annotator's own record. Together they give the whole annotation.
"""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from pydantic_core import from_json

from recast.annotation.records import UNKNOWN, Record
from recast.annotation.targets import in_order
from recast.annotation.unknown import NOTHING, Unknown
from recast.core.errors import DataError
from recast.core.json_rows import Json, json_line
from recast.decisions.decision import Decision
from recast.decisions.log import Corrections
from recast.migrations.datasets import OlderForms
from recast.storage.reading import numbered_lines

ANNOTATION_FOLDER = "annotation"
NOT_A_RECORD = (ValueError, KeyError, TypeError, AttributeError, RecursionError)
_LEFT_OUT = "left_out"  # In a line of the annotation: why the split's file lacks the record.
_LEFT_OUT_TARGETS = "left_out_targets"


def annotation_line(automatic: Json, reason: str = "", left_out: Unknown = NOTHING) -> str:
    """A line of `annotation/SPLIT.jsonl`. If the split's file lacks the record, it says why, and what is hidden."""
    head: Json = {_LEFT_OUT: reason, _LEFT_OUT_TARGETS: left_out.to_json()} if reason else {}
    return json_line(head | automatic)


def _restored(line: Record, whole: Record) -> Record:
    """A line of a split's file, with any edits by hand, and with the targets of `whole` that the selection left out."""
    unknown = line.unknown
    if not (unknown.targets or unknown.sentences) or line.text != whole.text:
        return line
    listed = {target.spans for target in line.targets}
    hidden = [target for target in whole.targets if target.spans not in listed and unknown.names(target.spans)]
    restored = line.with_targets(in_order([*line.targets, *hidden])).without_info(UNKNOWN)
    return restored.with_info({UNKNOWN: whole.info[UNKNOWN]}) if UNKNOWN in whole.info else restored


@dataclass(frozen=True, slots=True)
class Stored:
    """One record of the annotation.

    Attributes:
        automatic: all that the annotator said of its text.
        line: the record as the split's file has it, or None if the selection or a decision left it out.
        left_out: the targets that the selection left out.
    """

    split: str
    automatic: Record
    line: Record | None
    left_out: Unknown = NOTHING

    def is_written_with(self, decision: Decision | None) -> bool:
        """Whether the last build wrote this decision into the split's file. A later edit by hand then stands."""
        return bool(decision and self.line and self.line.stamp.get("decision") == decision.id)

    def decided(self, corrections: Corrections, decision: Decision | None) -> Record | None:
        """The whole record as this decision leaves it, before any selection. None if it is a rejection."""
        record = corrections.as_decided(self.automatic, decision)
        if record and self.line and self.is_written_with(decision):
            return _restored(self.line, record)
        return record


class SplitFiles:
    """A reader of one split. It opens the file of the annotation when that is first needed, and must be closed."""

    def __init__(self, split: str, file: Path, older: OlderForms) -> None:
        self.split = split
        self.file = file
        self._older = older
        self._annotation_file = file.parent / ANNOTATION_FOLDER / file.name
        self._stream: BinaryIO | None = None

    def close(self) -> None:
        """Let go of the file."""
        if self._stream:
            self._stream.close()

    def row(self, line: bytes) -> Json:
        """A line of the split's file, as JSON. Raises one of NOT_A_RECORD."""
        return self._older.line(from_json(line))

    def record(self, line: bytes, number: int) -> Record:
        """A line of the split's file, which is its `number`th."""
        try:
            return Record.from_json(self.row(line))
        except NOT_A_RECORD as error:
            raise DataError(f"{self.file}:{number}: not a record; run `recast validate`") from error

    def lines(self) -> Iterator[Record]:
        """The records as the split's file has them."""
        return (self.record(line, number) for number, line in numbered_lines(self.file))

    def _open(self) -> BinaryIO:
        older = self._older.annotation(self.split)
        return older or (self._annotation_file.open("rb") if self._annotation_file.is_file() else io.BytesIO())

    @cached_property
    def _offsets(self) -> tuple[dict[str, int], dict[str, int]]:
        """Where each line of the annotation starts, by id: those that the split's file has too, and the others."""
        self._stream = self._open()
        written: dict[str, int] = {}
        left_out: dict[str, int] = {}
        offset = 0
        for line in self._stream:
            # The id stands before the text, so the rest need not be parsed yet.
            start, has_text, _ = line.partition(b', "text": ')
            if not line.isspace():
                head = self._parsed(start + b"}" if has_text else line)
                (left_out if head.get(_LEFT_OUT) else written)[head["id"]] = offset
            offset += len(line)
        return written, left_out

    def _parsed(self, line: bytes) -> Json:
        try:
            row = from_json(line)
            return row | {"id": row["id"]}
        except NOT_A_RECORD as error:
            raise self._damaged() from error

    def _damaged(self) -> DataError:
        advice = "restore it, or make the dataset again with --force, which keeps its decisions"
        return DataError(f"{self._annotation_file}: is damaged; {advice}")

    def annotation_row(self, record_id: str) -> Json | None:
        """The annotation's line for this record, if it has one."""
        written, left_out = self._offsets
        offset = written.get(record_id, left_out.get(record_id))
        if offset is None or not self._stream:
            return None
        self._stream.seek(offset)
        return self._parsed(self._stream.readline())

    def _automatic(self, row: Json) -> Record:
        try:
            return Record.from_json(row)
        except NOT_A_RECORD as error:
            raise self._damaged() from error

    def stored(self, line: Record) -> Stored:
        """The record of the annotation behind a line of the split's file."""
        row = self.annotation_row(line.id)
        if row is None or row.get(_LEFT_OUT):
            return Stored(self.split, line, line)
        whole = self._automatic(row)
        if whole.key != line.key:  # Its text was edited by hand, so the annotator's record is of another.
            return Stored(self.split, line, line)
        unknown, own = line.unknown, whole.unknown
        left_out = Unknown(unknown.targets - own.targets, unknown.sentences - own.sentences)
        is_decided = line.stamp != whole.stamp
        return Stored(self.split, whole if is_decided else _restored(line, whole), line, left_out)

    @property
    def left_out_ids(self) -> list[str]:
        """The ids of the records that the split's file lacks."""
        return list(self._offsets[1])

    def left_out(self, record_id: str) -> Stored:
        """One of those records."""
        row = self.annotation_row(record_id) or {}
        return Stored(self.split, self._automatic(row), None, Unknown.from_json(row.get(_LEFT_OUT_TARGETS)))

    def all_stored(self) -> Iterator[Stored]:
        """The split's whole annotation. The records that its file lacks come last."""
        yield from map(self.stored, self.lines())
        yield from map(self.left_out, self.left_out_ids)
