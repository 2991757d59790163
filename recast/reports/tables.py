"""The tables of a report. Three have the shape of Chen & Gao's tables 3, 4 and 5."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from recast.core.records import Json
from recast.dataset.figures import ERASURE_CONTROLS, CheckResult, Erasure, Part, ProbeResult, Scores, StudyResult
from recast.reports.gathering import Column, Gathered, columns_of, short_names
from recast.reports.table import Number, ResultTable
from recast.stats.intervals import Interval

_SYSTEMS = ("probe", "prior", "words", "position")
GAP_COLUMNS = ("part", "n", "complete path", "string location", "each stage", "rule: complete path")
ModelNames = Mapping[str, str]


def verdict_table(checks: Mapping[str, Sequence[CheckResult]], names: ModelNames) -> ResultTable:
    rows: list[list[Any]] = []
    for dataset, own in checks.items():
        rows += [] if own else [[dataset, "not checked", *[""] * (len(_SYSTEMS) + 2)]]
        for check in own:
            scores = check.judged.scores if check.judged else check.accuracy or {}
            figures = [Number.of(scores.get(system), check.tested.groups if check.tested else 0) for system in _SYSTEMS]
            measure = check.judged.measure if check.judged else "accuracy"
            rows.append([dataset, check.verdict, *figures, measure, names.get(check.encoder, check.encoder)])
    caption = "Verdicts. A small probe against three lookups, in percent with 95% intervals."
    return ResultTable("verdicts", caption, ["dataset", "verdict", *_SYSTEMS, "measure", "encoder"], rows)


def _by_model(
    name: str, caption: str, columns: Sequence[Column], names: ModelNames, cell: Callable[[ProbeResult], Any]
) -> ResultTable:
    cells: dict[tuple[bool, str, str], dict[int, Any]] = defaultdict(dict)
    for number, column in enumerate(columns):
        for row in column.rows:
            if (figure := cell(row)) is not None:
                cells[not row.baseline, row.head, row.encoder][number] = figure
    order = sorted(cells, key=lambda key: key[:2])
    filled = {n: column.name for n, column in enumerate(columns) if any(n in own for own in cells.values())}
    rows = [[names[key[2]], key[1], *(cells[key].get(n, "") for n in filled)] for key in order]
    titles = [f"{title} (dataset)" if title in ("encoder", "head") else title for title in filled.values()]
    return ResultTable(name, caption, ["encoder", "head", *titles], rows, keys=2)


def _accuracy_table(columns: Sequence[Column], names: ModelNames) -> ResultTable:
    """The lookups come first: where most targets share a label, a probe's accuracy flatters without them."""

    def cell(row: ProbeResult) -> Number:
        return Number(row.accuracy.value, aside=f"({row.selectivity.value:.1f})" if row.selectivity else "")

    aside = ", with selectivity in brackets" if any(row.selectivity for own in columns for row in own.rows) else ""
    table = _by_model("accuracy", f"Test accuracy in percent{aside}. {_settings(columns)}", columns, names, cell)
    scores = [column.studies[0].lookups for column in columns]
    lookups = [
        [name, "lookup", *(Number(own[name].value) if name in own else "" for own in scores)]
        for name in dict.fromkeys(chain(*scores))
    ]
    return replace(table, rows=lookups + table.rows)


def study_settings(study: StudyResult) -> str:
    settings = study.settings
    preset = settings.get("preset", "default" if settings.get("patience") else "paper")
    filters = "; flagged or unsure records left out" if study.left_out else ""
    seeds = "one seed" if settings.get("seeds") == 1 else f"{settings.get('seeds')} seeds"
    control = "no" if settings.get("control") == "none" else f"the {settings.get('control')}"
    return f"{seeds}, the {preset} preset, {control} control{filters}"


def _settings(columns: Sequence[Column]) -> str:
    by_settings = defaultdict(list)
    for column in columns:
        by_settings[study_settings(column.studies[0])].append(column.name)
    parts = [text if len(by_settings) == 1 else f"{text} for {', '.join(own)}" for text, own in by_settings.items()]
    return f"With {'; '.join(parts)}. Each probe is tested at the layer that was best on validation data."


def _probe_table(columns: Sequence[Column], names: ModelNames) -> ResultTable:
    rows = [
        [
            *(column.name, names[row.encoder], row.head, row.layer, Number.of(row.accuracy, groups)),
            Number.of(row.macro_f1_interval, groups) or Number(row.macro_f1),
            Number.of(row.cross_entropy_interval, groups, digits=2) or Number(row.cross_entropy_bits, 2),
            Number.of(row.selectivity, groups),
        ]
        for column in columns
        for groups in [column.studies[0].test_groups]
        for row in column.rows
    ]
    header = ["dataset", "encoder", "head", "layer", "accuracy", "macro F1", "bits", "selectivity"]
    return ResultTable(
        "probes", f"Each probe on the test part, with 95% intervals. {_settings(columns)}", header, rows, keys=3
    )


def _gain(row: ProbeResult) -> Number | None:
    return Number(row.gain_bits.value, 2, f"({row.gain_share:.0f}%)") if row.gain_bits else None


def _code_length(row: ProbeResult) -> Number | None:
    return None if row.mdl_kilobits is None else Number(row.mdl_kilobits, aside=f"({row.mdl_compression:.1f}x)")


def difference_table(columns: Sequence[Column], names: ModelNames) -> ResultTable:
    rows = {}
    for column in columns:
        for study in column.studies:
            groups = {"test": study.test_groups} | {part.split: part.groups for part in study.splits}
            for own in study.differences:
                contrasts = [
                    (own.measures.get(measure), 2 if "bits" in measure else 1) for measure in Scores.model_fields
                ]
                cells = [
                    Number.of(c.difference, groups[own.split], digits=d, significant=c.significant) if c else ""
                    for c, d in contrasts
                ]
                cells[0] = cells[0] or Number.of(own.second_minus_first, study.test_groups)
                rows[column.name, own.split, names[own.second], names[own.first], own.head] = cells
    header = ["dataset", "split", "encoder", "minus", "head", "accuracy", "macro F1", "bits"]
    caption = "Paired differences between encoders, with 95% intervals. Fewer bits of cross-entropy are better."
    return ResultTable("differences", caption, header, [[*key, *cells] for key, cells in rows.items()], keys=5)


def part_table(name: str, caption: str, parts: Iterable[Part], names: ModelNames) -> ResultTable:
    """A row for each split or slice, and a column for each system's accuracy."""
    cells: dict[tuple[Any, ...], dict[str, Any]] = defaultdict(dict)
    for part in parts:
        row = cells[part.split, *([f"{part.key} = {part.value}"] if part.key else []), part.targets]
        for own in part.systems:
            title = own.encoder if own.head == "lookup" else f"{names[own.encoder]}, {own.head}"
            row[title] = Number.of(own.accuracy, part.groups)
    titles, sliced = list(dict.fromkeys(chain(*cells.values()))), any(len(key) == 3 for key in cells)
    rows = [[*key, *(row.get(title, "") for title in titles)] for key, row in cells.items()]
    keys = ["split", "slice", "targets"] if sliced else ["split", "targets"]
    return ResultTable(name, caption, [*keys, *titles], rows, keys=len(keys))


def breakdown_tables(column: Column, names: ModelNames) -> list[ResultTable]:
    splits = [part for study in column.studies if len(study.splits) > 1 for part in study.splits]
    slices = [part for study in column.studies for part in study.slices]
    how = f"in percent with 95% intervals; {study_settings(column.studies[0])}."
    tables = [
        part_table(f"splits-{column.name}", f"{column.name}: accuracy on each tested split, {how}", splits, names),
        part_table(f"slices-{column.name}", f"{column.name}: accuracy by slice, {how}", slices, names),
    ]
    return [table for table in tables if table.rows]


def erasure_tables(erasures: Mapping[str, Sequence[Erasure]], names: ModelNames) -> list[ResultTable]:
    runs = [(name, names[own.model], own) for name, all_own in erasures.items() for own in all_own]
    overall: list[list[Any]] = [
        [
            name,
            model,
            own.source,
            ",".join(map(str, own.layers)),
            own.verdict,
            *(Number.of(own.accuracy[state], own.groups) for state in ("intact", "erased", *ERASURE_CONTROLS)),
            Number.of(
                max((own.erased_minus[kind] for kind in ERASURE_CONTROLS), key=lambda gap: gap.value), own.groups
            ),
        ]
        for name, model, own in runs
    ]
    by_label = [
        [
            name,
            model,
            label,
            c.pairs,
            *(Number.of(f, min(own.groups, c.pairs)) for f in (c.intact, c.erased, c.control, c.erased_minus_intact)),
        ]
        for name, model, own in runs
        for label, c in own.labels.items()
    ]
    left = [
        [name, model, one.layer, *map(Number.of, (one.prior, one.before, one.linear, one.mlp))]
        for name, model, own in runs
        for one in own.remainders
    ]
    return [
        ResultTable(
            "erasure",
            "The model's own NLI accuracy: intact, with the dataset's labels erased, "
            "and under two controls of the same rank. The last column is erased minus the costlier control.",
            [
                "dataset",
                "model",
                "pairs from",
                "layers",
                "finding",
                "intact",
                "erased",
                *ERASURE_CONTROLS,
                "difference",
            ],
            overall,
            keys=2,
        ),
        ResultTable(
            "erasure-labels",
            "The same for each NLI label, with the mean of the two controls.",
            ["dataset", "model", "label", "pairs", "intact", "erased", "control", "erased - intact"],
            by_label,
            keys=3,
        ),
        ResultTable(
            "erasure-probes",
            "Held-out accuracy of probes of the erased labels: a linear one before erasure, and fresh ones after it.",
            ["dataset", "model", "layer", "prior", "before", "linear, after", "MLP, after"],
            left,
            keys=3,
        ),
    ]


def gap_table(name: str, scores: Json) -> ResultTable:
    rows = [
        [
            part,
            row["count"],
            *(Number.of(Interval(**f), row["count"]) for f in (*row["model"].values(), row["rule"]["complete_path"])),
        ]
        for part, row in scores.items()
    ]
    return ResultTable(
        f"gaps-{name}", f"WH gaps found by {name}, in percent with 95% intervals.", list(GAP_COLUMNS), rows
    )


def overview_tables(
    gathered: Sequence[Gathered], names: ModelNames, gap_scores: Mapping[str, Json]
) -> list[ResultTable]:
    columns = [column for one in gathered for column in columns_of(one)]
    gain = "Information gain over the best baseline: bits, and in brackets the share of the labels' entropy."
    tables = [
        verdict_table({one.name: one.checks for one in gathered}, names),
        _accuracy_table(columns, names),
        _probe_table(columns, names),
        _by_model("information-gain", gain, columns, names, _gain),
        _by_model(
            "code-length",
            "Online code length in kilobits, and in brackets the compression.",
            columns,
            names,
            _code_length,
        ),
        difference_table(columns, names),
        *erasure_tables({one.name: one.erasures for one in gathered}, names),
        *(gap_table(name, scores) for name, scores in gap_scores.items()),
    ]
    return [table for table in tables if table.rows]


def study_tables(study: StudyResult) -> list[ResultTable]:
    """One study by itself, for the terminal and for notebooks."""
    names, column = short_names(row.encoder for row in study.results), Column(study.task, [study])
    scores = {own.encoder: own for part in study.splits[:1] for own in part.systems if own.head == "lookup"}
    rows: list[list[Any]] = [
        [
            f"({name})",
            "",
            "",
            Number.of(score),
            *(Number.of(scores[name].macro_f1) if scores else "", "", "", "", "", ""),
        ]
        for name, score in study.lookups.items()
    ]
    for row, (*_, layer, accuracy, f1, bits, selectivity) in zip(column.rows, _probe_table([column], names).rows):
        unseen = Number(row.unseen_word_accuracy.value) if row.unseen_word_accuracy else ""
        rows.append(
            [
                names[row.encoder],
                row.head,
                layer,
                accuracy,
                f1,
                bits,
                unseen,
                selectivity,
                _gain(row) or "",
                _code_length(row) or "",
            ]
        )
    header = [
        "encoder",
        "head",
        "layer",
        "accuracy",
        "macro F1",
        "bits",
        "unseen",
        "selectivity",
        "gain, bits",
        "MDL, kbit",
    ]
    used = [n for n in range(len(header)) if any(row[n] != "" for row in rows)]
    caption = (
        f"{study.records_used:,} of {study.records:,} records; "
        f"{study.test_groups:,} test groups; {study_settings(study)}"
    )
    main = ResultTable("study", caption, [header[n] for n in used], [[row[n] for n in used] for row in rows], keys=2)
    return [
        table for table in (main, difference_table([column], names), *breakdown_tables(column, names)) if table.rows
    ]


def check_table(check: CheckResult) -> ResultTable | None:
    if not (check.accuracy and check.tested and check.judged and check.macro_f1 and check.cross_entropy_bits):
        return None
    judged = check.judged
    other = [] if judged.measure == "accuracy" else [judged.measure]
    rows = [
        [
            *(
                name,
                Number.of(accuracy),
                Number.of(check.macro_f1[name]),
                Number.of(check.cross_entropy_bits[name], digits=2),
            ),
            *(Number.of(judged.scores[name]) for _ in other),
            *(Number.of(judged.gain_over_prior.get(name)), Number.of(judged.probe_gain_over.get(name))),
            Number(judged.lookup_share[name], 0, marks="%") if name in judged.lookup_share else "",
        ]
        for name, accuracy in check.accuracy.items()
    ]
    caption = (
        f"{check.encoder}, layer {check.layer}; {check.records_used:,} of {check.records:,} records; {check.method}: "
        f"{check.tested.targets:,} targets in {check.tested.groups:,} groups; gains in {judged.measure}; 95% intervals"
    )
    return ResultTable(
        "check",
        caption,
        ["system", "accuracy", "macro F1", "bits", *other, "over prior", "probe's lead", "share of gain"],
        rows,
    )
