"""95% intervals and tests for figures measured on groups of records, over one or more training runs.

The variance is a leave-one-group-out jackknife plus the variance between runs. With ten groups a percentile bootstrap
is too narrow, and one over averaged runs leaves out the noise of training. A percentage gets Wilson's interval at the
number of independent trials that would vary as much, and any other figure gets Student's.

Groups that all show the same have no variance, however few they are. `unseen_share` is the one allowance for that.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import TYPE_CHECKING, Any

from pydantic import field_serializer, model_validator

from recast.core.config import Results

if TYPE_CHECKING:
    import numpy as np

ALPHA = 0.05
MIN_GROUPS = 10  # With fewer, no interval is known to hold, and none is given.
# Wilson's interval behaves as if so many more groups had been seen, nearly four, and had shown the opposite.
UNSEEN_GROUPS = NormalDist().inv_cdf(1 - ALPHA / 2) ** 2
BIT = 1  # The scale of a figure in bits.
_NO_VARIANCE = 1e-18  # Less is an error of rounding.
_LEAST_FREEDOM = 2  # What the formula tends to when one group makes all of the variance.


class Interval(Results):
    """A figure, with the ends of its 95% confidence interval.

    A figure of fewer than ten groups has no interval. Its ends are then infinite, so that it proves nothing, and null
    in JSON.
    """

    value: float
    low: float = -math.inf
    high: float = math.inf

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, stored: Any) -> Any:
        return {name: end for name, end in stored.items() if end is not None} if isinstance(stored, dict) else stored

    @field_serializer("low", "high")
    def _null_if_infinite(self, end: float) -> float | None:
        return end if math.isfinite(end) else None

    @property
    def ends(self) -> tuple[float, float] | None:
        """The lower and the upper end, or None if there is no interval."""
        return (self.low, self.high) if math.isfinite(self.high - self.low) else None

    def __neg__(self) -> "Interval":
        return Interval(value=-self.value, low=-self.high, high=-self.low)

    def text(self, digits: int = 1, unit: str = "") -> str:
        """As in "71.3 [68.0, 74.4]"."""
        ends = ", ".join(rounded(end, digits) for end in self.ends) if self.ends else "too few groups for an interval"
        return f"{rounded(self.value, digits)}{unit} [{ends}]"


def rounded(value: float, digits: int = 1) -> str:
    """A number as every sentence and table shows it."""
    return f"{round(value, digits) + 0:.{digits}f}"  # Adding zero turns -0.0 into 0.0.


def unseen_share(groups: int) -> float:
    """The highest share of groups that may hold what none of these shows: the end of Wilson's interval for zero."""
    return UNSEEN_GROUPS / (groups + UNSEEN_GROUPS)


def _critical_t(freedom: float, comparisons: int = 1) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 1 - ALPHA / 2 / comparisons))


@dataclass(frozen=True)
class Estimate:
    """A figure with its uncertainty, from which an interval and a p-value follow.

    Attributes:
        error: the standard error. It is infinite where there are too few groups to know it.
        freedom: the degrees of freedom of Student's t.
    """

    value: float
    error: float
    freedom: float

    def interval(self, *, comparisons: int = 1, bounds: tuple[float, float] = (-100, 100)) -> Interval:
        """Student's interval, within `bounds`. Those of several `comparisons` all hold together (Bonferroni)."""
        if math.isinf(self.error):
            return Interval(value=self.value)
        reach = self.error * _critical_t(self.freedom, comparisons)
        lowest, highest = bounds
        return Interval(value=self.value, low=max(lowest, self.value - reach), high=min(highest, self.value + reach))

    def share_interval(self, groups: int) -> Interval:
        """The interval of a percentage: Wilson's, at the number of independent trials that would give this error.

        No score on so many `groups` is surer to be high than a perfect one, nor surer to be low than zero.
        """
        if math.isinf(self.error):
            return Interval(value=self.value)
        share = min(1.0, max(0.0, self.value / 100))
        spread = share * (1 - share)
        low = high = share
        if spread > math.sqrt(_NO_VARIANCE):
            weight = (_critical_t(self.freedom) * self.error / 100) ** 2 / spread  # t squared, over those trials
            reach = math.sqrt(weight * spread + weight**2 / 4)
            low, high = ((share + weight / 2 + side * reach) / (1 + weight) for side in (-1, 1))
        unseen = unseen_share(groups)
        return Interval(value=100 * share, low=100 * min(low, 1 - unseen), high=100 * max(high, unseen))

    @property
    def p(self) -> float:
        """The two-sided p-value, against a true value of zero. It is below ALPHA where `interval` leaves zero out."""
        from scipy.special import stdtr

        return float(2 * stdtr(self.freedom, -abs(self.value) / self.error))


@dataclass(frozen=True)
class Measure:
    """A figure of several training runs, in the form that the jackknife needs.

    Attributes:
        whole: each run's figure on all groups.
        partial: each run's figure without each group in turn, as an array of runs by groups.
        sizes: how many items each group has. For a mean over classes it is groups by classes. By default each has one.
    """

    whole: "np.ndarray"
    partial: "np.ndarray"
    sizes: "np.ndarray | None" = None

    @classmethod
    def of(
        cls, sums: "np.ndarray", figure: Callable[["np.ndarray"], "np.ndarray"], sizes: "np.ndarray | None" = None
    ) -> "Measure":
        """From sums that add up over groups. They are runs by groups by any further axes, which `figure` reduces."""
        total = sums.sum(1, keepdims=True)
        return cls(figure(total)[:, 0], figure(total - sums), sizes)

    def __sub__(self, other: "Measure") -> "Measure":
        """Paired by group, and by run."""
        return Measure(self.whole - other.whole, self.partial - other.partial, self.sizes)

    @property
    def _value(self) -> float:
        return float(self.whole.mean())

    @property
    def _shifts(self) -> "np.ndarray":
        """How far leaving each group out moves the mean of the runs."""
        return self.partial.mean(0) - self.partial.mean()

    @property
    def _class_sizes(self) -> "np.ndarray":
        """Groups by the classes that have items."""
        import numpy as np

        groups = self.partial.shape[1]
        sizes = np.ones((groups, 1)) if self.sizes is None else self.sizes.reshape(groups, -1)
        return sizes[:, sizes.any(0)] if sizes.any() else np.ones((groups, 1))

    @property
    def group_size(self) -> float:
        """The mean number of items in a group."""
        return float(self._class_sizes.sum(1).mean())

    @property
    def _weakest_groups(self) -> int:
        """The groups that count for the allowance. A mean over classes is no surer than if each were the rarest."""
        sizes = self._class_sizes
        return min(len(sizes), sizes.shape[1] * int((sizes > 0).sum(0).min()))

    def _with_training(self, sampling: float, freedom: float) -> Estimate:
        """The estimate whose variance is that from sampling groups, plus that between the runs."""
        runs = len(self.whole)
        training = float(self.whole.var(ddof=1)) / runs if runs > 1 else 0.0
        if training > _NO_VARIANCE:  # Satterthwaite 1946
            freedom = (sampling + training) ** 2 / (sampling**2 / freedom + training**2 / (runs - 1))
        return Estimate(self._value, math.sqrt(sampling + training), freedom)

    def estimate(self, scale: float = 100) -> Estimate:
        """The mean over runs, for a difference or any other figure that is no percentage.

        Args:
            scale: how far a group that is unlike all the others may lie from them, in the figure's unit.
        """
        shifts = self._shifts
        groups = len(shifts)
        if groups < MIN_GROUPS:
            return Estimate(self._value, math.inf, 1)
        sampling = (groups - 1) * float((shifts**2).mean())
        freedom, varying = groups - 1.0, 0.0
        if sampling > _NO_VARIANCE:
            # Where a few groups make most of the variance, it is known no better than from those few.
            kurtosis = float((shifts**4).mean() / (shifts**2).mean() ** 2)
            freedom = min(freedom, max(_LEAST_FREEDOM, 2 * groups / max(kurtosis - 1, 1e-9)))
            varying = groups / kurtosis
        measured = self._with_training(sampling, freedom)
        # The allowance is whole where no group varies, and fades as more of them do.
        least_reach = scale * unseen_share(self._weakest_groups) / (1 + varying)
        error = max(measured.error, least_reach / _critical_t(measured.freedom))
        return Estimate(measured.value, error, measured.freedom)

    def share(self) -> Interval:
        """The mean over runs of a percentage, with its interval. For independent items that is just Wilson's."""
        sizes = self._class_sizes
        groups = len(sizes)
        if groups < MIN_GROUPS:
            return Interval(value=self._value)
        spread = max(0.0, self._value * (100 - self._value))
        weights = (sizes / sizes.sum(0)).mean(1)
        effective_groups = 1 / float(weights @ weights)  # Kish 1965: as many equal groups would tell as much.
        jackknife = (groups - 1) * float((self._shifts**2).mean())
        if_independent = spread / sizes.sum()
        if_all_alike = max(spread / effective_groups, jackknife * (groups - 1) / groups)
        # Student's t allows for not knowing how alike a group's items are. They cannot be more than wholly alike.
        widening = _critical_t(max(1, effective_groups - 1)) ** 2 / UNSEEN_GROUPS
        sampling = min(widening * max(jackknife, if_independent), if_all_alike)
        return self._with_training(sampling, math.inf).share_interval(self._weakest_groups)


def ratio(sums: "np.ndarray") -> "np.ndarray":
    """The first sum over the second, along the last axis."""
    return sums[..., 0] / sums[..., 1].clip(min=1e-12)


def accuracy_interval(right: Sequence[float], totals: Sequence[float] | None = None) -> Interval:
    """In percent, from each independent group's count of right answers and of all. By default each has one item."""
    import numpy as np

    one_run = np.column_stack([100 * np.asarray(right, float), np.ones(len(right)) if totals is None else totals])
    return Measure.of(one_run[np.newaxis], ratio, one_run[:, 1]).share()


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
