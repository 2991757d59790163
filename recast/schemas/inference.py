"""Drafts a schema from records: the tightest one that they all satisfy."""

from collections import defaultdict
from collections.abc import Iterable

from recast.core.errors import InputError
from recast.core.records import Json, Record, Span
from recast.schemas.task_schema import TaskSchema, parse_schema


def _side(span: Span, boundary: int | None) -> str | None:
    if boundary is None or span[0] < boundary < span[1]:
        return None
    return "premise" if span[1] <= boundary else "hypothesis"


def _only(values: set) -> str | None:
    return next(iter(values)) if len(values) == 1 else None


def infer_schema(records: Iterable[Record], *, name: str, where: object) -> TaskSchema:
    arities: set[int] = set()
    widths: set[int] = set()
    label_sides: dict[str, set[str | None]] = defaultdict(set)
    span_sides: list[set[str | None]] = [set(), set()]
    reverses: dict[str, set[str | None]] = defaultdict(set)
    companions: dict[str, set[str]] = {}
    pair = every_token = True
    self_edges = multi_label = False
    for record in records:
        label_of = {target.spans: target.label for target in record.targets}
        used = {target.label for target in record.targets}
        covered = sum(end - start for start, end in {target.span1 for target in record.targets})
        pair &= record.boundary is not None
        every_token &= covered == len(record.tokens) == len({i for t in record.targets for i in range(*t.span1)})
        for label in used:
            companions[label] = companions.get(label, used) & used
        for target in record.targets:
            arities.add(len(target.spans))
            multi_label |= label_of[target.spans] != target.label
            self_edges |= target.span1 == target.span2
            reverses[target.label].add(label_of.get(target.spans[::-1]))
            for span, sides in zip(target.spans, span_sides):
                widths.add(span[1] - span[0])
                sides.add(_side(span, record.boundary))
                label_sides[target.label].add(_side(span, record.boundary))
    if len(arities) != 1:
        why = "one-span and two-span targets mix" if arities else "no line has a text and targets with spans and labels"
        raise InputError(f"{where}: cannot draft a schema, because {why}")
    edge = arities == {2}
    everywhere = set.intersection(*companions.values())
    labels: Json = {}
    for label in sorted(companions):
        inverse = _only(reverses[label])
        labels[label] = {
            "side": _only(label_sides[label]) if pair else None,
            "inverse": inverse if edge and inverse and _only(reverses[inverse]) == label else None,
            "requires": sorted(companions[label] - everywhere - {label}),
        }
    constraints = {
        "pair": pair,
        "every_token": every_token and not edge,
        "max_width": 1 if widths == {1} else None,
        "span1_side": _only(span_sides[0]) if pair else None,
        "span2_side": _only(span_sides[1]) if pair else None,
        "self_edges": self_edges or not edge,
        "multi_label": multi_label,
    }
    settings = {"name": name, "kind": "edge" if edge else "vertex", "labels": labels, "constraints": constraints}
    return parse_schema(settings, "the drafted schema")
