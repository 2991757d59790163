"""Cross-validating a learned annotator: its score beside the rule's, its learning curve, and its calibration."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recast.annotation.targets import Labelled
from recast.core.identity import digest
from recast.core.progress import Progress, silent
from recast.evaluation.folds import group_folds
from recast.evaluation.intervals import Interval, Measure, accuracy_interval, ratio
from recast.evaluation.matching import Counts, Match, counted, marking
from recast.learning.annotator import Answer, Calibration, LearnedAnnotator
from recast.learning.records import obeying, record_probability
from recast.learning.results import CurvePoint, Marks, Trade
from recast.learning.teaching import Taught

FOLDS = 5
CURVE_SHARES = (0.25, 0.5)
TRADE_CONFIDENCES = (0.0, 0.2, 0.4, 0.6, 0.8, 0.9)


@dataclass(frozen=True)
class Trial:
    """One reviewed record, with the targets of a model that had not learned from its group, and their match."""

    number: int
    answer: Answer
    targets: list[Labelled]
    matches: list[Match]


def _folds(taught: Taught) -> list[list[int]]:
    """The tested records in folds of about one size, by whole groups."""
    tested = [number for number, is_tested in enumerate(taught.tested) if is_tested]
    folds = group_folds([taught.groups[number] for number in tested], FOLDS)
    return [[tested[place] for place in fold] for fold in folds]


def count_groups(taught: Taught) -> int:
    """How many independent groups the tested records form."""
    return len({group for group, is_tested in zip(taught.groups, taught.tested) if is_tested})


class CrossValidation:
    """A cross-validation, which fits a model for each fold of the reviewed records and scores it on that fold."""

    def __init__(self, taught: Taught, progress: Progress = silent) -> None:
        self._taught = taught
        self._progress = progress
        self.folds = _folds(taught)
        self.trials = self._run(1.0)

    def _training(self, fold: Sequence[int], share: float) -> list[int]:
        held_out = {self._taught.groups[number] for number in fold}
        numbers = [number for number, group in enumerate(self._taught.groups) if group not in held_out]
        numbers.sort(key=lambda number: digest("curve", self._taught.ruled[number].text))
        return sorted(numbers[: max(1, round(share * len(numbers)))])

    def _run(self, share: float) -> list[Trial]:
        """Cross-validate with this share of each fold's training records."""
        taught = self._taught
        trials = []
        for done, fold in enumerate(self.folds):
            self._progress(f"Cross-validating on {share:.0%} of the reviews", done, len(self.folds))
            model = LearnedAnnotator.fit(taught.lessons.only(self._training(fold, share)))
            evidence = taught.lessons.only(fold).evidence
            for number, seen, answer in zip(fold, evidence, model.predict(evidence)):
                targets = obeying(model, taught.ruled[number], seen, answer)
                trials.append(self._trial(number, answer, targets))
        return sorted(trials, key=lambda trial: trial.number)

    def _trial(self, number: int, answer: Answer, targets: list[Labelled] | None) -> Trial:
        """Without `targets`, those of the rule."""
        if targets is None:
            targets = sorted({target.labelled for target in self._taught.ruled[number].targets})
        return Trial(number, answer, targets, self._taught.judged(number, targets))

    @cached_property
    def rule_trials(self) -> list[Trial]:
        """The same records with the rule's targets."""
        return [self._trial(trial.number, trial.answer, None) for trial in self.trials]

    def _counts(self, trial: Trial) -> Counts:
        """Of the targets that mark something."""
        return counted(marking(trial.matches, self._taught.lessons.evidence[trial.number].background))

    def _by_group(self, trials: Sequence[Trial], rows: Sequence[tuple[float, float]]) -> np.ndarray:
        _, group = np.unique([self._taught.groups[trial.number] for trial in trials], return_inverse=True)
        return np.column_stack([np.bincount(group, column) for column in np.array(rows, float).T])

    def _f1_sums(self, trials: Sequence[Trial]) -> np.ndarray:
        counts = map(self._counts, trials)
        return self._by_group(trials, [(200 * one.agreed, one.first + one.second) for one in counts])

    def f1(self, trials: Sequence[Trial]) -> Interval:
        """A system's F1 on the targets that mark something."""
        sums = self._f1_sums(trials)
        return Measure.of(sums[None], ratio, sums[:, 1] / 2).share()

    def lead(self, trials: Sequence[Trial], others: Sequence[Trial]) -> Interval:
        """One system's F1 less another's, paired by group."""
        ours, theirs = (Measure.of(self._f1_sums(some)[None], ratio) for some in (trials, others))
        return (ours - theirs).estimate().interval()

    def _is_flawless(self, trial: Trial) -> bool:
        counts = self._counts(trial)
        return counts.agreed == counts.judged

    def marks(self, trials: Sequence[Trial]) -> Marks:
        """A system's F1, and its percentage of wholly right records."""
        flawless = self._by_group(trials, [(self._is_flawless(trial), 1) for trial in trials])
        return Marks(f1=self.f1(trials), flawless=accuracy_interval(flawless[:, 0].tolist(), flawless[:, 1].tolist()))

    def curve(self) -> tuple[list[CurvePoint], Interval]:
        """The F1 with fewer reviews, and what the second half of them added."""
        runs = {share: self._run(share) for share in CURVE_SHARES} | {1.0: self.trials}
        sizes = {share: np.mean([len(self._training(fold, share)) for fold in self.folds]) for share in runs}
        points = [CurvePoint(records=round(float(sizes[share])), f1=self.f1(trials)) for share, trials in runs.items()]
        return points, self.lead(self.trials, runs[CURVE_SHARES[-1]])

    def _judged_targets(self, trials: Sequence[Trial]) -> Iterator[tuple[float, bool]]:
        for trial in trials:
            for one in trial.matches:
                yield from ((trial.answer.probability(target.labelled), target in one.agreed) for target in one.first)

    def calibrations(self, trials: Sequence[Trial]) -> tuple[Calibration, Calibration]:
        """The calibration of a target's confidence, and that of a whole record's."""
        judged = list(self._judged_targets(trials))
        of_targets = Calibration.fit([probability for probability, _ in judged], [right for _, right in judged])
        probabilities = [record_probability(trial.answer, trial.targets) for trial in trials]
        return of_targets, Calibration.fit(probabilities, list(map(self._is_flawless, trials)))

    def trade(self, trials: Sequence[Trial], calibration: Calibration) -> list[Trade]:
        """What each least confidence of a record would keep."""
        confidences = [calibration(record_probability(trial.answer, trial.targets)) for trial in trials]
        reviewed = self._taught.reviewed
        counts = [counted(marking(trial.matches, reviewed[trial.number].negatives)) for trial in trials]
        rows = []
        for least in TRADE_CONFIDENCES:
            kept: Counter[str] = Counter()
            for confidence, one in zip(confidences, counts):
                if confidence >= least:
                    kept.update(records=1, right=one.agreed, targets=one.judged)
            rows.append(
                Trade(
                    confidence=least,
                    records=100 * kept["records"] / len(trials),
                    targets=100 * kept["targets"] / max(1, sum(one.judged for one in counts)),
                    error=100 - 100 * kept["right"] / kept["targets"] if kept["targets"] else None,
                )
            )
        return rows
