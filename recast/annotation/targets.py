"""A labelled span or edge: the one type for it, whether an annotator, a person or a model made it.

A target's typed fields are stored in its `info`, where jiant's line has room for them. Only this module knows the keys.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypedDict, Unpack

from recast.annotation.spans import Parts, Span, Spans
from recast.core.json_rows import Json

Labelled = tuple[Spans, str]  # a target's spans and label alone, which can be a key
ATTRIBUTES = "attributes"
PARTS = ("parts1", "parts2")
_PHRASE = "span"
_NAMED = "named"
_PLAIN = frozenset({"rule", "origin", "confidence", "rule_confidence", ATTRIBUTES, "roleset", "filler"})
# A reviewer takes one of these away by giving it empty.
_REMOVABLE = (ATTRIBUTES, *PARTS)
# These say how the label was found, so a new label makes them untrue.
_PROVENANCE = ("rule", "origin", "confidence", "rule_confidence", _NAMED)
# These describe an edge's first span, so every edge from that span has them.
_OF_THE_FIRST_SPAN = ("roleset", "filler")


class NamedWord(NamedTuple):
    """A word that a rule named, such as a trigger: its first token, and its lemma."""

    token: int
    lemma: str


class TargetFields(TypedDict, total=False):
    """The typed fields of a target, as keywords. None takes one away."""

    rule: str | None
    origin: str | None
    confidence: float | None
    rule_confidence: float | None
    named: Mapping[str, NamedWord] | None
    phrase: Span | None
    attributes: Mapping[str, str] | None
    parts: Sequence[Parts] | None
    roleset: str | None
    filler: int | None


def _stored(name: str, value: Any) -> Json:
    """The entries of `info` that hold a field which JSON cannot hold as it is. An entry that must go is None."""
    if name == "phrase":
        return {_PHRASE: list(value) if value else None}
    if name == _NAMED:
        return {_NAMED: {key: list(word) for key, word in value.items()} if value else None}
    if name != "parts":
        raise TypeError(f"a target has no field {name!r}; put it in `info`")
    stored: Json = dict.fromkeys(PARTS)
    for key, stretches in zip(PARTS, value or ()):
        if len(stretches) > 1:
            stored[key] = [list(stretch) for stretch in stretches]
    return stored


def _with_fields(info: Json | None, fields: Mapping[str, Any]) -> Json:
    """A copy of `info` that holds these fields."""
    changed = dict(info) if info else {}
    for name, value in fields.items():
        if value is not None and name in _PLAIN:  # The usual case, which a build meets for every token.
            changed[name] = value
            continue
        for key, stored in ({name: None} if name in _PLAIN else _stored(name, value)).items():
            if stored is None:
                changed.pop(key, None)
            else:
                changed[key] = stored
    return changed


@dataclass(slots=True, init=False)
class Target:
    """A label on one span (a vertex) or on two (an edge).

    Attributes:
        span1: the index of its first token, and the index after its last.
        label: one of the schema's labels.
        span2: an edge's other end.
        info: all else about it, as its file holds that: the typed fields, and any keys of your own.

    Example:
        >>> target = recast.Target((0, 1), "cue", rule="listed", confidence=0.9)
        >>> target.rule, target.to_json()["info"]
        ('listed', {'rule': 'listed', 'confidence': 0.9})
    """

    span1: Span
    label: str
    span2: Span | None
    info: Json

    def __init__(
        self,
        span1: Span,
        label: str,
        span2: Span | None = None,
        info: Json | None = None,
        **fields: Unpack[TargetFields],
    ) -> None:
        """Make a target.

        Args:
            span1: its tokens, as (start, end), counted from 0 and without the end.
            label: one of the schema's.
            span2: the second span, if it is an edge.
            info: further keys of your own.
            **fields: typed fields, such as `rule` and `confidence`.
        """
        self.span1 = span1
        self.label = label
        self.span2 = span2
        self.info = _with_fields(info, fields) if fields or info is None else info

    @classmethod
    def on(
        cls, spans: Sequence[Span], label: str, info: Json | None = None, **fields: Unpack[TargetFields]
    ) -> "Target":
        """A target on one span, or on the two of an edge.

        Args:
            spans: one or two, each as (start, end) in tokens.
            label: one of the schema's.
            info: further keys of your own.
            **fields: typed fields, such as `rule` and `confidence`.
        """
        return cls(spans[0], label, spans[1] if len(spans) > 1 else None, info, **fields)

    @classmethod
    def on_parts(cls, parts: Sequence[Parts], label: str, attributes: Mapping[str, str] | None = None) -> "Target":
        """A target whose spans may be discontinuous.

        Args:
            parts: for each of its one or two spans, the stretches of tokens that it consists of, in order.
            label: one of the schema's.
            attributes: the value of each attribute that it has.
        """
        spans = [(stretches[0][0], stretches[-1][1]) for stretches in parts]
        return cls.on(spans, label, attributes=attributes or None, parts=parts)

    def but(self, **fields: Unpack[TargetFields]) -> "Target":
        """A copy with these fields changed."""
        return Target(self.span1, self.label, self.span2, _with_fields(self.info, fields))

    def shifted(self, by: int) -> "Target":
        """A copy whose spans, and their parts, lie so many tokens further on."""
        spans = [(start + by, end + by) for start, end in self.spans]
        parts = []
        for stretches in self.parts:
            parts.append(tuple((start + by, end + by) for start, end in stretches))
        return Target.on(spans, self.label, self.info, parts=parts)

    @property
    def spans(self) -> Spans:
        """Its one or two spans."""
        return (self.span1,) if self.span2 is None else (self.span1, self.span2)

    @property
    def labelled(self) -> Labelled:
        """Its spans and its label, by which targets are also sorted."""
        return self.spans, self.label

    @property
    def rule(self) -> str:
        """The name of the rule or model that gave the label, or ""."""
        return str(self.info.get("rule") or "")

    @property
    def origin(self) -> str | None:
        """Where the label came from, if the target says so itself: source, rule, model, generator or reviewer."""
        return self.info.get("origin")

    @property
    def confidence(self) -> float | None:
        """The probability that the label is right, by its annotator's own estimate."""
        confidence = self.info.get("confidence")
        return confidence if isinstance(confidence, int | float) else None

    @property
    def rule_confidence(self) -> float | None:
        """Under a learned annotator, the confidence that the rule had."""
        return self.info.get("rule_confidence")

    @property
    def named(self) -> dict[str, NamedWord]:
        """The words that its rule named, by their names in the pattern."""
        stored = self.info.get(_NAMED)
        if not isinstance(stored, dict):
            return {}
        return {name: NamedWord(*word) for name, word in stored.items()}

    @property
    def phrase(self) -> Span | None:
        """The whole phrase of which its last span is only the head, as in a semantic role."""
        match self.info.get(_PHRASE):
            case [int(start), int(end)]:
                return start, end
        return None

    @property
    def attributes(self) -> dict[str, str]:
        """What it says besides its label, as the schema's attributes allow."""
        attributes = self.info.get(ATTRIBUTES)
        return attributes if isinstance(attributes, dict) else {}

    @property
    def parts(self) -> tuple[Parts, ...]:
        """The stretches of each of its spans. An unbroken span is its own only stretch."""
        parts = []
        for key, span in zip(PARTS, self.spans):
            stretches = self.info.get(key)
            parts.append(tuple(map(tuple, stretches)) if stretches else (span,))
        return tuple(parts)

    @property
    def is_broken(self) -> bool:
        """Whether one of its spans is in several parts."""
        return any(self.info.get(key) for key in PARTS)

    @property
    def roleset(self) -> str | None:
        """The sense of a role's predicate, such as "eat.01"."""
        return self.info.get("roleset")

    @property
    def filler(self) -> int | None:
        """The index of the word that a WH gap stands for."""
        return self.info.get("filler")

    @property
    def details(self) -> Json:
        """The part of its `info` that holds under any label, and whoever gives it."""
        return {key: value for key, value in self.info.items() if key not in _PROVENANCE}

    @property
    def details_of_first_span(self) -> Json:
        """The part of its `info` that another edge from the same span has too."""
        return {key: self.info[key] for key in _OF_THE_FIRST_SPAN if key in self.info}

    def completed_by(self, earlier: "Target") -> "Target":
        """The same target, which takes from an earlier one each detail on which it is silent.

        Attributes or parts that it gives as empty have been taken away, and stay so.
        """
        return Target(self.span1, self.label, self.span2, earlier.details | self.info)

    def without_empty_details(self) -> "Target":
        """The same target, without the entries that only say that something was taken away."""
        info = {key: value for key, value in self.info.items() if value or key not in _REMOVABLE}
        return Target(self.span1, self.label, self.span2, info)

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
    def from_json(cls, row: Mapping[str, Any]) -> "Target":
        """The inverse of `to_json`."""
        span2 = row.get("span2")
        return cls(tuple(row["span1"]), row["label"], tuple(span2) if span2 else None, row.get("info") or {})


def in_order(targets: Iterable[Target]) -> list[Target]:
    """The targets, sorted by their spans and then by their labels."""
    return sorted(targets, key=lambda target: target.labelled)
