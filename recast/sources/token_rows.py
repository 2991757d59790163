"""Rows that hold a list of tokens and a list of tags, as the Hub's datasets of names do."""

import ast
import re
from collections.abc import Sequence

from recast.annotation.given import Given
from recast.annotation.records import Rejection
from recast.core.errors import InputError
from recast.formats.common.cells import cell_text, is_scalar
from recast.formats.common.escapes import unescaped
from recast.formats.common.tags import tagged_phrases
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


def _is_numbered(tags: Sequence[str]) -> bool:
    return bool(tags) and all(map(_NUMBER.fullmatch, tags))


def _named(tags: list[str], names: Sequence[str], where: str) -> list[str]:
    """The tags, with numbers replaced by their names."""
    if not _is_numbered(tags):
        return tags
    if unnamed := [tag for tag in tags if not 0 <= int(tag) < len(names)]:
        advice = "name them all in order, as in --label-names O,B-PER,I-PER"
        raise InputError(f"{where}: the tags are numbers, and nothing says what {unnamed[0]} means; {advice}")
    return [names[int(tag)] for tag in tags]


def given_tokens(
    tokens: object, name_tags: object, word_tags: object, *, label_names: Sequence[str], needs_names: bool, where: str
) -> Given | Rejection:
    """A row's annotation, or why it has none.

    Args:
        tokens, name_tags, word_tags: its cells of tokens, of tags such as B-PER, and of parts of speech.
        label_names: the tags that numbers stand for.
        needs_names: whether numbers without names are an error, and are not just passed over.
        where: its file and line.
    """
    forms = _items(tokens)
    if forms is None:
        return Rejection("not-text", "the tokens are not a list of strings")
    names = _items(name_tags)
    tags = _items(word_tags)
    if names is not None and _is_numbered(names) and not (label_names or needs_names):
        names = None
    if tags is not None and (_is_numbered(tags) or len(tags) != len(forms)):
        tags = None
    if names is not None and len(names) != len(forms):
        return Rejection("bad-tags", f"{len(names)} tags for {len(forms)} tokens")
    kept = [number for number, form in enumerate(forms) if form.strip()]
    names = names and _named([names[number] for number in kept], label_names, where)
    tags = tags and [" ".join(tags[number].split()) or "_" for number in kept]
    is_universal = bool(tags) and set(tags or ()) <= UNIVERSAL_TAGS | {"_"}
    return given_words(
        [unescaped(forms[number]) for number in kept],
        None if is_universal else tags,
        universal_tags=tags if is_universal else None,
        names=None if names is None else tagged_phrases(names),
    )
