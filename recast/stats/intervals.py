"""95% intervals and tests for figures measured on groups of records, over one or more training runs.

The variance is a leave-one-group-out jackknife plus the variance between runs, read against Student's t. With ten
groups a percentile bootstrap is too narrow, and one over averaged runs leaves out the noise of training.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from recast.core.config import Figures

if TYPE_CHECKING:
    import numpy as np

ALPHA = 0.05
MIN_GROUPS = 10  # With fewer, no interval is known to hold.


class Interval(Figures):
    value: float
    low: float
    high: float

    def text(self, digits: int = 1) -> str:
        return f"{self.value:.{digits}f} [{self.low:.{digits}f}, {self.high:.{digits}f}]"


@dataclass(frozen=True)
class Estimate:
    """`error` is the standard error; it is infinite where one group leaves no way to know it."""

    value: float
    error: float
    freedom: float

    def interval(self, *, comparisons: int = 1, bounds: tuple[float, float] = (-100, 100)) -> Interval:
        """With several `comparisons`, all their intervals hold together (Bonferroni)."""
        from scipy.special import stdtrit

        reach = self.error * stdtrit(self.freedom, 1 - ALPHA / 2 / comparisons)
        return Interval(
            value=self.value, low=max(bounds[0], self.value - reach), high=min(bounds[1], self.value + reach)
        )

    @property
    def p(self) -> float:
        """Two-sided, against a true value of zero."""
        from scipy.special import stdtr

        return float(2 * stdtr(self.freedom, -abs(self.value) / self.error)) if self.error else float(not self.value)


@dataclass(frozen=True)
class Measure:
    """A figure of each run: on all groups (`whole`), and without each group in turn (`partial`, runs by groups)."""

    whole: "np.ndarray"
    partial: "np.ndarray"

    @classmethod
    def of(cls, sums: "np.ndarray", figure: Callable[["np.ndarray"], "np.ndarray"]) -> "Measure":
        """`sums` is runs by groups by any further axes, which `figure` reduces."""
        total = sums.sum(1, keepdims=True)
        return cls(figure(total)[:, 0], figure(total - sums))

    def __sub__(self, other: "Measure") -> "Measure":
        """Paired by group, and by run."""
        return Measure(self.whole - other.whole, self.partial - other.partial)

    def estimate(self) -> Estimate:
        (runs, groups), value = self.partial.shape, float(self.whole.mean())
        if groups < 2:
            return Estimate(value, math.inf, 1)
        shifts = self.partial.mean(0) - self.partial.mean()
        sampling = (groups - 1) * float((shifts**2).mean())
        training = float(self.whole.var(ddof=1)) / runs if runs > 1 else 0.0
        if (variance := sampling + training) < 1e-18:
            return Estimate(value, 0.0, groups - 1)
        # Where a few groups make most of the variance, it is known no better than from those few.
        kurtosis = float((shifts**4).mean() / (shifts**2).mean() ** 2) if sampling > 1e-18 else 1.0
        groups_freedom = min(groups - 1, max(2, 2 * groups / max(kurtosis - 1, 1e-9)))
        freedom = variance**2 / (sampling**2 / groups_freedom + training**2 / max(1, runs - 1))  # Satterthwaite
        return Estimate(value, math.sqrt(variance), freedom)


def share_interval(estimate: Estimate, trials: float, groups: int) -> Interval:
    """For a percentage: Wilson's interval, at the number of independent trials that would give the same error.

    A figure of 0 or 100 shows no variance, and then each group counts as one trial.
    """
    from scipy.special import stdtrit

    share, t = min(1.0, estimate.value / 100), float(stdtrit(estimate.freedom, 1 - ALPHA / 2))
    if math.isinf(estimate.error):
        return Interval(value=estimate.value, low=0, high=100)
    spread = share * (1 - share)
    size = min(trials, spread / (estimate.error / 100) ** 2) if estimate.error else trials if spread else groups
    centre, reach = share + t**2 / (2 * size), t * math.sqrt(spread / size + t**2 / (4 * size**2))
    low, high = (100 * (centre + sign * reach) / (1 + t**2 / size) for sign in (-1, 1))
    return Interval(
        value=estimate.value, low=max(0, min(low, estimate.value)), high=min(100, max(high, estimate.value))
    )


def wilson_interval(successes: int, trials: int) -> Interval:
    from scipy.stats import binomtest

    low, high = binomtest(successes, trials).proportion_ci(method="wilson")
    return Interval(value=100 * successes / trials, low=100 * float(low), high=100 * float(high))


def ratio(sums: "np.ndarray") -> "np.ndarray":
    return sums[..., 0] / sums[..., 1].clip(min=1e-12)


def accuracy_interval(right: Sequence[float], totals: Sequence[float]) -> Interval:
    """In percent, from each independent group's count of right answers and of all."""
    import numpy as np

    measure = Measure.of(np.column_stack([100 * np.asarray(right, float), totals])[None], ratio)
    return share_interval(measure.estimate(), sum(totals), len(totals))


def holm(p_values: Sequence[float]) -> list[float]:
    """Each p-value, corrected for the number of tests (Holm 1979)."""
    corrected, floor = [1.0] * len(p_values), 0.0
    for rank, number in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        floor = corrected[number] = max(floor, min(1.0, (len(p_values) - rank) * p_values[number]))
    return corrected


class LabelScore(Figures):
    precision: float
    recall: float
    f1: float
    support: int
    f1_interval: Interval | None = None
