"""A table of results, which the terminal, the page, CSV and LaTeX all show."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from math import ceil
from typing import Any, NamedTuple

from recast.dataset.probe_results import Contrast
from recast.evaluation.intervals import MIN_GROUPS, Interval, rounded

FEW_GROUPS = "†"
SIGNIFICANT = "*"
SMALLEST_P = 0.0001
BIT_DIGITS = 2  # decimal places of a figure in bits
CSV_DIGITS = 6  # significant ones
_FEW_GROUPS_NOTE = f"{FEW_GROUPS} Fewer than {MIN_GROUPS} independent groups, too few for an interval."


class Second(NamedTuple):
    """A second figure, shown in brackets after the first. `name` heads its column in a CSV file."""

    name: str
    value: float
    digits: int = 1
    unit: str = ""


def p_text(p: float) -> str:
    """A p-value to two significant digits."""
    return f"<{SMALLEST_P}" if p < SMALLEST_P else f"{p:#.2g}"


@dataclass(frozen=True)
class Number:
    """A figure in a table, with its interval or a second figure, and the `marks` that the table's notes explain."""

    value: float
    digits: int = 1
    bounds: tuple[float, float] | None = None
    second: Second | None = None
    marks: str = ""
    is_p: bool = False

    @classmethod
    def of(cls, interval: Interval | None, *, digits: int = 1, significant: bool = False) -> "Number | str":
        """The cell of a figure, which is empty without one. A figure that has no interval is marked.

        Args:
            interval: the figure.
            digits: after the point.
            significant: whether it earns a star.
        """
        if interval is None:
            return ""
        marks = (SIGNIFICANT if significant else "") if interval.ends else FEW_GROUPS
        return cls(interval.value, digits, interval.ends, marks=marks)

    @classmethod
    def p_of(cls, contrast: Contrast) -> "Number | str":
        """The cell of a difference's p-value. One that has no interval was not tested."""
        return cls(contrast.p, is_p=True) if contrast.difference.ends else ""

    @property
    def figure(self) -> str:
        """The value, as it is shown."""
        return p_text(self.value) if self.is_p else rounded(self.value, self.digits)

    @property
    def aside(self) -> str:
        """What is shown after the value."""
        if self.bounds:
            return f"[{', '.join(rounded(bound, self.digits) for bound in self.bounds)}]"
        return f"({rounded(self.second.value, self.second.digits)}{self.second.unit})" if self.second else ""

    def csv_cells(self) -> dict[str, object]:
        """Each of its numbers, under the ending that its column's title gets in a CSV file, such as " low"."""
        numbers = {"": self.value}
        if self.bounds:
            numbers |= dict(zip((" low", " high"), self.bounds))
        if self.second:
            numbers[f" {self.second.name}"] = self.second.value
        cells: dict[str, object] = {name: float(f"{number:.{CSV_DIGITS}g}") for name, number in numbers.items()}
        return cells | ({" few groups": 1} if FEW_GROUPS in self.marks else {})

    def __str__(self) -> str:
        return f"{self.figure} {self.aside}".rstrip() + self.marks


def _csv_cells(cell: Any) -> dict[str, object]:
    return cell.csv_cells() if isinstance(cell, Number) else {"": cell}


@dataclass(frozen=True)
class ResultTable:
    """A table with a caption. The first `keys` columns name a row, and `remarks` are shown below it."""

    name: str
    caption: str
    header: list[str]
    rows: list[list[Any]]
    keys: int = 1
    remarks: list[str] = field(default_factory=list)

    @property
    def notes(self) -> list[str]:
        """The remarks, and what a dagger means if there is one."""
        has_dagger = any(isinstance(cell, Number) and FEW_GROUPS in cell.marks for row in self.rows for cell in row)
        return [*self.remarks, _FEW_GROUPS_NOTE] if has_dagger else self.remarks

    @property
    def _figure_columns(self) -> range:
        return range(self.keys, len(self.header))

    def is_numeric(self, column: int) -> bool:
        """Whether any cell of the column is a number."""
        return any(isinstance(row[column], Number | int) for row in self.rows)

    def with_columns(self, columns: Sequence[int]) -> "ResultTable":
        """The table with only these columns."""
        rows = [[row[column] for column in columns] for row in self.rows]
        return replace(self, header=[self.header[column] for column in columns], rows=rows)

    def without_keys(self, count: int) -> "ResultTable":
        """The table less its first columns."""
        return replace(self.with_columns(range(count, len(self.header))), keys=self.keys - count)

    def without_empty_columns(self) -> "ResultTable":
        """The table less each column of figures in which no row has one."""
        filled = [column for column in self._figure_columns if any(row[column] != "" for row in self.rows)]
        return self.with_columns([*range(self.keys), *filled])

    def csv_rows(self) -> Iterator[list[object]]:
        """The header and the rows. A figure's bounds and its second figure get columns of their own."""
        rows = [[_csv_cells(cell) for cell in row] for row in self.rows]
        endings = [list(dict.fromkeys(chain(*column))) for column in zip(*rows)]
        yield [title + ending for title, column in zip(self.header, endings) for ending in column]
        for row in rows:
            yield [cell.get(ending, "") for cell, column in zip(row, endings) for ending in column]

    def transposed(self) -> "ResultTable":
        """The table on its side: a column for each row."""
        titles = [", ".join(map(str, row[: self.keys])) for row in self.rows]
        rows = [[self.header[column], *(row[column] for row in self.rows)] for column in self._figure_columns]
        return replace(self, header=[", ".join(self.header[: self.keys]), *titles], rows=rows, keys=1)

    def width(self, cell_width: Callable[[Any], float]) -> float:
        """The sum of its columns' widths, each that of its widest cell."""
        return sum(max(map(cell_width, column)) for column in zip(self.header, *self.rows))

    def pieces(self, fits: Callable[["ResultTable"], bool], rows: int | None = None) -> list["ResultTable"]:
        """The table in as few pieces as will each fit, with at most so many rows."""
        for columns in range(len(self._figure_columns), 1, -1):
            pieces = self._cut(columns, rows)
            if all(map(fits, pieces)):
                return pieces
        return self._cut(1, rows)

    def _cut(self, columns: int, rows: int | None) -> list["ResultTable"]:
        """The table, cut into equal pieces of at most so many columns of figures, and so many rows.

        Each piece repeats the columns that name a row, and leaves out the rows that have nothing in it.
        """
        figures = self._figure_columns
        strips = ceil(len(figures) / columns)
        width = ceil(len(figures) / strips)
        height = rows or len(self.rows)
        found = []
        for left in range(0, len(figures), width):
            strip = self.with_columns([*range(self.keys), *figures[left : left + width]])
            filled = [row for row in strip.rows if any(cell != "" for cell in row[self.keys :])]
            found += [replace(strip, rows=filled[top : top + height]) for top in range(0, len(filled), height)]
        return found


def with_rows(tables: Iterable[ResultTable]) -> list[ResultTable]:
    """Those of the tables that are not empty."""
    return [table for table in tables if table.rows]
