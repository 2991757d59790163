"""Stretches of tokens."""

from collections.abc import Sequence

Span = tuple[int, int]  # the index of its first token, and the index after its last
Spans = tuple[Span, ...]  # the one span of a vertex, or the two of an edge
Parts = tuple[Span, ...]  # the stretches of which one span consists


def contains(outer: Span, inner: Span) -> bool:
    """Whether the one span holds all of the other."""
    return outer[0] <= inner[0] and inner[1] <= outer[1]


def overlap(one: Span, other: Span) -> bool:
    """Whether two spans share a token."""
    return one[0] < other[1] and other[0] < one[1]


def width_of(parts: Parts) -> int:
    """How many tokens a span covers."""
    return sum(end - start for start, end in parts)


def words_in(parts: Parts, tokens: Sequence[str]) -> str:
    """The words of a span, with dots where it is broken."""
    return " ... ".join(" ".join(tokens[start:end]) for start, end in parts)
