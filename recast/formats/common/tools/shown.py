"""A record as an annotation tool shows it: a text, spans that count its characters, and arrows between them."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace

from recast.annotation.offsets import character_starts
from recast.annotation.records import END_SPANS, SILENT, STAMPS, TRAINED_ON, VERSIONS, WAITING, Record
from recast.annotation.spans import Parts, Span
from recast.annotation.targets import Target
from recast.core.json_rows import Json
from recast.formats.common.corpus import Corpus
from recast.formats.common.tools.texts import BARE_LABEL
from recast.schemas.task_schema import TaskSchema

# Keys of a record's info that speak of its labels, which may be others when it comes back.
_ABOUT_THE_LABELS = frozenset({*STAMPS, "overruled", TRAINED_ON, SILENT, "confidence", END_SPANS, VERSIONS, WAITING})


@dataclass(frozen=True)
class ShownSpan:
    """A labelled span. Its `stretches` count characters."""

    stretches: list[Span]
    label: str
    attributes: dict[str, str]


@dataclass(frozen=True)
class ShownRelation:
    """An arrow between two spans, each given by its index."""

    source: int
    target: int
    label: str
    attributes: dict[str, str]


@dataclass
class Shown:
    """One record for a tool. A pair's hypothesis stands on a line of its own.

    known: what lets recast know the record again.
    """

    text: str
    known: Json
    spans: list[ShownSpan] = field(default_factory=list)
    relations: list[ShownRelation] = field(default_factory=list)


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


def _shown(record: Record, split: str, schema: TaskSchema, background: Collection[str]) -> Shown:
    """The record for a tool. `background` names the labels that mark nothing."""
    tokens = record.tokens
    starts = character_starts(tokens)
    info = {key: value for key, value in record.info.items() if key not in _ABOUT_THE_LABELS}
    known = {"id": record.id, "split": split, "length": len(tokens), "info": info}
    shown = Shown("\n".join(map(" ".join, record.sides)), known)
    index_at: dict[Parts, int] = {}

    def add_span(parts: Parts, label: str, attributes: dict[str, str]) -> None:
        index_at.setdefault(parts, len(shown.spans))
        stretches = [(starts[start], starts[end] - 1) for start, end in parts]
        shown.spans.append(ShownSpan(stretches, label, attributes if schema.attributes else {}))

    for span in _labelled_spans(record, schema, background):
        add_span(span.parts[0], span.label, span.attributes)
    for edge in record.targets if schema.kind == "edge" else ():
        source, target = edge.parts
        for parts in (source, target):
            if parts not in index_at:
                add_span(parts, BARE_LABEL, {})
        attributes = edge.attributes if schema.attributes else {}
        shown.relations.append(ShownRelation(index_at[source], index_at[target], edge.label, attributes))
    return shown


def shown_records(corpus: Corpus, split: str) -> Iterator[Shown]:
    """One split's records, as a tool shows them."""
    for record in corpus.records(split):
        yield _shown(record, split, corpus.schema, corpus.background)
