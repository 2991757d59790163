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
        teachers: how many of those each language model had labelled. People decided the rest.
        tested: how many of people's it was measured on, in `folds` folds.
        sampled: how many of the tested records came from the random queue.
        model, rule: its scores, and those of the dataset's rule if there is one. None without enough of people's.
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
    teachers: dict[str, int] | None = None
    tested: int = 0
    sampled: int = 0
    folds: int = 0
    model: Marks | None = None
    rule: Marks | None = None
    gain: Interval | None = None
    keeps_rule: bool
    curve: list[CurvePoint] = []
    last_doubling: Interval | None = None
    trade: list[Trade] = []

    def summary(self) -> str:
        """How it compares with the rule, in a sentence or two."""
        if not self.model:
            return f"It learned from {self.records:,} records. People have reviewed too few to say how good it is."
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
        teachers = self.teachers or {}
        lines = [f"The model {name} had labelled {count:,} of its records." for name, count in teachers.items()]
        if not self.model:
            lines.append(
                "Its confidences tell only how likely it is to agree with those labels. To measure it, build with it "
                "and review the random queue."
            )
        if self.last_doubling:
            records, work = ("records", "labelling") if teachers else ("reviews", "reviewing")
            added = f"The second half of the {records} added {self.last_doubling.text()} to its F1"
            if self.last_doubling.low > 0:
                lines.append(f"{added}, so more {work} should pay.")
            elif self.last_doubling.high < _WORTHWHILE_GAIN:
                lines.append(f"{added}, so more {work} is unlikely to pay.")
            else:
                lines.append(f"{added}, which is too uncertain to say whether more {work} would pay.")
        if self.sampled < self.tested:
            lines.append(
                f"{self.tested - self.sampled} of these records are no random sample, so the figures need not hold for "
                "the corpus. For that, build with the model and review the random queue."
            )
        return lines
