"""Choosing negatives: pairs that a task labels as unrelated, beside those that it found."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import Any, Generic, TypeVar

Pair = TypeVar("Pair", bound=Hashable)


class Negatives(Generic[Pair]):
    """Draws the negatives of one record. It never gives a positive, and never gives a pair twice.

    A task says which pairs are candidates, and takes all of them, the best, or a sample that is like the positives.
    """

    def __init__(self, positives: Iterable[Pair] = ()) -> None:
        self._positives = list(positives)
        self._taken = set(self._positives)

    def all(self, candidates: Iterable[Pair]) -> list[Pair]:
        """Every candidate that is still free."""
        free = [pair for pair in dict.fromkeys(candidates) if pair not in self._taken]
        self._taken.update(free)
        return free

    def first(self, candidates: Iterable[Pair]) -> Pair | None:
        """The first free one of candidates that come best first. The rest are not even looked at."""
        found = next((pair for pair in candidates if pair not in self._taken), None)
        if found is not None:
            self._taken.add(found)
        return found

    def alike(
        self, candidates: Iterable[Pair], key: Callable[[Pair], Any], *, per_positive: float, rng: random.Random
    ) -> list[Pair]:
        """A sample of negatives that resemble the positives, as far as the candidates allow.

        Args:
            candidates: the pairs of spans to draw from. Any that is already taken is passed over.
            key: gives what they should be alike in, such as a pair's distance.
            per_positive: how many to draw for each positive. It may be a fraction.
            rng: pass `item.rng`, so that a rebuild draws the same.
        """
        by_key = defaultdict(list)
        for pair in dict.fromkeys(candidates):
            if pair not in self._taken:
                by_key[key(pair)].append(pair)
        drawn = []
        for value, count in sorted(Counter(map(key, self._positives)).items()):
            wanted = int(count * per_positive + rng.random())  # A fraction is rounded at random.
            drawn += rng.sample(by_key[value], min(len(by_key[value]), wanted))
        return self.all(drawn)
