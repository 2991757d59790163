"""Telling a user that a relation, feature or value of their request never occurs, and what they may have meant."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from difflib import get_close_matches
from typing import NamedTuple

from recast.patterns.graph import ANCHOR_FORM, COLUMN_FEATURES, Graph, feature_names, label_feature, word_feature
from recast.patterns.pattern import Pattern
from recast.patterns.request import Place

Seen = dict[str, set[str]]  # For each kind of term, those that occur.
_FEATURES = "feature"
_RELATIONS = "relation"
_OPEN_FEATURES = ("form", "lemma", "lower")
_MOST_LISTED = 20
# Names from Stanford Dependencies and the first version of UD, which no likeness of letters would find.
_RENAMED = {"dobj": "obj", "nsubjpass": "nsubj:pass", "pobj": "obl", "prep": "case", "neg": "advmod", "subj": "nsubj"}


class Term(NamedTuple):
    """Something that a request asks for. `kind` is feature, relation, or what it is a value of."""

    kind: str
    name: str
    place: Place | None = None


def terms_of(pattern: Pattern) -> list[Term]:
    """The relations, features and values that a pattern asks for.

    Where it lists several words they are left out, since it is no surprise that one of them never occurs.
    """
    terms = []
    for test in pattern.word_tests:
        if test.feature not in (*COLUMN_FEATURES, "__id__"):
            terms.append(Term(_FEATURES, test.feature, test.place))
        written = test.values.written if test.values else {}
        if test.feature not in _OPEN_FEATURES or len(written) == 1:
            terms += [Term(f"value of {test.feature}", value, place) for value, place in written.items()]
    for test in pattern.label_tests:
        kind = _RELATIONS if test.feature == "label" else f"{_RELATIONS} with {test.feature}"
        terms += [Term(kind, value, place) for value, place in (test.values.written.items() if test.values else ())]
    return terms


def feature_term(name: str) -> list[Term]:
    """The term for a feature that is named outside a request, unless every word has it."""
    return [] if name in (*COLUMN_FEATURES, "__id__") else [Term(_FEATURES, name)]


def _occurring(kind: str, graph: Graph) -> Iterable[str | None]:
    if kind == _FEATURES:
        return (name for word in graph.nodes if word.feats or word.misc for name in feature_names(word))
    if kind.startswith("value of "):
        return map(word_feature(kind.removeprefix("value of ")), graph.nodes)
    labels = {word.deprel for word in graph.words} | {edge.label for edge in graph.further_edges}
    return labels if kind == _RELATIONS else (label_feature(label, kind.rpartition(" ")[2]) for label in labels)


def survey(terms: Iterable[Term], graphs: Iterable[Graph]) -> Seen:
    """What occurs in the graphs, of each kind that a term is of. A kind is followed until all its terms are seen."""
    wanted: Seen = defaultdict(set)
    for term in terms:
        wanted[term.kind].add(term.name)
    seen: Seen = {kind: set() for kind in wanted}
    for graph in graphs:
        for kind in list(wanted):
            seen[kind].update(filter(None, _occurring(kind, graph)))
            if wanted[kind] <= seen[kind]:
                del wanted[kind]
        if not wanted:
            break
    return seen


def _suggestion(name: str, occurring: set[str]) -> str:
    by_lower = {other.lower(): other for other in sorted(occurring)}
    subtypes = sorted(other for other in occurring if other.startswith(f"{name}:"))
    likely = [by_lower.get(_RENAMED.get(name, name.lower())), *subtypes[:1]]
    likely += [by_lower[close] for close in get_close_matches(name.lower(), by_lower, n=1)]
    if meant := next(filter(None, likely), None):
        return f"; did you mean {meant!r}?"
    return f"; there are {', '.join(sorted(occurring))}" if 0 < len(occurring) <= _MOST_LISTED else ""


def suggestions(terms: Iterable[Term], seen: Mapping[str, set[str]]) -> Iterator[str]:
    """A sentence for each term that was never seen."""
    firsts: dict[tuple[str, str], Term] = {}
    for term in terms:
        firsts.setdefault((term.kind, term.name), term)
    for kind, name, place in firsts.values():
        occurring = seen.get(kind, set())
        is_of_absent_feature = not occurring and kind.removeprefix("value of ") not in (*COLUMN_FEATURES, kind)
        if name not in occurring and not is_of_absent_feature and name != ANCHOR_FORM:
            known = occurring.union(COLUMN_FEATURES) if kind == _FEATURES else occurring
            where = f"{place}: " if place else ""
            yield f"{where}{name!r} never occurs as a {kind}{_suggestion(name, known)}"
