"""What each figure of a report shows, as numbers."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from recast.dataset.figures import Erasure, Part
from recast.reports.gathering import Column
from recast.reports.tables import ModelNames
from recast.stats.intervals import MIN_GROUPS, Interval


class Point(NamedTuple):
    series: str
    x: Any
    value: float
    low: float
    high: float

    @classmethod
    def of(cls, series: str, x: Any, figure: Interval | float) -> "Point":
        return (
            cls(series, x, figure.value, figure.low, figure.high)
            if isinstance(figure, Interval)
            else cls(series, x, figure, figure, figure)
        )


@dataclass(frozen=True)
class Chart:
    """A `curve` joins points over numbers, with bands.

    Otherwise each x is a category, with a row of points and bars.
    """

    name: str
    caption: str
    x_title: str
    y_title: str
    points: list[Point]
    curve: bool = False
    zero: bool = False


def _few(groups: Iterable[int]) -> str:
    return (
        f" Some have fewer than {MIN_GROUPS} groups, too few for the interval to hold."
        if min(groups, default=MIN_GROUPS) < MIN_GROUPS
        else ""
    )


def _part_points(parts: Iterable[Part], names: ModelNames, place: Callable[[Part], Any]) -> list[Point]:
    points = (
        Point.of(
            f"{own.encoder} (lookup)" if own.head == "lookup" else f"{names[own.encoder]}, {own.head}",
            place(part),
            own.accuracy,
        )
        for part in parts
        for own in part.systems
    )
    return list({point[:2]: point for point in points}.values())


def _slice_charts(column: Column, names: ModelNames) -> Iterator[Chart]:
    slices = [part for study in column.studies for part in study.slices]
    for key in dict.fromkeys(str(part.key) for part in slices):
        parts = [part for part in slices if part.key == key]
        several = len({part.split for part in parts}) > 1
        points = _part_points(parts, names, lambda part: f"{part.split}: {part.value}" if several else part.value)  # noqa: B023
        caption = f"Accuracy by {key}, with 95% intervals.{_few(part.groups for part in parts)}"
        yield Chart(f"by-{key}-{column.name}", caption, key, "accuracy (%)", points)


def study_charts(column: Column, names: ModelNames) -> list[Chart]:
    rows = {f"{names[row.encoder]}, {row.head}": row for row in sorted(column.rows, key=lambda row: row.baseline)}
    few = _few(study.test_groups for study in column.studies)
    layers = [
        Point.of(series, int(layer), row.layer_intervals.get(layer, value))
        for series, row in rows.items()
        if len(row.layer_curve) > 1
        for layer, value in row.layer_curve.items()
    ]
    labels = [
        Point.of(series, label, own.f1_interval or own.f1)
        for series, row in rows.items()
        for label, own in row.labels.items()
        if own.support
    ]
    splits = [part for study in column.studies if len(study.splits) > 1 for part in study.splits]
    changes = [
        Point.of(f"{names[own.second]} minus {names[own.first]}, {own.head}", own.split, own.second_minus_first)
        for study in column.studies
        for own in study.differences
    ]
    charts = [
        Chart(
            f"layers-{column.name}",
            f"Validation accuracy by layer, with 95% bands.{few}",
            "layer",
            "validation accuracy (%)",
            layers,
            curve=True,
        ),
        Chart(
            f"labels-{column.name}",
            f"F1 of each label on the test part, with 95% intervals.{few}",
            "label",
            "F1 (%)",
            labels,
        ),
        Chart(
            f"splits-{column.name}",
            f"Accuracy on each tested split, with 95% intervals.{_few(part.groups for part in splits)}",
            "split",
            "accuracy (%)",
            _part_points(splits, names, lambda part: part.split),
        ),
        *_slice_charts(column, names),
        Chart(
            f"change-{column.name}",
            f"Paired differences, as before and after fine-tuning, with 95% intervals.{few}",
            "split",
            "difference in accuracy (points)",
            changes,
            zero=True,
        ),
    ]
    return [chart for chart in charts if chart.points]


def erasure_chart(name: str, erasure: Erasure, names: ModelNames) -> Chart:
    points = [
        Point.of(series, own.layer, figure)
        for own in erasure.curve
        for series, figure in (("erased", own.erased), ("control", own.control), ("intact", erasure.accuracy["intact"]))
    ]
    caption = (
        f"NLI accuracy of {names[erasure.model]} on {erasure.source}, "
        f"with one layer erased; 95% intervals.{_few([erasure.groups])}"
    )
    return Chart(f"erasure-{name}", caption, "erased layer", "NLI accuracy (%)", points, curve=len(erasure.curve) > 1)
