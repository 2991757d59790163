"""What lies outside a table's targets: the words around each span, and the words that a rule named."""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recast.annotation.records import Record
from recast.annotation.targets import Target
from recast.tasks.likeness import REACH

ABSENT = -1  # in the place of a word's number


@dataclass(frozen=True)
class Surroundings:
    """The words near each target of a table, and those that its rule named. Each word is a number.

    Attributes:
        tokens: all the sentences end to end, with enough of ABSENT between them that no target sees into the next.
        ends: targets by spans by two; the places in `tokens` of the span's first word and of its last.
        named: for each name in a pattern, every target's lemma of that word, or ABSENT.
    """

    tokens: np.ndarray
    ends: np.ndarray
    named: dict[str, np.ndarray]

    def neighbours(self, span: int, offset: int) -> np.ndarray:
        """For each target, the word so far before one of its spans, if `offset` is negative, or so far after it."""
        return self.tokens[self.ends[:, span, int(offset > 0)] + offset]


class SurroundingsReader:
    """Gathers `Surroundings`, record by record."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._tokens = array("i", [ABSENT] * REACH)
        self._ends = array("i")
        self._named: dict[str, dict[int, int]] = defaultdict(dict)
        self._count = 0

    def _number(self, word: str) -> int:
        return self._numbers.setdefault(word.lower(), len(self._numbers))

    def add(self, record: Record, targets: Sequence[Target]) -> None:
        """Add a record, with one target for each of its rows in the table."""
        places: list[int] = []
        for side in record.sides:
            places += range(len(self._tokens), len(self._tokens) + len(side))
            self._tokens.extend([*map(self._number, side), *[ABSENT] * REACH])
        for target in targets:
            for start, end in target.spans:
                self._ends.extend((places[start], places[end - 1]))
            for name, word in target.named.items():
                self._named[name][self._count] = self._number(word.lemma)
            self._count += 1

    def surroundings(self) -> Surroundings:
        """Those of all the targets that were added."""
        named = {}
        for name, lemmas in sorted(self._named.items()):
            named[name] = np.full(self._count, ABSENT)
            named[name][list(lemmas)] = list(lemmas.values())
        return Surroundings(np.array(self._tokens), np.array(self._ends).reshape(self._count, -1, 2), named)
