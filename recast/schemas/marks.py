"""A record's targets as its checks see them: each with its place in the record, and the rules that it breaks."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from recast.annotation.spans import Parts
from recast.annotation.targets import Target
from recast.schemas.definition import SchemaDefinition


class Where(NamedTuple):
    """One of a record's targets, or one of the labelled spans in its info, by its index."""

    among: Literal["target", "span"]
    position: int

    def __str__(self) -> str:
        return f"{self.among} {self.position + 1}"


class Breach(NamedTuple):
    """A broken rule: a finding's code, its message, and the target or span and the attribute at fault, if any."""

    code: str
    message: str
    where: Where | None = None
    attribute: str = ""


def with_fitting_attributes(target: Target, schema: SchemaDefinition) -> Target:
    """The target without the attributes that its label may not have, and with the defaults of those that it lacks."""
    if not schema.attributes:
        return target
    allowed = schema.attributes_for(target.label)
    defaults = {name: attribute.default for name, attribute in allowed.items() if attribute.default is not None}
    kept = {name: value for name, value in target.attributes.items() if name in allowed}
    fitting = defaults | kept
    # Attributes that have all gone stay as an empty entry, which says that they were taken away.
    return target.but(attributes=fitting) if fitting or target.attributes else target


@dataclass(frozen=True)
class Marked:
    """A well-formed target or labelled span, and its place in its record."""

    where: Where
    target: Target

    @property
    def label(self) -> str:
        """The target's label."""
        return self.target.label

    @cached_property
    def parts(self) -> tuple[Parts, ...]:
        """The stretches of each of its spans."""
        return self.target.parts

    @cached_property
    def covered(self) -> frozenset[int]:
        """The tokens of its first span."""
        return frozenset(index for start, end in self.parts[0] for index in range(start, end))

    def __str__(self) -> str:
        return f"{self.label!r} on {' -> '.join(str(list(span)) for span in self.target.spans)}"


def meeting_pairs(spans: Sequence[Marked]) -> list[tuple[Marked, Marked]]:
    """The pairs of spans that share some tokens, but not all. Where one lies inside the other, it comes second."""
    in_order = sorted(spans, key=lambda span: (span.target.span1[0], -span.target.span1[1], -len(span.covered)))
    pairs = []
    still_open: list[Marked] = []
    for span in in_order:
        still_open = [earlier for earlier in still_open if earlier.target.span1[1] > span.target.span1[0]]
        for earlier in still_open:
            if earlier.covered != span.covered and not earlier.covered.isdisjoint(span.covered):
                pairs.append((earlier, span))
        still_open.append(span)
    return pairs
