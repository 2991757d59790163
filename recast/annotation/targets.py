"""A labelled span or edge."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from recast.annotation.spans import Span
from recast.core.json_rows import Json


@dataclass(slots=True)
class Target:
    """A label on one span (a vertex) or on two (an edge).

    Attributes:
        span1: the index of its first token, and the index after its last.
        label: one of the schema's labels.
        span2: an edge's other end.
        info: anything else about it, such as the `rule` that made it.
    """

    span1: Span
    label: str
    span2: Span | None = None
    info: Json = field(default_factory=dict)

    @classmethod
    def on(cls, spans: Sequence[Span], label: str, info: Json | None = None) -> "Target":
        """A target on one span, or on the two of an edge."""
        return cls(spans[0], label, spans[1] if len(spans) > 1 else None, info or {})

    @property
    def spans(self) -> tuple[Span, ...]:
        """Its one or two spans."""
        return (self.span1,) if self.span2 is None else (self.span1, self.span2)

    def to_json(self) -> Json:
        """As it stands in a dataset's file."""
        row: Json = {"span1": list(self.span1)}
        if self.span2 is not None:
            row["span2"] = list(self.span2)
        row["label"] = self.label
        if self.info:
            row["info"] = self.info
        return row

    @classmethod
    def from_json(cls, row: Json) -> "Target":
        """The inverse of `to_json`."""
        span2 = row.get("span2")
        return cls(tuple(row["span1"]), row["label"], tuple(span2) if span2 else None, row.get("info") or {})
