"""Choosing the pairs that make a fair test.

Each pair that is kept has a *twin* in its split, which is like it in length, frequency and edit, and has the other
answer. So no rule on those cues beats a guess. The choice follows from the pairs' content and the seed.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from recast.annotation.examples import ENTAILMENT
from recast.core.identity import fraction
from recast.core.json_rows import Json
from recast.evaluation.pair_cues import CUES, opposite, texts_of, words_of

_ROUNDS = 12  # of looking for words that give the label away
_TELLING = 3  # standard deviations, by which a word must favour one label
Twins = list[tuple[int, int]]


class Candidate(NamedTuple):
    """What balancing needs to know of a pair.

    Attributes:
        cell: its cues. A minimal pair shares its cell with those that have the opposite cues.
        side: its NLI label; or for a minimal pair, which way round its cues are. It is empty if they tell nothing.
        likeness: things that it would best share with its twin, the most wanted first.
        turn: its place in the order of choice.
        hypothesis: that of an NLI pair.
    """

    cell: Hashable
    side: str
    likeness: tuple[int, ...]
    turn: float
    hypothesis: str


def _first_difference(one: list[str], other: list[str]) -> tuple[str, str]:
    """The last word with which two sentences start alike, and the longer one's next word."""
    shared = len(list(takewhile(lambda words: words[0] == words[1], zip(one, other))))
    longer = ["", *max(one, other, key=lambda words: (len(words), words)), ""]
    return longer[shared], longer[shared + 1]


def candidate(row: Json, seed: int) -> Candidate:
    """A pair's line, as balancing sees it."""
    first, second = texts_of(row)
    record = row["record"]
    cues = tuple(str(row[key]) for key in CUES)
    # A pair and its reverse have one turn, so both are kept, and the words of their hypotheses cancel out.
    turn = fraction(seed, *sorted((first, second)))
    if "label" in row:
        size = abs(len(first) - len(second)).bit_length() // 2
        before, changed = _first_difference(words_of(first), words_of(second))
        likeness = ((second, record), second, record, (before, changed), changed, before)
        return Candidate((cues, size), row["label"], tuple(map(hash, likeness)), turn, second)
    mirrored = tuple(map(opposite, cues))
    side = "" if cues == mirrored else str(cues < mirrored)
    differing = frozenset(words_of(first)) ^ frozenset(words_of(second))
    return Candidate(min(cues, mirrored), side, tuple(map(hash, ((differing, record), differing, record))), turn, "")


def _twins(candidates: Sequence[Candidate], first_side: str, cell_of: Callable[[int], Hashable]) -> Twins:
    """As many twins as the cells allow, each with one pair of the first side. The most alike are joined first."""
    waiting = sorted((n for n, one in enumerate(candidates) if one.side), key=lambda n: candidates[n].turn)
    cells = {number: cell_of(number) for number in waiting}
    twins: Twins = []
    for wish in range(len(candidates[0].likeness) + 1 if candidates else 0):  # The last round asks for no likeness.
        sides: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for number in waiting:
            one = candidates[number]
            sides[cells[number], one.likeness[wish : wish + 1]][one.side != first_side].append(number)
        joined = [twin for ones, others in sides.values() for twin in zip(ones, others)]
        taken = {number for twin in joined for number in twin}
        waiting = [number for number in waiting if number not in taken]
        twins += joined
    return twins


def _telling_words(candidates: Sequence[Candidate], twins: Twins) -> Iterator[str]:
    """The words that stand in one label's hypotheses more often than chance allows, as "not" may."""
    counts = Counter[str](), Counter[str]()
    for twin in twins:
        one, other = (set(words_of(candidates[number].hypothesis)) for number in twin)
        counts[0].update(one - other)
        counts[1].update(other - one)
    for word, total in (counts[0] + counts[1]).items():
        if (counts[0][word] - counts[1][word]) ** 2 >= _TELLING**2 * total:
            yield word


def balanced(candidates: Sequence[Candidate], splits: Sequence[str]) -> dict[int, int | None]:
    """The number of each pair to keep, with that of its twin. A pair whose cues tell nothing needs no twin."""
    sides = {one.side for one in candidates} - {""}
    first_side = ENTAILMENT if ENTAILMENT in sides else min(sides, default="")
    telling: set[str] = set()

    def cell_of(number: int) -> Hashable:
        one = candidates[number]
        return splits[number], one.cell, frozenset(telling.intersection(words_of(one.hypothesis)) if telling else ())

    # Twins must then share each word that gave the label away, until none is left that does.
    for _ in range(_ROUNDS):
        twins = _twins(candidates, first_side, cell_of)
        found = set(_telling_words(candidates, twins))
        if not found:
            break
        telling |= found
    alone: dict[int, int | None] = {number: None for number, one in enumerate(candidates) if not one.side}
    return alone | dict(twins) | {other: one for one, other in twins}
