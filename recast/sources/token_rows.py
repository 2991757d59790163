"""Rows that hold a list of tokens and a list of tags, as the Hub's datasets do, and rows that hold one word."""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext, suppress

from recast.annotation.given import Given, Layer
from recast.annotation.records import Rejection
from recast.core.errors import InputError
from recast.formats.bio.rows import WordRow
from recast.formats.common.cells import cell_text, is_scalar
from recast.formats.common.escapes import unescaped
from recast.formats.common.layouts import LaidOut
from recast.formats.common.tags import TagColumn, tagged_phrases
from recast.formats.common.words import UNIVERSAL_TAGS, given_words

_NUMBER = re.compile(r"-?[0-9]{1,6}")
_QUOTED_ITEM = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")


def _items(value: object) -> list[str] | None:
    """The items of a list, or None if the value is no list of plain values.

    In a cell of CSV, a list is written as Python or numpy prints it, or as items between spaces.
    """
    if isinstance(value, list):
        return list(map(cell_text, value)) if all(map(is_scalar, value)) else None
    if not isinstance(value, str):
        return None
    if re.fullmatch(r"\[[\s\d,-]*\]", value.strip()):
        return _NUMBER.findall(value)
    if re.fullmatch(r"""\[\s*['"].*['"]\s*\]""", value.strip(), re.DOTALL):
        try:
            return [ast.literal_eval(item) for item in _QUOTED_ITEM.findall(value)]
        except (SyntaxError, ValueError):
            return None
    return value.split()


def _parts_of_speech(tags: list[str], label_names: Sequence[str], wanted: Layer | None, where: str) -> list[str] | None:
    """The tags, with numbers replaced by their names. A task that does not take them can do without."""
    if not all(map(_NUMBER.fullmatch, tags)):
        return [" ".join(tag.split()) or "_" for tag in tags]
    if wanted != "tags":
        return None
    for tag in (tag for tag in tags if not 0 <= int(tag) < len(label_names)):
        advice = "name them all in order with --label-names"
        raise InputError(f"{where}: the parts of speech are numbers, and nothing says what {tag} means; {advice}")
    return [label_names[int(tag)] for tag in tags]


def given_tokens(
    tokens: object,
    name_tags: object,
    word_tags: object,
    *,
    column: TagColumn,
    label_names: Sequence[str],
    wanted: Layer | None,
    where: str,
) -> Given | Rejection:
    """A row's annotation, or why it has none.

    Args:
        tokens, name_tags, word_tags: its cells of tokens, of tags such as B-PER, and of parts of speech.
        column: keeps the table's tags of names to one scheme.
        label_names: the parts of speech that numbers stand for.
        wanted: the layer that the task takes. Only there is a tag that cannot be read an error.
        where: its file and line.
    """
    forms = _items(tokens)
    if forms is None:
        return Rejection("not-text", "the tokens are not a list of strings")
    kept = [number for number, form in enumerate(forms) if form.strip()]
    layers: dict[Layer, list[str]] = {}
    cells: dict[Layer, object] = {"names": name_tags, "tags": word_tags}
    for layer, cell in cells.items():
        items = _items(cell)
        if items is not None and len(items) == len(forms):
            layers[layer] = [items[number] for number in kept]
        elif layer == wanted and cell is not None:
            found = "no list of plain" if items is None else len(items)
            return Rejection("bad-tags", f"{found} tags for {len(forms)} tokens")
    names = None
    with nullcontext() if wanted == "names" else suppress(InputError):
        names = tagged_phrases(layers["names"], where, column) if "names" in layers else None
    tags = _parts_of_speech(layers["tags"], label_names, wanted, where) if "tags" in layers else None
    is_universal = bool(tags) and set(tags or ()) <= UNIVERSAL_TAGS | {"_"}
    return given_words(
        [unescaped(forms[number]) for number in kept],
        None if is_universal else tags,
        universal_tags=tags if is_universal else None,
        names=names,
    )


def word_rows(rows: Iterable[LaidOut], where: str) -> Iterator[WordRow]:
    """A table with a word on each row, as the lines of such a file. A gap in the rows' numbers was a blank line."""
    header: list[str] = []
    last = 0
    for number, row, _ in rows:
        if not header:
            header = list(row)
            yield WordRow(0, header)
        elif number > last + 1:
            yield WordRow(number - 1, [])
        if not all(map(is_scalar, row.values())):
            raise InputError(f"{where}:{number}: a cell holds a list; name such columns as tokens and ner_tags")
        yield WordRow(number, [cell_text(row.get(column)).strip() for column in header])
        last = number
