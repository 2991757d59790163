"""Drafts a schema from records: one that admits them, or the tightest one that they all satisfy."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from recast.annotation.records import Record
from recast.annotation.spans import Parts, Span, width_of
from recast.annotation.targets import Target
from recast.core.errors import InputError
from recast.core.json_rows import Json
from recast.schemas.guidelines import closing_edges
from recast.schemas.marks import Marked, Where, meeting_pairs
from recast.schemas.task_schema import TaskSchema, parse_schema

MAX_LISTED_VALUES = 20  # An attribute with more values than this is taken for free text.
_DRAFT = "the drafted schema"


def _side(span: Span, boundary: int | None) -> str | None:
    if boundary is None or span[0] < boundary < span[1]:
        return None
    return "premise" if span[1] <= boundary else "hypothesis"


def _only(values: set) -> str | None:
    return next(iter(values)) if len(values) == 1 else None


class _Shapes:
    """What records show of their targets' shapes, sides and companions."""

    def __init__(self) -> None:
        self.arities: set[int] = set()
        self.widths: set[int] = set()
        self.label_sides: dict[str, set[str | None]] = defaultdict(set)
        self.span_sides: list[set[str | None]] = [set(), set()]
        self.reverses: dict[str, set[str | None]] = defaultdict(set)
        self.companions: dict[str, set[str]] = {}
        self.pair = True
        self.every_token = True
        self.self_edges = False
        self.multi_label = False

    def add(self, record: Record) -> None:
        """Take in one record."""
        label_of = {target.spans: target.label for target in record.targets}
        used = {target.label for target in record.targets}
        summed_widths = sum(end - start for start, end in {target.span1 for target in record.targets})
        covered = {index for target in record.targets for index in range(*target.span1)}
        self.pair &= record.boundary is not None
        self.every_token &= summed_widths == len(record.tokens) == len(covered)
        for label in used:
            self.companions[label] = self.companions.get(label, used) & used
        for target in record.targets:
            self.arities.add(len(target.spans))
            self.multi_label |= label_of[target.spans] != target.label
            self.self_edges |= target.span1 == target.span2
            self.reverses[target.label].add(label_of.get(target.spans[::-1]))
            for span, sides in zip(target.spans, self.span_sides):
                self.widths.add(span[1] - span[0])
                sides.add(_side(span, record.boundary))
                self.label_sides[target.label].add(_side(span, record.boundary))

    def kind(self, where: object) -> str:
        """Either "vertex" or "edge". Raises InputError if the records do not say."""
        if not self.arities:
            raise InputError(
                f"{where}: cannot draft a schema, because no line has a text and targets with spans and labels"
            )
        if len(self.arities) > 1:
            raise InputError(f"{where}: cannot draft a schema, because one-span and two-span targets mix")
        return "vertex" if self.arities == {1} else "edge"

    def label_settings(self, label: str, *, is_edge: bool) -> Json:
        """The side, the inverse and the companions that the label always has."""
        everywhere = set.intersection(*self.companions.values())
        inverse = _only(self.reverses[label])
        is_mutual = is_edge and inverse is not None and _only(self.reverses[inverse]) == label
        return {
            "side": _only(self.label_sides[label]) if self.pair else None,
            "inverse": inverse if is_mutual else None,
            "requires": sorted(self.companions[label] - everywhere - {label}),
        }

    def constraints(self, *, is_edge: bool) -> Json:
        """Those that every record obeys."""
        return {
            "pair": self.pair,
            "every_token": self.every_token and not is_edge,
            "max_width": 1 if self.widths == {1} else None,
            "span1_side": _only(self.span_sides[0]) if self.pair else None,
            "span2_side": _only(self.span_sides[1]) if self.pair else None,
            "self_edges": self.self_edges or not is_edge,
            "multi_label": self.multi_label,
        }


def infer_schema(records: Iterable[Record], *, name: str, where: object) -> TaskSchema:
    """The labels of the records, with the sides, inverses, companions and coverage that they all have."""
    shapes = _Shapes()
    has_parts = False
    for record in records:
        shapes.add(record)
        has_parts |= any(target.is_broken for target in record.targets)
    kind = shapes.kind(where)
    labels = {label: shapes.label_settings(label, is_edge=kind == "edge") for label in sorted(shapes.companions)}
    constraints = shapes.constraints(is_edge=kind == "edge") | (
        {"discontinuous": True, "every_token": False} if has_parts else {}
    )
    return parse_schema({"name": name, "kind": kind, "labels": labels, "constraints": constraints}, _DRAFT)


def _marked(targets: Iterable[Target]) -> list[Marked]:
    return [Marked(Where("target", position), target) for position, target in enumerate(targets)]


class Usage:
    """How records use their labels: with which attributes, how wide, inside what, and between what."""

    def __init__(self, records: Iterable[Record]) -> None:
        self.counts: Counter[str] = Counter()
        self.span_labels: set[str] = set()
        self.edge_labels: set[str] = set()
        self.has_label_sets = False
        self._broken: set[str] = set()
        self._widest: Counter[str] = Counter()
        self._values: dict[str, Counter[str]] = defaultdict(Counter)
        self._bearers: dict[str, Counter[str]] = defaultdict(Counter)  # For each attribute, the labels that have it.
        self._contained: dict[str, set[str]] = defaultdict(set)
        self._crossed: dict[str, set[str]] = defaultdict(set)
        self._end_labels: dict[tuple[str, int], set[str]] = defaultdict(set)
        self._most_at_a_span: Counter[tuple[str, int]] = Counter()
        self._cyclic: set[str] = set()
        for record in records:
            self._add(record)

    def _add(self, record: Record) -> None:
        ends = record.end_spans
        marks = _marked([*record.targets, *ends])
        spans = [mark for mark in marks if mark.target.span2 is None]
        self.span_labels.update(span.label for span in spans)
        label_at: dict[tuple[Parts, ...], str] = {}
        for mark in marks:
            self._add_mark(mark)
            self.has_label_sets |= label_at.setdefault(mark.parts, mark.label) != mark.label
        for first, second in meeting_pairs(spans):
            if second.covered < first.covered:
                self._contained[first.label].add(second.label)
            else:
                self._crossed[first.label].add(second.label)
                self._crossed[second.label].add(first.label)
        self._add_edges([mark for mark in marks if mark.target.span2 is not None], label_at)

    def _add_mark(self, mark: Marked) -> None:
        self.counts[mark.label] += 1
        self._widest[mark.label] = max(self._widest[mark.label], *map(width_of, mark.parts))
        if any(len(parts) > 1 for parts in mark.parts):
            self._broken.add(mark.label)
        for name, value in mark.target.attributes.items():
            self._values[name][str(value)] += 1
            self._bearers[name][mark.label] += 1

    def _add_edges(self, edges: list[Marked], label_at: dict[tuple[Parts, ...], str]) -> None:
        at_a_span: Counter[tuple[str, int, Parts]] = Counter()
        by_label = defaultdict(list)
        for edge in edges:
            by_label[edge.label].append(edge)
            for end, parts in enumerate(edge.parts):
                at_a_span[edge.label, end, parts] += 1
                self._end_labels[edge.label, end].add(label_at.get((parts,), ""))
        for (label, end, _), count in at_a_span.items():
            self._most_at_a_span[label, end] = max(self._most_at_a_span[label, end], count)
        self.edge_labels.update(by_label)
        self._cyclic.update(label for label, alike in by_label.items() if any(closing_edges(alike)))

    def _attributes(self, *, tight: bool) -> Json:
        attributes: Json = {}
        for name, values in self._values.items():
            attributes[name] = {"values": sorted(values)} if len(values) <= MAX_LISTED_VALUES else {}
            bearers = self._bearers[name]
            if tight:
                attributes[name]["labels"] = sorted(bearers) if bearers.keys() != self.counts.keys() else []
                attributes[name]["required"] = all(count == self.counts[label] for label, count in bearers.items())
        return attributes

    def _span_rules(self, label: str) -> Json:
        rules: Json = {"max_width": self._widest[label]}
        if self._contained.get(label):
            rules["contains"] = sorted(self._contained[label])
        if self._crossed.get(label):
            rules["overlaps"] = sorted(self._crossed[label])
        return rules

    def _edge_rules(self, label: str) -> Json:
        rules: Json = {"acyclic": label not in self._cyclic}
        for end, (labels_key, limit_key) in enumerate(
            [("span1_labels", "max_leaving"), ("span2_labels", "max_entering")]
        ):
            if "" not in self._end_labels[label, end]:
                rules[labels_key] = sorted(self._end_labels[label, end])
            rules[limit_key] = self._most_at_a_span[label, end]
        return rules

    def admitting_schema(self, name: str, where: object) -> TaskSchema:
        """A schema with these labels and attributes, which forbids little else, so that reviewers are free."""
        if not self.counts:
            raise InputError(f"{where}: cannot draft a schema, because there is no annotation")
        constraints: Json = {"multi_label": self.has_label_sets} | ({"discontinuous": True} if self._broken else {})
        settings: Json = {
            "name": name,
            "kind": "edge" if self.edge_labels else "vertex",
            "labels": sorted(self.edge_labels or self.span_labels),
            "span_labels": sorted(self.span_labels) if self.edge_labels else [],
            "attributes": self._attributes(tight=False),
            "constraints": constraints,
        }
        return parse_schema(settings, _DRAFT)

    def tightened(self, schema: TaskSchema) -> TaskSchema:
        """The schema, with every rule on widths, nesting, attributes and edges that the records obey."""
        settings = schema.to_json() | {"attributes": self._attributes(tight=True)}
        constraints = settings.setdefault("constraints", {})
        constraints["multi_label"] = self.has_label_sets
        constraints.pop("discontinuous", None)
        if schema.kind == "edge":
            settings["span_labels"] = {label: {} for label in sorted(self.span_labels)}
        spans = settings.get("span_labels", settings["labels"])
        for labels in (settings["labels"], spans):  # One name may be among both.
            for label in self._broken & labels.keys():
                labels[label]["discontinuous"] = True
        for label in self.edge_labels:
            settings["labels"][label] |= self._edge_rules(label)
        if self.span_labels and schema.constraints.max_width != 1:
            constraints |= {"nesting": False, "overlapping": False}
            for label in self.span_labels:
                spans[label] |= self._span_rules(label)
        return parse_schema(settings, _DRAFT)
