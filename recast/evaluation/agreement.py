"""Agreement between annotators, with intervals over records."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING

from recast.evaluation.intervals import Interval, Measure, accuracy_interval, wilson_interval

if TYPE_CHECKING:
    import numpy as np

Span = tuple[int, int]
Labelled = Mapping[Hashable, str]  # one annotator's label for each unit of a record
Mark = tuple[tuple[Span, ...], str]  # spans, and their label
Marked = Collection[Mark]


def _record_sums(record: Sequence[Labelled], names: Sequence[str]) -> "np.ndarray":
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


def krippendorff_alpha(records: Sequence[Sequence[Labelled]]) -> Interval | None:
    """Krippendorff's alpha for nominal labels. Each record has each annotator's labels. None if one label is all."""
    import numpy as np

    names = sorted({label for annotator in chain(*records) for label in annotator.values()})
    sums = np.array([_record_sums(record, names) for record in records]).reshape(len(records), 1 + len(names))
    label_counts = sums[:, 1:].sum(0)
    if np.count_nonzero(label_counts) <= 1:
        return None
    estimate = Measure.of(sums[None], _alpha).estimate()
    if estimate.error:
        return estimate.interval(bounds=(-1, 1))
    # With no disagreement to vary, the bound is the share of records that might still hold one.
    might_disagree = 1 - wilson_interval(len(records), len(records)).low / 100
    return Interval(value=estimate.value, low=estimate.value - 2 * might_disagree, high=estimate.value)


def _meet(one: Mark, other: Mark) -> bool:
    """Whether two marks have the same label, and each span of the one overlaps that of the other."""
    spans, label = one
    other_spans, other_label = other
    pairs = zip(spans, other_spans)
    overlap = all(start < other_end and other_start < end for (start, end), (other_start, other_end) in pairs)
    return overlap and label == other_label


def span_f1(pairs: Sequence[tuple[Marked, Marked]], *, overlap: bool) -> Interval | None:
    """The F1 of one annotator's labelled spans or edges against another's. With `overlap`, spans need only meet."""

    def found(ours: Marked, theirs: Marked) -> int:
        if not overlap:
            return len(set(ours) & set(theirs))
        return sum(any(_meet(mark, other) for other in theirs) for mark in ours)

    counted = [
        (found(first, second) + found(second, first), len(first) + len(second))
        for first, second in pairs
        if first or second
    ]
    return accuracy_interval(*zip(*counted)) if counted else None
