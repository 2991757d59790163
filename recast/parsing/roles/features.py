"""The words that could be a predicate's arguments, and what the labeller sees of each."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from recast.annotation.sentence import ROOT, Sentence, Word
from recast.parsing.learned.columns import Vocabulary, distance_class
from recast.parsing.roles.rules import is_passive, rule_roles

MAX_CLIMB = 5
_AUXILIARY_CLIMB = 2
_SELDOM_ARGUMENTS = frozenset({"det", "case", "cc", "mark", "aux", "fixed", "flat"})


class Features(NamedTuple):
    """What the labeller sees of a candidate. Each starts with a letter of its own, which stored models know it by.

    The structural ones name no content word, and come first.
    """

    path: str
    path_in_frame: str
    path_with_marker: str
    distance: str
    rule: str
    roleset_with_rule: str
    roleset_with_relation: str
    word: str

    @property
    def broadest(self) -> tuple[str, ...]:
        """Those with few values."""
        return self.path, self.distance, self.rule


FEATURES = len(Features._fields)
STRUCTURAL_FEATURES = Features._fields.index("roleset_with_rule")
Candidate = tuple[int, Features]  # the word's place, and its features


def _paths(sentence: Sentence, predicate: Word) -> Iterator[tuple[Word, str]]:
    """Children and grandchildren, ancestors, and their children, each with the relations that lead to it."""
    above = predicate
    came_from = None
    path = ""
    for climbed in range(MAX_CLIMB + 1):
        if climbed:
            yield above, path
        is_near = climbed == 0 or (climbed == 1 and predicate.relation in ("cop", "aux"))
        for child in above.children:
            if child is came_from or child.relation == "punct":
                continue
            is_auxiliary = child.relation == "aux" and climbed <= _AUXILIARY_CLIMB
            if is_near or is_auxiliary or child.relation not in _SELDOM_ARGUMENTS:
                yield child, f"{path}>{child.deprel}"
            for below in child.children if climbed <= 1 else ():
                if below.relation != "punct" and below.relation not in _SELDOM_ARGUMENTS:
                    yield below, f"{path}>{child.deprel}>{below.deprel}"
        if above.head == ROOT:
            return
        path = f"{path}<{above.deprel}"
        came_from = above
        above = sentence[above.head]


def ruled_labels(sentence: Sentence) -> dict[tuple[int, int], str]:
    """The label that the rules give to a predicate and an argument."""
    return {(role.predicate, role.argument): role.label for role in rule_roles(sentence)}


def candidates(
    sentence: Sentence, predicate: Word, roleset: str, ruled: Mapping[tuple[int, int], str]
) -> list[Candidate]:
    """The words that could be arguments of a predicate, with their features.

    Args:
        sentence: the parsed text.
        predicate: a word of it.
        roleset: the predicate's, such as "run.01".
        ruled: the labels that the rules give, from `ruled_labels`.
    """
    voice = "passive" if predicate.upos == "VERB" and is_passive(sentence, predicate) else predicate.upos
    frame = "".join(r[0] for r in ("nsubj", "obj", "iobj", "ccomp", "xcomp") if predicate.dependent(r))
    found = []
    for word, path in _paths(sentence, predicate):
        marker = word.dependent("case", "mark")
        introducer = marker.lower if marker else ""
        side = word.index > predicate.index
        rule = ruled.get((predicate.index, word.index), "")
        features = Features(
            path=f"p {path}",
            path_in_frame=f"v {path} {voice} {frame} {side:d}",
            path_with_marker=f"m {path} {introducer}",
            distance=f"d {distance_class(word.index - predicate.index)} {path.count('<')} {path.count('>')}",
            rule=f"r {rule} {voice}",
            roleset_with_rule=f"s {roleset} {rule}",
            roleset_with_relation=f"t {roleset} {word.relation} {introducer} {voice == 'passive':d}",
            word=f"w {word.lemma} {word.relation} {introducer}",
        )
        found.append((word.index, features))
    return found


def phrase_edges(sentence: Sentence, heads: Sequence[int], relations: Vocabulary) -> np.ndarray:
    """Heads by words by four numbers, which say where the parts of each head's phrase begin and end.

    The four are the child that starts at the word, the child that ends just before it, the child that ends at it, and
    the child that starts just after it. An argument's span runs between such edges.
    """
    itself = len(relations) + 1
    outside = len(relations) + 2
    first, last = extents(sentence)
    edges = np.zeros((len(heads), len(sentence) + 1, 4), np.int16)  # The spare word takes what falls off either end.
    for row, head in zip(edges, heads):
        children = sentence[head].children
        parts = [(head, head, itself), *((first[c.index], last[c.index], relations.get(c.deprel, 0)) for c in children)]
        for start, end, number in parts:
            row[start, 0] = row[end + 1, 1] = row[end, 2] = row[start - 1, 3] = number
        row[first[head], 1] = row[last[head], 3] = outside
    return edges[:, :-1]


def extents(sentence: Sentence) -> tuple[list[int], list[int]]:
    """The first and the last word of each word's subtree."""
    first = list(range(len(sentence)))
    last = list(first)
    from_the_top = list(sentence.roots)
    for word in from_the_top:
        from_the_top += word.children
    for word in reversed(from_the_top):
        if word.head != ROOT:
            first[word.head] = min(first[word.head], first[word.index])
            last[word.head] = max(last[word.head], last[word.index])
    return first, last
