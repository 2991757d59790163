"""95% intervals and tests for figures measured on groups of records, over one or more training runs.

The variance is a leave-one-group-out jackknife plus the variance between runs, read against Student's t. With ten
groups a percentile bootstrap is too narrow, and one over averaged runs leaves out the noise of training.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from recast.core.config import Results

if TYPE_CHECKING:
    import numpy as np

ALPHA = 0.05
MIN_GROUPS = 10  # With fewer, no interval is known to hold.
_NO_VARIANCE = 1e-18  # Less is an error of rounding.
_LEAST_FREEDOM = 2  # What the formula tends to when one group makes all of the variance.


class Interval(Results):
    """A figure, with the ends of its 95% confidence interval."""

    value: float
    low: float
    high: float

    def text(self, digits: int = 1) -> str:
        """As in "71.3 [68.0, 74.4]"."""
        return f"{self.value:.{digits}f} [{self.low:.{digits}f}, {self.high:.{digits}f}]"


def _critical_t(freedom: float, comparisons: int = 1) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 1 - ALPHA / 2 / comparisons))


def _freedom_of_groups(shifts: "np.ndarray") -> float:
    """The degrees of freedom of a variance: those of the chi-square that is as uncertain (Satterthwaite 1946).

    Where a few groups make most of the variance, it is known no better than from those few.
    """
    groups = len(shifts)
    kurtosis = float((shifts**4).mean() / (shifts**2).mean() ** 2)
    by_kurtosis = 2 * groups / max(kurtosis - 1, 1e-9)
    return min(groups - 1, max(_LEAST_FREEDOM, by_kurtosis))


@dataclass(frozen=True)
class Estimate:
    """A figure with its uncertainty, from which an interval and a p-value follow.

    Attributes:
        error: the standard error. It is infinite where one group leaves no way to know it.
        freedom: the degrees of freedom of Student's t.
    """

    value: float
    error: float
    freedom: float

    def interval(self, *, comparisons: int = 1, bounds: tuple[float, float] = (-100, 100)) -> Interval:
        """Student's interval, within `bounds`. Those of several `comparisons` all hold together (Bonferroni)."""
        reach = self.error * _critical_t(self.freedom, comparisons)
        lowest, highest = bounds
        return Interval(value=self.value, low=max(lowest, self.value - reach), high=min(highest, self.value + reach))

    def difference_interval(self) -> Interval:
        """The interval of a difference between two percentages.

        If every group shows the same difference, there is no variance, however few the groups are. The interval then
        allows for the share of groups that may differ unseen.
        """
        if self.error:
            return self.interval()
        reach = unseen_share(groups=round(self.freedom) + 1)
        return Interval(value=self.value, low=max(-100, self.value - reach), high=min(100, self.value + reach))

    @property
    def p(self) -> float:
        """The two-sided p-value, against a true value of zero."""
        from scipy.special import stdtr

        if not self.error:
            return 0.0 if self.value else 1.0
        return float(2 * stdtr(self.freedom, -abs(self.value) / self.error))


@dataclass(frozen=True)
class Measure:
    """A figure of several training runs, in the form that the jackknife needs.

    Attributes:
        whole: each run's figure on all groups.
        partial: each run's figure without each group in turn, as an array of runs by groups.
    """

    whole: "np.ndarray"
    partial: "np.ndarray"

    @classmethod
    def of(cls, sums: "np.ndarray", figure: Callable[["np.ndarray"], "np.ndarray"]) -> "Measure":
        """From sums that add up over groups. They are runs by groups by any further axes, which `figure` reduces."""
        total = sums.sum(1, keepdims=True)
        return cls(figure(total)[:, 0], figure(total - sums))

    def __sub__(self, other: "Measure") -> "Measure":
        """Paired by group, and by run."""
        return Measure(self.whole - other.whole, self.partial - other.partial)

    def estimate(self) -> Estimate:
        """The mean over runs. Its variance is that from sampling groups, plus that from training."""
        runs, groups = self.partial.shape
        value = float(self.whole.mean())
        if groups <= 1:
            return Estimate(value, math.inf, 1)
        shifts = self.partial.mean(0) - self.partial.mean()
        sampling = (groups - 1) * float((shifts**2).mean())
        training = float(self.whole.var(ddof=1)) / runs if runs > 1 else 0.0
        variance = sampling + training
        if variance < _NO_VARIANCE:
            return Estimate(value, 0.0, groups - 1)
        sampling_freedom = _freedom_of_groups(shifts) if sampling > _NO_VARIANCE else groups - 1
        training_freedom = max(1, runs - 1)
        freedom = variance**2 / (sampling**2 / sampling_freedom + training**2 / training_freedom)  # Satterthwaite
        return Estimate(value, math.sqrt(variance), freedom)


def _effective_trials(share: float, error: float, trials: float, groups: int) -> float:
    """How many independent trials would give a share this standard error."""
    spread = share * (1 - share)
    if not spread:
        # A share of 0 or 1 cannot show how alike a group's trials are. So each group counts as one.
        return groups
    return min(trials, spread / error**2) if error else trials


def unseen_share(groups: int) -> float:
    """The highest percentage of groups that may hold something which none of these shows (Clopper & Pearson 1934)."""
    return float(100 * (1 - (ALPHA / 2) ** (1 / groups)))


def share_interval(estimate: Estimate, trials: float, groups: int) -> Interval:
    """The interval of a percentage: Wilson's, at the number of independent trials that would give the same error."""
    value = estimate.value
    if math.isinf(estimate.error):
        return Interval(value=value, low=0, high=100)
    share = min(1.0, value / 100)
    size = _effective_trials(share, estimate.error / 100, trials, groups)
    t = _critical_t(estimate.freedom)
    centre = share + t**2 / (2 * size)
    reach = t * math.sqrt(share * (1 - share) / size + t**2 / (4 * size**2))
    shrinking = 1 + t**2 / size
    low = 100 * (centre - reach) / shrinking
    high = 100 * (centre + reach) / shrinking
    return Interval(value=value, low=max(0, min(low, value)), high=min(100, max(high, value)))


def wilson_interval(successes: int, trials: int) -> Interval:
    """The percentage of successes in independent trials."""
    from scipy.stats import binomtest

    low, high = binomtest(successes, trials).proportion_ci(method="wilson")
    return Interval(value=100 * successes / trials, low=100 * float(low), high=100 * float(high))


def ratio(sums: "np.ndarray") -> "np.ndarray":
    """The first sum over the second, along the last axis."""
    return sums[..., 0] / sums[..., 1].clip(min=1e-12)


def accuracy_interval(right: Sequence[float], totals: Sequence[float]) -> Interval:
    """In percent, from each independent group's count of right answers and of all."""
    import numpy as np

    one_run = np.column_stack([100 * np.asarray(right, float), totals])
    measure = Measure.of(one_run[np.newaxis], ratio)
    return share_interval(measure.estimate(), sum(totals), len(totals))


def holm(p_values: Sequence[float]) -> list[float]:
    """Each p-value, corrected for the number of tests (Holm 1979)."""
    tests = len(p_values)
    smallest_first = sorted(range(tests), key=lambda number: p_values[number])
    corrected = [1.0] * tests
    highest_so_far = 0.0
    for rank, number in enumerate(smallest_first):
        highest_so_far = max(highest_so_far, (tests - rank) * p_values[number])
        corrected[number] = min(1.0, highest_so_far)
    return corrected


class LabelScore(Results):
    """One label's scores in percent. `support` is how many targets truly have it."""

    precision: float
    recall: float
    f1: float
    support: int
    f1_interval: Interval | None = None
