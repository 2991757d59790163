"""What a model must beat on test items."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from recast.behaviour.formulas import chance_of
from recast.behaviour.items import ContrastItem, Item, PairItem, group_numbers
from recast.evaluation.baselines import best_lookup, guesses_from_words
from recast.evaluation.intervals import Interval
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


class Baselines:
    """The baselines of some items, and of any slice of them.

    The commonest label and the table from the direction of the edit are fitted to the very items that they are
    scored on, so no such rule could do better. The classifier of hypotheses is cross-validated once, on all items.
    """

    def __init__(self, items: Sequence[Item]) -> None:
        self._items = items
        self._groups = group_numbers(items)
        self._labels = np.array([item.label for item in items if isinstance(item, PairItem)])
        hypotheses = [item.hypothesis for item in items if isinstance(item, PairItem)]
        self._from_hypothesis = None
        if hypotheses:
            self._from_hypothesis = guesses_from_words(hypotheses, self._labels.tolist(), self._groups.tolist())

    def on(self, chosen: np.ndarray) -> dict[str, Interval]:
        """Each baseline's accuracy on the items that the mask chooses."""
        items = [item for item, is_chosen in zip(self._items, chosen) if is_chosen]
        hits = dict([simplest_baseline(items)])
        if self._from_hypothesis:
            hits["hypothesis only"] = (self._labels == self._from_hypothesis)[chosen]
        if len(self._labels) and all("edit" in item.keys for item in items):
            labels = self._labels[chosen]
            hits["edit only"] = labels == best_lookup([item.keys["edit"] for item in items], labels)
        return {name: baseline_score(name, right, self._groups[chosen]) for name, right in hits.items()}
