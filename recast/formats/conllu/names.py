"""Names in CoNLL-U, which has no place for them: as tags under a key of MISC, or in a column."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from urllib.parse import unquote

from recast.annotation.sentence import Phrase
from recast.core.errors import InputError
from recast.formats.common.tags import BLANK, USUAL_NAME_TYPE, TagColumn, is_tag, is_typed, phrases_of
from recast.formats.plain_text import mostly

MARKS_KEY = "Recast"  # Under this key of MISC, an export has the labels that no column holds.
_SPAN_MARK = re.compile(r"([^:]+):([0-9]{1,6})-([0-9]{1,6})")
_OF_NAMES = re.compile(r"(\w+:)?(ner?|names?|named_?entity|ent|entity)([_-]?(tags?|type|label))?", re.IGNORECASE)
_OF_OTHER_THINGS = re.compile(r"^id$|form|gloss|translit|chunk|mwe|sense", re.IGNORECASE)
_OF_GRAMMAR = ("LEMMA", "XPOS", "DEPREL", "DEPS", "Case", "PronType")  # Here LOC is a case, and PERS a pronoun.


def by_key(cells: Sequence[str], columns: Sequence[str]) -> dict[str, str]:
    """A line's values: under each key of its MISC and FEATS, and under its other columns' names, or their numbers."""
    values = {}
    for number, cell in enumerate(map(str.strip, cells)):
        column = columns[number] if number < len(columns) else str(number + 1)
        if column not in ("MISC", "FEATS"):
            values[column] = cell
            continue
        key = column
        for part in cell.split("|"):
            if "=" in part:
                key, _, value = part.partition("=")
                values[key] = value
            elif is_tag(part) and is_tag(values.get(key, "")):  # as in NER=I-ORG|B-LOC
                values[key] += f"|{part}"
            else:
                key = column
                values[key] = part
    return {key: value for key, value in values.items() if value not in BLANK or key == MARKS_KEY}


def _holds_names(key: str, values: Counter[str]) -> bool:
    if key == MARKS_KEY:
        return any(value in BLANK or _SPAN_MARK.match(value) for value in values if ">" not in value)
    if key == "Entity" and any("(" in value for value in values):  # These are CorefUD's mentions.
        return False
    if _OF_NAMES.fullmatch(key):
        return True
    if _OF_OTHER_THINGS.search(key):
        return False
    marks_phrases = "O" in values or any(map(is_typed, values))
    if marks_phrases and mostly(map(is_tag, values.elements())):
        return True
    return key not in _OF_GRAMMAR and mostly(map(USUAL_NAME_TYPE.search, values.elements()))


def key_of_names(lines: Iterable[Mapping[str, str]], named: str | None, where: object) -> str | None:
    """The key under which a file has its names, if it has any.

    Args:
        lines: the values of each of its words.
        named: the key that the user gave, if any.
        where: the file, for an error.
    """
    values: dict[str, Counter[str]] = defaultdict(Counter)
    for line in lines:
        for key, value in line.items():
            values[key][value] += 1
    if named:
        found = [key for key in values if key.lower() == named.lower()]
        if not found:
            raise InputError(
                f"{where}: no column, and no key of MISC, is called {named!r}; it has {', '.join(values)[:300]}"
            )
        return found[0]
    found = [key for key in values if _holds_names(key, values[key])]
    plainly = [key for key in found if _OF_NAMES.fullmatch(key)] or found
    if len(plainly) > 1:
        raise InputError(
            f"{where}: {' and '.join(plainly)} may each hold names; choose with --column tags={plainly[0]}"
        )
    return next(iter(plainly), None)


def read_names(key: str, cells: Sequence[tuple[str, str]], column: TagColumn) -> list[Phrase]:
    """One sentence's names.

    Args:
        key: under which they stand.
        cells: each word's place in the file, and its value. A word without one is outside every name.
        column: keeps the file's tags to one scheme.
    """
    if key != MARKS_KEY:
        return phrases_of(column.steps(tag, where) if tag else [] for where, tag in cells)
    names = []
    for start, (_, marks) in enumerate(cells):
        for mark in filter(None, map(_SPAN_MARK.fullmatch, marks.split(","))):
            end = min(len(cells), start + 1 + max(0, int(mark[3]) - int(mark[2])))
            names.append(Phrase(start, end, unquote(mark[1])))
    return names
