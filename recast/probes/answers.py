"""The answers that a probe or a lookup gives on some targets, and the scores of those answers."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from recast.dataset.probe_results import Scores
from recast.evaluation import label_sets
from recast.evaluation.intervals import BIT, Interval, LabelScore, Measure
from recast.evaluation.scores import (
    balanced_accuracy,
    confusions,
    entropy_bits,
    label_scores,
    macro_f1,
    mean_of,
    scores_by_label,
)
from recast.probes.table import Table

LEAST_PROBABILITY = 1e-6  # Bounds the cost of a label that training never showed.
RARE = 0.01  # A label with a smaller share is too noisy to count in balanced accuracy.
_MOST_BITS = -math.log2(LEAST_PROBABILITY)


def _padded(probabilities: np.ndarray, width: int) -> np.ndarray:
    """Reshape to runs by targets by `width` labels. Labels that only other datasets have get a probability of zero."""
    targets, labels = probabilities.shape[-2:]
    by_run = probabilities.reshape(-1, targets, labels)
    return np.pad(by_run, ((0, 0), (0, 0), (0, width - labels)))


@dataclass(frozen=True)
class Answers:
    """A system's answers on targets that have one label each. A run is one training of it, with one seed.

    Attributes:
        probabilities: the probability of each label, as runs by targets by labels.
        gold: the number of each target's right label.
        groups: each target's group. Intervals treat only whole groups as independent.
    """

    probabilities: np.ndarray
    gold: np.ndarray
    groups: np.ndarray

    @staticmethod
    def of(table: Table, targets: np.ndarray, probabilities: np.ndarray, labels: np.ndarray | None = None) -> "Answers":
        """The answers that a probe's probabilities stand for.

        Args:
            table: has the right labels.
            targets: the numbers of those that were tested.
            probabilities: runs by targets by labels.
            labels: replace the table's, as a control task does.
        """
        gold = (table.label if labels is None else labels)[targets]
        probabilities = _padded(probabilities, len(table.output_names))
        if table.has_label_sets:
            return SetAnswers(probabilities, table.members[gold], table.group[targets])
        return Answers(probabilities, gold, table.group[targets])

    @staticmethod
    def of_lookup(table: Table, targets: np.ndarray, probabilities: np.ndarray) -> "Answers":
        """The answers from a lookup's probabilities, which are for whole sets of labels. The likeliest set wins."""
        if not table.has_label_sets:
            return Answers.of(table, targets, probabilities)
        gold = table.members[table.label[targets]]
        chosen = table.members[probabilities.argmax(1)]
        return SetAnswers((probabilities @ table.members)[None], gold, table.group[targets], chosen[None])

    def only(self, chosen: np.ndarray) -> Self:
        """The answers on some of the targets."""
        return replace(
            self, probabilities=self.probabilities[:, chosen], gold=self.gold[chosen], groups=self.groups[chosen]
        )

    @cached_property
    def predicted(self) -> np.ndarray:
        """The likeliest label, as runs by targets."""
        return self.probabilities.argmax(2)

    @property
    def hits(self) -> np.ndarray:
        """For each run and target, whether the answer is right."""
        return self.predicted == self.gold

    @property
    def bits(self) -> np.ndarray:
        """For each run and target, the cost of coding its label."""
        probability_of_gold = self.probabilities[:, np.arange(len(self.gold)), self.gold]
        return -np.log2(probability_of_gold.clip(min=LEAST_PROBABILITY), dtype=float)

    @property
    def entropy_bits(self) -> float:
        """The cost of coding a label by the labels' shares alone."""
        return entropy_bits(self.gold)

    def _macro_f1(self) -> Measure:
        return macro_f1(self.gold, self.predicted, self.groups)

    @cached_property
    def measures(self) -> dict[str, Measure]:
        """Accuracy, macro F1 and cross-entropy, in the form that paired tests need."""
        return {
            "accuracy": mean_of(100.0 * self.hits, self.groups),
            "macro_f1": self._macro_f1(),
            "cross_entropy_bits": mean_of(self.bits, self.groups),
        }

    @cached_property
    def scores(self) -> Scores:
        """Accuracy, macro F1 and cross-entropy, with their intervals."""
        decisions_per_target = self.gold.size // len(self.gold)
        most_bits = _MOST_BITS * decisions_per_target
        return Scores(
            accuracy=self.measures["accuracy"].share(),
            macro_f1=self.measures["macro_f1"].share(),
            cross_entropy_bits=self.measures["cross_entropy_bits"].estimate(BIT).interval(bounds=(0.0, most_bits)),
        )

    def balanced_accuracy(self, table: Table) -> Measure:
        """The mean recall of the labels that are not rare.

        Each probability is first divided by its label's share, which is how best to answer for this measure.
        """
        shares = np.bincount(table.label, minlength=len(table.label_names)) / len(table.label)
        second_largest = np.sort(shares)[-2]
        common = np.flatnonzero(shares >= min(RARE, second_largest))  # The two commonest labels always count.
        counted = np.intersect1d(common, self.gold)
        weights = np.isin(np.arange(len(shares)), counted) / shares.clip(min=LEAST_PROBABILITY)
        predicted = (self.probabilities * weights).argmax(2)
        return balanced_accuracy(self.gold, predicted, self.groups, counted)

    def by_label(self, names: list[str]) -> dict[str, LabelScore]:
        """Each label's precision, recall and F1."""
        return label_scores(self.gold, self.predicted, self.groups, names)

    def confusions(self) -> list[list[float]]:
        """The confusion matrix, with a row for each gold label."""
        return confusions(self.gold, self.predicted, self.probabilities.shape[2])

    def named(self, names: list[str]) -> tuple[list[str], np.ndarray]:
        """The first run's answer for each target, and the probability that it gives that answer."""
        return [names[label] for label in self.predicted[0]], self.probabilities[0].max(1).astype(float)

    def mean_run(self) -> Self:
        """One run, with the mean of all the runs' probabilities."""
        return replace(self, probabilities=self.probabilities.mean(0, keepdims=True))


@dataclass(frozen=True)
class SetAnswers(Answers):
    """The answers on targets that may have several labels.

    Each label has a probability of its own, and `gold` is targets by labels. An answer is right if its whole set is.
    `chosen` has the sets of a system that does not take its labels one by one.
    """

    chosen: np.ndarray | None = None

    def only(self, chosen: np.ndarray) -> Self:
        """The answers on some of the targets."""
        return replace(super().only(chosen), chosen=None if self.chosen is None else self.chosen[:, chosen])

    @cached_property
    def predicted(self) -> np.ndarray:
        """Whether each label is answered, as runs by targets by labels."""
        return label_sets.likely_labels(self.probabilities) if self.chosen is None else self.chosen

    @property
    def hits(self) -> np.ndarray:
        """For each run and target, whether the whole set is right."""
        return (self.predicted == self.gold).all(2)

    @property
    def bits(self) -> np.ndarray:
        """For each run and target, the cost of coding a yes or a no for each label."""
        right = np.where(self.gold, self.probabilities, 1 - self.probabilities)
        return -np.log2(right.clip(LEAST_PROBABILITY, 1), dtype=float).sum(2)

    @property
    def entropy_bits(self) -> float:
        """The cost of coding each label by its share alone."""
        return sum(map(entropy_bits, self.gold.T))

    @cached_property
    def _counts(self) -> np.ndarray:
        return label_sets.label_counts(self.gold, self.predicted, self.groups)

    def _macro_f1(self) -> Measure:
        return label_sets.macro_f1(self._counts)

    @property
    def micro_f1(self) -> Interval:
        """F1 over all the labels of all the targets."""
        return label_sets.micro_f1(self._counts).share()

    def balanced_accuracy(self, table: Table) -> Measure:
        """The mean recall of each label's presence and absence, over the labels of which neither is rare.

        A label is answered where its probability is above its share, which is how best to answer for this measure.
        """
        shares = table.members[table.label].mean(0)
        rarity = np.minimum(shares, 1 - shares)
        counted = rarity >= min(RARE, rarity.max())
        return label_sets.balanced_accuracy(
            self.gold[:, counted], (self.probabilities > shares)[..., counted], self.groups
        )

    def by_label(self, names: list[str]) -> dict[str, LabelScore]:
        """Each label's precision, recall and F1."""
        return scores_by_label(self._counts, names)

    def confusions(self) -> list[list[float]]:
        """An empty matrix, since in a set of labels no one label is taken for another."""
        return []

    def named(self, names: list[str]) -> tuple[list[str], np.ndarray]:
        """The first run's labels for each target, joined by +, and the probability that it gives that set."""
        predicted = self.predicted[0]
        probabilities = self.probabilities[0].astype(float)
        joined = ["+".join(sorted(names[label] for label in np.flatnonzero(row))) for row in predicted]
        return joined, np.where(predicted, probabilities, 1 - probabilities).prod(1)
