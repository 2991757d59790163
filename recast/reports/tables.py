"""The tables at the top of a report, which set all its datasets side by side."""

from collections.abc import Mapping, Sequence

from recast.core.json_rows import Json
from recast.evaluation.intervals import Interval
from recast.reports import probe_tables
from recast.reports.behaviour_tables import erasure_tables
from recast.reports.gathering import Gathered, ModelNames
from recast.reports.table import Number, ResultTable, with_rows

GAP_COLUMNS = ("part", "n", "complete path", "string location", "each stage", "rule: complete path")


def gap_table(name: str, scores: Json) -> ResultTable:
    """A gap model's scores on each part of its test trees."""
    rows = []
    for part, row in scores.items():
        figures = (*row["model"].values(), row["rule"]["complete_path"])
        rows.append([part, row["count"], *(Number.of(Interval(**figure)) for figure in figures)])
    caption = f"WH gaps found by {name}, in percent with 95% intervals."
    return ResultTable(f"gaps-{name}", caption, list(GAP_COLUMNS), rows)


def overview_tables(
    gathered: Sequence[Gathered], names: ModelNames, gap_scores: Mapping[str, Json]
) -> list[ResultTable]:
    """The tables for the top of a report. One that would be empty is left out."""
    columns = [column for one in gathered for column in one.columns]
    tables = [
        probe_tables.verdict_table({one.name: one.checks for one in gathered}, names),
        probe_tables.accuracy_table(columns, names),
        probe_tables.probe_table(columns, names),
        probe_tables.gain_table(columns, names),
        probe_tables.code_length_table(columns, names),
        probe_tables.difference_table(columns, names),
        *erasure_tables({one.name: one.erasures for one in gathered}, names),
        *(gap_table(name, scores) for name, scores in gap_scores.items()),
    ]
    return with_rows(tables)
