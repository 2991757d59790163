"""The report's tables, in the shape of Chen & Gao's tables 3, 4 and 5, and their CSV and LaTeX forms."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from recast.exports.spreadsheet import write_csv
from recast.reports.terminal import GAP_COLUMNS, gap_rows, interval
from recast.schemas.records import Json
from recast.storage.files import write_text

_SYSTEMS = ("probe", "prior", "words", "position")
_LATEX = str.maketrans(
    {c: f"\\{c}" for c in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "[": "{[}", "]": "{]}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}"}
)


@dataclass(frozen=True)
class ResultTable:
    name: str
    caption: str
    header: list[str]
    rows: list[list[object]]

    def save(self, folder: Path) -> None:
        write_csv(folder / f"{self.name}.csv", (dict(zip(self.header, row)) for row in self.rows))
        cells: list[Sequence[object]] = [self.header, *self.rows]
        header, *rows = (" & ".join(str(cell).translate(_LATEX) for cell in row) + r" \\" for row in cells)
        lines = [
            rf"\begin{{tabular}}{{{'l' * len(self.header)}}}",
            r"\hline",
            header,
            r"\hline",
            *rows,
            r"\hline",
            r"\end{tabular}",
        ]
        write_text(folder / f"{self.name}.tex", "\n".join([f"% {self.caption}", *lines, ""]))


def _by_model(name: str, caption: str, studies: Mapping[str, Json], cell: Callable[[Json], str | None]) -> ResultTable:
    cells: dict[tuple[bool, str, str], dict[str, str]] = {}
    for dataset, study in studies.items():
        for row in study["results"]:
            if text := cell(row):
                cells.setdefault((not row["baseline"], row["head"], row["encoder"]), {})[dataset] = text
    rows: list[list[object]] = [
        [key[2], key[1], *(cells[key].get(dataset, "") for dataset in studies)] for key in sorted(cells)
    ]
    return ResultTable(name, caption, ["encoder", "head", *studies], rows)


def _accuracy(row: Json) -> str:
    return f"{row['accuracy']['value']:.1f}" + (f" ({row['selectivity']['value']:.1f})" if "selectivity" in row else "")


def _accuracy_table(studies: Mapping[str, Json]) -> ResultTable:
    """The lookups come first: where most targets share a label, a probe's accuracy flatters without them."""
    table = _by_model("accuracy", "Accuracy, with selectivity in brackets", studies, _accuracy)
    lookups: list[list[object]] = [
        [name, "lookup", *(f"{study['lookups'][name]['value']:.1f}" for study in studies.values())]
        for name in (_SYSTEMS[1:] if studies else ())
    ]
    return replace(table, rows=lookups + table.rows)


def _gain(row: Json) -> str | None:
    return f"{row['gain_bits']['value']:.2f} ({row['gain_share']:.0f}%)" if "gain_bits" in row else None


def _code_length(row: Json) -> str | None:
    return f"{row['mdl_kilobits']:.1f} ({row['mdl_compression']:.1f}x)" if "mdl_kilobits" in row else None


def result_tables(
    checks: Mapping[str, Json | None], studies: Mapping[str, Json], gap_scores: Mapping[str, Json]
) -> list[ResultTable]:
    verdicts: list[list[object]] = [
        [
            name,
            check["verdict"] if check else "not checked",
            *(interval((check or {}).get("accuracy", {}).get(s)) for s in _SYSTEMS),
        ]
        for name, check in checks.items()
    ]
    differences: dict[tuple[str, str, str], dict[str, str]] = {}
    for dataset, study in studies.items():
        for row in study["differences"]:
            differences.setdefault((row["second"], row["first"], row["head"]), {})[dataset] = interval(
                row["second_minus_first"]
            )
    compared: list[list[object]] = [
        [*key, *(cells.get(name, "") for name in studies)] for key, cells in differences.items()
    ]
    tables = [
        ResultTable(
            "verdicts", "Verdicts, with accuracies and 95% intervals", ["dataset", "verdict", *_SYSTEMS], verdicts
        ),
        _accuracy_table(studies),
        _by_model(
            "information-gain",
            "Information gain over the best baseline: bits, and share of label entropy",
            studies,
            _gain,
        ),
        _by_model("code-length", "Online code length in kilobits, and compression", studies, _code_length),
        ResultTable("differences", "Paired differences in accuracy", ["encoder", "minus", "head", *studies], compared),
        *(
            ResultTable(f"gaps-{name}", f"WH gaps: {name}", list(GAP_COLUMNS), gap_rows(s))
            for name, s in gap_scores.items()
        ),
    ]
    return [table for table in tables if table.rows]
