"""The checks of what annotation guidelines add to a set of labels: widths, counts, nesting, attributes, and edges."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from recast.annotation.spans import Parts, width_of
from recast.annotation.targets import ATTRIBUTES
from recast.schemas.definition import Label
from recast.schemas.marks import Breach, Marked, meeting_pairs
from recast.schemas.task_schema import TaskSchema


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names)[:200] or "none"


def width_breaches(marks: Sequence[Marked], labels: Mapping[str, Label]) -> Iterator[Breach]:
    """Spans that are wider or narrower than their label allows."""
    for mark in marks:
        least = labels[mark.label].min_width or 1
        most = labels[mark.label].max_width
        for width in map(width_of, mark.parts):
            if width < least or (most and width > most):
                allowed = f"{least} to {most or 'any number'}"
                yield Breach("span-width", f"{mark} covers {width} tokens; that label allows {allowed}", mark.where)


def count_breaches(marks: Sequence[Marked], labels: Mapping[str, Label], *, is_whole: bool) -> Iterator[Breach]:
    """Labels that occur too often, or in a record that `is_whole`, too seldom."""
    counts: Counter[str] = Counter()
    for mark in marks:
        counts[mark.label] += 1
        most = labels[mark.label].max_count
        if most is not None and counts[mark.label] > most:
            yield Breach("label-too-many", f"{mark} is one too many; a record may have {most}", mark.where)
    for name, label in labels.items():
        if is_whole and counts[name] < label.min_count:
            yield Breach("label-too-few", f"a record needs {label.min_count} of {name!r}, and this has {counts[name]}")


def may_contain(outer: str, inner: str, schema: TaskSchema) -> bool:
    """Whether a span with the label `inner` may lie inside one with the label `outer`."""
    allowed = schema.labels_of_spans[outer].contains
    return schema.constraints.nesting if allowed is None else inner in allowed


def may_overlap(first: str, second: str, schema: TaskSchema) -> bool:
    """Whether spans with these labels may cross. Each label that has a list must name the other."""
    labels = schema.labels_of_spans
    verdicts = []
    for label, other in ((first, second), (second, first)):
        allowed = labels[label].overlaps
        if allowed is not None:
            verdicts.append(other in allowed)
    return all(verdicts) if verdicts else schema.constraints.overlapping


def nesting_breaches(spans: Sequence[Marked], schema: TaskSchema) -> Iterator[Breach]:
    """Spans that lie inside, or across, one that does not allow it."""
    for first, second in meeting_pairs(spans):
        if second.covered < first.covered:
            if not may_contain(first.label, second.label, schema):
                yield Breach("span-nested", f"{second} may not lie inside {first}", second.where)
        elif not may_overlap(first.label, second.label, schema):
            yield Breach("span-overlap", f"{second} may not overlap {first}", second.where)


def attribute_breaches(mark: Marked, schema: TaskSchema) -> Iterator[Breach]:
    """Attributes that are unknown, out of place or missing, and values that are not allowed."""
    given = mark.target.info.get(ATTRIBUTES, {})
    if not isinstance(given, dict) or not all(isinstance(value, str) for value in given.values()):
        yield Breach("attribute-value", f"the attributes of {mark} must be an object of strings", mark.where)
        return
    allowed = schema.attributes_for(mark.label)
    where = mark.where
    for name, value in given.items():
        if name not in allowed:
            message = f"{mark} has the attribute {name!r}; it may have {_listed(list(allowed))}"
            yield Breach("attribute-unknown", message, where, name)
        elif allowed[name].values and value not in allowed[name].values:
            message = f"{name} of {mark} is {value!r}, which is not one of {_listed(allowed[name].values)}"
            yield Breach("attribute-value", message, where, name)
    for name, attribute in allowed.items():
        if attribute.required and name not in given:
            yield Breach("attribute-missing", f"{mark} needs the attribute {name!r}", where)


def end_breaches(edges: Sequence[Marked], spans: Sequence[Marked], schema: TaskSchema) -> Iterator[Breach]:
    """Edges whose ends lack the labels that they need."""
    labels_at: dict[Parts, list[str]] = defaultdict(list)
    for span in spans:
        labels_at[span.parts[0]].append(span.label)
    for edge in edges:
        label = schema.labels[edge.label]
        for verb, parts, needed in zip(("start", "end"), edge.parts, (label.span1_labels, label.span2_labels)):
            if needed and set(needed).isdisjoint(labels_at[parts]):
                found = " and ".join(labels_at[parts]) or "a span without a label"
                yield Breach("edge-end", f"{edge} must {verb} at {' or '.join(needed)}, not at {found}", edge.where)


def _degree_breaches(edges: Sequence[Marked], limits: Sequence[int | None], kind: str) -> Iterator[Breach]:
    for end, (verb, most) in enumerate(zip(("leave", "enter"), limits)):
        counts: Counter[Parts] = Counter()
        for edge in edges if most is not None else ():
            counts[edge.parts[end]] += 1
            if most is not None and counts[edge.parts[end]] > most:
                yield Breach("edge-count", f"{edge} is one too many; {most} {kind} may {verb} a span", edge.where)


def closing_edges(edges: Sequence[Marked]) -> Iterator[Marked]:
    """Each edge that closes a cycle with those before it."""
    successors: dict[Parts, list[Parts]] = defaultdict(list)
    for edge in edges:
        start, end = edge.parts
        reached = {end}
        unexplored = [end]
        while unexplored and start not in reached:
            new = set(successors[unexplored.pop()]) - reached
            reached |= new
            unexplored += new
        if start in reached:
            yield edge
        else:
            successors[start].append(end)


def graph_breaches(edges: Sequence[Marked], schema: TaskSchema) -> Iterator[Breach]:
    """Too many edges at one span, and cycles: among all the edges, and among those of each label."""
    by_label: dict[str, list[Marked]] = defaultdict(list)
    for edge in edges:
        by_label[edge.label].append(edge)
    rules = schema.constraints
    yield from _degree_breaches(edges, (rules.max_leaving, rules.max_entering), "edge(s)")
    closing = list(closing_edges(edges)) if rules.acyclic else []
    for name, alike in by_label.items():
        label = schema.labels[name]
        yield from _degree_breaches(alike, (label.max_leaving, label.max_entering), "of that label")
        if label.acyclic and not rules.acyclic:
            closing += closing_edges(alike)
    for edge in closing:
        yield Breach("edge-cycle", f"{edge} closes a cycle", edge.where)


def guideline_breaches(
    targets: Sequence[Marked], spans: Sequence[Marked], schema: TaskSchema, *, is_whole: bool
) -> Iterator[Breach]:
    """All that a record does against the guidelines.

    Args:
        targets: the record's.
        spans: the labelled spans that its edges join, if it is an edge record.
        schema: has the guidelines.
        is_whole: whether nothing was left out of it, so that a missing target is a fault.
    """
    for marks, labels in ((targets, schema.labels), (spans, schema.span_labels)):
        yield from width_breaches(marks, labels)
        yield from count_breaches(marks, labels, is_whole=is_whole)
        for mark in marks if schema.attributes else ():
            yield from attribute_breaches(mark, schema)
    if schema.kind == "vertex":
        yield from nesting_breaches(targets, schema)
        return
    yield from nesting_breaches(spans, schema)
    yield from end_breaches(targets, spans, schema)
    yield from graph_breaches(targets, schema)
