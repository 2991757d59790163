"""The checks that one record must pass by itself."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from recast.annotation.records import EDITED, END_SPANS, REVIEWED, UNKNOWN, WAITING
from recast.annotation.spans import Parts, Span, width_of
from recast.annotation.targets import PARTS, Target
from recast.annotation.unknown import Unknown
from recast.core.json_rows import Json
from recast.core.text import is_text
from recast.schemas.definition import Label
from recast.schemas.guidelines import guideline_breaches
from recast.schemas.marks import Breach, Marked, Where
from recast.schemas.structures import structure_breaches
from recast.schemas.task_schema import TaskSchema

Problem = tuple[str, str]  # a finding's code, and its message
# The codes that say what a record lacks. A part of a record, such as an example, may have them.
ONLY_OF_THE_WHOLE = ("label-requires", "token-unlabelled", "inverse-missing", "label-too-few")
_ENDS = 2  # of a span
_KEYS_OF_KIND = {"vertex": ("span1",), "edge": ("span1", "span2")}


def shape_problem(row: Any) -> str | None:
    """Why this JSON value is no record at all."""
    if not isinstance(row, dict):
        return "the line is not a JSON object"
    for key, kind, name in (("id", str, "a string"), ("text", str, "a string"), ("targets", list, "a list")):
        if not isinstance(row.get(key), kind):
            return f"{key!r} must be {name}"
    for target in row["targets"]:
        if not isinstance(target, dict) or not isinstance(target.get("info", {}), dict):
            return "each target, and its 'info', must be an object"
    info = row.get("info", {})
    if not isinstance(info, dict):
        return "'info' must be an object"
    return _info_problem(info)


def _info_problem(info: Json) -> str | None:
    for key in ("shares", "flags"):
        items = info.get(key, [])
        if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
            return f"info.{key} must be a list of strings"
    for key in (REVIEWED, EDITED):
        if not _is_stamp(info.get(key, {})):
            return f"info.{key} must be an object that names a decision, and lists the targets that it replaced"
    added = info.get("added", [0, 0])
    if not isinstance(added, list | tuple) or list(map(type, added)) != [int, int]:
        return "info.added must be two integers"
    if UNKNOWN in info and not _is_unknown(info[UNKNOWN]):
        return "info.unknown must list the spans of targets, and of sentences"
    return None


def _is_unknown(stored: Any) -> bool:
    try:
        Unknown.from_json(stored)
    except (TypeError, ValueError):
        return False
    return True


def _is_stamp(stamp: Any) -> bool:
    if not isinstance(stamp, dict) or not isinstance(stamp.get("decision", ""), str):
        return False
    replaced = stamp.get("replaced", [])
    return isinstance(replaced, list) and all(
        isinstance(row, dict) and {"span1", "label"} <= row.keys() for row in replaced
    )


def encoding_problem(line: str) -> str | None:
    """Why no UTF-8 file can hold this line."""
    return None if is_text(line) else "the record holds half of a surrogate pair"


def _is_span(span: Any) -> bool:
    return isinstance(span, list) and len(span) == _ENDS and type(span[0]) is int and type(span[1]) is int


def _are_parts(parts: Any, span: list[int]) -> bool:
    """Whether these are several stretches, in order and apart, from the span's start to its end."""
    if not isinstance(parts, list) or len(parts) <= 1 or not all(map(_is_span, parts)):
        return False
    ends = [end for part in parts for end in part]
    return [ends[0], ends[-1]] == span and all(earlier < later for earlier, later in pairwise(ends))


class _Sound(NamedTuple):
    """A target whose spans are well formed. Its `label` is None if the schema does not know it."""

    position: int
    label: str | None


# For each place in a record, the targets on it. A place is the one or two spans, and then the parts of any in parts.
_Places = dict[tuple[Span | Parts, ...], list[_Sound]]


class _TargetCheck:
    """Checks a list of targets one by one, and keeps the sound ones for the checks of the whole.

    The schema's fields are read once, because a pydantic attribute is slow and a graph has many targets.
    """

    def __init__(self, schema: TaskSchema, length: int, boundary: int | None, *, of_spans: bool = False) -> None:
        rules = schema.constraints
        self._schema = schema
        self._labels = schema.span_labels if of_spans else schema.labels
        self._keys = _KEYS_OF_KIND["vertex" if of_spans else schema.kind]
        self._of_spans = of_spans
        self._length = length
        self._least = rules.min_width
        self._most = rules.max_width
        self._self_edges = rules.self_edges or of_spans
        has_sides = boundary is not None and not of_spans and _has_sides(schema)
        self._boundary = boundary if has_sides else None
        self.places: _Places = {}

    def where(self, position: int) -> Where:
        """The name of the target at this position."""
        return Where("span" if self._of_spans else "target", position)

    def breaches(self, targets: list[Json]) -> Iterator[Breach]:
        """What is wrong with each target by itself, and with the labels of one place."""
        for position, target in enumerate(targets):
            problem = self._span_problem(target) or self._label_problem(position, target)
            if problem:
                where = self.where(position)
                yield Breach(problem[0], f"{where}: {problem[1]}", where)
        for place, sound in self.places.items():
            if len(sound) > 1:
                yield from self._stacking_breaches(place, [one for one in sound if one.label])

    def sound(self, targets: list[Json]) -> dict[int, Json]:
        """The sound targets whose labels are known, by their positions, in their order."""
        positions = sorted(one.position for sound in self.places.values() for one in sound if one.label)
        return {position: targets[position] for position in positions}

    def marked(self, targets: list[Json]) -> list[Marked]:
        """The same targets, as the guidelines' checks take them."""
        return [Marked(self.where(position), Target.from_json(row)) for position, row in self.sound(targets).items()]

    def _span_problem(self, target: Json) -> Problem | None:
        is_edge = "span2" in self._keys
        if "span1" not in target or ("span2" in target) != is_edge:
            return "span-arity", "an edge target has span1 and span2" if is_edge else "a vertex target has span1 alone"
        info = target.get("info", {})
        for key, parts_key in zip(self._keys, PARTS):
            problem = self._extent_problem(key, target[key], info.get(parts_key))
            if problem:
                return problem
        if not self._self_edges and target["span1"] == target["span2"]:
            return "self-edge", f"{target['span1']} is joined to itself"
        return None

    def _extent_problem(self, key: str, span: Any, parts: Any) -> Problem | None:
        if not _is_span(span):
            return "span-type", f"{key} must be two integers, not {span!r}"
        start, end = span
        if not (0 <= start <= self._length and 0 <= end <= self._length):
            return "span-range", f"{key} {span} lies outside the {self._length} tokens"
        if end <= start:
            return "span-empty", f"{key} {span} covers no token"
        if parts is not None and not _are_parts(parts, span):
            return "span-type", f"the parts of {key} must be spans that lie apart, in order, from its start to its end"
        width = width_of(parts) if parts else end - start
        if not self._least <= width <= (self._most or self._length):
            allowed = f"{self._least} to {self._most or 'any number'}"
            return "span-width", f"{key} {span} covers {width} tokens; the schema allows {allowed}"
        return None

    def _label_problem(self, position: int, target: Json) -> Problem | None:
        spans = (tuple(target["span1"]), tuple(target["span2"])) if "span2" in target else (tuple(target["span1"]),)
        info = target.get("info")
        parts = tuple(tuple(map(tuple, info[key])) for key in PARTS[: len(spans)] if info.get(key)) if info else ()
        label = target.get("label")
        is_known = isinstance(label, str) and label in self._labels
        self.places.setdefault(spans + parts, []).append(_Sound(position, label if is_known else None))
        if not is_known:
            renamed = self._schema.renamed.get(str(label))
            hint = f"; it was renamed {renamed!r}" if renamed else ""
            return "label-unknown", f"{label!r} is not one of {', '.join(self._labels)[:200]}{hint}"
        if parts and not self._schema.may_be_broken(self._labels[str(label)]):
            return "span-discontinuous", f"{label!r} on {_show(spans)} is in parts, which the schema does not allow"
        if self._boundary is not None:
            return _side_problem(spans, str(label), self._boundary, self._schema)
        return None

    def _stacking_breaches(self, place: tuple[Any, ...], sound: list[_Sound]) -> Iterator[Breach]:
        labels = {str(one.label) for one in sound}
        spans = _show(place[: len(self._keys)])
        if len(labels) > 1 and not self._schema.constraints.multi_label:
            message = f"{spans} is labelled {' and '.join(sorted(labels))}"
            yield Breach("label-conflict", message, self.where(sound[-1].position))
        if len(labels) < len(sound):
            yield Breach("target-duplicate", f"{spans} has the same label twice", self.where(sound[-1].position))


def _has_sides(schema: TaskSchema) -> bool:
    rules = schema.constraints
    return bool(rules.span1_side or rules.span2_side or any(label.side for label in schema.labels.values()))


def _side_problem(spans: tuple[Span, ...], label: str, boundary: int, schema: TaskSchema) -> Problem | None:
    for (start, end), span_side in zip(spans, (schema.constraints.span1_side, schema.constraints.span2_side)):
        for side in (schema.labels[label].side, span_side):
            if (side == "premise" and end > boundary) or (side == "hypothesis" and start < boundary):
                return (
                    "label-side",
                    f"{label!r} on {[start, end]} must stand in the {side} (the boundary is {boundary})",
                )
    return None


def _show(spans: tuple[Span, ...]) -> str:
    return " -> ".join(str(list(span)) for span in spans)


def _companion_breaches(places: _Places, labels: dict[str, Label]) -> Iterator[Breach]:
    """Edges without their inverse, and labels without those that they require."""
    first_with: dict[str, int] = {}
    inverse_of: dict[str, str | None] = {}
    for place, sound in places.items():
        for position, label in sound:
            if label is None:
                continue
            if label not in first_with:
                first_with[label] = position
                inverse_of[label] = labels[label].inverse
            inverse = inverse_of[label]
            if inverse and not _has_reverse(place, inverse, places):
                message = f"{_show(_edge_of(place))} is {label!r}, so its reverse must be {inverse!r}"
                yield Breach("inverse-missing", message, Where("target", position))
    for label, position in first_with.items():
        for needed in labels[label].requires:
            if needed not in first_with:
                message = f"a record with {label!r} must also have {needed!r}"
                yield Breach("label-requires", message, Where("target", position))


def _edge_of(place: tuple[Any, ...]) -> tuple[Span, ...]:
    return place[:2]


def _has_reverse(place: tuple[Any, ...], label: str, places: _Places) -> bool:
    span1, span2, *parts = place
    return any(one.label == label for one in places.get((span2, span1, *reversed(parts)), ()))


def _coverage_breaches(places: _Places, tokens: list[str], schema: TaskSchema) -> Iterator[Breach]:
    cover = [0] * len(tokens)
    for place in places:
        stretches: Any = place[1] if len(place) > 1 else place
        for start, end in stretches:
            for index in range(start, end):
                cover[index] += 1
    if 0 in cover:
        first = cover.index(0)
        yield Breach(
            "token-unlabelled", f"{cover.count(0)} token(s) have no label, the first {first} ({tokens[first]!r})"
        )
    if max(cover, default=0) > 1 and not schema.constraints.multi_label:
        yield Breach("label-conflict", f"token {cover.index(max(cover))} lies in several targets")


def _further_breaches(row: Json, targets: list[Marked], schema: TaskSchema, *, is_whole: bool) -> Iterator[Breach]:
    """Of the labelled spans of an edge record, of the guidelines, and of the forbidden patterns."""
    tokens = row["text"].split()
    spans: list[Marked] = []
    if schema.span_labels:
        listed = row.get("info", {}).get(END_SPANS, [])
        if shape_problem({"id": "", "text": "", "targets": listed}):
            yield Breach("record-shape", f"info.{END_SPANS} must be a list of targets")
            return
        check = _TargetCheck(schema, len(tokens), None, of_spans=True)
        yield from check.breaches(listed)
        spans = check.marked(listed)
    yield from guideline_breaches(targets, spans, schema, is_whole=is_whole)
    if schema.forbidden:
        from recast.schemas.forbidden import pattern_breaches

        if schema.kind == "edge":
            yield from pattern_breaches(spans, targets, tokens, schema, is_whole=is_whole)
        else:
            yield from pattern_breaches(targets, [], tokens, schema, is_whole=is_whole)


def record_breaches(row: Json, schema: TaskSchema) -> Iterator[Breach]:
    """Every rule that a well-shaped record breaks, with the target at fault."""
    tokens = row["text"].split()
    info = row.get("info", {})
    if not tokens or row["text"] != " ".join(tokens):
        yield Breach("text-spacing", "the text must be tokens joined by single spaces")
    boundary = info.get("boundary")
    needs_boundary = boundary is not None or schema.constraints.pair
    if needs_boundary and not (type(boundary) is int and 0 < boundary < len(tokens)):
        yield Breach("boundary", f"info.boundary must be the hypothesis's first token, not {boundary!r}")
        boundary = None
    check = _TargetCheck(schema, len(tokens), boundary)
    yield from check.breaches(row["targets"])
    has_unknown = UNKNOWN in info and bool(Unknown.from_json(info[UNKNOWN]))
    is_whole = not (info.get(WAITING) or has_unknown)
    if not has_unknown:
        yield from _companion_breaches(check.places, schema.labels)
    if schema.constraints.every_token and is_whole:
        yield from _coverage_breaches(check.places, tokens, schema)
    rules = schema.constraints
    if rules.by_word or rules.one_side or rules.phrase_apart or rules.chains:
        yield from structure_breaches(check.sound(row["targets"]), rules, boundary)
    if schema.has_guidelines:
        yield from _further_breaches(row, check.marked(row["targets"]), schema, is_whole=is_whole)


def record_problems(row: Json, schema: TaskSchema) -> Iterator[Problem]:
    """The code and the message of every rule that a well-shaped record breaks."""
    return ((breach.code, breach.message) for breach in record_breaches(row, schema))


def in_words(message: str, tokens: Sequence[str]) -> str:
    """A check's message, with the words of each span in place of its numbers."""

    def quoted(span: re.Match[str]) -> str:
        return f"“{' '.join(tokens[int(span[1]) : int(span[2])])}”"

    message = re.sub(r"^(target|span) \d+: | \(the boundary is \d+\)", "", message)
    message = re.sub(r"span[12] (?=\[)", "", message)
    return re.sub(r"\[(\d+), (\d+)\]", quoted, message)
