"""Mentions of entities, from the brackets of CoNLL-2012's last column and of CorefUD's `Entity`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from recast.annotation.sentence import Phrase

COREFERENCE_CELL = re.compile(r"(\|?(\(\d+\)?|\d+\)))+")
_BRACKET = re.compile(r"(\(?)([^()|]+)(\)?)")
_ID_FIELDS = ("eid", "GRP")
_TYPE_FIELDS = ("etype", "entity")


@dataclass
class Mentions:
    """One sentence's mentions, which count its words.

    chains: labelled by the entity that they mention.
    typed: labelled by that entity's type, where the file gives one.
    unread: how many are in several parts, cover no word, or do not end in this sentence.
    """

    chains: list[Phrase] = field(default_factory=list)
    typed: list[Phrase] = field(default_factory=list)
    unread: int = 0


def has_types(fields: Sequence[str]) -> bool:
    """Whether a file whose `global.Entity` names these fields gives each entity a type."""
    return any(name in fields for name in _TYPE_FIELDS)


def _entity_and_type(content: str, fields: Sequence[str]) -> tuple[str, str]:
    values = content.split("-")
    if len(values) == 1:  # A closing bracket may give the id alone.
        return content, ""
    named = dict(zip(fields, values))
    entity = next((named[name] for name in _ID_FIELDS if name in named), values[0])
    return entity, next((named[name] for name in _TYPE_FIELDS if name in named), "")


def read_mentions(cells: Iterable[tuple[str, bool]], fields: Sequence[str] = ()) -> Mentions:
    """Read a sentence's mentions from each line's brackets, and whether that line is a word.

    `fields` names the parts of an opening bracket, which hyphens divide.
    """
    found = Mentions()
    opened: dict[str, list[tuple[int, str]]] = defaultdict(list)
    words = 0
    for cell, is_word in cells:
        start = words
        words += is_word
        for opens, content, closes in _BRACKET.findall(cell):
            entity, kind = _entity_and_type(content, fields)
            if opens:
                opened[entity].append((start, kind))
            if closes and opened[entity]:
                first, kind = opened[entity].pop()
                _add(found, Phrase(first, words, entity), kind)
    found.unread += sum(map(len, opened.values()))
    return found


def _add(found: Mentions, mention: Phrase, kind: str) -> None:
    if "[" in mention.label:  # As in e5[1/2], the first of two parts.
        found.unread += "[1/" in mention.label
    elif mention.start == mention.end:
        found.unread += 1
    else:
        found.chains.append(mention)
        if kind:
            found.typed.append(mention._replace(label=kind))
