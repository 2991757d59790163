"""jiant's edge-probing lines, in the spellings that they come in."""

import re
from collections import Counter
from typing import Any

from recast.annotation.records import Record
from recast.annotation.spans import Span
from recast.annotation.targets import Target
from recast.core.errors import MAX_LINE_LENGTH
from recast.core.json_rows import Json, json_line
from recast.schemas.rules import encoding_problem, shape_problem
from recast.schemas.task_schema import TaskSchema

NO_LABEL = "none"
_EMPTY_LISTS = f"empty list of labels made the label {NO_LABEL}"


def _span(value: Any, changes: Counter[str]) -> Span:
    start, end = value
    if not isinstance(value, list) or not all(
        re.fullmatch(r"-?[0-9]+", str(i)) and abs(int(i)) < MAX_LINE_LENGTH for i in value
    ):
        raise ValueError(f"the span {value!r} is not two integers")
    changes["span written as strings made integers"] += isinstance(start, str) or isinstance(end, str)
    return int(start), int(end)


def _info(row: Json, known: tuple[str, ...]) -> Json:
    """Keys that we have no field for are kept under `info`."""
    return {key: value for key, value in row.items() if key not in (*known, "info")} | dict(row.get("info") or {})


def record_from(row: Json, fallback_id: str, changes: Counter[str]) -> Record:
    """The record that a line stands for. A line that is none raises KeyError, TypeError, ValueError or AttributeError.

    Args:
        row: the line's object.
        fallback_id: for a line that has no id.
        changes: counts what was respelt.
    """
    targets = []
    for target in row["targets"]:
        changes["span renamed span1"] += "span1" not in target
        span1 = _span(target["span1"] if "span1" in target else target["span"], changes)
        span2 = _span(target["span2"], changes) if target.get("span2") is not None else None
        labels = target["label"] if isinstance(target["label"], list) else [target["label"]]
        changes["list of labels made one target each"] += isinstance(target["label"], list) and bool(labels)
        changes[_EMPTY_LISTS] += not labels
        labels = labels or [NO_LABEL]
        targets += [
            Target(span1, str(label), span2, _info(target, ("span", "span1", "span2", "label"))) for label in labels
        ]
    info = _info(row, ("id", "text", "targets"))
    text = " ".join(row["text"].split())
    changes["white space in the text normalised"] += text != row["text"]
    name = row.get("id", info.get("id"))
    changes["id added or made a string"] += not isinstance(row.get("id"), str)
    record = Record(fallback_id if name is None else str(name), text, targets, info)
    written = record.to_json()
    if wrong := shape_problem(written) or encoding_problem(json_line(written)):
        raise ValueError(wrong)
    if type(record.boundary) not in (int, type(None)):
        raise ValueError("bad boundary")
    return record


def drop_empty_lists(record: Record, schema: TaskSchema, changes: Counter[str]) -> None:
    """Drop the targets that had no label, if the schema has no label for them.

    Args:
        record: is changed in place.
        schema: the dataset's.
        changes: has counted the empty lists, and now counts them as dropped.
    """
    if NO_LABEL not in schema.labels and changes[_EMPTY_LISTS]:
        record.targets = [target for target in record.targets if target.label != NO_LABEL]
        changes["target with an empty list of labels dropped"] += changes.pop(_EMPTY_LISTS)
