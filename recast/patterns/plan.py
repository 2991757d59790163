"""The order in which to bind a block's names, and the backtracking search in that order.

A plan is a chain of steps. Each tries its candidates and calls the next; the last records a match. A step returns True
to end the search, which a `with` or a `without` does at its first match.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from recast.annotation.sentence import ROOT, Word
from recast.patterns.conditions import (
    Condition,
    Search,
    WordTest,
    all_of,
    condition_of,
    label_test,
    named_layers,
    names_in,
    node_test,
)
from recast.patterns.graph import ANCHOR_FORM, Edge, Graph
from recast.patterns.request import Block, Constraint, EdgeClause, NodeClause, Relation

Step = Callable[[Search], bool]
Candidates = Callable[[Search], Sequence[Any]]
_LEXICAL = ("form", "lemma", "lower")
_ANY_ANCHOR = Word(ROOT, ANCHOR_FORM, "", "", "", ROOT, "")


@dataclass
class _Move:
    """A move of the search, which binds `slot` to each candidate in turn, and goes on where the `conditions` hold."""

    slot: int
    candidates: Candidates
    fits: WordTest | None = None
    others: Sequence[int] = ()  # the slots of words that it must differ from
    conditions: list[Condition] = field(default_factory=list)

    def before(self, following: Step) -> Step:
        """The step that makes this move, and then takes the following step."""
        # The step runs for every word of a corpus, and local names are quicker than attributes.
        slot = self.slot
        candidates = self.candidates
        fits = self.fits
        others = self.others
        holds = all_of(self.conditions)
        cost = 1 + len(self.conditions)

        def step(search: Search) -> bool:
            found = candidates(search)
            if not found:
                return False
            search.spend(len(found) * cost)
            slots = search.slots
            taken = [slots[other] for other in others] if others else ()
            for candidate in found if fits is None else filter(fits, found):
                if candidate not in taken:
                    slots[slot] = candidate
                    if (holds is None or holds(search)) and following(search):
                        return True
            return False

        return step


class _Edges:
    """The edges that one clause can match, seen from either end."""

    def __init__(self, clause: EdgeClause, layers: Collection[str]) -> None:
        self.fits = label_test(clause)
        self.layers = named_layers(clause, layers)

    def _further(self, graph: Graph, word: Word) -> list[Edge]:
        edges = graph.further_by_word.get(word, ())
        return [edge for edge in edges if edge.label.partition(":")[0] in self.layers and self.fits(edge.label)]

    def dependents(self, graph: Graph, head: Word) -> list[Word]:
        fits = self.fits
        found = [child for child in head.children if fits(child.deprel)]
        if self.layers:
            found += [edge.dependent for edge in self._further(graph, head) if edge.head is head]
            return list(dict.fromkeys(found))
        return found

    def heads(self, graph: Graph, dependent: Word) -> list[Word]:
        found = [graph.word(dependent.head)] if self.fits(dependent.deprel) else []
        if self.layers:
            found += [edge.head for edge in self._further(graph, dependent) if edge.dependent is dependent]
            return list(dict.fromkeys(found))
        return found

    def between(self, graph: Graph, head: Word, dependent: Word) -> list[Edge]:
        is_in_tree = graph.word(dependent.head) is head and self.fits(dependent.deprel)
        found = [Edge(head, dependent.deprel, dependent)] if is_in_tree else []
        further = self._further(graph, head) if self.layers else []
        return found + [edge for edge in further if edge.head is head and edge.dependent is dependent]


class Planner:
    """The planner of the search for one block of a request.

    Args:
        block: its clauses.
        slots: the place of each name in a search's slots. The names that this block adds get the places after them.
        edge_names: those of `slots` that stand for edges.
        layers: the first parts of the labels of further edges.
    """

    def __init__(
        self, block: Block, slots: Mapping[str, int], edge_names: Collection[str], layers: Collection[str]
    ) -> None:
        self._block = block
        self._bound = set(slots)
        self.slots = dict(slots)
        for name in (*block.word_names, *block.edge_names):
            self.slots.setdefault(name, len(self.slots))
        self.size = len(self.slots)
        self._edge_names = {*edge_names, *block.edge_names}
        self._edges = [(clause, _Edges(clause, layers)) for clause in block.edges]
        self._constraints = [clause for clause in block.clauses if isinstance(clause, Constraint)]
        self._moves: list[_Move] = []
        self._first_conditions = [self._of_word(name) for name in slots if self._test(name)]

    def chain(self, last: Step) -> Step:
        """The first step of a search that ends each match with `last`."""
        self._settle()
        while not self._bound.issuperset(self._block.word_names):
            name, candidates = self._next_move()
            self._bind(name, candidates)
            self._settle()
        step = last
        for move in reversed(self._moves):
            step = move.before(step)
        holds = all_of(self._first_conditions)
        return step if holds is None else lambda search: holds(search) and step(search)

    def _nodes(self, name: str) -> list[NodeClause]:
        return [clause for clause in self._block.clauses if isinstance(clause, NodeClause) and clause.name == name]

    def _test(self, name: str) -> WordTest | None:
        tests = map(node_test, self._nodes(name))
        return all_of([test for test in tests if test])

    def _of_word(self, name: str) -> Condition:
        slot = self.slots[name]
        fits = self._test(name)
        return lambda search: fits is None or fits(search.slots[slot])

    def _bind(self, name: str, candidates: Candidates) -> None:
        """Add the move that binds a word. A name that ends in $ may stand for the same word as another."""
        words = [other for other in self._bound - self._edge_names if not other.endswith("$")]
        others = [] if name.endswith("$") else [self.slots[other] for other in words]
        self._moves.append(_Move(self.slots[name], candidates, self._test(name), others))
        self._bound.add(name)

    def _require(self, condition: Condition) -> None:
        conditions = self._moves[-1].conditions if self._moves else self._first_conditions
        conditions.append(condition)

    def _can_test(self, clause: Constraint) -> bool:
        """A name without a slot is the metadata, which needs no binding."""
        return names_in(clause) & self.slots.keys() <= self._bound

    def _settle(self) -> None:
        """Check each edge and each constraint as soon as all its names are bound."""
        for clause, edges in list(self._edges):
            if {clause.head, clause.dependent} - {None} <= self._bound:
                self._edges.remove((clause, edges))
                self._check_edge(clause, edges)
        for constraint in [clause for clause in self._constraints if self._can_test(clause)]:
            self._constraints.remove(constraint)
            self._require(condition_of(constraint, self.slots, self._edge_names))

    def _check_edge(self, clause: EdgeClause, edges: _Edges) -> None:
        head, dependent = (self.slots.get(end or "", 0) for end in (clause.head, clause.dependent))
        if clause.head is None:
            self._require(lambda search: bool(edges.heads(search.graph, search.slots[dependent])))
        elif clause.dependent is None:
            self._require(lambda search: bool(edges.dependents(search.graph, search.slots[head])))
        else:  # Each edge between the two words is a match of its own.
            if clause.name:
                slot = self.slots[clause.name]
                self._bound.add(clause.name)
            else:
                slot = self.size
                self.size += 1
            self._moves.append(_Move(slot, lambda now: edges.between(now.graph, now.slots[head], now.slots[dependent])))

    def _next_move(self) -> tuple[str, Candidates]:
        """The word to bind next. One that an edge or an order ties to a bound word has the fewest candidates."""
        waiting = [name for name in self._block.word_names if name not in self._bound]
        return self._along_edge() or self._beside() or self._anywhere(max(waiting, key=self._rarity))

    def _along_edge(self) -> tuple[str, Candidates] | None:
        for clause, edges in self._edges:
            if clause.head and clause.dependent in self._bound:
                return clause.head, self._followed(clause, edges, edges.heads, self.slots[clause.dependent])
        for clause, edges in self._edges:
            if clause.dependent and clause.head in self._bound:
                return clause.dependent, self._followed(clause, edges, edges.dependents, self.slots[clause.head])
        return None

    def _followed(
        self, clause: EdgeClause, edges: _Edges, ends: Callable[[Graph, Word], list[Word]], slot: int
    ) -> Candidates:
        if not clause.name and not edges.layers:  # A tree has one edge between two words, and this is it.
            self._edges.remove((clause, edges))
        return lambda search: ends(search.graph, search.slots[slot])

    def _beside(self) -> tuple[str, Candidates] | None:
        for clause in self._constraints:
            if isinstance(clause, Relation) and clause.operator == "<" and names_in(clause) & self._bound:
                is_left_bound = clause.left in self._bound
                known, unknown = (clause.left, clause.right) if is_left_bound else (clause.right, clause.left)
                return unknown, _neighbour(self.slots[known], 1 if is_left_bound else -1)
        return None

    def _rarity(self, name: str) -> tuple[bool, bool, int]:
        """A guess at how few words fit: those of a given form, then of a given relation, then with many tests."""
        tests = [test for clause in self._nodes(name) for test in clause.choices[0] if not test.negated]
        is_lexical = any(test.feature in _LEXICAL for test in tests)
        return is_lexical, self._incoming(name) is not None, len(tests)

    def _incoming(self, name: str) -> _Edges | None:
        labelled = (edges for clause, edges in self._edges if clause.dependent == name and clause.tests)
        return next((edges for edges in labelled if not edges.layers), None)

    def _anywhere(self, name: str) -> tuple[str, Candidates]:
        fits = self._test(name)
        if incoming := self._incoming(name):
            has_label = incoming.fits
            return name, lambda search: [word for word in _scanned(search) if has_label(word.deprel)]
        if fits is None or fits(_ANY_ANCHOR):
            return name, lambda search: [search.graph.anchor, *search.graph.nodes]
        return name, lambda search: search.graph.nodes


def _scanned(search: Search) -> list[Word]:
    search.spend(len(search.graph.words))
    return search.graph.words


def _neighbour(slot: int, step: int) -> Candidates:
    def candidates(search: Search) -> list[Word]:
        graph = search.graph
        place = graph.position(search.slots[slot]) + step
        if place == ROOT:
            return [graph.anchor]
        return graph.nodes[place : place + 1] if place > ROOT else []

    return candidates
