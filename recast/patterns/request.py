"""A request as plain data: its blocks, their clauses, and their tests."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from recast.core.errors import InputError


class Place(NamedTuple):
    """Where something stands in a request. Both count from 1."""

    line: int
    column: int

    def __str__(self) -> str:
        return f"line {self.line}, column {self.column}"


class RequestError(InputError):
    """A mistake in a request. The message begins with its line and column."""


def mistake(place: Place, what: str) -> RequestError:
    """The error for a mistake at this place."""
    return RequestError(f"{place}: {what}")


@dataclass(frozen=True)
class Values:
    """What a value may be: one of the `written` ones, a word of a list, or what a regular expression matches whole."""

    written: dict[str, Place] = field(default_factory=dict)
    listed: frozenset[str] = frozenset()
    regexes: tuple[Any, ...] = ()

    def holds(self, value: str) -> bool:
        """Whether the value is one of them."""
        return value in self.written or value in self.listed or any(regex.fullmatch(value) for regex in self.regexes)


@dataclass(frozen=True)
class Test:
    """A test of one feature.

    Without `values` it asks that the feature be defined, or with `negated` that it be not. With `values`, the
    feature must be defined in either case.
    """

    __test__ = False
    feature: str
    place: Place
    values: Values | None = None
    negated: bool = False

    def passes(self, value: str | None) -> bool:
        """Whether a value passes. None stands for a feature that is not defined."""
        if self.values is None:
            return (value is None) == self.negated
        return value is not None and self.values.holds(value) != self.negated


@dataclass(frozen=True)
class NodeClause:
    """A clause that a word fits if it passes all the tests of at least one of the `choices`."""

    name: str
    choices: tuple[tuple[Test, ...], ...]


@dataclass(frozen=True)
class EdgeClause:
    """An edge whose label passes all the `tests`. An end of None is any word, and binds none."""

    head: str | None
    dependent: str | None
    tests: tuple[Test, ...]
    place: Place
    name: str | None = None


@dataclass(frozen=True)
class Relation:
    """A constraint on the places of two words or edges: <, <<, ><, <> or ->>."""

    left: str
    operator: str
    right: str
    place: Place


class Feature(NamedTuple):
    """A feature of a named word or edge, as in V.Number."""

    owner: str
    name: str
    place: Place


@dataclass(frozen=True)
class Comparison:
    """A comparison of a feature with another, with some values, or with a number.

    With nothing on the right, = asks that the feature be defined, and <> that it be not.
    """

    left: Feature
    operator: str
    right: Feature | Values | float | None


@dataclass(frozen=True)
class Distance:
    """A comparison of `length(X,Y)`, or of the signed `delta(X,Y)`, with a number."""

    left: str
    right: str
    is_signed: bool
    operator: str
    number: float
    place: Place


Constraint = Relation | Comparison | Distance
Clause = NodeClause | EdgeClause | Constraint


@dataclass(frozen=True)
class Block:
    """The clauses in one pair of braces. `keyword` is pattern, with or without."""

    keyword: str
    clauses: tuple[Clause, ...]

    @property
    def edges(self) -> list[EdgeClause]:
        """Its edge clauses."""
        return [clause for clause in self.clauses if isinstance(clause, EdgeClause)]

    @property
    def word_names(self) -> list[str]:
        """The names of the words that it declares, by a clause of their own, as the end of an edge, or with <."""
        names: list[str | None] = []
        for clause in self.clauses:
            if isinstance(clause, NodeClause):
                names.append(clause.name)
            elif isinstance(clause, EdgeClause):
                names += [clause.head, clause.dependent]
            elif isinstance(clause, Relation) and clause.operator in ("->>", "<"):
                names += [name for name in (clause.left, clause.right) if name not in self.edge_names]
        return list(dict.fromkeys(filter(None, names)))

    @property
    def edge_names(self) -> list[str]:
        """The names of its edges."""
        return [edge.name for edge in self.edges if edge.name]


@dataclass(frozen=True)
class Request:
    """All the `pattern` blocks as one, and each `with` and `without` by itself.

    cautions: about what is no mistake, but seldom meant.
    """

    pattern: Block
    filters: tuple[Block, ...]
    cautions: tuple[str, ...] = ()
