"""A request's tests and constraints as functions."""

import operator
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any

from recast.annotation.sentence import ROOT, Word
from recast.patterns.graph import ENHANCED, Edge, Graph, composed, edge_feature, label_feature, word_feature
from recast.patterns.request import Comparison, Constraint, Distance, EdgeClause, Feature, NodeClause, Test, Values

MAX_STEPS = 1_000_000  # in one sentence
_REMEMBERED_VALUES = 50_000
_OPERATORS = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class TooManySteps(Exception):
    """A search has tried more words than its limit."""


class Search:
    """The state of the search in one sentence. `slots` holds the word or the edge that each name stands for now."""

    __slots__ = ("found", "graph", "slots", "steps")

    def __init__(self, graph: Graph, size: int) -> None:
        self.graph = graph
        self.slots: list[Any] = [None] * size
        self.found: list[Any] = []
        self.steps = 0

    def position(self, slot: int) -> int:
        """Where the node in a slot stands among the graph's nodes."""
        return self.graph.position(self.slots[slot])

    def spend(self, steps: int) -> None:
        """Count work, and stop at the limit."""
        self.steps += steps
        if self.steps > MAX_STEPS:
            raise TooManySteps


WordTest = Callable[[Word], bool]
Condition = Callable[[Search], bool]


def _word_test(test: Test) -> WordTest:
    read = word_feature(test.feature)
    if test.values and not test.values.regexes and not test.negated:
        allowed = test.values.listed.union(test.values.written)
        return lambda word: read(word) in allowed
    passes = lru_cache(_REMEMBERED_VALUES)(test.passes)
    return lambda word: passes(read(word))


def all_of(tests: Sequence[Callable[[Any], bool]]) -> Callable[[Any], bool] | None:
    """One test that stands for several, or None for none."""
    if len(tests) <= 1:
        return tests[0] if tests else None
    first = tests[0]
    rest = all_of(tests[1:])
    assert rest is not None
    return lambda thing: first(thing) and rest(thing)


def node_test(clause: NodeClause) -> WordTest | None:
    """A function that tells whether a word fits the clause, or None if every word does."""
    choices = [all_of(list(map(_word_test, tests))) for tests in clause.choices]
    if None in choices:
        return None
    if len(choices) == 1:
        return choices[0]
    return lambda word: any(choice(word) for choice in choices if choice)


def label_test(clause: EdgeClause) -> Callable[[str], bool]:
    """A function that tells whether a label fits the clause."""
    match clause.tests:
        case [Test(feature="label", values=Values(regexes=()) as values, negated=False)]:
            return values.listed.union(values.written).difference([""]).__contains__

    @lru_cache(_REMEMBERED_VALUES)
    def fits(label: str) -> bool:
        return bool(label) and all(test.passes(label_feature(label, test.feature)) for test in clause.tests)

    return fits


def named_layers(clause: EdgeClause, layers: Collection[str]) -> set[str]:
    """The kinds of further edges that a clause sees. It asks for them by name, as role:ARG0, 1=role and E:obj do.

    If the enhanced edges are among the `layers`, every clause sees those.
    """
    firsts = {ENHANCED}.intersection(layers)
    for test in (test for test in clause.tests if not test.negated):
        if test.feature == "enhanced":
            firsts.add(ENHANCED)
        elif test.values and test.feature in ("label", "1"):
            written = [*test.values.written, *(regex.pattern for regex in test.values.regexes)]
            firsts.update(label.partition(":")[0] for label in written)
    return firsts & {ENHANCED, *layers}


def _extent(edge: Edge) -> tuple[int, int]:
    return min(edge.head.index, edge.dependent.index), max(edge.head.index, edge.dependent.index)


def _edges_relate(relation: str, first: Edge, second: Edge) -> bool:
    """Whether two edges cross (><), the first lies within the second (<<), or they lie apart (<>)."""
    start, end = _extent(first)
    other_start, other_end = _extent(second)
    if relation == "><":
        return start < other_start < end < other_end or other_start < start < other_end < end
    if relation == "<<":
        return other_start <= start and end <= other_end
    return end <= other_start or other_end <= start


def _lies_under(word: int, edge: int, search: Search) -> bool:
    """Whether the word in one slot stands between the ends of the edge in another."""
    start, end = _extent(search.slots[edge])
    return start < search.slots[word].index < end


def _dominates(upper: int, lower: int, search: Search) -> bool:
    word = search.slots[lower]
    while word.index != ROOT:
        search.spend(1)
        word = search.graph.word(word.head)
        if word is search.slots[upper]:
            return True
    return False


def _reader(feature: Feature, slots: Mapping[str, int], edges: Collection[str]) -> Callable[[Search], str | None]:
    if feature.owner not in slots:
        return lambda search: composed(search.graph.meta.get(feature.name, "")) or None
    slot = slots[feature.owner]
    if feature.owner in edges:
        return lambda search: edge_feature(search.slots[slot], feature.name)
    read = word_feature(feature.name)
    return lambda search: read(search.slots[slot])


def _as_number(value: str | float) -> float:
    try:
        return float(value)
    except ValueError:
        return float("nan")  # Every comparison with it fails.


def _comparison(clause: Comparison, slots: Mapping[str, int], edges: Collection[str]) -> Condition:
    left = _reader(clause.left, slots, edges)
    right = clause.right
    if right is None or isinstance(right, Values):
        test = Test(clause.left.name, clause.left.place, right, negated=clause.operator == "<>")
        passes = lru_cache(_REMEMBERED_VALUES)(test.passes)
        return lambda search: passes(left(search))
    other = _reader(right, slots, edges) if isinstance(right, Feature) else lambda _: right
    compare = _OPERATORS[clause.operator]
    convert: Callable[[Any], Any] = str if clause.operator in ("=", "<>") else _as_number

    def holds(search: Search) -> bool:
        first = left(search)
        second = other(search)
        return first is not None and second is not None and compare(convert(first), convert(second))

    return holds


def condition_of(clause: Constraint, slots: Mapping[str, int], edges: Collection[str]) -> Condition:
    """A function that tells whether a constraint holds, once its names are bound. `edges` names the edges."""
    if isinstance(clause, Comparison):
        return _comparison(clause, slots, edges)
    left = slots[clause.left]
    right = slots[clause.right]
    if isinstance(clause, Distance):
        compare = _OPERATORS[clause.operator]
        measure = int if clause.is_signed else abs
        number = clause.number
        return lambda search: compare(measure(search.slots[right].index - search.slots[left].index), number)
    if clause.left in edges:
        return lambda search: _edges_relate(clause.operator, search.slots[left], search.slots[right])
    if clause.right in edges:
        return partial(_lies_under, left, right)
    if clause.operator == "->>":
        return partial(_dominates, left, right)
    if clause.operator == "<":
        return lambda search: search.position(left) + 1 == search.position(right)
    return lambda search: search.position(left) < search.position(right)


def names_in(clause: Constraint) -> set[str]:
    """The names that a constraint needs bound."""
    if isinstance(clause, Comparison):
        return {side.owner for side in (clause.left, clause.right) if isinstance(side, Feature)}
    return {clause.left, clause.right}
