"""Scores of predictions that may give a target several labels. Arrays of labels hold a yes or a no for each."""

import numpy as np

from recast.evaluation.intervals import Measure
from recast.evaluation.scores import IN_GOLD, mean_f1, mean_recall, pooled_f1

_EVEN = 0.5


def likely_labels(probabilities: np.ndarray) -> np.ndarray:
    """The labels that are likelier than not. Every target has one, so the likeliest is always among them."""
    return (probabilities > _EVEN) | (np.arange(probabilities.shape[-1]) == probabilities.argmax(-1)[..., None])


def label_counts(gold: np.ndarray, predictions: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """An array of runs by groups by labels by three counts: right, in the gold, and predicted."""
    order = np.argsort(groups, kind="stable")
    starts = np.unique(groups[order], return_index=True)[1]
    cells = np.stack(np.broadcast_arrays(predictions & gold, gold, predictions), -1)
    return np.add.reduceat(cells[:, order], starts, axis=1, dtype=float)


def micro_f1(counts: np.ndarray) -> Measure:
    """The F1 of all the labels together, from `label_counts`."""
    return pooled_f1(counts.sum(2))


def macro_f1(counts: np.ndarray) -> Measure:
    """The mean F1 of the labels that occur in the gold or the predictions, from `label_counts`."""
    return Measure.of(counts, mean_f1, counts[0, ..., IN_GOLD])


def balanced_accuracy(gold: np.ndarray, predictions: np.ndarray, groups: np.ndarray) -> Measure:
    """The mean recall of each label's presence and of its absence."""
    counts = label_counts(np.hstack([gold, ~gold]), np.concatenate([predictions, ~predictions], -1), groups)
    return Measure.of(counts, mean_recall, counts[0, ..., IN_GOLD])
