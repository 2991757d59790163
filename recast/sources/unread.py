"""Warnings about the columns of a table that matter and that nothing reads."""

import re
from collections.abc import Collection, Iterator, Sequence

from recast.core.json_rows import Json
from recast.core.split_names import split_in
from recast.formats.common.cells import cell_text
from recast.formats.common.layouts import Layout, names_nli_label, plain, read_label
from recast.formats.plain_text import has_inline_marks, mostly

_TEXT_NAME = re.compile(
    r"(premise|hypothesis|sentence|sent|text|question|claim|evidence|context|query|passage|s)(pair|[0-9ab])?"
)
_SPLIT_NAMES = ("split", "partition", "subset", "set")
_LABEL_NAMES = ("label", "gold", "goldlabel")
_SENTENCE = re.compile(r"\w\S*( \S+){2,}[.?!][\"'”]?")


def _cells(rows: Sequence[Json], column: str) -> list[str]:
    return [cell_text(row.get(column)).strip() for row in rows]


def _is_further_text(column: str, cells: Sequence[str], *, by_content: bool) -> bool:
    if _TEXT_NAME.fullmatch(plain(column)):
        return mostly(" " in cell for cell in cells)
    return by_content and mostly(map(_SENTENCE.fullmatch, cells))


def _disagree(one: Sequence[str], other: Sequence[str]) -> bool:
    pairs = [(a, b) for a, b in zip(one, other) if names_nli_label(a) and names_nli_label(b)]
    return any(read_label(a, ()) != read_label(b, ()) for a, b in pairs)


def _column_caution(column: str, rows: Sequence[Json], layout: Layout, mapped: Collection[str]) -> str | None:
    """The warning that an unread column calls for, if any."""
    cells = _cells(rows, column)
    name = plain(column)
    read = layout.columns
    if "text" in read and "text" not in mapped and _is_further_text(column, cells, by_content=True):
        return (
            f"only {read['text']!r} is read, and not the text in {column!r}; for pairs, pass --column premise=NAME "
            f"--column hypothesis=NAME, and to mean one text, --column text={read['text']}"
        )
    if "premise" in read and "premise" not in mapped and _is_further_text(column, cells, by_content=False):
        return (
            f"the text in {column!r} is no part of the pairs, which are {read['premise']!r} and {read['hypothesis']!r}"
        )
    if name in _SPLIT_NAMES and "split" not in read and len(set(map(split_in, cells)) - {None}) > 1:
        return f"the column {column!r} names splits, which are not kept; to keep them, pass --column split={column}"
    if name in _LABEL_NAMES and "label" not in mapped and _disagree(cells, _cells(rows, read.get("label", ""))):
        return f"the labels are read from {read['label']!r}, and {column!r} differs; choose with --column label=NAME"
    return None


def table_cautions(
    rows: Sequence[Json], layout: Layout, mapped: Collection[str], used: Collection[str]
) -> Iterator[str]:
    """Yield the warnings that a table calls for.

    Args:
        rows: its first rows.
        layout: says which columns are read.
        mapped: the roles whose columns the user named.
        used: the columns that other options name.
    """
    known = set(map(plain, [*layout.columns.values(), *used]))
    for column, value in rows[0].items():
        if plain(column) not in known and not isinstance(value, dict) and "." not in column:
            caution = _column_caution(column, rows, layout, mapped)
            if caution:
                yield caution
    for column in (layout.columns[role] for role in ("text", "premise") if role in layout.columns):
        if mostly(map(has_inline_marks, _cells(rows, column))):
            yield f"the texts in {column!r} hold marks such as <e1> or [...], which are read as words; remove them"
