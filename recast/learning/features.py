"""What the learned annotator notices about a word, and about a pair of spans.

A feature is a tuple: a name, and the values that it joins. Each is known by a hash, so a model's file holds no text.
"""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from recast.annotation.sentence import ROOT
from recast.annotation.spans import Span
from recast.annotation.targets import Target
from recast.learning.evidence import Evidence, Token
from recast.parsing.learned.word_table import word_table

Feature = tuple[object, ...]
_NO_RULE = "None"  # Stored weights know the feature by this spelling.
LANDMARK_KINDS = 3  # Each word is placed against the nearest word of so many of the rule's labels, the rarest.
LONGEST_ROUTE = 4  # A longer way through the tree would hardly be met twice.
_SHORTEST_STEM = 4
_LONGEST_SHAPE = 6
_MOST_STEPS = 3  # More steps up or down the tree count as so many.
_CLOSE_CANDIDATES = 4  # The nearest word in the tree is sought among so many of the nearest in the text.
_DISTANCE_STEPS = (1, 2, 3, 5, 8, 13, 21)
_NOBODY = Token("", "", "", "", "", "", ROOT, 0)


@dataclass(frozen=True)
class Hashed:
    """The features of several things. Thing n has the next `counts[n]` of the `hashes`."""

    hashes: np.ndarray
    counts: np.ndarray


def hashed(rows: Iterable[Iterable[Feature]]) -> Hashed:
    """Hash each thing's features."""
    listed = [[zlib.crc32(repr(feature).encode()) for feature in row] for row in rows]
    flat = [number for row in listed for number in row]
    return Hashed(np.array(flat, np.uint32), np.array([len(row) for row in listed], np.int64))


def _character_kind(character: str) -> str:
    if character.isupper():
        return "X"
    if character.isalpha():
        return "x"
    return "d" if character.isdigit() else character


@lru_cache(maxsize=20_000)
def _shape(form: str) -> str:
    """The kinds of a word's characters, without repeats: "Xx" for "Paris", and "d.d" for "3.14"."""
    kinds = "".join(map(_character_kind, form))
    return re.sub(r"(.)\1+", r"\1", kinds)[:_LONGEST_SHAPE]


@lru_cache(maxsize=20_000)
def _affixes(word: str) -> list[str]:
    """The beginnings and endings without which it is still a word, as "un-" in "unable" but not in "uncle"."""
    known, _ = word_table()
    sizes = [size for size in (2, 3, 4) if len(word) - size >= _SHORTEST_STEM]
    prefixes = [f"{word[:size]}-" for size in sizes if word[size:] in known]
    return prefixes + [f"-{word[-size:]}" for size in sizes if word[:-size] in known]


def _distance_class(offset: int) -> int:
    """A distance in words as a small number with the same sign. The classes widen with the distance."""
    size = sum(abs(offset) >= step for step in _DISTANCE_STEPS)
    return size if offset > 0 else -size


def _tenths(value: object) -> int | None:
    return round(10 * value) if isinstance(value, int | float) else None


def _rules_confidence(target: Target) -> int | None:
    return _tenths(target.confidence)


def _at(evidence: Evidence, index: int) -> Token:
    return evidence.tokens[index] if 0 <= index < len(evidence) else _NOBODY


def _word_and_neighbour_features(evidence: Evidence, index: int) -> Iterator[Feature]:
    word, before, after = (_at(evidence, index + step) for step in (0, -1, 1))
    head = _at(evidence, word.head)
    yield from [("bias",), ("side", word.side), ("word", word.lower), ("lemma", word.lemma)]
    yield from (("start", word.lower[:size]) for size in (2, 3))
    yield from (("ending", word.lower[-size:]) for size in (2, 3, 4))
    yield ("start and tag", word.lower[:2], word.upos)
    yield from (("affix", affix) for affix in _affixes(word.lower))
    yield from (("affix and tag", affix, word.upos) for affix in _affixes(word.lower))
    yield ("shape", _shape(word.form), before is _NOBODY)
    yield ("shapes", _shape(before.form), _shape(word.form), _shape(after.form))
    yield from [("before", before.lower), ("after", after.lower)]
    yield from [("shape before", _shape(before.form)), ("shape after", _shape(after.form))]
    yield from [("tag", word.upos), ("fine tag", word.xpos), ("relation", word.deprel)]
    yield ("tag and shape", word.upos, _shape(word.form))
    yield from [("tags before", before.upos, word.upos), ("tags after", word.upos, after.upos)]
    yield ("below", word.upos, word.deprel, head.upos, word.head > index)
    yield from [("head", head.lemma, word.deprel), ("head's relation", head.deprel, word.deprel)]


def _pair_features(evidence: Evidence, index: int, others: Sequence[int]) -> Iterator[Feature]:
    """How a word of a premise or hypothesis compares with the `others`, those of the other sentence."""
    word = evidence.tokens[index]
    copied = any(evidence.tokens[other].lemma == word.lemma for other in others)
    yield ("copied", copied, word.side)
    yield ("copied, by tag", copied, word.upos)
    yield ("likeness", copied, _tenths(float(evidence.cosines[index, others].max())))


def _marks(evidence: Evidence) -> list[list[tuple[str, Target]]]:
    """For each word, what the rule says of it. The ends of an edge get different marks."""
    marks: list[list[tuple[str, Target]]] = [[] for _ in evidence.tokens]
    for target in evidence.ruled:
        if target.label not in evidence.background:
            for end, span in enumerate(target.spans):
                for index in range(*span):
                    marks[index].append((f"{target.label} {end}", target))
    return marks


def _rule_features(
    evidence: Evidence, index: int, names: Sequence[str], targets: Iterable[Target]
) -> Iterator[Feature]:
    """What the rule says of a word and of its neighbours. `names` has the rule's mark on each word."""
    word = evidence.tokens[index]
    mark = names[index]
    before, after, above = (names[n] if 0 <= n < len(names) else "edge" for n in (index - 1, index + 1, word.head))
    yield from [("mark", mark), ("mark before", before, mark), ("mark after", mark, after), ("mark above", above, mark)]
    yield ("marks", before, mark, after)
    yield from [("mark, by tag", mark, word.upos), ("mark, by relation", mark, word.deprel)]
    yield ("mark, by word", mark, word.lower)
    yield ("anything marked", any(names), word.upos)
    for target in targets:
        yield ("rule", target.label, target.rule or _NO_RULE)
        yield ("rule's confidence", _rules_confidence(target))


def _landmarks(marks: Sequence[list[tuple[str, Target]]]) -> dict[str, list[int]]:
    """The words of the rule's rarest labels in this record, such as the cues of a negation."""
    words = defaultdict(list)
    for index, on_word in enumerate(marks):
        for name in dict.fromkeys(name for name, _ in on_word):
            words[name].append(index)
    return dict(sorted(words.items(), key=lambda item: (len(item[1]), item[0]))[:LANDMARK_KINDS])


def _between(evidence: Evidence, first: int, second: int) -> tuple[int, int]:
    """The punctuation marks and the conjunctions between two words, up to a few."""
    low, high = sorted((first, second))
    marks, conjunctions = evidence.breaks_before[high] - evidence.breaks_before[min(low + 1, high)]
    return min(int(marks), 3), min(int(conjunctions), 2)


def _placing_features(evidence: Evidence, origin: int, index: int) -> Iterator[Feature]:
    """Where a word stands from another, in the text and in the tree."""
    start = evidence.tokens[origin]
    word = evidence.tokens[index]
    follows = index > origin
    breaks = _between(evidence, origin, index)
    is_across_mark = breaks[0] > 0
    yield ("distance", _distance_class(index - origin), start.side == word.side)
    yield ("breaks", follows, breaks)
    yield ("breaks, by origin", start.upos, follows, is_across_mark)
    yield ("side, by origin", start.lemma, follows)
    yield ("side, by tag", word.upos, follows, is_across_mark)
    route = evidence.route(origin, index)
    if route is None:
        yield ("no route",)
        return
    # The branch at which the route turns down says which part of the clause a word is in, however deep it lies.
    climbed = min(len(route.up), _MOST_STEPS)
    branch = route.down[:1]
    yield ("steps", climbed, min(len(route.down), _MOST_STEPS), follows)
    yield ("branch", climbed, branch, follows)
    yield ("branch, by breaks", climbed, branch, follows, is_across_mark)
    yield ("branch, by climb", route.up[:_MOST_STEPS], branch, follows)
    yield ("climb", route.up[:_MOST_STEPS], follows)
    yield ("branch, by origin", start.lemma, climbed, follows)
    yield ("last step", climbed, route.down[-1:], len(route.down) == 1, follows)
    yield from (("through", relation, follows) for relation in dict.fromkeys(route.down))
    yield from (("out of", relation) for relation in dict.fromkeys(route.up[1:]))
    if len(route) <= LONGEST_ROUTE:
        yield ("route", str(route))


def _nearest(evidence: Evidence, index: int, candidates: Sequence[int]) -> int:
    """The candidate that is nearest to a word in the tree, and then in the text."""

    def remoteness(other: int) -> tuple[int, int]:
        route = evidence.route(other, index)
        return len(evidence) if route is None else len(route), abs(other - index)

    close_by = sorted(candidates, key=lambda other: abs(other - index))[:_CLOSE_CANDIDATES]
    return min(close_by, key=remoteness)


def _joined(first: Hashed, second: Hashed) -> Hashed:
    """Put two sets of features of the same things together."""
    things = np.arange(len(first.counts))
    order = np.argsort(np.concatenate([things.repeat(first.counts), things.repeat(second.counts)]), kind="stable")
    return Hashed(np.concatenate([first.hashes, second.hashes])[order], first.counts + second.counts)


def word_features(evidence: Evidence, triggers: tuple[int, ...] | None = None) -> Hashed:
    """The features of each word. With `triggers`, they also place it against the nearest of those words."""
    key = ("words", triggers)
    if key not in evidence.features:
        if triggers is None:
            evidence.features[key] = hashed(_word_rows(evidence))
        else:
            evidence.features[key] = _joined(word_features(evidence), hashed(_trigger_rows(evidence, triggers)))
    return evidence.features[key]


def _trigger_rows(evidence: Evidence, triggers: tuple[int, ...]) -> Iterator[list[Feature]]:
    for index in range(len(evidence)):
        if not triggers or index in triggers:
            yield [("is a trigger", bool(triggers))]
        else:
            placed = _placing_features(evidence, _nearest(evidence, index, triggers), index)
            yield [("trigger", *feature) for feature in dict.fromkeys(placed)]


def _word_rows(evidence: Evidence) -> Iterator[list[Feature]]:
    marks = _marks(evidence)
    names = ["+".join(sorted({name for name, _ in on_word})) for on_word in marks]
    landmarks = _landmarks(marks)
    of_side = [[index for index, token in enumerate(evidence.tokens) if token.side == side] for side in (0, 1)]
    for index, token in enumerate(evidence.tokens):
        row = list(_word_and_neighbour_features(evidence, index))
        if of_side[1]:
            row += _pair_features(evidence, index, of_side[1 - token.side])
        row += _rule_features(evidence, index, names, (target for _, target in marks[index]))
        for name, words in landmarks.items():
            if index not in words:
                row += [(name, *one) for one in _placing_features(evidence, _nearest(evidence, index, words), index)]
        yield list(dict.fromkeys(row))


def edge_features(evidence: Evidence, first: Span, seconds: Sequence[Span]) -> Hashed:
    """The features of the edge from one span to each of several."""
    key = ("edges", first, tuple(seconds))
    if key not in evidence.features:
        evidence.features[key] = hashed(_edge_rows(evidence, first, seconds))
    return evidence.features[key]


def _edge_rows(evidence: Evidence, first: Span, seconds: Sequence[Span]) -> Iterator[list[Feature]]:
    origin = evidence.head_of(first)
    start = evidence.tokens[origin]
    from_here = [one for one in evidence.ruled if one.span1 == first and one.label not in evidence.background]
    reached = {index: target for target in from_here for index in range(*target.spans[-1])}
    heads = [evidence.head_of(second) for second in seconds]
    closest = max((float(evidence.cosines[origin, head]) for head in heads if head != origin), default=0.0)
    for second, index in zip(seconds, heads):
        word = evidence.tokens[index]
        ruled = reached.get(index)
        mark = ruled.label if ruled else ""
        likeness = float(evidence.cosines[origin, index])
        above = reached[word.head].label if word.head in reached else ""
        row: list[Feature] = [
            ("bias",),
            ("first", start.upos, start.deprel),
            ("second", word.upos, word.deprel),
            ("second word", word.lemma),
            ("tags", start.upos, word.upos),
            ("first word, by relation", start.lemma, word.deprel),
            ("before second", _at(evidence, second[0] - 1).lower, word.upos),
            ("same word", start.lemma == word.lemma),
            ("likeness", _tenths(likeness), likeness == closest),
            ("mark", mark, bool(from_here), bool(ruled and ruled.span2 == second)),
            ("mark above", mark, above, word.deprel),
            ("mark, by tag", mark, word.upos),
            ("mark, by word", mark, word.lemma),
            ("mark, by first word", mark, start.lemma),
            *_placing_features(evidence, origin, index),
        ]
        if ruled:
            row += [("rule", mark, ruled.rule or _NO_RULE), ("rule's confidence", _rules_confidence(ruled))]
        yield list(dict.fromkeys(row))
