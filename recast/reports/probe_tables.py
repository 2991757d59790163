"""The tables of `check` and `probe`. Three have the shape of Chen & Gao's tables 3, 4 and 5."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from recast.dataset.probe_results import CheckResult, Difference, Part, ProbeResult, StudyResult
from recast.reports.gathering import Column, ModelNames, short_names
from recast.reports.pairing import comparisons, star_note
from recast.reports.scoring import people_table
from recast.reports.settings import column_settings, settings_sentence
from recast.reports.table import BIT_DIGITS, Number, ResultTable, Second, with_rows

LOOKUP = "lookup"  # stands in the place of a head
_MEASURES = {"accuracy": "accuracy", "macro_f1": "macro F1", "cross_entropy_bits": "bits"}


def _verdict_row(dataset: str, check: CheckResult, systems: Sequence[str], names: ModelNames) -> list[Any]:
    scores = check.judged.scores if check.judged else {}
    measure = check.judged.measure if check.judged else "accuracy"
    figures = [Number.of(scores.get(system)) for system in systems]
    return [dataset, check.verdict, *figures, measure, names.get(check.encoder, check.encoder)]


def verdict_table(checks: Mapping[str, Sequence[CheckResult]], names: ModelNames) -> ResultTable:
    """The table of verdicts, with a row for each check of each dataset."""
    scored = (check.judged.scores for results in checks.values() for check in results if check.judged)
    systems = list(dict.fromkeys(chain(("probe", "prior"), *scored)))
    header = ["dataset", "verdict", *systems, "measure", "encoder"]
    rows = []
    for dataset, results in checks.items():
        unchecked = [dataset, "not checked", *("" for _ in header[2:])]
        rows += [_verdict_row(dataset, check, systems, names) for check in results] or [unchecked]
    caption = "Verdicts. A small probe against the prior and the lookups, in percent with 95% intervals."
    return ResultTable("verdicts", caption, header, rows)


def _by_model(
    name: str, caption: str, columns: Sequence[Column], names: ModelNames, cell: Callable[[ProbeResult], Number | None]
) -> ResultTable:
    """A row for each encoder and head, with the baselines first, and a column for each dataset that has a figure."""
    cells: dict[tuple[bool, str, str], dict[str, Number]] = defaultdict(dict)
    for column in columns:
        for row in column.rows:
            if figure := cell(row):
                cells[not row.baseline, row.head, row.encoder][column.name] = figure
    filled = [column.name for column in columns if any(column.name in figures for figures in cells.values())]
    rows = []
    for is_encoder, head, encoder in sorted(cells, key=lambda key: key[:2]):
        figures = cells[is_encoder, head, encoder]
        rows.append([names[encoder], head, *(figures.get(title, "") for title in filled)])
    keys = ["encoder", "head"]
    titles = [f"{title} (dataset)" if title in keys else title for title in filled]
    return ResultTable(name, caption, [*keys, *titles], rows, keys=len(keys))


def _accuracy(row: ProbeResult) -> Number:
    return Number(row.accuracy.value, second=Second("selectivity", row.selectivity.value) if row.selectivity else None)


def _gain(row: ProbeResult) -> Number | None:
    if not row.gain_bits:
        return None
    return Number(row.gain_bits.value, BIT_DIGITS, second=Second("share", row.gain_share or 0.0, 0, "%"))


def _code_length(row: ProbeResult) -> Number | None:
    if row.mdl_kilobits is None:
        return None
    return Number(row.mdl_kilobits, second=Second("compression", row.mdl_compression or 0.0, unit="x"))


def accuracy_table(columns: Sequence[Column], names: ModelNames) -> ResultTable:
    """The accuracy of each probe on each dataset.

    The lookups come first: where most targets share a label, a probe's accuracy flatters without them.
    """
    has_selectivity = any(row.selectivity for column in columns for row in column.rows)
    what = "Test accuracy in percent" + (", with selectivity in brackets" if has_selectivity else "")
    table = _by_model("accuracy", f"{what}. {settings_sentence(columns, names)}", columns, names, _accuracy)
    lookups = [column.studies[0].lookups for column in columns]
    rows = []
    for name in dict.fromkeys(chain(*lookups)):
        cells = [Number(scores[name].value) if name in scores else "" for scores in lookups]
        rows.append([name, LOOKUP, *cells])
    return replace(table, rows=rows + table.rows)


def _gain_baselines(column: Column, names: ModelNames) -> list[str]:
    """Remarks that name what each gain is measured from."""
    whose = defaultdict(list)
    for row in column.rows:
        if row.best_baseline:
            whose[row.best_baseline].append(f"{names[row.encoder]} ({row.head})")
    return [
        f"The gain of {' and '.join(probes)} is over {names.get(baseline, f'the {baseline}')}."
        for baseline, probes in whose.items()
    ]


def gain_table(columns: Sequence[Column], names: ModelNames) -> ResultTable:
    """What each encoder tells of the labels beyond the best baseline."""
    caption = "Information gain over the best baseline: bits, and in brackets the share of the labels' entropy."
    table = _by_model("information-gain", caption, columns, names, _gain)
    remarks = [f"{column.name}: {remark}" for column in columns for remark in _gain_baselines(column, names)]
    return replace(table, remarks=remarks)


def code_blocks(column: Column) -> str | None:
    """How the column's online codes were cut into blocks, if it has any."""
    coded = [row for row in column.rows if row.mdl_kilobits is not None]
    if not coded:
        return None
    count = coded[0].mdl_block_count
    if column.studies[0].settings.get("mdl_blocks") == "voita-titov":
        return f"the blocks of Voita & Titov 2020, cut at whole groups, which leaves {count} of their 11"
    blocks = f"{count} doubling blocks" if count else "doubling blocks"
    return f"{blocks}, so the lengths cannot be compared with those of Voita & Titov 2020, who use 11"


def code_length_table(columns: Sequence[Column], names: ModelNames) -> ResultTable:
    """The online code of each probe that has one."""
    caption = "Online code length in kilobits, and in brackets the compression."
    table = _by_model("code-length", caption, columns, names, _code_length)
    coded = {column.name: code_blocks(column) for column in columns}
    remarks = [f"{name} is coded in {blocks}." for name, blocks in coded.items() if blocks]
    return replace(table, remarks=remarks)


def _probe_figures(row: ProbeResult) -> list[Any]:
    """Accuracy, macro F1 and bits, each with its interval if it has one."""
    return [
        Number.of(row.accuracy),
        Number.of(row.macro_f1_interval) or Number(row.macro_f1),
        Number.of(row.cross_entropy_interval, digits=BIT_DIGITS) or Number(row.cross_entropy_bits, BIT_DIGITS),
    ]


def probe_table(columns: Sequence[Column], names: ModelNames) -> ResultTable:
    """The table with a row for each probe and all its intervals."""
    rows = []
    for column in columns:
        for row in column.rows:
            figures = [*_probe_figures(row), Number.of(row.selectivity)]
            rows.append([column.name, names[row.encoder], row.head, row.layer, *figures])
    header = ["dataset", "encoder", "head", "layer", *_MEASURES.values(), "selectivity"]
    caption = f"Each probe on the test part, with 95% intervals. {settings_sentence(columns, names)}"
    return ResultTable("probes", caption, header, rows, keys=3).without_empty_columns()


def _difference_cells(difference: Difference) -> list[Any]:
    cells: list[Any] = []
    for measure in _MEASURES:
        if contrast := difference.measures.get(measure):
            digits = BIT_DIGITS if measure == "cross_entropy_bits" else 1
            cells.append(Number.of(contrast.difference, digits=digits, significant=contrast.significant))
            cells.append(Number.p_of(contrast))
        else:  # It was not tested, so it has no p.
            cells += [Number.of(difference.second_minus_first) if measure == "accuracy" else "", ""]
    return cells


def difference_table(columns: Sequence[Column], names: ModelNames) -> ResultTable:
    """Every paired difference between encoders, with its p."""
    rows = []
    whose_family = defaultdict(list)
    for column in columns:
        compared = comparisons(column)
        for one in compared.differences:
            cells = _difference_cells(one)
            rows.append([column.name, one.split, names[one.second], names[one.first], one.head, *cells])
        for family in compared.corrections():
            whose_family[family].append(column.name)
    families = [f"{family} ({', '.join(whose)})" for family, whose in whose_family.items()]
    titles = [title for measure in _MEASURES.values() for title in (measure, f"p ({measure})")]
    keys = ["dataset", "split", "encoder", "minus", "head"]
    caption = "Paired differences between encoders, with 95% intervals. Fewer bits of cross-entropy are better."
    remarks = [star_note("; or for ".join(families))] if families else []
    return ResultTable("differences", caption, [*keys, *titles], rows, len(keys), remarks).without_empty_columns()


def _part_table(name: str, caption: str, parts: Iterable[Part], names: ModelNames, keys: list[str]) -> ResultTable:
    """A row for each split or slice, and a column for each system's accuracy."""
    cells: dict[tuple[Any, ...], dict[str, Any]] = defaultdict(dict)
    for part in parts:
        row_name = (part.split, f"{part.key} = {part.value}", part.targets) if part.key else (part.split, part.targets)
        for system in part.systems:
            title = system.encoder if system.head == LOOKUP else f"{names[system.encoder]}, {system.head}"
            cells[row_name][title] = Number.of(system.accuracy)
    titles = list(dict.fromkeys(chain(*cells.values())))
    rows = [[*row_name, *(figures.get(title, "") for title in titles)] for row_name, figures in cells.items()]
    return ResultTable(name, caption, [*keys, *titles], rows, keys=len(keys))


def further_splits(column: Column) -> list[Part]:
    """The tested splits of the column's studies that have more than one."""
    return [part for study in column.studies if len(study.splits) > 1 for part in study.splits]


def breakdown_tables(column: Column, names: ModelNames) -> list[ResultTable]:
    """Accuracy on each split, on each slice and on people's labels, for those that the column has."""
    name = column.name
    how = f"in percent with 95% intervals; {column_settings(column, names)}."
    slices = [part for study in column.studies for part in study.slices]
    by_split = f"{name}: accuracy on each tested split, {how}"
    by_slice = f"{name}: accuracy by slice, {how}"
    tables = [
        _part_table(f"splits-{name}", by_split, further_splits(column), names, ["split", "targets"]),
        _part_table(f"slices-{name}", by_slice, slices, names, ["split", "slice", "targets"]),
    ]
    for study in column.studies:
        if table := people_table(study, names.__getitem__):
            tables.append(replace(table, name=f"people-{name}", caption=f"{name}: {table.caption}"))
    return with_rows(tables)


def _chosen_tables(keys_by_lookup: Mapping[str, str]) -> list[str]:
    """A remark on the table that each lookup chose, if any had a choice."""
    choices = [f"{name} reads {keys}" for name, keys in keys_by_lookup.items()]
    return [f"As chosen on the training part, {'; '.join(choices)}."] if choices else []


def _study_table(column: Column, names: ModelNames) -> ResultTable:
    (study,) = column.studies
    header = ["encoder", "head", "layer", *_MEASURES.values(), "unseen", "selectivity", "gain, bits", "MDL, kbit"]
    lookup_f1 = {system.encoder: system.macro_f1 for part in study.splits[:1] for system in part.systems}
    rows: list[list[Any]] = []
    for name, accuracy in study.lookups.items():
        cells = [f"({name})", "", "", Number.of(accuracy), Number.of(lookup_f1.get(name))]
        rows.append(cells + [""] * (len(header) - len(cells)))
    for row in study.results:
        unseen = Number(row.unseen_word_accuracy.value) if row.unseen_word_accuracy else ""
        further = [unseen, Number.of(row.selectivity), _gain(row) or "", _code_length(row) or ""]
        rows.append([names[row.encoder], row.head, row.layer, *_probe_figures(row), *further])
    sizes = f"{study.records_used:,} of {study.records:,} records; {study.test_groups:,} test groups"
    blocks = code_blocks(column)
    remarks = [f"The online code has {blocks}."] if blocks else []
    remarks += _chosen_tables(study.lookup_tables) + _gain_baselines(column, names)
    table = ResultTable("study", f"{sizes}; {column_settings(column, names)}", header, rows, keys=2, remarks=remarks)
    return table.without_empty_columns()


def study_tables(study: StudyResult) -> list[ResultTable]:
    """The tables of one study, for the terminal and for notebooks."""
    names = short_names(row.encoder for row in study.results)
    column = Column(study.task, [study])
    tables = [_study_table(column, names), difference_table([column], names), *breakdown_tables(column, names)]
    return with_rows(tables)


def check_table(check: CheckResult) -> ResultTable | None:
    """The table of one check. None if it found too little to train on."""
    if not (check.accuracy and check.tested and check.judged and check.macro_f1 and check.cross_entropy_bits):
        return None
    judged = check.judged
    other_measure = [] if judged.measure == "accuracy" else [judged.measure]
    rows = []
    for name, accuracy in check.accuracy.items():
        bits = Number.of(check.cross_entropy_bits[name], digits=BIT_DIGITS)
        scores = [Number.of(accuracy), Number.of(check.macro_f1[name]), bits]
        if other_measure:
            scores.append(Number.of(judged.scores[name]))
        gains = [Number.of(judged.gain_over_prior.get(name)), Number.of(judged.probe_gain_over.get(name))]
        share = Number(judged.lookup_share[name], 0, marks="%") if name in judged.lookup_share else ""
        rows.append([name, *scores, *gains, share])
    header = ["system", *_MEASURES.values(), *other_measure, "over prior", "probe's lead", "share of gain"]
    caption = (
        f"{check.encoder}, layer {check.layer}; {check.records_used:,} of {check.records:,} records; {check.method}: "
        f"{check.tested.targets:,} targets in {check.tested.groups:,} groups; gains in {judged.measure}; 95% intervals"
    )
    remarks = _chosen_tables({name: " or ".join(keys) for name, keys in check.lookup_tables.items()})
    return ResultTable("check", caption, header, rows, remarks=remarks)
