"""A request, ready to be matched."""

from collections.abc import Collection, Mapping
from typing import Any

from recast.annotation.sentence import Sentence
from recast.core.arguments import checked
from recast.core.errors import InputError
from recast.patterns.conditions import MAX_STEPS, Search, TooManySteps, label_test, named_layers
from recast.patterns.graph import ENHANCED, Edge, Graph, edge_feature, word_feature
from recast.patterns.plan import Planner, Step
from recast.patterns.request import Block, Comparison, EdgeClause, Feature, NodeClause, Relation, Test, Values
from recast.patterns.syntax import parse_request

MAX_MATCHES = 20_000  # in one sentence
Match = dict[str, Any]  # For each name of a request's `pattern`, its Word or its Edge.


def feature_of(match: Match, reference: str) -> str | None:
    """The value of a feature such as V.Number or e.label in a match, or None where it has none."""
    owner, _, name = reference.partition(".")
    bound = match[owner]
    return edge_feature(bound, name) if isinstance(bound, Edge) else word_feature(name)(bound)


class Pattern:
    """A request in the language of Grew-match, which finds words and edges in a sentence's dependency tree.

    A mistake in the request raises an `InputError` with its line and column.

    Args:
        request: its text.
        lists: the words that each @name in it stands for.
        layers: the first parts of the labels of the further edges that its graphs may have, as "role" is of role:ARG0.
        enhanced: let every clause see a treebank's enhanced edges, as in Grew. Otherwise a clause must name them.

    Attributes:
        word_names, edge_names: the keys of a match.

    Example:
        >>> words = [
        ...     recast.Word(0, "Dogs", "dog", "NOUN", "NNS", 1, "nsubj"),
        ...     recast.Word(1, "bark", "bark", "VERB", "VBP", -1, "root"),
        ... ]
        >>> pattern = recast.Pattern("pattern { V [upos=VERB]; V -[nsubj]-> S }")
        >>> [(match["S"].form, match["V"].form) for match in pattern.matches(recast.Sentence(words))]
        [('Dogs', 'bark')]
    """

    @checked
    def __init__(
        self,
        request: str,
        *,
        lists: Mapping[str, Collection[str]] | None = None,
        layers: Collection[str] = (),
        enhanced: bool = False,
    ) -> None:
        self._arguments = request, lists, layers, enhanced
        layers = (*layers, ENHANCED) if enhanced else layers
        self._layers = layers
        self.request = parse_request(request, lists or {})
        pattern = self.request.pattern
        self.word_names = pattern.word_names
        self.edge_names = pattern.edge_names
        planner = Planner(pattern, {}, (), layers)
        self._names = list(planner.slots)
        self._first_step = planner.chain(self._record)
        # A filter's own names go after the pattern's, and after the places that its unnamed edges take.
        taken = planner.slots | {f"edge {slot}": slot for slot in range(len(planner.slots), planner.size)}
        filters = [Planner(block, taken, taken.keys() - set(self.word_names), layers) for block in self.request.filters]
        self._filters: list[tuple[Step, bool]] = [
            (plan.chain(lambda _: True), block.keyword == "with") for plan, block in zip(filters, self.request.filters)
        ]
        self._size = max(plan.size for plan in (planner, *filters))

    def __reduce__(self) -> tuple[Any, ...]:
        return _pattern, self._arguments

    def _record(self, search: Search) -> bool:
        """The last step of the search: keep a match if it passes the filters. Returns whether to stop."""
        for finds, is_wanted in self._filters:
            if finds(search) != is_wanted:
                return False
        search.found.append(dict(zip(self._names, search.slots)))
        return len(search.found) > MAX_MATCHES

    def matches(self, sentence: Sentence | Graph) -> list[Match]:
        """Find every match in a sentence, in no set order. Each is a dict from the request's names to words and edges.

        Two names never stand for one word, unless one of them ends in $. A search that passes its limits
        raises an `InputError`.
        """
        search = Search(sentence if isinstance(sentence, Graph) else Graph(sentence), self._size)
        try:
            if not self._first_step(search):
                return search.found
            limit = f"{MAX_MATCHES:,} matches"
        except TooManySteps:
            limit = f"{MAX_STEPS:,} steps"
        words = search.graph.sentence.tokens
        raise InputError(
            f"the pattern passes the limit of {limit} in one sentence, of {len(words):,} words "
            f"({' '.join(words[:6])[:60]} ...); tie its words together with edges, or narrow them with features"
        )

    @property
    def _blocks(self) -> list[Block]:
        return [self.request.pattern, *self.request.filters]

    @property
    def _edges(self) -> list[EdgeClause]:
        return [edge for block in self._blocks for edge in block.edges]

    @property
    def reads_tree(self) -> bool:
        """Whether it asks for an edge, or for a word below another."""
        clauses = (clause for block in self._blocks for clause in block.clauses)
        return bool(self._edges) or any(isinstance(one, Relation) and one.operator == "->>" for one in clauses)

    @property
    def used_layers(self) -> set[str]:
        """The kinds of further edges that it asks for."""
        return {layer for edge in self._edges for layer in named_layers(edge, self._layers)}

    def passes_over(self, labels: Collection[str]) -> bool:
        """Whether a clause fits one of these labels of enhanced edges, and does not see it. In Grew it would."""
        blind = (edge for edge in self._edges if ENHANCED not in named_layers(edge, self._layers))
        return any(any(map(label_test(edge), labels)) for edge in blind)

    @property
    def word_tests(self) -> list[Test]:
        """All that it asks of the features of words."""
        tests: list[Test] = []
        for block in self._blocks:
            words = {*self.word_names, *block.word_names}
            for clause in block.clauses:
                if isinstance(clause, NodeClause):
                    tests += [test for choice in clause.choices for test in choice]
                elif isinstance(clause, Comparison):
                    values = clause.right if isinstance(clause.right, Values) else None
                    sides = [side for side in (clause.left, clause.right) if isinstance(side, Feature)]
                    tests += [Test(side.name, side.place, values) for side in sides if side.owner in words]
        return tests

    @property
    def label_tests(self) -> list[Test]:
        """All that it asks of the labels of edges."""
        return [test for edge in self._edges for test in edge.tests]


def _pattern(
    request: str, lists: Mapping[str, Collection[str]] | None, layers: Collection[str], enhanced: bool
) -> Pattern:
    return Pattern(request, lists=lists, layers=layers, enhanced=enhanced)
