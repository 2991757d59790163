"""The header of a WebAnno TSV 3 file, which says what each column holds, and the format's escapes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

FIRST_LINE = "#FORMAT=WebAnno TSV 3"
SPANS = "T_SP"
CHAINS = "T_CH"
RELATIONS = "T_RL"
_ESCAPES = {"t": "\t", "n": "\n", "r": "\r", "f": "\f"}


def unescaped(value: str) -> str:
    """A token or a value without its backslashes."""
    return re.sub(r"\\([\\\[\]|_;*tnrf]|->)", lambda sign: _ESCAPES.get(sign[1], sign[1]), value)


def pieces(cell: str, separator: str = "|") -> list[str]:
    """The values that are stacked in a cell. The cell `_` has none."""
    return [] if cell == "_" else re.findall(rf"(?:\\.|[^\\{separator}])+", cell)


def value_and_id(piece: str) -> tuple[str | None, str | None]:
    """From PER[3], the value and the number that tells its annotation from others. `*` is a value that is not set."""
    match = re.fullmatch(r"((?:\\.|[^\\])*?)(?:\[(\d+)\])?", piece)
    value, number = match.groups() if match else (piece, None)
    return None if value in ("*", "_", "") else unescaped(value), number


def _short(name: str) -> str:
    return name.rpartition(".")[2]


@dataclass(frozen=True)
class Slot:
    """A feature that links a span to others: a column of roles, and after it a column of their fillers."""

    name: str
    column: int
    filler_layer: str


@dataclass
class LayerColumns:
    """One layer, and its columns. These count from the first after the token.

    features: the column of each. A layer without any has one column, under the name "".
    base, source_column: in a layer of relations, the layer that they join, and the column that says where each starts.
    """

    kind: str
    name: str
    features: dict[str, int] = field(default_factory=dict)
    slots: list[Slot] = field(default_factory=list)
    base: str = ""
    source_column: int = 0


def layer_columns(line: str, columns: Iterator[int]) -> LayerColumns:
    """The layer that a line such as #T_SP=webanno.custom.Entity|kind declares. It takes its columns from `columns`."""
    kind, _, declared = line.removeprefix("#").partition("=")
    name, *rest = declared.strip().split("|")
    layer = LayerColumns(kind, _short(name))
    features = filter(None, rest)
    for feature in features:
        if feature.startswith("ROLE_"):
            slot_name = feature.partition(":")[2].partition("_")[0] or "roles"
            layer.slots.append(Slot(slot_name, next(columns), _short(next(features, ""))))
            next(columns)
        elif feature.startswith("BT_"):
            layer.base = _short(feature.removeprefix("BT_"))
            layer.source_column = next(columns)
        else:
            layer.features[feature] = next(columns)
    if kind == SPANS and not layer.features and not layer.slots:
        layer.features[""] = next(columns)
    return layer
