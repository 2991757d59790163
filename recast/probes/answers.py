"""What a probe or a lookup says of some targets, and the measures of it."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recast.dataset.figures import Scores
from recast.probes.table import Table
from recast.stats.intervals import Measure
from recast.stats.scores import macro_f1, mean_of, percentage

LEAST_CHANCE = 1e-6  # Bounds the cost of a label that training never showed.
_BITS = (0.0, -math.log2(LEAST_CHANCE))


@dataclass(frozen=True)
class Answers:
    """`chances` is runs by targets by labels."""

    chances: np.ndarray
    gold: np.ndarray
    groups: np.ndarray

    @classmethod
    def of(cls, table: Table, targets: np.ndarray, chances: np.ndarray) -> "Answers":
        chances = chances if chances.ndim == 3 else chances[None]
        unseen = len(table.label_names) - chances.shape[2]
        return cls(np.pad(chances, ((0, 0), (0, 0), (0, unseen))), table.label[targets], table.group[targets])

    def only(self, chosen: np.ndarray) -> "Answers":
        return Answers(self.chances[:, chosen], self.gold[chosen], self.groups[chosen])

    @cached_property
    def predicted(self) -> np.ndarray:
        return self.chances.argmax(2)

    @property
    def hits(self) -> np.ndarray:
        return self.predicted == self.gold

    @cached_property
    def measures(self) -> dict[str, Measure]:
        bits = -np.log2(self.chances[:, np.arange(len(self.gold)), self.gold].clip(min=LEAST_CHANCE), dtype=float)
        return {
            "accuracy": mean_of(100.0 * self.hits, self.groups),
            "macro_f1": macro_f1(self.gold, self.predicted, self.groups),
            "cross_entropy_bits": mean_of(bits, self.groups),
        }

    @cached_property
    def scores(self) -> Scores:
        return Scores(
            accuracy=percentage(self.measures["accuracy"], len(self.gold)),
            macro_f1=percentage(self.measures["macro_f1"], len(self.gold)),
            cross_entropy_bits=self.measures["cross_entropy_bits"].estimate().interval(bounds=_BITS),
        )
