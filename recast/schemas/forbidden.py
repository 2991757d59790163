"""Constraints written as patterns, which are matched against a graph whose nodes are a record's spans."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import permutations

from recast.annotation.sentence import ROOT, Sentence, Word
from recast.annotation.spans import Parts, width_of, words_in
from recast.annotation.targets import Target
from recast.core.errors import InputError, unknown_name
from recast.patterns import Graph, Match, Pattern
from recast.schemas.definition import SchemaDefinition
from recast.schemas.marks import Breach, Marked, meeting_pairs

_LAYERS = ("edge", "span")
CONTAINS = "span:contains"
OVERLAPS = "span:overlaps"
SPAN_FEATURES = ("label", "form", "lower", "start", "end", "width", "first", "last", "before", "after")


@lru_cache(maxsize=256)
def compiled(request: str) -> Pattern:
    """The request, ready to be matched."""
    return Pattern(request, layers=_LAYERS)


def pattern_mistakes(request: str, schema: SchemaDefinition) -> Iterator[str]:
    """What is wrong with a request. A misspelt name would never match, and so would forbid nothing."""
    try:
        pattern = compiled(request)
    except InputError as error:
        yield str(error)
        return
    features = [*SPAN_FEATURES, *schema.attributes]
    values_of = {name: attribute.values for name, attribute in schema.attributes.items() if attribute.values}
    values_of["label"] = tuple(schema.labels_of_spans)
    for test in pattern.word_tests:
        if test.feature not in features:
            yield str(unknown_name("feature", test.feature, features))
        elif test.values and test.feature in values_of:
            unknown = [value for value in test.values.written if value not in values_of[test.feature]]
            yield from (str(unknown_name(test.feature, value, values_of[test.feature])) for value in unknown)
    edges = [CONTAINS, OVERLAPS, *(f"edge:{label}" for label in schema.labels if schema.kind == "edge")]
    for test in pattern.label_tests:
        if test.feature == "label" and test.values:
            yield from (str(unknown_name("edge", name, edges)) for name in test.values.written if name not in edges)
    for block in (pattern.request.pattern, *pattern.request.filters):
        if any(not edge.tests for edge in block.edges):
            yield "each edge needs a name, as in -[span:contains]-> or -[edge:LABEL]->; -[1=edge]-> is any label"


def _node(index: int, span: Marked, tokens: Sequence[str]) -> Word:
    start, end = span.target.span1
    features = {
        "label": span.label,
        "start": str(start),
        "end": str(end),
        "width": str(width_of(span.parts[0])),
        "first": tokens[start].lower(),
        "last": tokens[end - 1].lower(),
        "before": tokens[start - 1].lower() if start else "",
        "after": tokens[end].lower() if end < len(tokens) else "",
    }
    features = span.target.attributes | features
    return Word(index, words_in(span.parts[0], tokens), "", "", "", ROOT, "", feats=features)


class SpanGraph:
    """A record as a pattern sees it. An edge's end that has no label of its own is a node too."""

    def __init__(self, spans: Sequence[Marked], edges: Sequence[Marked], tokens: Sequence[str]) -> None:
        nodes = list(spans)
        known = {span.parts[0] for span in spans}
        for edge in edges:
            for parts in edge.parts:
                if parts not in known:
                    known.add(parts)
                    nodes.append(Marked(edge.where, Target.on_parts([parts], "", {})))
        self._nodes = sorted(nodes, key=lambda node: node.target.span1)
        self._edges: dict[tuple[int, str, int], Marked] = {}
        nodes_at: dict[Parts, list[int]] = defaultdict(list)
        for index, node in enumerate(self._nodes):
            nodes_at[node.parts[0]].append(index)
        for edge in edges:
            for start in nodes_at[edge.parts[0]]:
                for end in nodes_at[edge.parts[1]]:
                    self._edges[start, f"edge:{edge.label}", end] = edge
        words = [_node(index, node, tokens) for index, node in enumerate(self._nodes)]
        self.graph = Graph(Sentence(words), [*self._edges, *self._placements(nodes_at)])

    def _placements(self, nodes_at: dict[Parts, list[int]]) -> Iterator[tuple[int, str, int]]:
        """Which spans contain or cross which. Two on the same words contain each other."""
        index_of = {id(node): index for index, node in enumerate(self._nodes)}
        for first, second in meeting_pairs(self._nodes):
            if second.covered < first.covered:
                yield index_of[id(first)], CONTAINS, index_of[id(second)]
            else:
                yield index_of[id(first)], OVERLAPS, index_of[id(second)]
                yield index_of[id(second)], OVERLAPS, index_of[id(first)]
        for alike in nodes_at.values():
            yield from ((one, CONTAINS, other) for one, other in permutations(alike, 2))

    def culprit(self, pattern: Pattern, match: Match) -> Marked | None:
        """What a match is blamed on: the first of the task's edges in it, or else its first span."""
        if any(match[name].index == ROOT for name in pattern.word_names):
            return None  # Grew's anchor is no span.
        for clause in pattern.request.pattern.edges:
            if clause.head and clause.dependent:
                ends = (match[clause.head].index, match[clause.dependent].index)
                for (start, _, end), edge in self._edges.items():
                    if (start, end) == ends:
                        return edge
        return self._nodes[match[pattern.word_names[0]].index] if pattern.word_names else None


def pattern_breaches(
    spans: Sequence[Marked], edges: Sequence[Marked], tokens: Sequence[str], schema: SchemaDefinition, *, is_whole: bool
) -> Iterator[Breach]:
    """The matches of the schema's forbidden patterns in one record.

    Args:
        spans: its labelled spans.
        edges: its labelled edges.
        tokens: its words.
        schema: has the patterns.
        is_whole: whether nothing was left out of it. If something was, no pattern may ask what is absent.
    """
    record = SpanGraph(spans, edges, tokens)
    for rule in schema.forbidden:
        pattern = compiled(rule.match)
        if not is_whole and any(block.keyword == "without" for block in pattern.request.filters):
            continue
        culprits = filter(None, (record.culprit(pattern, match) for match in pattern.matches(record.graph)))
        for where, culprit in sorted({culprit.where: culprit for culprit in culprits}.items()):
            yield Breach("pattern-forbidden", f"{culprit} breaks the rule: {rule.description}", where)
