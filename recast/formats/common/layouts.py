"""Recognising a table by its columns, and reading its labels."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import chain, product
from pathlib import Path

from recast.annotation.examples import CONTRADICTION, ENTAILMENT, NEUTRAL, NOT_ENTAILED
from recast.core.errors import InputError, unknown_name
from recast.core.json_rows import Json, Row
from recast.formats.common.cells import plain_row
from recast.storage.reading import read_settings

# What a column can be for.
ROLES = (
    "id", "text", "premise", "hypothesis", "label", "pronoun", "answer", "candidates", "group", "split",
    "tokens", "ner_tags", "pos_tags", "pronoun_offset", "pronoun_index", "answer_offset", "answer_index",
    "word", "tags", "sentence", "pos",
)  # fmt: skip
_MOST_WORDS_IN_NAME = 3  # A longer cell in the first row is a sentence, and no column's name.
_TEXT_ROLES = frozenset({"text", "premise", "hypothesis", "tokens", "ner_tags", "word"})
_SPELLINGS = {
    ENTAILMENT: "entailment entailed entails entail e true yes y supports supported",
    CONTRADICTION: "contradiction contradictory contradicts contradict contradicted c refutes refuted",
    NEUTRAL: "neutral notenoughinfo notenoughinformation nei notmentioned",
    NOT_ENTAILED: "notentailed notentailment nonentailment nonentailed noentailment false no",
}
LABEL_OF_SPELLING: dict[str, str] = {}
for _label, _spellings in _SPELLINGS.items():
    LABEL_OF_SPELLING |= dict.fromkeys(_spellings.split(), _label)


@dataclass(frozen=True)
class Layout:
    """A known kind of table, and which of a file's columns fill its roles.

    Attributes:
        columns: for each role, the column's name as the file spells it.
        credit, licence: those of the corpus, if the columns leave no doubt about which it is.
        bare_quotes: the corpus does not quote its cells, so a quotation mark is part of the text.
    """

    name: str
    columns: Mapping[str, str] = field(default_factory=dict)
    credit: str | None = None
    licence: str | None = None
    bare_quotes: bool = False


LaidOut = tuple[int, Json, Layout]  # a row's number, its cells, and the layout of its columns


@lru_cache(maxsize=1024)
def plain(name: str) -> str:
    """A name in lower case with only its letters and digits, so that Gold_Label and gold-label compare equal."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


@cache
def _known_layouts() -> dict[str, dict]:
    return read_settings(Path(__file__).with_name("layouts.toml"))


def _check_mapping(mapped: Mapping[str, str]) -> None:
    for role in mapped:
        if role not in ROLES:
            raise unknown_name("column role", role, ROLES)
    if "text" in mapped and mapped.keys() & {"premise", "hypothesis"}:
        raise InputError("--column names both a text and a part of a pair; name text, or premise and hypothesis")


def _fits(known: Json, present: Mapping[str, str], chosen: Mapping[str, str], *, with_stand_ins: bool) -> bool:
    """Whether a table has the columns that a layout needs, and none that rule the layout out.

    With `with_stand_ins`, a role that the user has mapped counts as every column that the layout knows for it.
    """
    if with_stand_ins:
        columns = chain.from_iterable(known["columns"].get(role, ()) for role in chosen)
        supplied = set(map(plain, columns))
    else:
        supplied = set(chosen)
    has_needs = all(plain(need) in present or plain(need) in supplied for need in known["needs"])
    has_too_much = any(plain(column) in present for column in known.get("lacks", ()))
    return has_needs and not has_too_much and chosen.keys() & _TEXT_ROLES <= known["columns"].keys()


def recognise(header: Iterable[str], mapped: Mapping[str, str]) -> Layout | None:
    """The layout of a table with these columns, once the user's own `mapped` roles are counted in."""
    _check_mapping(mapped)
    present = {plain(column): column for column in header}
    if any(plain(column) not in present for column in mapped.values()):
        return None
    chosen = {role: present[plain(column)] for role, column in mapped.items()}
    # A mapped column stands in for one that a layout needs only if no layout fits without that.
    for with_stand_ins, (name, known) in product((False, True), _known_layouts().items()):
        if not _fits(known, present, chosen, with_stand_ins=with_stand_ins):
            continue
        found = _filled_roles(known, present, chosen)
        if found.keys() & {"text", "tokens", "word"} or {"premise", "hypothesis"} <= found.keys():
            is_that_corpus = all(plain(column) in present for column in (*known["needs"], *known.get("sure", ())))
            terms = known if is_that_corpus else {}
            return Layout(name, found, terms.get("credit"), terms.get("licence"), known.get("bare_quotes", False))
    return None


def _filled_roles(known: Json, present: Mapping[str, str], chosen: Mapping[str, str]) -> dict[str, str]:
    """For each role, the user's column, or else the first that the layout knows for it."""
    names = {role: [role] for role in ("pronoun", "answer", "candidates", "group")} | known["columns"]
    if "premise" in names:
        for layout in _known_layouts().values():  # Any corpus's name for its labels will do.
            names["label"] = [*names["label"], *layout["columns"].get("label", ())]
    found = {}
    for role, options in names.items():
        columns = (present[plain(name)] for name in options if plain(name) in present)
        if free := [column for column in columns if column not in chosen.values()]:
            found[role] = free[0]
    return found | dict(chosen)


class Unrecognised(InputError):
    """No layout fits. The reader adds the advice, which depends on the task."""


def unrecognised(where: str, header: Iterable[str], mapped: Mapping[str, str]) -> InputError:
    """The error for a table whose columns fit no layout, which names the likeliest cause.

    Args:
        where: the table's file and line.
        header: its columns.
        mapped: the column that the user named for each role.
    """
    columns = [str(column)[:30] for column in header]
    missing = [column for column in mapped.values() if plain(column) not in map(plain, columns)]
    if missing:
        return InputError(f"{where}: no column {missing[0]!r} among {columns[:20]}")
    if any(len(column.split()) > _MOST_WORDS_IN_NAME or names_nli_label(column) for column in columns):
        return InputError(f"{where}: the table has no header; add a first row that names its columns")
    return Unrecognised(f"{where}: none of the columns {columns[:20]} is known to hold the text")


def with_layouts(rows: Iterable[Row], where: str, mapped: Mapping[str, str], encoding: str) -> Iterator[LaidOut]:
    """Yield each row with its layout.

    Args:
        rows: they carry their own column names, which may differ from one to the next.
        where: the table's name, for an error.
        mapped: the column that the user named for each role.
        encoding: of any cells that are bytes.
    """
    columns = None
    layout = None
    for number, given in rows:
        row = plain_row(given, encoding)
        if row.keys() != columns:
            columns = row.keys()
            layout = recognise(row, mapped) or layout
        if layout is None:
            raise unrecognised(f"{where}:{number}", row, mapped)
        yield number, row, layout


def read_label(value: str, names: Sequence[str]) -> str | None:
    """An NLI label in our spelling, another label as it stands, or None where the row has none."""
    value = value.strip()
    if re.fullmatch(r"|-|-1(\.0)?", value):
        return None
    number = re.fullmatch(r"([0-9]{1,6})(\.0)?", value)
    if number and int(number[1]) < len(names):
        value = names[int(number[1])]
    return LABEL_OF_SPELLING.get(plain(value), value)


def names_nli_label(value: object) -> bool:
    """Whether a value is an NLI label that is spelt out. "yes" or "e" could be anything, and does not count."""
    return isinstance(value, str) and len(value) > len("false") and plain(value) in LABEL_OF_SPELLING


def letter_n(labels: Iterable[str]) -> str | None:
    """What a table with these labels means by "n": neutral beside e or c, and no beside y."""
    seen = set(map(plain, labels))
    is_three_way = bool(seen & {"e", "c"})
    is_yes_or_no = "y" in seen
    if is_three_way == is_yes_or_no:
        return None
    return NEUTRAL if is_three_way else NOT_ENTAILED
