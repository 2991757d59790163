"""A figure that knows its measure, its baseline and its records. Cards, reports and terminals all print it."""

from dataclasses import dataclass

from recast.evaluation.intervals import Interval


@dataclass(frozen=True)
class Basis:
    """The items that a figure was measured on. A count that is not known is None.

    Attributes:
        part: where they are from, as in "the test part".
        items: how many were scored.
        unit: what they are, in the plural.
        records: how many records hold them.
        groups: how many independent groups those form.
    """

    part: str
    items: int | None
    unit: str = "targets"
    records: int | None = None
    groups: int | None = None

    def text(self) -> str:
        """As in "722 targets of the test part (37 records, 35 groups)"."""
        items = self.part if self.items is None else f"{self.items:,} {self.unit} of {self.part}"
        counts = {"record": self.records, "group": self.groups}
        holders = [f"{count:,} {name}{'s' * (count > 1)}" for name, count in counts.items() if count]
        return f"{items} ({', '.join(holders)})" if holders else items


@dataclass(frozen=True)
class Measurement:
    """One system's score, in percent.

    Attributes:
        system: what was scored, as a sentence would call it.
        measure: as in "balanced accuracy".
        score: with its 95% interval.
        basis: what it was scored on.
        baseline: the system to beat, in the same measure on the same items.
    """

    system: str
    measure: str
    score: Interval
    basis: Basis
    baseline: "Measurement | None" = None

    @property
    def figure(self) -> str:
        """As in "accuracy 71.3% [68.0, 74.4]"."""
        return f"{self.measure} {self.score.text(unit='%')}"

    def against(self, system: str, score: Interval) -> "Measurement":
        """The same, with a baseline."""
        baseline = Measurement(system, self.measure, score, self.basis)
        return Measurement(self.system, self.measure, self.score, self.basis, baseline)

    def text(self) -> str:
        """A sentence, without its full stop."""
        baseline = self.baseline
        compared = f", against {baseline.score.text(unit='%')} for {baseline.system}," if baseline else ""
        return f"{self.system} has {self.figure}{compared} on {self.basis.text()}"
