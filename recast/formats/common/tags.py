"""Phrases from a tag on each word: IO, IOB1, IOB2, BIOES, BILOU and BMES."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from recast.annotation.sentence import Phrase

OUTSIDE = frozenset({"O", "_", "-", "*", ""})
PREFIXED_TAG = re.compile(r"([BIESLUM])[-_](\S+)")
UNTYPED = "entity"
_STARTS = ("B", "S", "U")
_ENDS = ("E", "L", "S", "U")


def _prefix_and_type(tag: str) -> tuple[str, str]:
    if tag in ("B", "I", "E", "S"):
        return tag, UNTYPED
    found = PREFIXED_TAG.fullmatch(tag)
    return (found[1], found[2]) if found else ("I", tag)


def _flat_phrases(tags: Sequence[str]) -> list[Phrase]:
    phrases: list[Phrase] = []
    is_open = False
    for index, tag in enumerate(tags):
        if tag in OUTSIDE:
            is_open = False
            continue
        prefix, label = _prefix_and_type(tag)
        if is_open and prefix not in _STARTS and phrases[-1].label == label:
            phrases[-1] = phrases[-1]._replace(end=index + 1)
        else:
            phrases.append(Phrase(index, index + 1, label))
        is_open = prefix not in _ENDS
    return phrases


def tagged_phrases(tags: Sequence[str]) -> list[Phrase]:
    """The phrases that the tags mark. A tag such as I-ORG|B-LOC marks nested ones, the outermost first."""
    levels = zip_longest(*(tag.strip().split("|") for tag in tags), fillvalue="O")
    return [phrase for level in levels for phrase in _flat_phrases(level)]
