"""Refusing a source whose texts are plainly none, or whose annotation would be taken for absent."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice

from recast.annotation.examples import Example
from recast.annotation.given import Layer
from recast.core.errors import InputError
from recast.core.json_rows import Json
from recast.formats import formats_for, load_format
from recast.formats.common.format import Format, Use
from recast.formats.common.input_file import InputFile
from recast.formats.common.layouts import Layout, plain
from recast.formats.common.tags import USUAL_NAME_TYPE, is_tag, is_typed
from recast.formats.common.tools.texts import Log
from recast.formats.plain_text import ATTACHED_TAG, is_address, mostly
from recast.sources.tools.finding import tool_files

_SAMPLE = 50  # texts
_LEAST_WORDS = 4  # for a prefix on each to be no accident
_SENTENCE_ID = re.compile(r"sent(ence)?[\s:#_-]*\d+", re.IGNORECASE)
_PREFIX = re.compile(r"[^\W\d][\w-]{0,11}[:|]+(?=[^\s/])")
_WORD_AND_TAG = re.compile(r"\S+(\s+\S+)?")
_ENDS_IN_TAG = re.compile(r"\s([BI]-\w+|\(\w+\*\)?)$")
# An object with an offset, or a list of two offsets and a label, as Python or JSON prints them.
_PRINTED_SPAN = re.compile(r"""['"]\w{0,9}(start|begin)\w{0,9}['"]: ?['"]?\d|[\[(]\d+, ?\d+, ?['"]""", re.IGNORECASE)
# For a layer: what a table's column of it may be called, and the role under which such a column can be read.
_COLUMN_OF_LAYER = {
    "names": (
        r"ne|\w*ner(tag|label|id)s?|ner\w*|ents|entit\w+|spans|targets|annotations?|mentions?|tags|labels?",
        "ner_tags",
    ),
    "tags": (r"[ux]?pos(tags?)?|tags", "pos_tags"),
    "dependencies": (r"heads?|deprels?", ""),
    "features": (r"feats|morph\w*", ""),
    "roles": (r"srl\w*|roles", ""),
}


def _why_no_texts(examples: Sequence[Example]) -> str | None:
    """What some examples have in the place of texts, and what to do about it."""
    texts = [example.texts[0].strip() for example in examples]
    words = " ".join(texts).split()
    prefix = _PREFIX.match(words[0]) if len(words) >= _LEAST_WORDS else None
    if mostly(map(is_address, texts)) and not examples[0].given:
        return "each is only a file's address; give those files, or name the text's column with --column text=NAME"
    if mostly(map(_SENTENCE_ID.fullmatch, texts)):
        return "each only numbers a sentence; name the columns, as in --column word=NAME --column sentence=NAME"
    if prefix and all(word.startswith(prefix[0]) for word in words):
        return f"every word has the prefix {prefix[0]!r}; remove it"
    if len(words) >= _LEAST_WORDS and mostly(map(ATTACHED_TAG.fullmatch, words)):
        return "the words have tags attached; remove them, or put each word on a line, with a tab before its tag"
    if mostly(map(_WORD_AND_TAG.fullmatch, texts)) and any(_ENDS_IN_TAG.search(text) for text in texts):
        return "each is one word, and some have tags; give every word a tag such as B-PER or O, after a tab"
    return None


def real_texts(examples: Iterable[Example]) -> Iterator[Example]:
    """The examples of one source, unless its first texts are plainly none."""
    stream = iter(examples)
    first = list(islice(stream, _SAMPLE))
    filled = [example for example in first if example.texts[0].strip()]
    if why := _why_no_texts(filled):
        raise InputError(f"{filled[0].source}: its texts, such as {filled[0].texts[0].strip()[:80]!r}, are none: {why}")
    return chain(first, stream)


def named_source_format(name: str) -> Format:
    """The format of sources that the user named."""
    if any(tool.name == name for tool in formats_for(Use.TOOL)):
        raise InputError(f"{name} is an annotation tool, whose files `recast import` reads")
    return load_format(name, Use.SOURCE)


def refuse_tools_file(file: InputFile) -> None:
    """Refuse a tool's file if it holds no bare text, or if the parser's guesses would replace its labels."""
    for found in tool_files([file.path], file.encoding):
        problem = f"{found.path}: holds annotations from {found.tool.name}, which `recast import` reads"
        if found.tool.one_text_a_file and found.path == file.path:
            raise InputError(problem)
        texts = islice(
            found.tool.read_texts(InputFile(found.path, file.encoding), Log()), _SAMPLE if file.wanted else 0
        )
        if any(text.relations if file.wanted in ("dependencies", "roles") else text.spans for text in texts):
            bare = "plain-text" if found.tool.text_suffix else "json"
            raise InputError(f"{problem}; to label only the bare texts with the parser, pass --format {bare}")


def _is_list(cell: object) -> bool:
    if isinstance(cell, str):
        return bool(re.match(r"\s*[\[{]\s*[^\s\]}]", cell))
    return isinstance(cell, list | dict) and bool(cell)


def _are_tags(cell: object) -> bool:
    items = cell.split() if isinstance(cell, str) else cell
    if not isinstance(items, list):
        return False
    return any(is_typed(str(item)) for item in items) and mostly(is_tag(str(item)) for item in items) and len(items) > 1


def _holds_names(column: str, cells: Sequence[object], header: Collection[str]) -> bool:
    """Whether a column has tags, spans with offsets, or the types or offsets of a name on each row."""
    if any(map(_are_tags, cells)):
        return True
    lists = [str(cell) for cell in cells if _is_list(cell)]
    if any(_PRINTED_SPAN.search(cell) or USUAL_NAME_TYPE.search(cell) for cell in lists):
        return True
    name = plain(column)
    is_a_start = bool(re.fullmatch(r"(span|char|entity)?start(char|offset)?", name))
    has_offsets = is_a_start and name.replace("start", "end") in header and not {"label", "type"}.isdisjoint(header)
    return has_offsets or mostly(USUAL_NAME_TYPE.fullmatch(str(cell)) for cell in cells)


def unread_layer(rows: Sequence[Json], layout: Layout, wanted: Layer | None) -> str | None:
    """What to say if a column that nothing reads seems to hold the layer that the task takes.

    Args:
        rows: a table's first.
        layout: says which columns are read.
        wanted: that layer.
    """
    names, role = _COLUMN_OF_LAYER.get(wanted or "", ("", ""))
    if not names or role in layout.columns:
        return None
    columns = dict.fromkeys(chain.from_iterable(rows))
    header = set(map(plain, columns))
    for column in columns:
        cells = [row.get(column) for row in rows]
        is_named = re.fullmatch(names, plain(column)) and any(map(_is_list, cells))
        if is_named or (wanted == "names" and _holds_names(column, cells, header)):
            how = f"for a tag on each word, pass --column tokens=NAME --column {role}={column}; " if role else ""
            how = how if any(_is_list(cell) or _are_tags(cell) for cell in cells) else ""
            return (
                f"the column {column!r} seems to hold {wanted}, which the parser's guesses would replace; {how}"
                "`recast import` reads records and tools' files; to pass over it, name the text with --column text=NAME"
            )
    return None
