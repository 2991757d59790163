"""Drawing a chart with matplotlib, at the width of a paper's column and a half."""

import textwrap
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from recast.core.json_rows import Json
from recast.core.text import printable
from recast.reports.charts import Chart, Point, Series
from recast.storage.tables import write_csv

WIDTH_INCHES = 5.0
# They can be told apart with any colour vision.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#7a3fb0", "#8a6400", "#cc79a7", "#56b4e9")
_GREYS = ("#222222", "#777777")
_MARKERS = "os^DvPX<>*h"
_FILLS = ("full", "none", "left", "top")  # Once the markers have run out, they come again with the next of these.
_DASHES = ("-", "--", "-.", ":", (0, (7, 1.5)), (0, (4, 1, 1, 1, 1, 1)))
_STYLE: Any = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "text.parse_math": False,  # A $ in a name is text.
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
    "svg.hashsalt": "recast",
}
_TICK_LINE = 26  # characters
_LEGEND_LINES = (60, 48, 36, 24)  # characters: the widths at which to try wrapping a legend's names
_ROW_SHARE = 0.8  # of the room between two categories, over which their series are spread
# Heights, in inches.
_CURVE_HEIGHT = 2.4
_AXIS_HEIGHT = 0.7
_SERIES_HEIGHT = 0.1
_TEXT_LINE_HEIGHT = 0.16
_ROW_MARGIN = 0.08
_MOST_LAYERS = 150  # Up to here each x gets a tick.
_THOUSAND = 1000
_LOGARITHMIC_FROM = 150  # the ratio of the last x to the first


class Palette:
    """The styles of a report's figures. A model keeps its colour in all of them, and a series its marker."""

    def __init__(self) -> None:
        self._models: dict[str, int] = {}
        self._series: dict[Series, int] = {}

    def _colour(self, series: Series, number: int) -> str:
        if series.model is None:
            return _GREYS[number % len(_GREYS)]
        return _COLOURS[self._models.setdefault(series.model, len(self._models)) % len(_COLOURS)]

    def styles(self, of_chart: Iterable[Series]) -> dict[Series, Json]:
        """Matplotlib's keywords for each series of a chart. They differ even when they are printed without colour."""
        styles = {}
        taken: set[int] = set()
        for series in of_chart:
            number = self._series.setdefault(series, len(self._series)) % len(_MARKERS)
            while number in taken:  # A report may have more series than there are markers.
                number += 1
            taken.add(number)
            fill, marker = divmod(number, len(_MARKERS))
            styles[series] = {
                "color": self._colour(series, number),
                "marker": _MARKERS[marker],
                "fillstyle": _FILLS[fill % len(_FILLS)],
                "linestyle": _DASHES[number % len(_DASHES)],
                "markersize": 4.5,
                "linewidth": 1.2,
            }
        return styles


def _by_series(chart: Chart) -> dict[Series, list[Point]]:
    points: dict[Series, list[Point]] = {}
    for point in chart.points:
        points.setdefault(point.series, []).append(point)
    return points


def _columns(points: Sequence[Point]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The values, the lower bounds and the upper bounds. A missing bound is NaN, which is not drawn."""
    values, lows, highs = np.array([(point.value, point.low, point.high) for point in points], float).T
    return values, lows, highs


def _draw_curves(axes: Any, chart: Chart, styles: dict[Series, Json]) -> list[Any]:
    handles = []
    for series, unordered in _by_series(chart).items():
        points = sorted(unordered, key=lambda point: point.x)
        places = [point.x for point in points]
        values, lows, highs = _columns(points)
        axes.fill_between(places, lows, highs, color=styles[series]["color"], alpha=0.13, linewidth=0)
        handles += axes.plot(places, values, **styles[series])
    ticks = sorted({point.x for point in chart.points})
    axes.set(xlabel=chart.x_title, ylabel=chart.y_title)
    least = min(filter(None, ticks), default=1)
    if ticks[-1] > _LOGARITHMIC_FROM * least:  # Checkpoints are often saved at steps that double.
        axes.set_xscale("symlog", linthresh=least)
        axes.xaxis.set_major_formatter(lambda step, _: f"{step / 1000:g}k" if step >= _THOUSAND else f"{step:g}")
    elif ticks[-1] <= _MOST_LAYERS:
        axes.set_xticks(ticks)
    axes.grid(axis="y", color="#dddddd", linewidth=0.5)
    return handles


def _categories(chart: Chart) -> dict[Any, str]:
    """Each x, and the lines of its tick."""
    return {point.x: textwrap.fill(printable(point.x), _TICK_LINE) for point in chart.points}


def _draw_rows(axes: Any, chart: Chart, styles: dict[Series, Json]) -> list[Any]:
    categories = _categories(chart)
    row_of = {category: row for row, category in enumerate(categories)}
    handles = []
    for number, (series, points) in enumerate(_by_series(chart).items()):
        shift = _ROW_SHARE * ((number + 0.5) / len(styles) - 0.5)
        rows = [row_of[point.x] + shift for point in points]
        values, lows, highs = _columns(points)
        reach = np.abs([values - lows, highs - values])
        handles.append(axes.errorbar(values, rows, xerr=reach, **styles[series] | {"linestyle": ""}))
    axes.set_yticks(range(len(categories)), categories.values())
    axes.set(ylim=(len(categories) - 0.5, -0.5), ylabel=printable(chart.x_title), xlabel=chart.y_title)
    for row in range(0, len(categories), 2):
        axes.axhspan(row - 0.5, row + 0.5, color="#f2f2f2", zorder=0)
    if chart.zero:
        axes.axvline(0, color="#555555", linewidth=0.8)
    axes.grid(axis="x", color="#dddddd", linewidth=0.5)
    return handles


def _add_legend(figure: Any, handles: list[Any], names: list[str]) -> float:
    """Add the legend in two columns, or else in one, wrapped until it fits. Returns its height in inches."""
    layouts = [(2, names), *((1, [textwrap.fill(name, width) for name in names]) for width in _LEGEND_LINES)]
    for columns, labels in layouts:
        figure.legends.clear()
        legend = figure.legend(handles, labels, loc="outside upper center", ncols=columns, frameon=False)
        if legend.get_window_extent().width <= figure.bbox.width:
            break
    return legend.get_window_extent().height / figure.dpi


def _plot_height(chart: Chart, series: int) -> float:
    if chart.curve:
        return _CURVE_HEIGHT
    ticks = _categories(chart).values()
    tick_height = _TEXT_LINE_HEIGHT * max(tick.count("\n") + 1 for tick in ticks)
    return _AXIS_HEIGHT + len(ticks) * (max(tick_height, _SERIES_HEIGHT * series) + _ROW_MARGIN)


def draw_chart(chart: Chart, palette: Palette) -> Any:
    """The chart as a matplotlib figure."""
    from matplotlib.figure import Figure

    styles = palette.styles(_by_series(chart))
    figure = Figure(figsize=(WIDTH_INCHES, _CURVE_HEIGHT), layout="constrained")
    draw = _draw_curves if chart.curve else _draw_rows
    handles = draw(figure.subplots(), chart, styles)
    legend_height = _add_legend(figure, handles, [printable(series.name) for series in styles])
    figure.set_figheight(_plot_height(chart, len(styles)) + legend_height)
    return figure


def save_chart(chart: Chart, palette: Palette, folder: Path, stem: str) -> None:
    """Write a chart as STEM.svg and STEM.pdf, with its numbers in STEM.csv.

    Args:
        chart: what to draw.
        palette: keeps each series' colour the same in all of a report's charts.
        folder: where to write.
        stem: the files' name.
    """
    import matplotlib

    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = draw_chart(chart, palette)
        figure.savefig(folder / f"{stem}.svg", metadata={"Date": None})
        figure.set_layout_engine("none")  # The layout is done, and doing it again is slow.
        figure.savefig(folder / f"{stem}.pdf", metadata={"CreationDate": None})
    write_csv(folder / f"{stem}.csv", (point._asdict() | {"series": point.series.name} for point in chart.points))
