"""Scores of predictions, with intervals from a bootstrap over groups of records."""

import numpy as np

from recast.schemas.intervals import Interval, accuracy_interval, ratio_interval
from recast.schemas.records import Json


def grouped_mean(values: np.ndarray, groups: np.ndarray) -> Interval:
    """In percent. Pass the per-target difference of two systems for a paired interval."""
    _, group = np.unique(groups, return_inverse=True)
    return ratio_interval(np.bincount(group, values.astype(float)), np.bincount(group))


def grouped_accuracy(hits: np.ndarray, groups: np.ndarray) -> Interval:
    _, group = np.unique(groups, return_inverse=True)
    return accuracy_interval(np.bincount(group, hits.astype(float)), np.bincount(group))


def label_scores(gold: np.ndarray, predictions: np.ndarray, names: list[str]) -> Json:
    """`predictions` has a row for each seed. The confusions have a row for each gold label, averaged over seeds."""
    confusion = np.zeros((len(names), len(names)))
    np.add.at(confusion, (np.broadcast_to(gold, predictions.shape), predictions), 1 / len(predictions))
    right, support, predicted = confusion.diagonal(), confusion.sum(1), confusion.sum(0)
    labels = {
        name: {
            "precision": 100 * right[i] / predicted[i] if predicted[i] else 0.0,
            "recall": 100 * right[i] / support[i] if support[i] else 0.0,
            "f1": 200 * right[i] / (support[i] + predicted[i]),
            "support": round(support[i]),
        }
        for i, name in enumerate(names)
        if support[i] + predicted[i]
    }
    macro = float(np.mean([scores["f1"] for scores in labels.values()]))
    return {"macro_f1": macro, "labels": labels, "confusion": confusion.round(2).tolist()}


def entropy_bits(labels: np.ndarray) -> float:
    shares = np.unique(labels, return_counts=True)[1] / len(labels)
    return float(-(shares * np.log2(shares)).sum())
