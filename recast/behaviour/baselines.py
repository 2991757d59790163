"""What a model must beat on test items."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from recast.behaviour.formulas import chance_of
from recast.behaviour.items import ContrastItem, Item, PairItem, group_numbers
from recast.evaluation.baselines import best_lookup
from recast.evaluation.intervals import Interval
from recast.evaluation.pair_cues import cue_hits
from recast.evaluation.scores import grouped_accuracy

CHANCE = "chance"
COMMONEST = "commonest label"


def simplest_baseline(items: Sequence[Item]) -> tuple[str, np.ndarray]:
    """The simplest baseline's name, and its hits: the commonest label for pairs, and chance for sentences."""
    if isinstance(items[0], ContrastItem):
        return CHANCE, np.array([chance_of(item.prediction) for item in cast(Sequence[ContrastItem], items)])
    labels = [pair.label for pair in cast(Sequence[PairItem], items)]
    return COMMONEST, np.array(best_lookup([None] * len(labels), labels)) == labels


def baseline_score(name: str, hits: np.ndarray, groups: np.ndarray) -> Interval:
    """A baseline's accuracy. Chance is known and not measured, so its interval has no width."""
    if name != CHANCE:
        return grouped_accuracy(hits, groups)
    chance = 100 * float(hits.mean())
    return Interval(value=chance, low=chance, high=chance)


def _cues(item: Item) -> dict[str, str]:
    """All that a baseline may know of an item."""
    if isinstance(item, PairItem):
        return {**item.keys, "hypothesis": item.hypothesis, "label": item.label}
    return {key: value for key, value in item.keys.items() if key != "hypothesis"}


class Baselines:
    """The baselines of some items, and of any slice of them.

    Each baseline answers every item once, as a model does, and a slice only chooses among those answers.
    """

    def __init__(self, items: Sequence[Item]) -> None:
        self._groups = group_numbers(items)
        self._hits = dict([simplest_baseline(items)])
        for name, hits in cue_hits(list(map(_cues, items)), self._groups.tolist()).items():
            self._hits[name] = np.array(hits)

    def on(self, chosen: np.ndarray) -> dict[str, Interval]:
        """Each baseline's accuracy on the items that the mask chooses."""
        return {name: baseline_score(name, hits[chosen], self._groups[chosen]) for name, hits in self._hits.items()}
