"""Drawing a chart with matplotlib, at the width of a paper's column and a half."""

import textwrap
import warnings
from itertools import cycle
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np

from recast.core.text import printable
from recast.reports.charts import Chart
from recast.storage.tables import write_csv

WIDTH_INCHES = 5.0
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#7a3fb0", "#8a6400", "#333333")  # told apart with any colour vision
_MARKERS = "os^DvPX<>*h"
_DASHES = ("-", "--", "-.", ":")
_STYLE: Any = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "text.parse_math": False,  # A $ in a name is text.
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
    "svg.hashsalt": "recast",
}
_LONGEST_LINE = 26


def _draw(axes: Any, chart: Chart) -> list[Any]:
    series, places = (list(dict.fromkeys(column)) for column in list(zip(*chart.points))[:2])
    handles = []
    for number, (name, colour, marker, dashes) in enumerate(
        zip(series, cycle(_COLOURS), cycle(_MARKERS), cycle(_DASHES))
    ):
        own = [point for point in chart.points if point.series == name]
        _, x, value, low, high = map(np.array, zip(*(sorted(own) if chart.curve else own)))
        style = {"color": colour, "marker": marker, "markersize": 4.5, "linewidth": 1.2}
        if chart.curve:
            axes.fill_between(x, low, high, color=colour, alpha=0.13, linewidth=0)
            handles += axes.plot(x, value, linestyle=dashes, **style)
        else:
            rows = np.array([places.index(point.x) for point in own]) + 0.8 * (number + 0.5) / len(series) - 0.4
            handles.append(axes.errorbar(value, rows, xerr=np.abs([value - low, high - value]), linestyle="", **style))
    if chart.curve:
        axes.set(xticks=sorted(places), xlabel=chart.x_title, ylabel=chart.y_title)
    else:
        axes.set_yticks(range(len(places)), [textwrap.fill(printable(place), _LONGEST_LINE) for place in places])
        axes.set(ylim=(len(places) - 0.5, -0.5), ylabel=printable(chart.x_title), xlabel=chart.y_title)
        for row in range(0, len(places), 2):
            axes.axhspan(row - 0.5, row + 0.5, color="#f2f2f2", zorder=0)
    if chart.zero:
        axes.axvline(0, color="#555555", linewidth=0.8)
    axes.grid(axis="y" if chart.curve else "x", color="#dddddd", linewidth=0.5)
    return [handles, [printable(name) for name in series]]


def save_chart(chart: Chart, folder: Path, stem: str) -> None:
    """As STEM.svg and STEM.pdf, with its numbers in STEM.csv."""
    import matplotlib
    from matplotlib.figure import Figure

    series, places = (len(set(column)) for column in list(zip(*chart.points))[:2])
    columns = 2 if max(len(point.series) for point in chart.points) <= 32 else 1
    height = (2.4 if chart.curve else 0.7 + places * max(0.24, 0.1 * series + 0.06)) + 0.2 * ceil(series / columns)
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(WIDTH_INCHES, height), layout="constrained")
        figure.legend(*_draw(figure.subplots(), chart), loc="outside upper center", ncols=columns, frameon=False)
        figure.savefig(folder / f"{stem}.svg", metadata={"Date": None})
        figure.set_layout_engine("none")
        figure.savefig(folder / f"{stem}.pdf", metadata={"CreationDate": None})
    write_csv(folder / f"{stem}.csv", (point._asdict() for point in chart.points))
