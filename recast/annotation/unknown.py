"""The places of a record about which its targets say nothing."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from recast.annotation.spans import Span, Spans
from recast.core.json_rows import Json


@dataclass(frozen=True)
class Unknown:
    """Where a record's lack of a target does not mean that there is none. Nothing there is absent, wrong or `O`.

    Attributes:
        targets: the spans of the targets that were left out.
        sentences: the sentences whose targets stand in another record.
        rest: whether all that the record does not list is unknown, as in a text that was only partly annotated.
    """

    targets: frozenset[Spans] = frozenset()
    sentences: frozenset[Span] = frozenset()
    rest: bool = False

    def __bool__(self) -> bool:
        return bool(self.targets or self.sentences or self.rest)

    def __or__(self, other: "Unknown") -> "Unknown":
        return Unknown(self.targets | other.targets, self.sentences | other.sentences, self.rest or other.rest)

    def names(self, spans: Spans) -> bool:
        """Whether these spans are among its `targets`, or lie in one of its `sentences`."""
        if spans in self.targets:
            return True
        for start, end in self.sentences:
            for span in spans:
                if start <= span[0] and span[1] <= end:
                    return True
        return False

    def hides(self, spans: Spans) -> bool:
        """Whether there may be a target on these spans, although the record lists none."""
        return self.rest or self.names(spans)

    def tokens(self, length: int) -> Iterable[int]:
        """The tokens that may belong to a target which the record does not list. It has `length` of them."""
        if self.rest:
            return range(length)
        stretches = [*self.sentences, *(span for spans in self.targets for span in spans)]
        return {token for start, end in stretches for token in range(start, min(end, length))}

    def to_json(self) -> Json:
        """As a record's `info` holds it."""
        stored = {
            "targets": [list(map(list, spans)) for spans in sorted(self.targets)],
            "sentences": list(map(list, sorted(self.sentences))),
            "rest": self.rest,
        }
        return {key: value for key, value in stored.items() if value}

    @classmethod
    def from_json(cls, stored: Any) -> "Unknown":
        """The inverse of `to_json`. Anything but an object is a user's own entry, and says nothing."""
        if not isinstance(stored, dict):
            return NOTHING
        targets = frozenset(tuple(map(_span, spans)) for spans in stored.get("targets", ()))
        return cls(targets, frozenset(map(_span, stored.get("sentences", ()))), bool(stored.get("rest")))


def _span(stored: Any) -> Span:
    start, end = stored
    return int(start), int(end)


NOTHING = Unknown()
