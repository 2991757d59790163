"""Inter-annotator agreement: Krippendorff's alpha, Cohen's kappa and the F1 of spans, with intervals over records."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING

from recast.evaluation.intervals import Interval, Measure, accuracy_interval
from recast.evaluation.matching import Match, counted, overlapping

if TYPE_CHECKING:
    import numpy as np

UnitLabels = Mapping[Hashable, str]  # one annotator's label for each unit of a record


def _record_sums(record: Sequence[UnitLabels], names: Sequence[str]) -> "np.ndarray":
    """A record's disagreement, and then each label's count, over the units that two or more annotators labelled."""
    import numpy as np

    sums = np.zeros(1 + len(names))
    for unit in set().union(*record):
        given = [names.index(annotator[unit]) for annotator in record if unit in annotator]
        if len(given) > 1:
            counts = np.bincount(given, minlength=len(names))
            unlike_pairs = len(given) ** 2 - (counts**2).sum()
            sums += [unlike_pairs / (len(given) - 1), *counts]
    return sums


def _alpha(sums: "np.ndarray") -> "np.ndarray":
    """One less the disagreement that was observed over that which chance would give."""
    disagreement = sums[..., 0]
    counts = sums[..., 1:]
    total = counts.sum(-1)
    unlike_pairs = total**2 - (counts**2).sum(-1)
    return 1 - disagreement * (total - 1) / unlike_pairs.clip(min=1e-12)


def krippendorff_alpha(records: Sequence[Sequence[UnitLabels]]) -> Interval | None:
    """Krippendorff's alpha for nominal labels. Each record has each annotator's labels. None if one label is all."""
    import numpy as np

    names = sorted({label for annotator in chain(*records) for label in annotator.values()})
    sums = np.array([_record_sums(record, names) for record in records]).reshape(len(records), 1 + len(names))
    label_counts = sums[:, 1:].sum(0)
    if np.count_nonzero(label_counts) <= 1:
        return None
    return _coefficient_interval(Measure.of(sums[None], _alpha))


def _coefficient_interval(measure: Measure) -> Interval:
    return measure.estimate(scale=2).interval(bounds=(-1, 1))


def _kappa(sums: "np.ndarray") -> "np.ndarray":
    """From the number of agreements, then each label's count in the first annotation, then in the second."""
    labels = (sums.shape[-1] - 1) // 2
    first, second = sums[..., 1 : 1 + labels], sums[..., 1 + labels :]
    total = first.sum(-1).clip(min=1)
    observed = sums[..., 0] / total
    by_chance = (first * second).sum(-1) / total**2
    return (observed - by_chance) / (1 - by_chance).clip(min=1e-12)


def cohen_kappa(groups: Sequence[Counter[tuple[str, str]]]) -> Interval | None:
    """Cohen's kappa, from how often each group has each pair of labels. None if one label is all."""
    import numpy as np

    names = sorted({label for group in groups for pair in group for label in pair})
    if len(names) <= 1:
        return None
    column = {name: 1 + number for number, name in enumerate(names)}
    sums = np.zeros((len(groups), 1 + 2 * len(names)))
    for row, group in zip(sums, groups):
        for (first, second), count in group.items():
            row[0] += count * (first == second)
            row[column[first]] += count
            row[column[second] + len(names)] += count
    return _coefficient_interval(Measure.of(sums[None], _kappa))


def span_f1(records: Sequence[Sequence[Match]], *, overlap: bool) -> Interval | None:
    """The F1 of one annotator's labelled spans or edges against another's. With `overlap`, spans need only meet."""
    shared = []
    totals = []
    for matches in filter(None, records):
        counts = counted(matches)
        shared.append(overlapping(matches) if overlap else 2 * counts.agreed)
        totals.append(counts.first + counts.second)
    return accuracy_interval(shared, totals) if totals else None
