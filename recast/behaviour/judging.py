"""From the scores of an intact, an erased and some control models to a finding."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from recast.behaviour.baselines import CHANCE, baseline_score, simplest_baseline
from recast.behaviour.items import Item, PairItem, group_numbers
from recast.behaviour.results import ERASURE_CONTROLS
from recast.evaluation.intervals import MIN_GROUPS, Estimate, Interval, Measure, ratio

USED = "used"
NOT_USED = "no evidence of use"
INCONCLUSIVE = "inconclusive"
MARGIN = 2.0  # points: no evidence of use needs an interval that rules out a loss of this size
SKEWED_SHARE = 0.75  # of the items. Where one label has more, accuracy would hide a loss on the others.


def _mean_recall(sums: np.ndarray) -> np.ndarray:
    """From (percent right, items) for each class, the mean over the classes that have items."""
    return ratio(sums).sum(-1) / (sums[..., 1] > 0).sum(-1).clip(min=1)


@dataclass(frozen=True)
class Yardstick:
    """How hits on some items become a score: the mean of each class's accuracy. With one class, that is accuracy.

    Hits are runs by items, or just items.
    """

    groups: np.ndarray
    classes: np.ndarray

    @classmethod
    def plain(cls, groups: np.ndarray) -> "Yardstick":
        """Accuracy."""
        return cls(groups, np.zeros(len(groups), int))

    @property
    def name(self) -> str:
        """What results call it."""
        return "balanced accuracy" if len(set(self.classes)) > 1 else "accuracy"

    def measure(self, hits: np.ndarray) -> Measure:
        """The score of each run, with what its interval needs."""
        hits = np.atleast_2d(hits)
        group = np.unique(self.groups, return_inverse=True)[1]
        kind = np.unique(self.classes, return_inverse=True)[1]
        sums = np.zeros((len(hits), group.max() + 1, kind.max() + 1, 2))
        for run, run_hits in enumerate(hits):
            np.add.at(sums[run], (group, kind), np.column_stack([100.0 * run_hits, np.ones(len(run_hits))]))
        return Measure.of(sums, _mean_recall, sums[0, ..., 1])

    def score(self, hits: np.ndarray) -> Interval:
        """The mean score of the runs, in percent."""
        return self.measure(hits).share()

    def gap(self, first: np.ndarray, second: np.ndarray) -> Interval:
        """The first score minus the second, paired by item."""
        return (self.measure(first) - self.measure(second)).estimate().interval()

    def gap_from_draws(self, erased: np.ndarray, draws: np.ndarray, intact: np.ndarray) -> Interval:
        """The erased model's score minus that of one more draw of a control.

        The real eraser is a single eraser. If it were just another draw, it would differ from the draws' mean by
        about their standard deviation, however many there are. So the interval is one of prediction, widened by
        the uncertainty that comes from the items.
        """
        losses = self.measure(intact).whole - self.measure(draws).whole
        least_loss, most_loss = _next_loss(losses)
        from_mean = (self.measure(erased) - self.measure(draws.mean(0))).estimate()
        if math.isinf(from_mean.error):
            return from_mean.interval()
        item_reach = replace(from_mean, value=0.0).interval().high
        # The draws and the items vary independently, so their reaches add as the sides of a right triangle do.
        low = from_mean.value - math.hypot(losses.mean() - least_loss, item_reach)
        high = from_mean.value + math.hypot(most_loss - losses.mean(), item_reach)
        return Interval(value=from_mean.value, low=max(-100, low), high=min(100, high))


def _next_loss(losses: np.ndarray) -> tuple[float, float]:
    """The bounds within which one more draw's loss would fall.

    Most draws cost little and a few cost much, so Student's interval is taken of the losses' square roots.
    """
    roots = np.sign(losses) * np.sqrt(np.abs(losses))
    error = float(roots.std(ddof=1)) * math.sqrt(1 + 1 / len(roots))
    bounds = Estimate(float(roots.mean()), error, len(roots) - 1).interval()
    return bounds.low * abs(bounds.low), bounds.high * abs(bounds.high)


def erased_minus(yardstick: Yardstick, hits: Mapping[str, np.ndarray]) -> dict[str, Interval]:
    """The erased model's score minus each other one. `hits` has intact, erased, control, and each control's draws."""
    gaps = {kind: yardstick.gap(hits["erased"], hits[kind]) for kind in ("intact", "control")}
    for kind in ERASURE_CONTROLS:
        gaps[kind] = yardstick.gap_from_draws(hits["erased"], hits[kind], hits["intact"])
    return gaps


def judge_use(gaps: Mapping[str, Interval]) -> tuple[str, str]:
    """The finding and its reason, from `erased_minus`. The loss must exceed that under each kind of control."""
    change = gaps["intact"]
    costlier = max(ERASURE_CONTROLS, key=lambda kind: gaps[kind].value)
    said = f"erasure changes the score by {change.text()} points"
    if all(gaps[kind].high < 0 for kind in ("intact", *ERASURE_CONTROLS)):
        return USED, f"{said}, a loss beyond the spread of both controls"
    if change.low > -MARGIN:
        return NOT_USED, f"{said}, which rules out a loss of {MARGIN:.0f}"
    if gaps[costlier].low > -MARGIN:
        return NOT_USED, f"{said}, but costs less than {MARGIN:.0f} more than the {costlier} control"
    doubtful = max(ERASURE_CONTROLS, key=lambda kind: gaps[kind].high)
    against = f"and by {gaps[doubtful].text()} against the {doubtful} control"
    return INCONCLUSIVE, f"{said}, {against}; more items or more --draws would narrow that"


class Exam:
    """Some test items, with the yardstick and the baseline by which a model is judged on them."""

    def __init__(self, items: Sequence[Item]) -> None:
        self.groups = group_numbers(items)
        labels = np.array([item.label if isinstance(item, PairItem) else "" for item in items])
        self._balanced = Yardstick(self.groups, labels)
        is_skewed = np.unique(labels, return_counts=True)[1].max() >= SKEWED_SHARE * len(labels)
        self.yardstick = self._balanced if is_skewed else Yardstick.plain(self.groups)
        self.baseline, self._baseline_hits = simplest_baseline(items)

    @property
    def baseline_score(self) -> Interval:
        """The baseline, by the yardstick."""
        if self.baseline == CHANCE:
            return baseline_score(CHANCE, self._baseline_hits, self.groups)
        return self.yardstick.score(self._baseline_hits)

    def obstacle(self, intact_hits: np.ndarray) -> str | None:
        """Why no erasure could show anything on these items. Every label weighs the same here."""
        if len(set(self.groups)) < MIN_GROUPS:
            return f"the items form only {len(set(self.groups))} independent group(s)"
        lead = self._balanced.gap(intact_hits, self._baseline_hits)
        if lead.low > 0:
            return None
        baseline = self.baseline if self.baseline == CHANCE else f"the {self.baseline}"
        measured = f"its lead in {self._balanced.name} is {lead.text()}"
        return f"the intact model does not measurably beat {baseline} on these items ({measured})"
