"""What each figure of a report shows, as numbers."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from recast.behaviour.results import BehaviourResult, Erasure
from recast.dataset.probe_results import Part, ProbeResult
from recast.evaluation.intervals import MIN_GROUPS, Interval
from recast.reports.behaviour_tables import describe_items
from recast.reports.gathering import Column, ModelNames
from recast.reports.pairing import comparisons
from recast.reports.probe_tables import LOOKUP, further_splits

_ACCURACY = "accuracy (%)"
_CHECKPOINT = re.compile(r"(.*?)[-_@/]*(?:step|checkpoint|ckpt)[-_]?(\d{1,12})(?!.*/.)", re.IGNORECASE)


class Series(NamedTuple):
    """A line of a legend. The `model` decides its colour, and the `variant`, such as a head, its marker.

    A baseline has no model, and is grey.
    """

    name: str
    model: str | None
    variant: str


class Point(NamedTuple):
    """One figure of a series, with its interval."""

    series: Series
    x: Any
    value: float
    low: float | None = None
    high: float | None = None

    @classmethod
    def of(cls, series: Series, x: Any, figure: Interval | float) -> "Point":
        """The point of a figure, which may have no interval."""
        if isinstance(figure, Interval):
            return cls(series, x, figure.value, *(figure.ends or ()))
        return cls(series, x, figure)


@dataclass(frozen=True)
class Chart:
    """A figure.

    Attributes:
        curve: x is a number, and points are joined, with bands. Otherwise each x is a category, with a row of bars.
        zero: draw a line at zero.
    """

    name: str
    caption: str
    x_title: str
    y_title: str
    points: list[Point]
    curve: bool = False
    zero: bool = False

    @property
    def note(self) -> str:
        """A sentence to follow the caption, if some point has no interval."""
        if all(point.low is not None for point in self.points):
            return ""
        return f"A figure of fewer than {MIN_GROUPS} groups has no interval."


def _baseline(name: str) -> Series:
    return Series(name, None, name)


def _probe_series(encoder: str, head: str, names: ModelNames) -> Series:
    if head == LOOKUP:
        return _baseline(f"{encoder} (lookup)")
    return Series(f"{names[encoder]}, {head}", encoder, head)


def _part_points(parts: Sequence[Part], places: Sequence[Any], names: ModelNames) -> list[Point]:
    """A point for each system on each part. Studies of one column share their lookups, which are drawn once."""
    points = {}
    for part, place in zip(parts, places):
        for system in part.systems:
            series = _probe_series(system.encoder, system.head, names)
            points[series, place] = Point.of(series, place, system.accuracy)
    return list(points.values())


def _probes(column: Column, names: ModelNames) -> list[tuple[Series, ProbeResult]]:
    encoders_first = sorted(column.rows, key=lambda row: row.baseline)
    return [(_probe_series(row.encoder, row.head, names), row) for row in encoders_first]


def _layer_chart(column: Column, names: ModelNames) -> Chart:
    points = []
    for series, row in _probes(column, names):
        if len(row.layer_curve) > 1:
            for layer, accuracy in row.layer_curve.items():
                points.append(Point.of(series, int(layer), row.layer_intervals.get(layer, accuracy)))
    caption = "Validation accuracy by layer, with 95% bands."
    return Chart(f"layers-{column.name}", caption, "layer", "validation accuracy (%)", points, curve=True)


def _label_chart(column: Column, names: ModelNames) -> Chart:
    points = []
    for series, row in _probes(column, names):
        for label, score in row.labels.items():
            if score.support:
                points.append(Point.of(series, label, score.f1_interval or score.f1))
    caption = "F1 of each label on the test part, with 95% intervals."
    return Chart(f"labels-{column.name}", caption, "label", "F1 (%)", points)


def _split_chart(column: Column, names: ModelNames) -> Chart:
    parts = further_splits(column)
    points = _part_points(parts, [part.split for part in parts], names)
    caption = "Accuracy on each tested split, with 95% intervals."
    return Chart(f"splits-{column.name}", caption, "split", _ACCURACY, points)


def _slice_charts(column: Column, names: ModelNames) -> Iterator[Chart]:
    slices = [part for study in column.studies for part in study.slices]
    for key in dict.fromkeys(str(part.key) for part in slices):
        parts = [part for part in slices if part.key == key]
        has_several_splits = len({part.split for part in parts}) > 1
        places = [f"{part.split}: {part.value}" if has_several_splits else part.value for part in parts]
        caption = f"Accuracy by {key}, with 95% intervals."
        yield Chart(f"by-{key}-{column.name}", caption, key, _ACCURACY, _part_points(parts, places, names))


def _difference_chart(column: Column, names: ModelNames) -> Chart:
    points = []
    for one in comparisons(column).differences:
        name = f"{names[one.second]} minus {names[one.first]}, {one.head}"
        series = Series(name, one.second, f"minus {one.first}, {one.head}")
        points.append(Point.of(series, one.split, one.second_minus_first))
    caption = (
        "Paired differences in accuracy between encoders. The 95% intervals are not corrected for the number of "
        "comparisons; the p-values in the table of differences are."
    )
    return Chart(f"change-{column.name}", caption, "split", "difference in accuracy (points)", points, zero=True)


def study_charts(column: Column, names: ModelNames) -> list[Chart]:
    """The figures of a column of studies, for those that it has the numbers of."""
    charts = [
        _layer_chart(column, names),
        _label_chart(column, names),
        _split_chart(column, names),
        *_slice_charts(column, names),
        _difference_chart(column, names),
    ]
    return [chart for chart in charts if chart.points]


def _behaviour_points(
    place: str, accuracy: dict[str, Interval], baselines: dict[str, Interval], names: ModelNames
) -> list[Point]:
    points = [Point.of(Series(names[model], model, ""), place, score) for model, score in accuracy.items()]
    return points + [Point.of(_baseline(name), place, score) for name, score in baselines.items()]


def _training_runs(result: BehaviourResult) -> dict[str, dict[str, int]]:
    """For each run with several scored checkpoints, the step of each, as in NAME@step1000 or checkpoint-500."""
    runs: dict[str, dict[str, int]] = defaultdict(dict)
    for scored in result.results:
        if found := _CHECKPOINT.match(scored.model):
            runs[found[1]][scored.model] = int(found[2])
    return {run: steps for run, steps in runs.items() if 1 < len(steps) == len(set(steps.values()))}


def _checkpoint_charts(result: BehaviourResult) -> Iterator[Chart]:
    """The accuracy over training: on all the items beside the best baseline, and for each key of a slice."""
    runs = _training_runs(result)
    accuracy = {scored.model: scored.accuracy for scored in result.results}
    curves: dict[str, list[Point]] = defaultdict(list)
    for run, steps in runs.items():
        name = run.rpartition("/")[2] or "the model"
        for model, step in steps.items():
            curves[""].append(Point.of(Series(name, run, ""), step, accuracy[model]))
            for part in result.slices:
                series = Series(f"{name}, {part.value}", f"{run} {part.key} {part.value}", "")
                curves[part.key].append(Point.of(series, step, part.accuracy[model]))
    best = max(result.baselines, key=lambda name: result.baselines[name].value)
    for step in sorted({step for steps in runs.values() for step in steps.values()}):
        curves[""].append(Point.of(_baseline(best), step, result.baselines[best]))
    for key, points in curves.items():
        caption = f"Accuracy on {describe_items(result)} over training{key and f', by {key}'}, with 95% bands."
        name = f"checkpoints-{key and f'by-{key}-'}{result.source}"
        yield Chart(name, caption, "training step", _ACCURACY, points, curve=True)


def behaviour_charts(result: BehaviourResult, names: ModelNames) -> list[Chart]:
    """A figure for each key that the items were sliced by, or else one of all the items. Checkpoints make curves."""
    curves = list(_checkpoint_charts(result))
    if sum(map(len, _training_runs(result).values())) == len(result.results):
        return curves
    what = f"Accuracy on {describe_items(result)}"
    if not result.slices:
        accuracy = {model.model: model.accuracy for model in result.results}
        points = _behaviour_points("all", accuracy, result.baselines, names)
        caption = f"{what}, with 95% intervals."
        return [Chart(f"behaviour-{result.source}", caption, "items", _ACCURACY, points), *curves]
    charts = []
    for key in dict.fromkeys(part.key for part in result.slices):
        parts = [part for part in result.slices if part.key == key]
        points = [
            point for part in parts for point in _behaviour_points(part.value, part.accuracy, part.baselines, names)
        ]
        caption = f"{what}, by {key}, with 95% intervals."
        charts.append(Chart(f"behaviour-by-{key}-{result.source}", caption, key, _ACCURACY, points))
    return charts + curves


def erasure_charts(dataset: str, erasure: Erasure, names: ModelNames) -> list[Chart]:
    """The score with each layer erased by itself, if that was measured."""
    points = []
    for layer in erasure.curve:
        points.append(Point.of(Series("erased", erasure.model, ""), layer.layer, layer.erased))
        points.append(Point.of(_baseline("control"), layer.layer, layer.control))
        points.append(Point.of(_baseline("intact"), layer.layer, erasure.accuracy["intact"]))
    caption = (
        f"{erasure.measure.capitalize()} of {names[erasure.model]} on {erasure.source}, with one layer erased; "
        f"95% intervals."
    )
    title = f"{erasure.measure} (%)"
    chart = Chart(f"erasure-{dataset}", caption, "erased layer", title, points, curve=len(erasure.curve) > 1)
    return [chart] if points else []
