"""Templates such as "{S:subtree} {E:clause, Tense=V.Tense}.", which are filled from the words of a match."""

import re
from functools import lru_cache
from typing import NamedTuple

from recast.core.errors import InputError, unknown_name
from recast.rewriting.phrases import EXTENTS

_SLOT = re.compile(r"\{([^{}]*)\}")
_FEATURE = re.compile(r"([A-Z]\w*)=([\w$.]+)")


class Slot(NamedTuple):
    """A place in a template: the name of a word, how much to take with it, and features to give its head."""

    name: str
    extent: str
    features: dict[str, str]


def names_in(features: dict[str, str]) -> list[str]:
    """The words that some features are copied from, as V is in Tense=V.Tense."""
    return [value.partition(".")[0] for value in features.values() if "." in value]


def read_slot(text: str) -> Slot:
    """What stands between the braces of a slot. Raises InputError."""
    name, *parts = (part.strip() for part in re.split("[:,]", text))
    extent = "word"
    features = {}
    for part in parts:
        if found := _FEATURE.fullmatch(part.replace(" ", "")):
            features[found[1]] = found[2]
        elif part in EXTENTS:
            extent = part
        else:
            raise unknown_name(f"part of {{{text}}},", part, [*EXTENTS, "or a feature such as Number=Plur"])
    return Slot(name, extent, features)


@lru_cache(maxsize=1000)
def read_template(template: str) -> tuple[str | Slot, ...]:
    """A template's own words and its slots, in order. Raises InputError."""
    parts = _SLOT.split(template)
    if any("{" in text or "}" in text for text in parts):
        raise InputError(f"the template {template!r} has a brace without its partner")
    return tuple(
        read_slot(text) if number % 2 else text for number, text in enumerate(parts) if number % 2 or text.strip()
    )


def template_names(template: str) -> list[str]:
    """The words that a template names."""
    slots = (part for part in read_template(template) if isinstance(part, Slot))
    return [name for slot in slots for name in (slot.name, *names_in(slot.features))]
