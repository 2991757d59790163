"""Precision and recall of matched annotations, with intervals over independent groups of records."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter

from recast.annotation.targets import Target
from recast.evaluation.intervals import Interval, accuracy_interval
from recast.evaluation.matching import Match


class Shares:
    """For each name, such as a label, how many of its targets were right in each group, and how many it had there."""

    def __init__(self) -> None:
        self._counts: dict[str, list[tuple[int, int]]] = defaultdict(list)

    def add(self, right: Iterable[str], given: Iterable[str]) -> None:
        """Take in one group: the name of each target that is right, and of each that was given."""
        right_counts = Counter(right)
        for name, total in Counter(given).items():
            self._counts[name].append((right_counts[name], total))

    def total(self, name: str) -> int:
        """How many targets have this name."""
        return sum(total for _, total in self._counts[name])

    def share(self, name: str) -> Interval | None:
        """The percentage of them that is right, or None if there is none."""
        return accuracy_interval(*zip(*self._counts[name])) if self._counts[name] else None


def confirmed(groups: Iterable[Sequence[Match]], name_of: Callable[[Target], str] = attrgetter("label")) -> Shares:
    """The share of the first annotation's targets that the second has too. If the second is gold, it is precision."""
    shares = Shares()
    for matches in groups:
        right = [name_of(target) for one in matches for target in one.agreed]
        shares.add(right, [name_of(target) for one in matches for target in one.first])
    return shares


def found(groups: Iterable[Sequence[Match]]) -> Shares:
    """The share of the second annotation's targets that the first has too. If the second is gold, it is recall."""
    shares = Shares()
    for matches in groups:
        right = [target.label for one in matches for target in one.agreed]
        shares.add(right, [target.label for one in matches for target in one.second])
    return shares
