"""The words that could be a predicate's arguments, and what the labeller sees of each."""

from collections.abc import Iterator, Mapping

import numpy as np

from recast.core.sentence import ROOT, Sentence, Word
from recast.parsing.learned.network import Vocabulary, distance_class
from recast.parsing.roles.rules import is_passive

MAX_CLIMB = 5
_SELDOM_ARGUMENTS = frozenset({"det", "case", "cc", "mark", "aux", "fixed", "flat"})
Candidate = tuple[int, list[str]]  # the word, and its features


def _paths(sentence: Sentence, predicate: Word) -> Iterator[tuple[Word, str]]:
    """Children and grandchildren, ancestors, and their children, each with the relations that lead to it."""
    above, came_from, path = predicate, None, ""
    for climbed in range(MAX_CLIMB + 1):
        if climbed:
            yield above, path
        near = climbed == 0 or (climbed == 1 and predicate.relation in ("cop", "aux"))
        for child in above.children:
            if child is came_from or child.relation == "punct":
                continue
            if near or child.relation not in _SELDOM_ARGUMENTS or (climbed < 3 and child.relation == "aux"):
                yield child, f"{path}>{child.deprel}"
            for below in child.children if climbed < 2 else ():
                if below.relation != "punct" and below.relation not in _SELDOM_ARGUMENTS:
                    yield below, f"{path}>{child.deprel}>{below.deprel}"
        if above.head == ROOT:
            return
        above, came_from, path = sentence[above.head], above, f"{path}<{above.deprel}"


def candidates(
    sentence: Sentence, predicate: Word, roleset: str, ruled: Mapping[tuple[int, int], str]
) -> list[Candidate]:
    """`ruled` has the label that the rules give to a predicate and an argument."""
    voice = "passive" if predicate.upos == "VERB" and is_passive(sentence, predicate) else predicate.upos
    frame = "".join(r[0] for r in ("nsubj", "obj", "iobj", "ccomp", "xcomp") if predicate.dependent(r))
    found = []
    for word, path in _paths(sentence, predicate):
        marker = word.dependent("case", "mark")
        introducer, side = marker.lower if marker else "", word.index > predicate.index
        rule = ruled.get((predicate.index, word.index), "")
        features = [
            f"p {path}",
            f"v {path} {voice} {frame} {side:d}",
            f"m {path} {introducer}",
            f"d {distance_class(word.index - predicate.index)} {path.count('<')} {path.count('>')}",
            f"r {rule} {voice}",
            f"s {roleset} {rule}",
            f"t {roleset} {word.relation} {introducer} {voice == 'passive':d}",
            f"w {word.lemma} {word.relation} {introducer}",
        ]
        found.append((word.index, features))
    return found


def phrase_edges(sentence: Sentence, relations: Vocabulary) -> np.ndarray:
    """For each head and each word, four numbers: the child that starts at the word, the child that ends just before
    it, the child that ends at it, and the child that starts just after it. An argument's span runs between such edges.
    """
    size, itself, outside = len(sentence), len(relations) + 1, len(relations) + 2
    left, right, order = list(range(size)), list(range(size)), list(sentence.roots)
    for word in order:
        order += word.children
    edges = np.zeros((size, size + 1, 4), np.int16)  # The spare column takes what falls off either end.
    for word in reversed(order):
        head, parts = word.index, [(word.index, word.index, itself)]
        parts += [(left[c.index], right[c.index], relations.get(c.deprel, 0)) for c in word.children]
        left[head], right[head] = min(part[0] for part in parts), max(part[1] for part in parts)
        for start, end, number in parts:
            edges[head, start, 0] = edges[head, end + 1, 1] = edges[head, end, 2] = edges[head, start - 1, 3] = number
        edges[head, left[head], 1] = edges[head, right[head], 3] = outside
    return edges[:, :size]
