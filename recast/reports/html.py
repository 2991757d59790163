"""`report`: one HTML file that works offline, with its tables and figures in folders beside it."""

import base64
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, cast

from recast.behaviour.results import BehaviourResult
from recast.building.validate import require_valid
from recast.core.errors import InputError
from recast.core.json_rows import Json
from recast.dataset.folder import Dataset, open_dataset
from recast.dataset.measurements import TERMS
from recast.dataset.origins import origin_shares
from recast.reports.behaviour_tables import behaviour_tables
from recast.reports.charts import Chart, behaviour_charts, erasure_charts, study_charts
from recast.reports.examples import survey
from recast.reports.folders import ReportFolder
from recast.reports.gathering import Gathered, ModelNames, gather, model_names
from recast.reports.latex import to_latex
from recast.reports.methods import methods
from recast.reports.plotting import Palette, save_chart
from recast.reports.probe_tables import breakdown_tables
from recast.reports.summary import behaviour_findings, best_probe, findings, probe_against_behaviour_sentences, standing
from recast.reports.table import Number, ResultTable
from recast.reports.tables import overview_tables
from recast.reports.views import record_view, render
from recast.scoring.score import describe_labels
from recast.storage.files import refuse_other_kind, write_text
from recast.storage.tables import write_rows
from recast.tasks.registry import drawing_of

if TYPE_CHECKING:
    from recast.behaviour.behaving import Behaved

# Widths in characters. In print, text wraps and an interval stands below its figure; a screen does so only if it must.
PRINTED_WIDTH = 112
SCREEN_WIDTH = 140
_CELL_PADDING = 3
_SMALL_TYPE = 0.8
_SIGNATURE = rb'(?i)^\s*<!doctype html>.*(content="recast"|body \{ margin: 0; font: 15px)'
_OTHER_FORMATS = {".pdf", ".tex", ".doc", ".docx", ".odt", ".md", ".txt", ".csv", ".xlsx", ".json", ".png", ".svg"}


def _printed_width(cell: object) -> float:
    if isinstance(cell, Number):
        return max(len(cell.figure), _SMALL_TYPE * len(cell.aside + cell.marks)) + _CELL_PADDING
    return max(map(len, re.split(r"(?<=[\s-])", str(cell)))) + _CELL_PADDING


@dataclass(frozen=True)
class _Parts:
    """A maker of what the template shows, which writes each table's and figure's own files on the way."""

    names: ModelNames
    tables: ReportFolder
    figures: ReportFolder
    palette: Palette

    def table(self, table: ResultTable) -> Json:
        stem = self.tables.new_stem(table.name)
        write_rows(self.tables.draft / f"{stem}.csv", table.csv_rows())
        write_text(self.tables.draft / f"{stem}.tex", to_latex(table, stem))
        links = {"CSV": self.tables.link(f"{stem}.csv"), "LaTeX": self.tables.link(f"{stem}.tex")}
        pieces = table.pieces(lambda piece: piece.width(_printed_width) <= PRINTED_WIDTH)
        is_wide = any(piece.width(lambda cell: len(str(cell)) + _CELL_PADDING) > SCREEN_WIDTH for piece in pieces)
        return {"id": stem, "whole": table, "pieces": pieces, "is_wide": is_wide, "links": links}

    def figure(self, chart: Chart) -> Json:
        stem = self.figures.new_stem(chart.name)
        save_chart(chart, self.palette, self.figures.draft, stem)
        picture = base64.b64encode((self.figures.draft / f"{stem}.svg").read_bytes()).decode()
        links = {kind.upper(): self.figures.link(f"{stem}.{kind}") for kind in ("svg", "pdf", "csv")}
        return {"caption": f"{chart.caption} {chart.note}".strip(), "picture": picture, "links": links}

    def behaviour(self, result: BehaviourResult) -> Json:
        return {
            "result": result,
            "findings": behaviour_findings(result, self.names),
            "figures": list(map(self.figure, behaviour_charts(result, self.names))),
            "tables": list(map(self.table, behaviour_tables(result, self.names))),
        }

    def _charts(self, one: Gathered) -> list[Chart]:
        named = [(column.name, chart) for column in one.columns for chart in study_charts(column, self.names)]
        for erasure in one.erasures:
            named += [(one.name, chart) for chart in erasure_charts(one.name, erasure, self.names)]
        return [replace(chart, caption=f"{name}. {chart.caption}") for name, chart in named]

    def section(self, one: Gathered) -> Json:
        dataset = one.dataset
        drawing = drawing_of(dataset)
        best = best_probe(row for column in one.columns for row in column.rows)
        found = survey(dataset, best.confident_errors if best else [])
        warnings = [warning for check in one.checks for warning in check.warnings]
        warnings += [warning for study in one.studies.values() for warning in study.warnings]
        warnings += [warning for erasure in one.erasures for warning in erasure.warnings]
        crossings = [
            sentence
            for erasure in one.erasures
            for sentence in probe_against_behaviour_sentences(
                erasure.crossing, self.names[erasure.model], "held-out pairs"
            )
        ]
        return {
            "gathered": one,
            "findings": findings(one, self.names),
            "sizes": found.sizes,
            "labels": found.labels.most_common(),
            "origins": origin_shares(dataset),
            "accuracy": describe_labels(dataset),
            "warnings": list(dict.fromkeys(warnings)),
            "crossings": crossings,
            "figures": list(map(self.figure, self._charts(one))),
            "tables": [self.table(table) for column in one.columns for table in breakdown_tables(column, self.names)],
            "behaviours": list(map(self.behaviour, one.behaviours)),
            "best": best,
            "examples": [record_view(record, dataset.schema, drawing) for record in found.examples],
            "mistakes": [(error, record_view(record, dataset.schema, drawing)) for error, record in found.mistakes],
        }


def check_report_file(out: Path) -> None:
    """Refuse a name that promises another format than HTML, or a file that is no report."""
    if out.suffix.lower() in _OTHER_FORMATS:
        raise InputError(
            f"{out}: a report is an HTML page, so name it {out.stem}.html. A browser prints that to PDF, and its "
            "figures are written as PDF and its tables as LaTeX and CSV beside it"
        )
    refuse_other_kind(out, "a report of recast", _SIGNATURE)


def write_report(
    gathered: Sequence[Gathered],
    out: Path,
    *,
    title: str,
    note: str,
    names: Mapping[str, str],
    gap_scores: Mapping[str, Json],
    behaviours: Sequence[BehaviourResult] = (),
) -> Path:
    """Write the page and its folders.

    Args:
        gathered: each dataset with its saved results.
        out: the page's file. Its tables and figures go into folders beside it.
        title: the page's heading.
        note: a line to show under that.
        names: what to call some of the models.
        gap_scores: those of each gap model, by its name.
        behaviours: runs of `behave` on items that belong to no dataset here.
    """
    check_report_file(out)
    for one in gathered:
        require_valid(one.dataset)
    saved_behaviours = [result for one in gathered for result in one.behaviours]
    behaviours = [result for result in behaviours if result not in saved_behaviours]
    models = [model for one in gathered for model in one.models()]
    models += [row.model for result in behaviours for row in result.results]
    shown_names = model_names(models, names)
    paragraph, bibtex = methods(gathered, [*saved_behaviours, *behaviours], shown_names)
    with (
        ReportFolder(out.with_name(f"{out.stem}-tables")) as tables,
        ReportFolder(out.with_name(f"{out.stem}-figures")) as figures,
    ):
        parts = _Parts(shown_names, tables, figures, Palette())
        write_text(tables.draft / "references.bib", bibtex)
        page = render(
            "report.html",
            title=title,
            note=note,
            names=shown_names,
            standing=standing(gathered),
            terms=TERMS,
            tables=list(map(parts.table, overview_tables(gathered, shown_names, gap_scores))),
            sections=list(map(parts.section, gathered)),
            behaviours=list(map(parts.behaviour, behaviours)),
            item_kinds={result.kind for result in (*saved_behaviours, *behaviours)},
            methods=paragraph,
            bibtex=bibtex,
            bibtex_link=tables.link("references.bib"),
        )
        tables.publish()
        figures.publish()
    write_text(out, page)
    return out


def report(
    datasets: "str | Path | Dataset | Behaved | Iterable[str | Path | Dataset | Behaved]",
    out: str | Path,
    *,
    title: str = "Probing report",
    names: Mapping[str, str] | None = None,
    gap_scores: Mapping[str, Json] | None = None,
) -> Path:
    """Write a page of every result that is saved with each dataset and still fits its records.

    Tables go to `<out>-tables/` as CSV and LaTeX, and figures to `<out>-figures/` as SVG, PDF and CSV.

    Args:
        datasets: dataset folders, and anything that `behave` returned for other items.
        out: the HTML file to write.
        title: the page's heading.
        names: what to call each model, under its whole name or the last part of that.
        gap_scores: for each gap model's name, what `evaluate_gap_model` returned.

    Returns:
        The page's path.

    Example:
        >>> built = recast.build("sa-ap", "fixtures/pronouns.csv", "pronouns")
        >>> study = recast.probe(built.path, heads="linear", baselines="random", seeds=1)
        >>> recast.report(built.path, "report.html", names={"all-MiniLM-L6-v2": "MiniLM"}).name
        'report.html'
    """
    given = list(datasets) if isinstance(datasets, Iterable) and not isinstance(datasets, str | Dataset) else [datasets]
    opened = [open_dataset(thing) for thing in given if isinstance(thing, str | os.PathLike | Dataset)]
    behaviours = [
        getattr(thing, "result", None) for thing in given if not isinstance(thing, str | os.PathLike | Dataset)
    ]
    if not all(isinstance(result, BehaviourResult) for result in behaviours):
        raise InputError("a report is of dataset folders, and of what `behave` returned")
    return write_report(
        gather(opened),
        Path(out),
        title=title,
        note="",
        names=names or {},
        gap_scores=gap_scores or {},
        behaviours=cast(list[BehaviourResult], behaviours),
    )
