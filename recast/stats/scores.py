"""Scores of predictions. Each takes a row of predictions for each run, and each target's group."""

import math

import numpy as np

from recast.stats.intervals import Interval, LabelScore, Measure, ratio, share_interval


def _numbered(groups: np.ndarray) -> tuple[np.ndarray, int]:
    distinct, group = np.unique(groups, return_inverse=True)
    return group, len(distinct)


def mean_of(values: np.ndarray, groups: np.ndarray) -> Measure:
    group, _ = _numbered(groups)
    sizes = np.bincount(group)
    return Measure.of(
        np.array([np.column_stack([np.bincount(group, run), sizes]) for run in np.atleast_2d(values)]), ratio
    )


def grouped_accuracy(hits: np.ndarray, groups: np.ndarray) -> Interval:
    return share_interval(mean_of(100.0 * hits, groups).estimate(), len(groups), _numbered(groups)[1])


def _label_counts(gold: np.ndarray, predictions: np.ndarray, groups: np.ndarray, labels: int) -> np.ndarray:
    """Runs by groups by labels by (right, in the gold, predicted)."""
    group, count = _numbered(groups)

    def tally(label: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(group * labels + label, weights, count * labels).reshape(count, labels)

    return np.array(
        [np.stack([tally(gold, run == gold), tally(gold), tally(run)], -1) for run in np.atleast_2d(predictions)]
    )


def _f1(counts: np.ndarray) -> np.ndarray:
    return 200 * counts[..., 0] / (counts[..., 1] + counts[..., 2]).clip(min=1)


def macro_f1(gold: np.ndarray, predictions: np.ndarray, groups: np.ndarray) -> Measure:
    """Over the labels that occur in the gold or the predictions."""
    counts = _label_counts(gold, predictions, groups, int(max(gold.max(), predictions.max())) + 1)
    return Measure.of(counts, lambda c: _f1(c).sum(-1) / (c[..., 1] + c[..., 2] > 0).sum(-1).clip(min=1))


def balanced_accuracy(gold: np.ndarray, predictions: np.ndarray, groups: np.ndarray, labels: np.ndarray) -> Measure:
    """The mean recall of `labels`. Unlike macro F1, it gives nothing for guessing a rare label at random."""
    counts = _label_counts(gold, predictions, groups, int(max(gold.max(), predictions.max())) + 1)[:, :, labels]
    return Measure.of(counts, lambda c: 100 * ratio(c).sum(-1) / (c[..., 1] > 0).sum(-1).clip(min=1))


def percentage(measure: Measure, trials: int) -> Interval:
    return share_interval(measure.estimate(), trials, measure.partial.shape[1])


def label_scores(
    gold: np.ndarray, predictions: np.ndarray, groups: np.ndarray, names: list[str]
) -> dict[str, LabelScore]:
    counts, scores = _label_counts(gold, predictions, groups, len(names)), {}
    for number, (right, support, predicted) in enumerate(counts.sum(1).mean(0)):
        if support + predicted:
            own = counts[:, counts[:, :, number].any((0, 2)), number]
            f1 = percentage(Measure.of(own, _f1), math.ceil(support + predicted))
            precision, recall = (100 * right / total if total else 0.0 for total in (predicted, support))
            scores[names[number]] = LabelScore(
                precision=precision, recall=recall, f1=f1.value, support=round(support), f1_interval=f1
            )
    return scores


def confusions(gold: np.ndarray, predictions: np.ndarray, labels: int) -> list[list[float]]:
    """A row for each gold label, averaged over runs."""
    table = np.zeros((labels, labels))
    np.add.at(table, (np.broadcast_to(gold, predictions.shape), predictions), 1 / len(predictions))
    return table.round(2).tolist()


def entropy_bits(labels: np.ndarray) -> float:
    shares = np.unique(labels, return_counts=True)[1] / len(labels)
    return float(-(shares * np.log2(shares)).sum())
