"""What `learn` reports."""

from recast.core.config import Results
from recast.evaluation.intervals import Interval

_WORTHWHILE_GAIN = 2.0  # points of F1


class Marks(Results):
    """One system's F1 on the targets that mark something, and its percentage of wholly right records."""

    f1: Interval
    flawless: Interval


class CurvePoint(Results):
    """The F1 of models that learned from about so many `records`."""

    records: int
    f1: Interval


class Trade(Results):
    """What `--min-confidence` at this value keeps, in percent, and the percentage of errors among the kept targets."""

    confidence: float
    records: float
    targets: float
    error: float | None = None


class Learned(Results):
    """The result of `learn`: what the annotator achieved, by cross-validation over groups of the reviewed records.

    Attributes:
        path: the annotator's file, if it was written.
        task, encoder: the task's name, and the model whose vectors the annotator reads.
        records: how many records it learned from.
        tested: how many of those it was measured on, in `folds` folds.
        sampled: how many of the tested records came from the random queue.
        model, rule: its scores, and those of the dataset's rule if there is one.
        gain: its F1 less the rule's, paired.
        keeps_rule: whether it gives the rule's answers, because it is no better than the rule.
        curve: its F1 with a quarter, a half and all of the reviews.
        last_doubling: what the second half of the reviews added to its F1.
        trade: what each of several values of `--min-confidence` would keep.
    """

    path: str = ""
    task: str
    encoder: str
    records: int
    tested: int
    sampled: int = 0
    folds: int
    model: Marks
    rule: Marks | None = None
    gain: Interval | None = None
    keeps_rule: bool
    curve: list[CurvePoint]
    last_doubling: Interval | None = None
    trade: list[Trade]

    def summary(self) -> str:
        """How it compares with the rule, in a sentence or two."""
        found = f"F1 {self.model.f1.text()} in {self.folds}-fold cross-validation on {self.tested} reviewed records"
        if not self.rule or not self.gain:
            return f"{found}."
        compared = f"{found}, against the rule's {self.rule.f1.value:.1f}"
        if self.keeps_rule:
            return f"{compared}. It is no better than the rule, so it keeps the rule's answers."
        doubt = ", which may be chance" if self.gain.low <= 0 else ""
        return f"{compared}: a gain of {self.gain.text()}{doubt}."

    def advice(self) -> list[str]:
        """Whether more reviewing would pay, and how far the figures hold."""
        lines = []
        if self.last_doubling:
            added = f"The second half of the reviews added {self.last_doubling.text()} to its F1"
            if self.last_doubling.low > 0:
                lines.append(f"{added}, so more reviewing should pay.")
            elif self.last_doubling.high < _WORTHWHILE_GAIN:
                lines.append(f"{added}, so more reviewing is unlikely to pay.")
            else:
                lines.append(f"{added}, which is too uncertain to say whether more reviewing would pay.")
        if self.sampled < self.tested:
            lines.append(
                f"{self.tested - self.sampled} of these records are no random sample, so the figures need not hold for "
                "the corpus. For that, build with the model and review the random queue."
            )
        return lines
