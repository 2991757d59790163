"""Label Studio's JSON export, its shorter JSON-MIN, and the files that it syncs to cloud storage."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

from recast.annotation.records import FAULTY, Rejection
from recast.core.json_rows import Json
from recast.formats.common.tools.json_items import line_of, offset, plain_fields, string
from recast.formats.common.tools.offsets import place_spans
from recast.formats.common.tools.texts import Log, ToolRelation, ToolSpan, ToolText, checked_known
from recast.formats.label_studio.names import KNOWN_KEY, NOTE_CONTROL, value_key

_VALUE_KINDS = ("choices", "taxonomy", "textarea", "rating", "number", "datetime")
_NO_LABEL: tuple[str | None] = (None,)
_NOT_ANNOTATED = Rejection("not-annotated", "nobody has annotated it; predictions are not read")
_CANCELLED = Rejection("skipped-in-tool", "its annotator skipped it")
_SHORT_FORM_KEYS = ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time")


def is_list_of_regions(value: Any) -> bool:
    """Whether a value is what JSON-MIN has for a control of labels."""
    return isinstance(value, list) and any(isinstance(one, dict) and {"start", "labels"} <= one.keys() for one in value)


def _as_task(item: Json) -> Json:
    """Any of the three layouts as a task with `data` and `annotations`."""
    if "data" in item:
        return item
    if "result" in item:
        return {"data": item["task"]["data"], "annotations": [item], "id": item["task"].get("id")}
    results = []
    for name, regions in item.items():
        if is_list_of_regions(regions):
            results += [{"type": "labels", "from_name": name, "value": one, "line": line_of(one, 0)} for one in regions]
    data = {key: value for key, value in item.items() if key not in _SHORT_FORM_KEYS}
    is_annotated = results or item.get("annotation_id")
    annotation = {"result": results, "completed_by": item.get("annotator"), "created_at": item.get("created_at")}
    return {"data": data, "annotations": [annotation] if is_annotated else []}


def _text_key(data: Json, results: list[Json]) -> str:
    """A task does not say which of its data was annotated. It is the one that holds what the regions quote."""
    values = [result.get("value") for result in results if isinstance(result, dict)]
    quotes = [value["text"] for value in values if isinstance(value, dict) and isinstance(value.get("text"), str)]
    texts = {key: value for key, value in data.items() if isinstance(value, str) and key != KNOWN_KEY}
    if not texts:
        raise ValueError("its data holds no text")

    def likelihood(key: str) -> tuple[int, bool, int]:
        return sum(quote in texts[key] for quote in quotes), key == "text", len(texts[key])

    return max(texts, key=likelihood)


def _value_text(result: Json) -> str:
    """What a control other than labels says. Several choices are joined by |, and a taxonomy's levels by /."""
    value = result["value"][value_key(result["type"])]
    if not isinstance(value, list):
        return str(value)
    return "|".join("/".join(map(str, one)) if isinstance(one, list) else str(one) for one in value)


class _Results:
    """Reads the results of one annotation into a text."""

    def __init__(self, text: ToolText, results: list[Json], log: Log) -> None:
        self._text = text
        self._results = results
        self._log = log
        self._regions: dict[str, list[ToolSpan]] = {}
        self._seen_ids = {str(result.get("id")) for result in results if isinstance(result, dict)}

    def read(self) -> None:
        """Regions come first, since the other results refer to them."""
        for regions_now in (True, False):
            for result in self._results:
                is_region = isinstance(result, dict) and result.get("type") == "labels"
                if is_region == regions_now:
                    line = line_of(result, self._text.line)
                    with self._log.reading("a result", self._text.file, line):
                        self._read_result(result, result.get("line") or line)
        place_spans(self._text, self._log)

    def _read_result(self, result: Json, line: int) -> None:
        kind = result["type"]
        if kind == "labels":
            self._add_region(result, line)
        elif kind == "relation":
            self._add_relation(result, line)
        elif kind in _VALUE_KINDS:
            self._add_value(result, line)
        else:
            self._log.note(f"result of the kind {kind} left out", self._text.file, line)
            if "start" in result.get("value", ()) and FAULTY not in self._text.flags:
                self._text.flags.append(FAULTY)  # It marks some words, so those are not known to be outside.

    def _add_region(self, result: Json, line: int) -> None:
        value = result["value"]
        stretch = (offset(value["start"]), offset(value["end"]))
        quote = value["text"] if isinstance(value.get("text"), str) else None
        if not isinstance(value.get("labels", []), list):
            raise ValueError("its labels must be a list")
        labels = [string(label, "a label") for label in value.get("labels", [])]
        layer = str(result.get("from_name", "labels"))
        for label in labels or _NO_LABEL:
            span = ToolSpan(layer=layer, label=label, line=line, stretches=[stretch], quote=quote)
            self._text.spans.append(span)
            self._regions.setdefault(str(result.get("id")), []).append(span)

    def _add_value(self, result: Json, line: int) -> None:
        name = string(result["from_name"], "from_name")
        if "start" in result["value"]:
            spans = self._regions.get(str(result.get("id")), [])
            if not spans:
                self._log.note("value on a region without labels left out", self._text.file, line)
            for span in spans:
                span.attributes[name] = _value_text(result)
                span.attribute_lines[name] = line
        elif name == NOTE_CONTROL:
            self._text.comments.append(_value_text(result))
        else:
            self._text.fields[name] = _value_text(result)

    def _add_relation(self, result: Json, line: int) -> None:
        names = [str(result["from_id"]), str(result["to_id"])]
        for name in names:
            if name not in self._seen_ids:
                self._log.fault("annotation-reference", self._text.file, line, f"there is no region {name!r}")
                return
            if name not in self._regions:
                self._log.note("relation left out with its region", self._text.file, line)
                return
        first, second = (self._regions[name][0] for name in names)
        ways = {"right": [(first, second)], "left": [(second, first)], "bi": [(first, second), (second, first)]}
        direction = result.get("direction") or "right"
        if direction not in ways or not isinstance(result.get("labels") or [], list):
            raise ValueError("a relation's direction is right, left or bi, and its labels are a list")
        labels = [string(label, "a label") for label in result.get("labels") or []]
        for source, target in ways[direction]:
            self._text.relations += [
                ToolRelation(label=label, line=line, source=source, target=target) for label in labels or _NO_LABEL
            ]


def _annotator(annotation: Json) -> str:
    user = annotation.get("completed_by")
    if isinstance(user, dict):
        user = user.get("email") or user.get("id")
    return f"user-{user}" if str(user).isdigit() else str(user or "")


def read_task(item: Json, blank: ToolText, log: Log) -> Iterator[ToolText]:
    """A text for each annotation of the task."""
    task = _as_task(item)
    data = task["data"]
    annotations = task.get("annotations") or task.get("completions") or []
    results = chain.from_iterable(annotation.get("result") or () for annotation in annotations)
    key = _text_key(data, list(results))
    blank = replace(blank, text=data[key], name=str(task.get("id") or blank.name))
    if item.keys().isdisjoint(("data", "result")):  # JSON-MIN
        blank.lacks = ("relations", "attributes")
    if KNOWN_KEY in data:
        blank.known = checked_known([json.loads(data[KNOWN_KEY])])
    if not annotations:
        yield replace(blank, skipped=_NOT_ANNOTATED)
    seen: Counter[str] = Counter()
    for annotation in annotations:
        text = replace(blank, spans=[], relations=[], flags=[], comments=[], annotator=_annotator(annotation))
        text.is_curated = bool(annotation.get("ground_truth"))
        text.made = str(annotation.get("created_at") or "")
        text.fields = plain_fields({name: value for name, value in data.items() if name not in (key, KNOWN_KEY)})
        if annotation.get("was_cancelled") or annotation.get("skipped"):
            yield replace(text, skipped=_CANCELLED)
            continue
        seen[text.annotator] += 1
        if seen[text.annotator] > 1:  # Two annotations of one task are two versions, whoever made them.
            text.annotator = f"{text.annotator or 'annotation'} ({seen[text.annotator]})"
        _Results(text, annotation.get("result") or [], log).read()
        yield text
