"""What a record says besides labels on unbroken spans: attributes, spans in parts, and the labelled ends of edges."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

from recast.annotation.spans import Span
from recast.annotation.targets import Target
from recast.core.json_rows import Json

if TYPE_CHECKING:
    from recast.schemas.task_schema import TaskSchema

ATTRIBUTES = "attributes"  # In a target's info: its attributes, by name.
PARTS = ("parts1", "parts2")  # In a target's info: the stretches of which its first or second span consists.
DETAIL_KEYS = (ATTRIBUTES, *PARTS)  # An empty one, in a reviewer's target, says that they took it away.
SPANS = "spans"  # In an edge record's info: its labelled spans, each written as a vertex target.
Parts = tuple[Span, ...]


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


def parts_of(target: Target) -> tuple[Parts, ...]:
    """The stretches of each of the target's spans. An unbroken span is its own only stretch."""
    return tuple(tuple(map(tuple, target.info.get(key) or [span])) for key, span in zip(PARTS, target.spans))


def attributes_of(target: Target) -> dict[str, str]:
    """The target's attributes, or none."""
    attributes = target.info.get(ATTRIBUTES)
    return attributes if isinstance(attributes, dict) else {}


def with_fitting_attributes(info: Json, label: str, schema: "TaskSchema") -> Json:
    """A target's info under another label: without the attributes that it may not have, and with its defaults."""
    if not schema.attributes:
        return info
    allowed = schema.attributes_for(label)
    defaults = {name: attribute.default for name, attribute in allowed.items() if attribute.default is not None}
    fitting = defaults | {name: value for name, value in info.get(ATTRIBUTES, {}).items() if name in allowed}
    return info | {ATTRIBUTES: fitting} if fitting or ATTRIBUTES in info else info


def target_on(parts: Sequence[Parts], label: str, attributes: dict[str, str]) -> Target:
    """A target on one or two spans, each given as its stretches."""
    info: Json = {ATTRIBUTES: attributes} if attributes else {}
    for key, stretches in zip(PARTS, parts):
        if len(stretches) > 1:
            info[key] = [list(stretch) for stretch in stretches]
    return Target.on([(stretches[0][0], stretches[-1][1]) for stretches in parts], label, info)


def words_in(parts: Parts, tokens: Sequence[str]) -> str:
    """The words of a span, with dots where it is broken."""
    return " ... ".join(" ".join(tokens[start:end]) for start, end in parts)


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
        return parts_of(self.target)

    @cached_property
    def covered(self) -> frozenset[int]:
        """The tokens of its first span."""
        return frozenset(index for start, end in self.parts[0] for index in range(start, end))

    def __str__(self) -> str:
        return f"{self.label!r} on {' -> '.join(str(list(span)) for span in self.target.spans)}"


def width_of(parts: Parts) -> int:
    """How many tokens a span covers."""
    return sum(end - start for start, end in parts)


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
