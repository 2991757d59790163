"""Recognising a table by its columns, and reading its labels."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import product
from pathlib import Path

from recast.core.errors import InputError, unknown_name
from recast.core.examples import CONTRADICTION, ENTAILMENT, NEUTRAL, NOT_ENTAILED
from recast.core.records import Json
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
    text_roles = own.keys() & {"text", "premise", "hypothesis"}

    def first_present(names: Iterable[str]) -> str | None:
        free = (present[plain(name)] for name in names if plain(name) in present)
        return next((column for column in free if column not in own.values()), None)

    def fits(known: Json, *, by_mapping: bool) -> bool:
        filled = {plain(name) for role in own for name in known["columns"].get(role, ())} if by_mapping else own.keys()
        return (
            all(plain(need) in present or plain(need) in filled for need in known["needs"])
            and text_roles <= known["columns"].keys()
        )

    layouts = _known_layouts()
    for by_mapping, (name, known) in product((False, True), layouts.items()):
        if fits(known, by_mapping=by_mapping):
            options = {role: [role] for role in ("pronoun", "answer", "candidates", "group")} | known["columns"]
            if "premise" in options:
                options["label"] = [
                    *options["label"],
                    *(c for other in layouts.values() for c in other["columns"].get("label", ())),
                ]
            found = {role: column for role, names in options.items() if (column := first_present(names))} | own
            sure = all(plain(column) in present for column in (*known["needs"], *known.get("sure", ())))
            if "text" in found or {"premise", "hypothesis"} <= found.keys():
                credit, licence = (known.get(key) if sure else None for key in ("credit", "licence"))
                return Layout(name, found, credit, licence, known.get("bare_quotes", False))
    return None


class Unrecognised(InputError):
    """No layout fits. The reader adds the cure, which depends on whether the task takes pairs."""


def unrecognised(where: str, header: Iterable[str], mapped: Mapping[str, str]) -> InputError:
    columns = [str(column)[:30] for column in header]
    missing = [column for column in mapped.values() if plain(column) not in map(plain, columns)]
    if missing:
        return InputError(f"{where}: no column {missing[0]!r} among {columns[:20]}")
    if any(len(column.split()) > 3 or names_nli_label(column) for column in columns):
        return InputError(
            f"{where}: the table has no header; add a first row that names its columns, "
            "such as premise, hypothesis, label"
        )
    return Unrecognised(f"{where}: no column 'text', nor 'premise' and 'hypothesis', among {columns[:20]}")


def read_label(value: str, names: Sequence[str]) -> str | None:
    """An NLI label in our spelling, another label as it stands, or None where the row has none."""
    value = value.strip()
    if re.fullmatch(r"|-|-1(\.0)?", value):
        return None
    if (number := re.fullmatch(r"([0-9]{1,6})(\.0)?", value)) and int(number[1]) < len(names):
        value = names[int(number[1])]
    return LABEL_OF_SPELLING.get(plain(value), value)


def names_nli_label(value: object) -> bool:
    """Spelt out, so not "yes" or "e", which could be anything."""
    return isinstance(value, str) and len(value) > len("false") and plain(value) in LABEL_OF_SPELLING


def letter_n(labels: Iterable[str]) -> str | None:
    """What a table with these labels means by "n": neutral beside e or c, and no beside y."""
    seen = set(map(plain, labels))
    return None if bool(seen & {"e", "c"}) == ("y" in seen) else NOT_ENTAILED if "y" in seen else NEUTRAL
