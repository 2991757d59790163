"""What a probe must beat: the label prior, and tables that know only a target's words or only its position."""

from collections.abc import Sequence

import numpy as np

from recast.probes.table import Table

LOOKUPS = ("words", "position")


def numbered(*columns: np.ndarray) -> np.ndarray:
    """One number for each distinct row of the columns."""
    return np.unique(np.column_stack(columns), axis=0, return_inverse=True)[1].ravel()


def _counts(table: Table, keys: np.ndarray, train: np.ndarray, test: np.ndarray) -> np.ndarray:
    """For each test target, how often training showed each label with that target's key."""
    counts = np.zeros((keys.max() + 1, len(table.label_names)), np.float32)
    np.add.at(counts, (keys[train], table.label[train]), 1)
    return counts[keys[test]]


def _smoothed(counts: np.ndarray, fallback: np.ndarray) -> np.ndarray:
    """Turn counts into probabilities, with one more observation that is spread as `fallback` is."""
    return (counts + fallback / fallback.sum(1, keepdims=True)) / (counts.sum(1, keepdims=True) + 1)


def _lookup(
    table: Table, whole: np.ndarray, parts: Sequence[np.ndarray], prior: np.ndarray, train: np.ndarray, test: np.ndarray
) -> np.ndarray:
    """Each test target's probabilities, given its key. Where training never showed the whole key, its parts vote."""
    fallback = prior.astype(float)
    for part in parts:
        fallback = fallback * _smoothed(_counts(table, part, train, test), prior) / prior  # as in naive Bayes
    return _smoothed(_counts(table, whole, train, test), fallback)


def lookup_accuracy(table: Table, keys: np.ndarray, train: np.ndarray, test: np.ndarray) -> float:
    """The accuracy of a lookup, in which rare labels count as much as others.

    Args:
        table: has the labels.
        keys: a row for each target, which is all that the lookup knows of it.
        train: the numbers of the targets that it learns from.
        test: those of the targets that it is scored on.
    """
    weights = 1 / np.bincount(table.label, minlength=len(table.label_names)).clip(min=1)
    hits = (_counts(table, numbered(keys), train, test) * weights).argmax(1) == table.label[test]
    return float(np.average(hits, weights=weights[table.label[test]]))


def lookup_probabilities(table: Table, train: np.ndarray, test: np.ndarray) -> dict[str, np.ndarray]:
    """For each lookup, and each of the task's own cues, every test target's probability of every label."""
    # Every lookup also knows whether a span is in the premise or in the hypothesis.
    sides = table.sides
    uniform = np.ones((len(test), len(table.label_names)))
    prior = _smoothed(_counts(table, numbered(sides), train, test), uniform)
    single_words = []
    distance = []
    if table.has_edges:
        single_words = [numbered(sides, table.words[:, end]) for end in (0, 1)]
        distance = [numbered(sides, table.places[:, 1] - table.places[:, 0])]
    return {
        "prior": prior,
        "words": _lookup(table, numbered(sides, table.words), single_words, prior, train, test),
        "position": _lookup(table, numbered(sides, table.places), distance, prior, train, test),
        **{name: _lookup(table, numbered(cue), [], prior, train, test) for name, cue in table.cues.items()},
    }
