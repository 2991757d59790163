"""Scores of predictions. Each takes a row of predictions for each run, and each target's group."""

import numpy as np

from recast.evaluation.intervals import Interval, LabelScore, Measure, ratio

RIGHT, IN_GOLD, PREDICTED = range(3)  # The last axis of a label's counts.


def _numbered(groups: np.ndarray) -> tuple[np.ndarray, int]:
    """Each target's group as a number from zero, and how many groups there are."""
    distinct, group = np.unique(groups, return_inverse=True)
    return group, len(distinct)


def mean_of(values: np.ndarray, groups: np.ndarray) -> Measure:
    """The mean of a value that each target has."""
    group, _ = _numbered(groups)
    sizes = np.bincount(group)
    sums = [np.column_stack([np.bincount(group, run), sizes]) for run in np.atleast_2d(values)]
    return Measure.of(np.array(sums), ratio, sizes)


def grouped_accuracy(hits: np.ndarray, groups: np.ndarray) -> Interval:
    """The percentage of targets that were hit."""
    return mean_of(100.0 * hits, groups).share()


def _label_counts(gold: np.ndarray, predictions: np.ndarray, groups: np.ndarray, labels: int) -> np.ndarray:
    """An array of runs by groups by labels by the three counts."""
    group, count = _numbered(groups)

    def tally(label: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(group * labels + label, weights, count * labels).reshape(count, labels)

    return np.array(
        [np.stack([tally(gold, run == gold), tally(gold), tally(run)], -1) for run in np.atleast_2d(predictions)]
    )


def f1_of(counts: np.ndarray) -> np.ndarray:
    """F1 in percent, from the three counts along the last axis."""
    return 200 * counts[..., RIGHT] / (counts[..., IN_GOLD] + counts[..., PREDICTED]).clip(min=1)


def _label_total(gold: np.ndarray, predictions: np.ndarray) -> int:
    return int(max(gold.max(), predictions.max())) + 1


def mean_f1(counts: np.ndarray) -> np.ndarray:
    """The mean F1 of the labels that occur, from counts whose last two axes are the labels and the three counts."""
    occurs = counts[..., IN_GOLD] + counts[..., PREDICTED] > 0
    return f1_of(counts).sum(-1) / occurs.sum(-1).clip(min=1)


def macro_f1(gold: np.ndarray, predictions: np.ndarray, groups: np.ndarray) -> Measure:
    """The mean F1 of the labels that occur in the gold or the predictions."""
    counts = _label_counts(gold, predictions, groups, _label_total(gold, predictions))
    return Measure.of(counts, mean_f1, counts[0, ..., IN_GOLD])


def mean_recall(counts: np.ndarray) -> np.ndarray:
    """The mean recall of the labels that occur in the gold, from the same counts."""
    occurs = counts[..., IN_GOLD] > 0
    return 100 * ratio(counts).sum(-1) / occurs.sum(-1).clip(min=1)


def balanced_accuracy(gold: np.ndarray, predictions: np.ndarray, groups: np.ndarray, labels: np.ndarray) -> Measure:
    """The mean recall of `labels`. Unlike macro F1, it gives nothing for guessing a rare label at random.

    Args:
        gold: each target's label, as a number.
        predictions: runs by targets.
        groups: each target's group.
        labels: the numbers of those that count.
    """
    counts = _label_counts(gold, predictions, groups, _label_total(gold, predictions))
    return Measure.of(counts[:, :, labels], mean_recall, counts[0][:, labels, IN_GOLD])


def pooled_f1(counts: np.ndarray) -> Measure:
    """F1, from runs by groups by the three counts."""
    return Measure.of(counts, f1_of, (counts[..., IN_GOLD] + counts[..., PREDICTED]).mean(0))


def _label_score(counts: np.ndarray) -> LabelScore:
    """From one label's counts, as runs by groups by the three."""
    right, support, predicted = counts.sum(1).mean(0)
    groups_with_label = counts.any(axis=(0, 2))
    f1 = pooled_f1(counts[:, groups_with_label]).share()
    return LabelScore(
        precision=100 * right / predicted if predicted else 0.0,
        recall=100 * right / support if support else 0.0,
        f1=f1.value,
        support=round(support),
        f1_interval=f1,
    )


def scores_by_label(counts: np.ndarray, names: list[str]) -> dict[str, LabelScore]:
    """The scores of each label that occurs, from an array of runs by groups by labels by the three counts."""
    by_name = {name: counts[:, :, number] for number, name in enumerate(names)}
    return {name: _label_score(of_label) for name, of_label in by_name.items() if of_label.any()}


def label_scores(
    gold: np.ndarray, predictions: np.ndarray, groups: np.ndarray, names: list[str]
) -> dict[str, LabelScore]:
    """The scores of each label that occurs in the gold or the predictions, by its name.

    Args:
        gold: each target's label, as a number.
        predictions: runs by targets.
        groups: each target's group.
        names: of the labels, in the order of their numbers.
    """
    return scores_by_label(_label_counts(gold, predictions, groups, len(names)), names)


def confusions(gold: np.ndarray, predictions: np.ndarray, labels: int) -> list[list[float]]:
    """How often each gold label (row) got each prediction (column), averaged over runs."""
    table = np.zeros((labels, labels))
    np.add.at(table, (np.broadcast_to(gold, predictions.shape), predictions), 1 / len(predictions))
    return table.round(2).tolist()


def entropy_bits(labels: np.ndarray) -> float:
    """The entropy of the labels' shares."""
    shares = np.unique(labels, return_counts=True)[1] / len(labels)
    return float(-(shares * np.log2(shares)).sum())
