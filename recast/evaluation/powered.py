"""Prediction-powered inference (Angelopoulos et al. 2023): accuracy on people's labels, from few of them.

A system is scored against people's labels on a reviewed random sample, and against the automatic labels on all test
records. How far the sample's automatic score lies from that of all records says how unusual the sample is, and the
estimate is corrected by a share of that. The share is the one that gives the least variance (as in PPI++), so
automatic labels that tell nothing are given no weight.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from recast.evaluation.intervals import UNSEEN_GROUPS, Estimate, Interval, Measure, ratio

RIGHT, TARGETS = range(2)  # The last axis of a tally.


@dataclass(frozen=True)
class Tallies:
    """A system's right answers and its targets, as arrays of runs by groups by those two.

    people: against people's labels, in the sampled records.
    sampled: against the automatic labels, in the same records.
    automatic: against the automatic labels, in all records.
    """

    people: np.ndarray
    sampled: np.ndarray
    automatic: np.ndarray

    def __sub__(self, other: "Tallies") -> "Tallies":
        """The lead in right answers over another system on the same targets."""

        def lead(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
            right = ours[..., RIGHT] - theirs[..., RIGHT]
            return np.stack([right, np.broadcast_to(ours[..., TARGETS], right.shape)], axis=-1)

        return Tallies(
            lead(self.people, other.people), lead(self.sampled, other.sampled), lead(self.automatic, other.automatic)
        )

    @property
    def in_sample(self) -> np.ndarray:
        """Which groups have a sampled record."""
        return self.sampled[0, :, TARGETS] + self.people[0, :, TARGETS] > 0


def _percentage(sums: np.ndarray) -> Measure:
    return Measure.of(sums, lambda totals: 100 * ratio(totals), sums[0, :, TARGETS])


def _best_weight(people: Measure, correction: Measure) -> float:
    """The share of the correction, from 0 to 1, that leaves the least variance."""
    ours, theirs = (one.partial.mean(0) - one.partial.mean() for one in (people, correction))
    spread = float(theirs @ theirs)
    return min(1.0, max(0.0, -float(ours @ theirs) / spread)) if spread else 0.0


def _unseen_variance(tallies: Tallies) -> float:
    """What UNSEEN_GROUPS more groups would add, each with a mistake of the usual size in its automatic labels.

    A small sample often holds none of the rare groups in which those labels mislead, and then looks too sure.
    """
    mistakes = np.abs(tallies.people[..., RIGHT] - tallies.sampled[..., RIGHT]).mean(0)
    sizes = tallies.people[0, tallies.in_sample, TARGETS]
    # Where the sample shows few mistakes, one that covers a quarter of a group is assumed among them.
    usual = np.mean(np.square([*mistakes[mistakes > 0], max(1.0, sizes.mean() / 4)]))
    unreviewed = 1 - tallies.sampled[0, :, TARGETS].sum() / tallies.automatic[0, :, TARGETS].sum()
    return UNSEEN_GROUPS * unreviewed * float(usual) * (100 / sizes.sum()) ** 2


def _with_freedom_of_sample(estimate: Estimate, tallies: Tallies) -> Estimate:
    return replace(estimate, freedom=min(estimate.freedom, max(1, int(tallies.in_sample.sum()) - 1)))


def reviewed_alone(tallies: Tallies) -> Measure:
    """The figure that ignores the automatic labels."""
    return _percentage(tallies.people[:, tallies.in_sample])


def powered(tallies: Tallies) -> Estimate:
    """The estimate from both kinds of label."""
    people = _percentage(tallies.people)
    correction = _percentage(tallies.automatic) - _percentage(tallies.sampled)
    weight = _best_weight(people, correction)
    corrected = replace(
        people, whole=people.whole + weight * correction.whole, partial=people.partial + weight * correction.partial
    )
    estimate = _with_freedom_of_sample(corrected.estimate(), tallies)
    return replace(estimate, error=math.sqrt(estimate.error**2 + weight * _unseen_variance(tallies)))


def _narrower(first: Interval, second: Interval) -> Interval:
    return min(first, second, key=lambda interval: interval.high - interval.low)


def powered_accuracy(tallies: Tallies) -> Interval:
    """Accuracy on people's labels. Its interval is never wider than that of the reviewed records alone."""
    return _narrower(reviewed_alone(tallies).share(), powered(tallies).share_interval(int(tallies.in_sample.sum())))


def powered_difference(second: Tallies, first: Tallies) -> Interval:
    """The same for one system's accuracy less another's, paired."""
    lead = second - first
    return _narrower(reviewed_alone(lead).estimate().interval(), powered(lead).interval())


def reviews_to_halve(tallies: Tallies, interval: Interval, reviewed: int, records: int) -> int | None:
    """About how many more of the `records` must be reviewed to halve the interval. None if not even all would.

    The variance is that of a fully reviewed test set, plus a part that falls as 1/reviewed - 1/records.

    Args:
        tallies: the counts that the estimate rests on.
        interval: the present one.
        reviewed: how many records have been reviewed.
        records: how many the test set has.
    """
    if reviewed >= records:
        return None
    alone = reviewed_alone(tallies).share()
    now = (interval.high - interval.low) ** 2
    floor = (alone.high - alone.low) ** 2 * reviewed / records
    if now / 4 <= floor:
        return None
    remaining = (now / 4 - floor) / (now - floor)
    needed = 1 / (1 / records + remaining * (1 / reviewed - 1 / records))
    return math.ceil(needed) - reviewed
