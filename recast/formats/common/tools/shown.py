"""A record as an annotation tool shows it: a text, spans that count its characters, and arrows between them."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from recast.annotation.offsets import character_starts
from recast.annotation.records import END_SPANS, SILENT, STAMPS, TRAINED_ON, VERSIONS, WAITING, Record
from recast.annotation.spans import Parts
from recast.annotation.targets import Target
from recast.formats.common.corpus import Corpus
from recast.formats.common.tools.texts import BARE_LABEL, ToolRelation, ToolSpan, ToolText
from recast.schemas.task_schema import TaskSchema

# Keys of a record's info that speak of its labels, which may be others when it comes back.
_ABOUT_THE_LABELS = frozenset({*STAMPS, "overruled", TRAINED_ON, SILENT, "confidence", END_SPANS, VERSIONS, WAITING})


def background_label(schema: TaskSchema | None, background: Collection[str]) -> str | None:
    """In a schema with a label on every token, the one that marks nothing, and that a tool therefore does not show."""
    if not schema or not schema.constraints.every_token:
        return None
    return next((label for label in schema.labels if label in background), None)


def span_label_names(schema: TaskSchema, background: Collection[str]) -> list[str]:
    """The labels that an annotator can give to a span."""
    if schema.kind == "edge":
        return [*schema.span_labels, BARE_LABEL]
    hidden = background_label(schema, background) if schema.constraints.max_width == 1 else None
    return [label for label in schema.labels if label != hidden]


def _runs(targets: list[Target], boundary: int | None) -> list[Target]:
    """Tokens that each have a label, with neighbours that are alike joined into one span."""
    runs: list[Target] = []
    for target in sorted(targets, key=lambda target: (target.label, target.span1)):
        start, end = target.span1
        last = runs[-1] if runs else None
        is_alike = last and (last.label, last.attributes) == (target.label, target.attributes)
        if last and is_alike and last.span1[1] == start != boundary:
            runs[-1] = replace(last, span1=(last.span1[0], end))
        else:
            runs.append(target)
    return sorted(runs, key=lambda run: run.span1)


def _labelled_spans(record: Record, schema: TaskSchema, background: Collection[str]) -> list[Target]:
    """A label that marks nothing is not shown where it can be put back."""
    if schema.kind == "edge":
        return record.end_spans if schema.span_labels else []
    hidden = background_label(schema, background)
    marked = [one for one in record.targets if one.label != hidden or one.span1[1] - one.span1[0] > 1]
    return _runs(marked, record.boundary) if schema.is_by_token else marked


def _shown(record: Record, split: str, schema: TaskSchema, background: Collection[str]) -> ToolText:
    """The record for a tool. A pair's hypothesis stands on a line of its own."""
    tokens = record.tokens
    starts = character_starts(tokens)
    info = {key: value for key, value in record.info.items() if key not in _ABOUT_THE_LABELS}
    known = {"id": record.id, "split": split, "length": len(tokens), "info": info}
    shown = ToolText(name=record.id, text="\n".join(map(" ".join, record.sides)), known=[known])
    span_at: dict[Parts, ToolSpan] = {}

    def add_span(parts: Parts, label: str) -> ToolSpan:
        span = ToolSpan(label=label, stretches=[(starts[start], starts[end] - 1) for start, end in parts])
        shown.spans.append(span)
        span_at.setdefault(parts, span)
        return span

    for target in _labelled_spans(record, schema, background):
        add_span(target.parts[0], target.label).attributes = target.attributes if schema.attributes else {}
    if schema.kind == "edge":
        for edge in record.targets:
            first, second = (span_at.get(parts) or add_span(parts, BARE_LABEL) for parts in edge.parts)
            attributes = edge.attributes if schema.attributes else {}
            shown.relations.append(ToolRelation(label=edge.label, source=first, target=second, attributes=attributes))
    return shown


def shown_records(corpus: Corpus, split: str) -> Iterator[ToolText]:
    """One split's records, as a tool shows them."""
    for record in corpus.records(split):
        yield _shown(record, split, corpus.schema, corpus.background)
