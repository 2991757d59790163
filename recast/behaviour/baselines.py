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

    Each baseline answers every item once, as a model does, and a slice only chooses among those answers. The commonest
    label and the table from the direction of the edit are fitted to all the items, so on those no such rule could do
    better. The classifier of hypotheses is cross-validated.
    """

    def __init__(self, items: Sequence[Item]) -> None:
        self._groups = group_numbers(items)
        self._hits = dict([simplest_baseline(items)])
        pairs = [item for item in items if isinstance(item, PairItem)]
        if not pairs:
            return
        labels = [pair.label for pair in pairs]
        if guesses := guesses_from_words([pair.hypothesis for pair in pairs], labels, self._groups.tolist()):
            self._hits["hypothesis only"] = np.array(labels) == guesses
        if all("edit" in pair.keys for pair in pairs):
            self._hits["edit only"] = np.array(labels) == best_lookup([pair.keys["edit"] for pair in pairs], labels)

    def on(self, chosen: np.ndarray) -> dict[str, Interval]:
        """Each baseline's accuracy on the items that the mask chooses."""
        return {name: baseline_score(name, hits[chosen], self._groups[chosen]) for name, hits in self._hits.items()}
