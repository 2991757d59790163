"""Recognising a table by its columns, and reading its labels."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path

from recast.core.errors import InputError, unknown_name
from recast.core.examples import CONTRADICTION, ENTAILMENT, NEUTRAL, NOT_ENTAILED
from recast.storage.reading import read_settings

ROLES = ("id", "text", "premise", "hypothesis", "label", "pronoun", "answer", "candidates", "group", "split")
_SPELLINGS = {
    ENTAILMENT: "entailment entailed entails entail e true yes y",
    CONTRADICTION: "contradiction contradictory contradicts contradict contradicted c",
    NEUTRAL: "neutral",
    NOT_ENTAILED: "notentailed notentailment nonentailment nonentailed noentailment false no",
}
LABEL_OF_SPELLING = {spelling: label for label, spellings in _SPELLINGS.items() for spelling in spellings.split()}


@dataclass(frozen=True)
class Layout:
    name: str
    columns: Mapping[str, str] = field(default_factory=dict)  # role -> column, as the file spells it
    credit: str | None = None
    licence: str | None = None
    bare_quotes: bool = False


@lru_cache(maxsize=1024)
def plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


@cache
def _known_layouts() -> dict[str, dict]:
    return read_settings(Path(__file__).with_name("layouts.toml"))


def recognise(header: Iterable[str], mapped: Mapping[str, str]) -> Layout | None:
    """The layout of a table with these columns, once the user's own `mapped` roles are counted in."""
    present = {plain(column): column for column in header}
    for role in mapped:
        if role not in ROLES:
            raise unknown_name("column role", role, ROLES)
    if any(plain(column) not in present for column in mapped.values()):
        return None
    own = {role: present[plain(column)] for role, column in mapped.items()}
    present |= own
    for name, known in _known_layouts().items():
        text_roles = own.keys() & {"text", "premise", "hypothesis"}
        if all(plain(need) in present for need in known["needs"]) and text_roles <= known["columns"].keys():
            options = {role: [role] for role in ("pronoun", "answer", "candidates", "group")} | known["columns"]
            found = {role: present[plain(c)] for role, cs in options.items() for c in cs[::-1] if plain(c) in present}
            return Layout(name, found | own, known.get("credit"), known.get("licence"), known.get("bare_quotes", False))
    return None


def unrecognised(where: str, header: Iterable[str], mapped: Mapping[str, str]) -> InputError:
    columns = [str(column)[:30] for column in header]
    missing = [column for column in mapped.values() if plain(column) not in map(plain, columns)]
    wanted = repr(missing[0]) if missing else "'text', nor 'premise' and 'hypothesis',"
    return InputError(f"{where}: no column {wanted} among {columns[:20]}; name yours with --column text=NAME")


def read_label(value: str, names: Sequence[str]) -> str | None:
    """An NLI label in our spelling, another label as it stands, or None where the row has none."""
    value = value.strip()
    if re.fullmatch(r"|-|-1(\.0)?", value):
        return None
    if (number := re.fullmatch(r"([0-9]{1,6})(\.0)?", value)) and int(number[1]) < len(names):
        value = names[int(number[1])]
    return LABEL_OF_SPELLING.get(plain(value), value)
