"""Records and results as things that a rich console can print. Corpus text never acts as markup or escape codes."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text
from rich.tree import Tree

from recast.reports.views import ARROWS, BACKGROUND_LABELS, path_trees
from recast.schemas.intervals import Interval
from recast.schemas.records import Json, Record, Span
from recast.schemas.task_schema import TaskSchema

_COLOURS = ("cyan", "magenta", "green", "yellow", "blue", "red")


def plain(value: object, style: str = "") -> Text:
    return Text("".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(value)), style)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    drawn = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for title in header:
        drawn.add_column(plain(title), overflow="fold")
    for row in rows:
        drawn.add_row(*map(plain, row))
    return drawn


def interval(figure: Interval | None, digits: int = 1) -> str:
    return f"{figure['value']:.{digits}f} [{figure['low']:.{digits}f}, {figure['high']:.{digits}f}]" if figure else "-"


def _sentence_lines(record: Record, schema: TaskSchema) -> Iterator[Text]:
    label_of = {i: t.label for t in record.targets for i in range(*t.span1)} if schema.kind == "vertex" else {}
    tokens, cut = record.tokens, record.boundary or len(record.tokens)
    for side in filter(None, (range(cut), range(cut, len(tokens)))):
        pieces = []
        for label, run in groupby(side, key=label_of.get):
            words = [tokens[index] for index in run]
            colour = _COLOURS[list(schema.labels).index(label) % len(_COLOURS)] if label else ""
            if schema.name == "monotonicity" and label:
                pieces.append(plain(" ".join(word + ARROWS[label] for word in words), colour))
            elif label and label not in BACKGROUND_LABELS:
                pieces.append(plain(f"[{' '.join(words)}]{label}", colour))
            else:
                pieces.append(plain(" ".join(words)))
        yield Text(" ").join(pieces)


def _path_tree(node: Json) -> Tree:
    title = f"{node['cat']}  {node.get('action') or node['words']}"
    drawn = Tree(plain(title, "bold cyan" if "action" in node or "gap" in node else ""))
    drawn.children = [_path_tree(child) for child in node.get("children", ())]
    return drawn


def draw_record(record: Record, schema: TaskSchema, *, explain: bool) -> RenderableType:
    def words(span: Span) -> str:
        return " ".join(record.tokens[slice(*span)])

    parts: list[RenderableType] = [*_sentence_lines(record, schema)]
    shown = [t for t in record.targets if not (schema.labels[t.label].inverse and t.span2 and t.span2 < t.span1)]
    if schema.kind == "edge" or explain:
        header = ["span1", "span2", "label"] if schema.kind == "edge" else ["word", "label"]
        rows = ([*map(words, t.spans), t.label, *[t.info.get("rule", "")] * explain] for t in shown)
        parts += ["", table(header + ["rule"] * explain, rows)]
    if explain:
        parts += map(_path_tree, path_trees(record))
        parts += [plain(f"{key}: {record.info[key]}") for key in ("kind", "label_check") if key in record.info]
    parts += [plain(f"doubtful: {', '.join(record.info['flags'])}", "yellow")] if "flags" in record.info else []
    return Group(*parts)


def draw_summary(manifest: Json, path: object) -> RenderableType:
    counts = manifest["counts"]

    def listed(title: str, tally: Json) -> list[Text]:
        return (
            [plain(f"  {title}: " + ", ".join(f"{name} {count:,}" for name, count in tally.items()))] if tally else []
        )

    lines = [
        plain(
            f"{path}: {counts['records']:,} records and {counts['rejected']:,} rejections from {counts['rows']:,} rows",
            "bold",
        )
    ]
    lines += [
        line
        for key, tally in counts.items()
        if isinstance(tally, dict)
        for line in listed(key.replace("_", " "), tally)
    ]
    lines += listed("changed", manifest.get("imported", {}))
    lines += listed("corrections", {"applied": counts["reviewed"]} if counts["reviewed"] else {})
    if not all(counts["splits"].values()):
        lines.append(
            plain("  warning: a split is empty, because the records form too few independent groups", "yellow")
        )
    return Group(*lines)


def draw_check(figures: Json) -> RenderableType:
    parts: list[RenderableType] = [plain(f"{figures['verdict']}: {figures['reason']}", "bold")]
    if "accuracy" in figures:
        rows = (
            [
                name,
                interval(accuracy),
                interval(figures["gain_over_prior"].get(name)),
                interval(figures["probe_gain_over"].get(name)),
            ]
            for name, accuracy in figures["accuracy"].items()
        )
        tested = figures["tested"]
        method = (
            f"{figures['encoder']}, layer {figures['layer']}; "
            f"{figures['records_used']:,} of {figures['records']:,} records; "
            f"{figures['method']}: {tested['targets']:,} targets in {tested['groups']:,} groups; 95% intervals"
        )
        parts += [table(["system", "accuracy", "over prior", "probe's lead"], rows), plain(method)]
        if figures["windowed_texts"]:
            parts.append(plain(f"{figures['windowed_texts']} long text(s) were encoded in overlapping windows"))
    return Group(*parts)


def draw_study(figures: Json) -> RenderableType:
    def number(figure: Interval | None, digits: int = 1) -> str:
        return f"{figure['value']:.{digits}f}" if figure else "-"

    rows = [[f"({name})", "", "", interval(score), *[""] * 5] for name, score in figures["lookups"].items()]
    rows += [
        [
            *(
                row["encoder"].rpartition("/")[2],
                row["head"],
                row["layer"],
                interval(row["accuracy"]),
                f"{row['macro_f1']:.1f}",
            ),
            *(number(row["unseen_word_accuracy"]), number(row.get("selectivity")), number(row.get("gain_bits"), 2)),
            f"{row['mdl_kilobits']:.1f}" if "mdl_kilobits" in row else "-",
        ]
        for row in figures["results"]
    ]
    header = ["encoder", "head", "layer", "accuracy", "macro F1", "unseen", "selectivity", "gain, bits", "MDL, kbit"]
    notes = [
        f"{d['second']} minus {d['first']} ({d['head']}): {interval(d['second_minus_first'])}"
        for d in figures["differences"]
    ]
    notes.append(
        f"{figures['records_used']:,} of {figures['records']:,} records; {figures['test_groups']:,} test groups"
    )
    return Group(
        table(header, rows), *map(plain, notes), *(plain(f"warning: {w}", "yellow") for w in figures["warnings"])
    )


GAP_COLUMNS = ("part", "n", "complete path", "string location", "each stage", "rule: complete path")


def gap_rows(scores: Json) -> list[list[object]]:
    return [
        [part, row["count"], *map(interval, row["model"].values()), interval(row["rule"]["complete_path"])]
        for part, row in scores.items()
    ]
