"""Semantic roles in columns: a column for each predicate, or a list of heads and spans."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

from recast.annotation.sentence import UNKNOWN_HEAD, Phrase, Role
from recast.formats.common.columns.blocks import EMPTY
from recast.formats.common.words import Rows

RULE = "propbank"
_SENSE = re.compile(r"\S+\.(\d\d|[A-Za-z]{2})")
_LABEL = r"(?:[RC]-)?A(?:RG)?[0-6AM](?:-[A-Za-z]+)*"
_PLACE = r"[0-9]{1,6}"
_ROLE_COLUMN_NAME = re.compile(r"ROLE|ARG|SRL|APRED")
# The ways in which a cell of CoNLL-U Plus gives roles, as in A0:2|A1:5, A0:1-2, 3:A0, (A0* and A0.
_SHAPES = {
    "heads": re.compile(rf"([^|:]+:{_PLACE}(\||$))+"),
    "spans": re.compile(rf"([^|:]+:{_PLACE}(-{_PLACE})?(\||$))+"),
    "predicates": re.compile(rf"({_PLACE}:[^|:]+(\||$))+"),
    "brackets": re.compile(r"(\([^()*]+)*\*\)*"),
    "labels": re.compile(r"[\w|-]+"),
}
# Columns of Universal Propositions 1, which has two layouts.
_FLAG = 8
_FLAGGED_SENSE = 9
_SENSE_AFTER_MISC = 10


def propbank_label(label: str) -> str:
    """A label such as A0, AM-TMP or R-A1 in PropBank's own spelling: ARG0, ARGM-TMP, R-ARG1."""
    return re.sub(r"(^|-)A(?=[0-6AM]\b)", r"\1ARG", label.strip(), count=1)


def _cell(row: Sequence[str], column: int | None) -> str:
    """A cell's text, which is empty if the cell is missing or holds only a placeholder."""
    cell = row[column].strip() if column is not None and column < len(row) else ""
    return "" if cell in EMPTY or cell == "*" else cell


def _column(rows: Rows, column: int | None) -> list[str]:
    return [_cell(row, column) for row in rows]


def _role(predicate: int, argument: int, label: str, roleset: str, span: Sequence[int] | None = None) -> Role:
    return Role(predicate, argument, propbank_label(label), RULE, (span[0], span[1]) if span else None, roleset or None)


def head_roles(rows: Rows, sense: int, first: int | None = None) -> list[Role]:
    """Read roles that are marked on their head words.

    Args:
        rows: a sentence's words.
        sense: the column that has each predicate's roleset.
        first: each predicate has a column of labels, from this one on. By default it is the one after `sense`.
    """
    predicates = [number for number, row in enumerate(rows) if _cell(row, sense)]
    roles = []
    for column, predicate in enumerate(predicates, sense + 1 if first is None else first):
        roleset = _cell(rows[predicate], sense)
        for argument, row in enumerate(rows):
            if _cell(row, column):
                roles += [_role(predicate, argument, label, roleset) for label in row[column].split("|")]
    return roles


def column_roles(rows: Rows) -> list[Role] | None:
    """Read the roles of Universal Propositions 1, or return None if the rows have none.

    They stand after the ten columns of CoNLL-U, or else the last two of the ten hold a Y and the roleset.
    """
    if any(_cell(row, _FLAG) == "Y" and _SENSE.fullmatch(_cell(row, _FLAGGED_SENSE)) for row in rows):
        return head_roles(rows, _FLAGGED_SENSE)
    senses = [row[_SENSE_AFTER_MISC] for row in rows if len(row) > _SENSE_AFTER_MISC]
    return head_roles(rows, _SENSE_AFTER_MISC) if any(senses) and "-" not in senses else None


def bracketed_phrases(cells: Sequence[str]) -> list[Phrase]:
    """Read the phrases of a column such as (ARG0*, *, *). Raises ValueError if its brackets do not match."""
    phrases = []
    opened: list[tuple[str, int]] = []
    for number, cell in enumerate(cells):
        opened += [(label, number) for label in re.findall(r"\(([^()*]+)", cell)]
        if cell.count(")") > len(opened):
            raise ValueError("a bracket closes that was never opened")
        for _ in range(cell.count(")")):
            label, start = opened.pop()
            phrases.append(Phrase(start, number + 1, label))
    if opened:
        raise ValueError("a bracket is never closed")
    return phrases


def span_roles(columns: Iterable[Sequence[str]], rolesets: Sequence[str]) -> list[Role]:
    """Read roles from a bracketed column for each predicate. A span's head is found later, from a tree."""
    roles = []
    for phrases in map(bracketed_phrases, columns):
        if marked := next((phrase for phrase in phrases if phrase.label == "V"), None):
            verb = next((number for number in range(*marked.span) if rolesets[number]), marked.start)
            roles += [_role(verb, UNKNOWN_HEAD, phrase.label, rolesets[verb], phrase.span) for phrase in phrases]
    return roles


@dataclass
class NamedRoleColumns:
    """Where a CoNLL-U Plus file has its roles. Columns are known by what they hold, whatever they are called.

    shapes: the first column of each shape of _SHAPES, and of rolesets ("sense").
    unread: the names of columns that seem to hold roles in some other way.
    """

    shapes: dict[str, int] = field(default_factory=dict)
    unread: list[str] = field(default_factory=list)

    @classmethod
    def among(cls, values: Mapping[tuple[int, str], set[str]]) -> "NamedRoleColumns":
        """Find the columns of roles, given the distinct cells of each further column by its number and name."""
        found = cls()
        for (column, name), distinct in values.items():
            cells = distinct - EMPTY - {"*"}
            has_labels = any(re.search(rf"\b{_LABEL}\b", cell) for cell in cells)
            fitting = [shape for shape, pattern in _SHAPES.items() if all(map(pattern.fullmatch, cells))]
            if has_labels and fitting:
                shape = "spans" if "SPAN" in name and "spans" in fitting else fitting[0]
                found.shapes.setdefault(shape, column)
            elif any(map(_SENSE.fullmatch, cells)):
                found.shapes.setdefault("sense", column)
            elif has_labels or (cells and _ROLE_COLUMN_NAME.search(name)):
                found.unread.append(name)
            elif name in ("UP:ARGHEADS", "UP:PRED"):
                found.shapes.setdefault("heads" if "ARG" in name else "sense", column)
        if "labels" in found.shapes and "sense" not in found.shapes:
            found.unread += [name for column, name in values if column == found.shapes["labels"]]
            del found.shapes["labels"]
        return found

    def roles(self, rows: Rows) -> list[Role] | None:
        """One sentence's roles, or None if the file has none. Raises ValueError if brackets do not match."""
        rolesets = _column(rows, self.shapes.get("sense"))
        if self.shapes.keys() & {"heads", "spans"}:
            listed = (self._listed(row, number, rolesets) for number, row in enumerate(rows))
            return list(chain.from_iterable(listed))
        if "predicates" in self.shapes:
            return list(self._pointing(rows, rolesets))
        if "brackets" in self.shapes:
            columns = range(self.shapes["brackets"], max(map(len, rows)))
            return span_roles((_column(rows, column) for column in columns), rolesets)
        return head_roles(rows, self.shapes["sense"], self.shapes["labels"]) if "labels" in self.shapes else None

    def _pointing(self, rows: Rows, rolesets: Sequence[str]) -> Iterator[Role]:
        """The roles of arguments whose own lines name their predicates, as in 3:A0."""
        for argument, cell in enumerate(_column(rows, self.shapes["predicates"])):
            for place, label in re.findall(rf"({_PLACE}):([^|]+)", cell):
                predicate = int(place) - 1
                yield _role(predicate, argument, label, rolesets[predicate])

    def _listed(self, row: Sequence[str], predicate: int, rolesets: Sequence[str]) -> list[Role]:
        """The roles that a predicate's own line lists, by their heads, their spans, or both."""
        heads = _listed_phrases(_cell(row, self.shapes.get("heads")))
        spans = _listed_phrases(_cell(row, self.shapes.get("spans")))
        if "heads" not in self.shapes:
            return [_role(predicate, UNKNOWN_HEAD, phrase.label, rolesets[predicate], phrase.span) for phrase in spans]
        roles = []
        for head, _, label in heads:
            around = (phrase.span for phrase in spans if phrase.label == label and head in range(*phrase.span))
            roles.append(_role(predicate, head, label, rolesets[predicate], next(around, None)))
        return roles


def _listed_phrases(cell: str) -> list[Phrase]:
    listed = re.findall(rf"([^|:]+):({_PLACE})(?:-({_PLACE}))?", cell)
    return [Phrase(int(first) - 1, int(last or first), label) for label, first, last in listed]
