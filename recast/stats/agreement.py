"""Agreement between annotators, with intervals over records."""

from collections.abc import Collection, Hashable, Mapping, Sequence

from recast.stats.intervals import Interval, Measure, accuracy_interval, wilson_interval

Labelled = Mapping[Hashable, str]  # one annotator's label for each unit of a record
Marked = Collection[tuple[tuple[tuple[int, int], ...], str]]  # spans, and their label


def krippendorff_alpha(records: Sequence[Sequence[Labelled]]) -> Interval | None:
    """For nominal labels, over the units that two or more labelled. None where only one label occurs."""
    import numpy as np

    names = sorted({label for record in records for own in record for label in own.values()})
    sums = np.zeros((len(records), 1 + len(names)))  # disagreement, and then each label's count
    for row, record in zip(sums, records):
        for unit in set().union(*record):
            counts = np.bincount([names.index(own[unit]) for own in record if unit in own], minlength=len(names))
            if (total := counts.sum()) > 1:
                row += [(total**2 - (counts**2).sum()) / (total - 1), *counts]

    def alpha(own: np.ndarray) -> np.ndarray:
        total = own[..., 1:].sum(-1)
        return 1 - own[..., 0] * (total - 1) / (total**2 - (own[..., 1:] ** 2).sum(-1)).clip(min=1e-12)

    if np.count_nonzero(sums[:, 1:].sum(0)) < 2:
        return None
    estimate = Measure.of(sums[None], alpha).estimate()
    if estimate.error:
        return estimate.interval(bounds=(-1, 1))
    # With no disagreement to vary, the bound is the share of records that might still hold one.
    return Interval(
        value=estimate.value,
        low=estimate.value - 2 * (1 - wilson_interval(len(records), len(records)).low / 100),
        high=estimate.value,
    )


def span_f1(pairs: Sequence[tuple[Marked, Marked]], *, overlap: bool) -> Interval | None:
    """Of one annotator's labelled spans or edges against another's. With `overlap`, spans need only meet."""

    def found(ours: Marked, theirs: Marked) -> int:
        if not overlap:
            return len(set(ours) & set(theirs))
        return sum(
            any(label == other and all(a < d and c < b for (a, b), (c, d) in zip(spans, own)) for own, other in theirs)
            for spans, label in ours
        )

    counted = [
        (found(first, second) + found(second, first), len(first) + len(second))
        for first, second in pairs
        if first or second
    ]
    return accuracy_interval(*zip(*counted)) if counted else None
