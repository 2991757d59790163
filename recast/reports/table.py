"""A table of results, which the terminal, the page, CSV and LaTeX all show."""

from dataclasses import dataclass, replace
from math import ceil
from typing import Any

from recast.stats.intervals import ALPHA, MIN_GROUPS, Interval

FEW_GROUPS = "†"
SIGNIFICANT = "*"
_NOTES = {
    SIGNIFICANT: f"p < {ALPHA}, after Holm's correction for all the differences of its study.",
    FEW_GROUPS: f"Fewer than {MIN_GROUPS} independent groups, too few for the interval to hold.",
}


@dataclass(frozen=True)
class Number:
    """A figure, and what follows it: an interval or a second figure in `aside`, and `marks` that the notes explain."""

    value: float
    digits: int = 1
    aside: str = ""
    marks: str = ""

    @classmethod
    def of(
        cls, interval: Interval | None, groups: int = MIN_GROUPS, *, digits: int = 1, significant: bool = False
    ) -> "Number | str":
        if interval is None:
            return ""
        marks = (SIGNIFICANT if significant else "") + (FEW_GROUPS if groups < MIN_GROUPS else "")
        return cls(interval.value, digits, f"[{interval.low:.{digits}f}, {interval.high:.{digits}f}]", marks)

    @property
    def figure(self) -> str:
        return f"{round(self.value, self.digits) + 0:.{self.digits}f}"

    def __str__(self) -> str:
        return f"{self.figure} {self.aside}".rstrip() + self.marks


@dataclass(frozen=True)
class ResultTable:
    """The first `keys` columns name a row."""

    name: str
    caption: str
    header: list[str]
    rows: list[list[Any]]
    keys: int = 1

    @property
    def notes(self) -> list[str]:
        marks = {mark for row in self.rows for cell in row if isinstance(cell, Number) for mark in cell.marks}
        return [f"{mark} {note}" for mark, note in _NOTES.items() if mark in marks]

    def is_numeric(self, column: int) -> bool:
        return any(isinstance(row[column], Number | int) for row in self.rows)

    def pieces(self, columns: int, rows: int | None = None) -> list["ResultTable"]:
        """The table cut to fit a page. Each piece repeats the columns that name a row."""
        values = len(self.header) - self.keys
        width, height = ceil(values / ceil(values / columns)), rows or len(self.rows)
        return [
            replace(
                self,
                header=self.header[: self.keys] + self.header[left : left + width],
                rows=[
                    row[: self.keys] + row[left : left + width]
                    for row in self.rows[top : top + height]
                    if any(cell != "" for cell in row[left : left + width])
                ],
            )
            for left in range(self.keys, len(self.header), width)
            for top in range(0, len(self.rows), height)
        ]
