"""95% intervals, as `{"value", "low", "high"}` in percent."""

from collections.abc import Sequence
from typing import Any

RESAMPLES = 2000
Interval = dict[str, float]


def wilson_interval(successes: int, trials: int) -> Interval:
    from scipy.stats import binomtest

    low, high = binomtest(successes, trials).proportion_ci(method="wilson")
    return {"value": 100 * successes / trials, "low": 100 * float(low), "high": 100 * float(high)}


def ratio_interval(numerators: Sequence[float] | Any, denominators: Sequence[float] | Any) -> Interval:
    """The ratio of two sums, bootstrapped over their terms: one term for each independent group."""
    import numpy as np

    top, bottom, rng = np.asarray(numerators, float), np.asarray(denominators, float), np.random.default_rng(0)
    draws = (rng.integers(len(top), size=len(top)) for _ in range(RESAMPLES))
    low, high = np.percentile([top[draw].sum() / bottom[draw].sum() for draw in draws], [2.5, 97.5])
    return {"value": 100 * float(top.sum() / bottom.sum()), "low": 100 * float(low), "high": 100 * float(high)}


def accuracy_interval(right: Sequence[float] | Any, totals: Sequence[float] | Any) -> Interval:
    """A `ratio_interval`, except where there is no error to resample and a bootstrap would claim certainty."""
    flawless = sum(right) == sum(totals)
    return wilson_interval(len(totals), len(totals)) if flawless else ratio_interval(right, totals)
