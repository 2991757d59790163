"""From the probabilities of each candidate's labels to the roles of each frame."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

LEAST_CONFIDENCE = 0.5  # A role is kept if it is more likely right than not.
_UNIQUE = frozenset(f"ARG{number}" for number in range(6))
_REPEATED = 1e-30  # As good as never, without leaving a candidate no label at all.


class Decision(NamedTuple):
    """That the candidate in this row is an argument."""

    row: int
    label: str
    probability: float


def decide(frames: Sequence[int], probabilities: np.ndarray, labels: Sequence[str]) -> list[Decision]:
    """The arguments among the candidates, surest first.

    `frames` has each candidate's frame, and `probabilities` is candidates by labels, of which the first stands for
    none. A frame has each numbered role once, so a later candidate is judged among the labels that are left.
    """
    taken: dict[int, list[int]] = defaultdict(list)
    decisions = []
    likely = np.count_nonzero(probabilities[:, 0] < 1 - LEAST_CONFIDENCE)
    for row in np.argsort(probabilities[:, 0], kind="stable")[:likely].tolist():
        used = taken[frames[row]]
        left = probabilities[row].copy()
        if used:
            left[used] *= _REPEATED
        number = int(left.argmax())
        probability = float(left[number] / left.sum())
        if number == 0 or number in used or probability <= LEAST_CONFIDENCE:
            continue
        if labels[number] in _UNIQUE:
            used.append(number)
        # What the other labels had between them is no evidence for this one, unless it had some of its own.
        decisions.append(Decision(row, labels[number], min(probability, 2 * float(probabilities[row, number]))))
    return decisions
