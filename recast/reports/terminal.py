"""Records and tables as things that a rich console can print. Corpus text never acts as markup or escape codes."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text
from rich.tree import Tree

from recast.annotation.records import Record
from recast.annotation.targets import Target
from recast.core.json_rows import Json
from recast.core.text import listed_counts, printable
from recast.dataset.manifest import Manifest
from recast.dataset.origins import rows_text
from recast.reports.table import ResultTable
from recast.schemas.task_schema import TaskSchema
from recast.tasks.abilities import Drawing

_COLOURS = ("cyan", "magenta", "green", "yellow", "blue", "red")


def plain(value: object, style: str = "") -> Text:
    """Any value as text that a terminal only shows."""
    return Text(printable(value), style)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    """A table of plain cells."""
    drawn = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for title in header:
        drawn.add_column(plain(title), overflow="fold")
    for row in rows:
        drawn.add_row(*map(plain, row))
    return drawn


def _marked(words: list[str], label: str | None, schema: TaskSchema, drawing: Drawing) -> Text:
    """Words that have one label: each with the label's sign, or in brackets with its name."""
    if not label or (label in drawing.background and label not in drawing.symbols):
        return plain(" ".join(words))
    colour = _COLOURS[list(schema.labels).index(label) % len(_COLOURS)]
    if label in drawing.symbols:
        return plain(" ".join(word + drawing.symbols[label] for word in words), colour)
    return plain(f"[{' '.join(words)}]{label}", colour)


def _sentence_lines(record: Record, schema: TaskSchema, drawing: Drawing) -> Iterator[Text]:
    """A line for each side of the record. The labels of a vertex task are marked in it."""
    targets = record.targets if schema.kind == "vertex" else []
    label_of = {index: target.label for target in targets for index in range(*target.span1)}
    tokens = record.tokens
    boundary = record.boundary or len(tokens)
    for side in filter(None, (range(boundary), range(boundary, len(tokens)))):
        runs = groupby(side, key=label_of.get)
        yield Text(" ").join(_marked([tokens[index] for index in run], label, schema, drawing) for label, run in runs)


def _path_tree(node: Json) -> Tree:
    title = f"{node['cat']}  {node.get('action') or node['words']}"
    drawn = Tree(plain(title, "bold cyan" if "action" in node or "gap" in node else ""))
    drawn.children = [_path_tree(child) for child in node.get("children", ())]
    return drawn


def _is_mirror(target: Target, schema: TaskSchema) -> bool:
    """Of an edge and its inverse, only the one that points right is shown."""
    return bool(schema.labels[target.label].inverse and target.span2 and target.span2 < target.span1)


def _target_table(record: Record, schema: TaskSchema, drawing: Drawing, *, explain: bool) -> Table:
    header = ["span1", "span2", "label"] if schema.kind == "edge" else ["word", "label"]
    tokens = record.tokens
    rows = []
    for target in record.targets:
        if not _is_mirror(target, schema):
            words = [" ".join(tokens[start:end]) for start, end in target.spans]
            rule = [target.rule] if explain else []
            gloss = drawing.gloss(target) if explain and drawing.gloss else None
            rows.append([*words, f"{target.label}: {gloss}" if gloss else target.label, *rule])
    return table([*header, "rule"] if explain else header, rows)


def draw_record(record: Record, schema: TaskSchema, drawing: Drawing, *, explain: bool) -> RenderableType:
    """A record's text and targets.

    Args:
        record: the one to draw.
        schema: that of its task.
        drawing: how that task shows its labels.
        explain: also show each target's rule, and the task's trees and notes.
    """
    parts: list[RenderableType] = [*_sentence_lines(record, schema, drawing)]
    if schema.kind == "edge" or explain:
        parts += ["", _target_table(record, schema, drawing, explain=explain)]
    if explain and drawing.trees:
        parts += map(_path_tree, drawing.trees(record))
    if explain:
        parts += [plain(f"{key}: {record.info[key]}") for key in drawing.notes if key in record.info]
    if record.flags:
        parts.append(plain(f"doubtful: {', '.join(record.flags)}", "yellow"))
    return Group(*parts)


def draw_summary(manifest: Json, path: object) -> RenderableType:
    """A dataset's counts, from its manifest."""
    counts = manifest["counts"]
    rows = rows_text(Manifest.model_validate(manifest))
    totals = f"{counts['records']:,} records and {counts['rejected']:,} rejections from {rows}"
    tallies = [(key.replace("_", " "), tally) for key, tally in counts.items() if isinstance(tally, dict)]
    tallies.append(("changed", manifest.get("imported", {})))
    if counts["reviewed"]:
        tallies.append(("corrections", {"applied": counts["reviewed"]}))
    lines = [plain(f"{path}: {totals}", "bold")]
    lines += [plain(f"  {title}: {listed_counts(tally)}") for title, tally in tallies if tally]
    if not all(counts["splits"].values()):
        lines.append(
            plain("  warning: a split is empty, because the records form too few independent groups", "yellow")
        )
    return Group(*lines)


def draw_table(result: ResultTable) -> RenderableType:
    """A table, with its caption and its notes below it."""
    return Group(table(result.header, result.rows), plain(result.caption), *map(plain, result.notes), "")
