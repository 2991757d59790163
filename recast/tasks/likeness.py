"""The ways in which two targets can be alike, for matching negatives with positives and for balancing labels."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from recast.annotation.records import Record
from recast.annotation.sentence import Sentence
from recast.annotation.spans import Span
from recast.annotation.targets import Target
from recast.core.errors import InputError, unknown_name
from recast.tasks.named_words import Naming, named_value

EXACT_UP_TO = 8  # tokens
_BAND_GROWTH = 1.25
EDGE_KEYS = ("distance", "word1", "word2")
REACH = 3  # words, before a span and after it
_NEIGHBOUR = re.compile(rf"word([12]?)([+-][1-{REACH}])")
Tags = Sequence[tuple[str, int]]  # each token's part of speech, and the place of its head


def banded(distance: int) -> int:
    """A short distance itself, and for a longer one a band that is a quarter as wide. The sign is kept."""
    if abs(distance) <= EXACT_UP_TO:
        return distance
    return int(math.copysign(EXACT_UP_TO + math.ceil(math.log(abs(distance) / EXACT_UP_TO, _BAND_GROWTH)), distance))


def neighbour_key(span: int | None, offset: int) -> str:
    """The key of a word near a span: word-1 is just before a vertex, and word2+1 just after an edge's second span."""
    return f"word{span or ''}{offset:+}"


def tags_of(sentences: Sequence[Sentence]) -> Tags:
    """Of the tokens of one record."""
    tags: list[tuple[str, int]] = []
    for sentence in sentences:
        offset = len(tags)
        tags += [(word.upos if word.upos != "_" else word.xpos, offset + word.head) for word in sentence]
    return tags


@dataclass
class Likeness:
    """What the spans of one record look like to a lookup table."""

    record: Record
    tags: Tags

    @cached_property
    def _tokens(self) -> list[str]:
        return self.record.text.lower().split()

    def words(self, span: Span) -> str:
        """The span's words, in lower case."""
        return " ".join(self._tokens[slice(*span)])

    def tag(self, span: Span) -> str:
        """The part of speech of the span's head."""
        if not self.tags and self.record.stamp:  # It was decided, and the annotator now says nothing of its text.
            return ""
        if len(self.tags) != len(self._tokens):
            raise InputError("--balance upos needs a task whose tokens are those of its parse")
        inside = self.tags[slice(*span)]
        return next((tag for tag, head in inside if not span[0] <= head < span[1]), inside[0][0])

    def place(self, span: Span) -> tuple[bool, int]:
        """Whether it is in a hypothesis, and its start within its side."""
        cut = self.record.boundary
        return (True, span[0] - cut) if cut and span[0] >= cut else (False, span[0])

    def distance(self, spans: Sequence[Span]) -> tuple[bool, bool, int]:
        """The sides of an edge's spans, and how far the second starts from the first."""
        first_side, first = self.place(spans[0])
        second_side, second = self.place(spans[1])
        return first_side, second_side, banded(second - first)

    def neighbour(self, span: Span, offset: int) -> str:
        """The word so far before or after the span, or "" if its sentence ends sooner."""
        token = span[0] + offset if offset < 0 else span[1] - 1 + offset
        is_inside = 0 <= token < len(self._tokens) and self.place((token, token + 1))[0] == self.place(span)[0]
        return self._tokens[token] if is_inside else ""

    @cached_property
    def _targets(self) -> dict[Sequence[Span], Target]:
        return {target.spans: target for target in reversed(self.record.targets)}

    def _value(self, spans: Sequence[Span], key: str) -> object:
        if key in KEYS:
            return KEYS[key](self, spans)
        if near := _NEIGHBOUR.fullmatch(key):
            chosen = [spans[int(near[1]) - 1]] if near[1] else spans
            return [self.neighbour(span, int(near[2])) for span in chosen]
        return named_value(key, self.record, self._targets[spans])

    def of(self, spans: Sequence[Span], keys: Sequence[str]) -> str:
        """What two targets that are alike in all the `keys` share."""
        return repr([self._value(spans, key) for key in keys])


KEYS: dict[str, Callable[[Likeness, Sequence[Span]], object]] = {
    "word": lambda likeness, spans: list(map(likeness.words, spans)),
    "word1": lambda likeness, spans: likeness.words(spans[0]),
    "word2": lambda likeness, spans: likeness.words(spans[1]),
    "upos": lambda likeness, spans: list(map(likeness.tag, spans)),
    "position": lambda likeness, spans: list(map(likeness.place, spans)),
    "distance": Likeness.distance,
}


def require_keys(keys: Sequence[str], kind: str, naming: Naming | None = None) -> None:
    """Refuse a key that is unknown, or that the task cannot have.

    Args:
        keys: to balance by.
        kind: the task's, vertex or edge.
        naming: the names that its rules give to words.
    """
    known = [*KEYS, neighbour_key(None, -1), neighbour_key(None, 1), *(naming.keys if naming else ())]
    for key in keys:
        near = _NEIGHBOUR.fullmatch(key)
        if key not in known and not near:
            raise unknown_name("key to balance by", key, known)
        if (key in EDGE_KEYS or (near and near[1])) and kind != "edge":
            usable = ", ".join(other for other in known if other not in EDGE_KEYS)
            raise InputError(f"only an edge has a {key}; balance a vertex task by {usable}")
