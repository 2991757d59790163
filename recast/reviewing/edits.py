"""The edits that a reviewer can make to a record."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from recast.core.config import StrictModel
from recast.core.errors import DataError
from recast.core.findings import ERRORS
from recast.core.records import Record, Span, Target
from recast.schemas.rules import record_problems
from recast.schemas.task_schema import TaskSchema


class Refused(DataError):
    """The edit would break the schema."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class Edit(StrictModel):
    """`label` gives `spans` a label, adding the target if it is new. `move` takes the target to `to`."""

    kind: Literal["label", "toggle", "remove", "move"]
    spans: tuple[Span] | tuple[Span, Span]
    label: str = ""
    to: tuple[Span] | tuple[Span, Span] | None = None


def _apply(labels: dict[tuple[Span, ...], list[str]], edit: Edit, schema: TaskSchema) -> None:
    by_token = schema.kind == "vertex" and schema.constraints.max_width == 1 and edit.kind != "move"
    for spans in [((i, i + 1),) for i in range(*edit.spans[0])] if by_token else [edit.spans]:
        if edit.kind in ("remove", "move") and spans not in labels:
            raise Refused("no-target", "there is no target on these words")
        old = labels.pop(spans, [])
        if any(schema.labels[label].inverse for label in old if label in schema.labels):
            labels.pop(spans[::-1], None)
        new = {"label": [edit.label], "toggle": sorted(set(old) ^ {edit.label}), "remove": [], "move": old}[edit.kind]
        place = edit.to if edit.kind == "move" and edit.to else spans
        for label in new:
            labels.setdefault(place, []).append(label)
            if label in schema.labels and (inverse := schema.labels[label].inverse) and place != place[::-1]:
                labels[place[::-1]] = [inverse]


def _in_words(message: str, record: Record) -> str:
    """A validator's message, with words in place of token numbers."""
    message = re.sub(r"^target \d+: | \(the boundary is \d+\)", "", message)
    message = re.sub(
        r"\[(\d+), (\d+)\]", lambda span: f"“{' '.join(record.tokens[int(span[1]) : int(span[2])])}”", message
    )
    message = re.sub(
        r"^\d+ token\(s\) have no label, the first \d+ \((.*)\)",
        r"every word needs a label, so relabel \1 instead",
        message,
    )
    return re.sub(r"span[12] ", "", message).replace("token", "word").replace("the schema", "this task")


def edited(record: Record, edits: Sequence[Edit], schema: TaskSchema) -> Record:
    """An edge's inverse follows it. Raises Refused, with the reason, if the result is not valid."""
    labels: dict[tuple[Span, ...], list[str]] = {}
    for target in record.targets:
        labels.setdefault(target.spans, []).append(target.label)
    for edit in edits:
        if not all(0 <= start < end <= len(record.tokens) for start, end in edit.spans):
            raise Refused("span-range", "the span is empty or lies outside the text")
        _apply(labels, edit, schema)
    targets = [
        Target(spans[0], label, spans[1] if spans[1:] else None) for spans, own in labels.items() for label in own
    ]
    result = replace(record, targets=targets)
    for code, message in record_problems(result.to_json(), schema):
        if code in ERRORS:
            raise Refused(code, _in_words(message, result))
    return result
