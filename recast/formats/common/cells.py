"""The values of a row as plain ones, whichever library made it."""

import math
import sys
from collections.abc import Mapping
from numbers import Number

from recast.core.json_rows import Json

_MOST_LEVELS = 4


def _is_missing(value: object) -> bool:
    if isinstance(value, float):
        return math.isnan(value)
    pandas = sys.modules.get("pandas")  # Only a caller that has imported it can pass its values.
    return bool(pandas) and any(value is missing for missing in (pandas.NA, pandas.NaT))  # type: ignore[union-attr]


def plain_value(value: object, encoding: str) -> object:
    """A value in Python's own types: None for what is missing, a list for any array, and text for bytes.

    Bytes that are no text stay bytes.
    """
    if isinstance(value, str) or value is None:
        return value
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, bytes | bytearray):
        try:
            return value.decode(encoding)
        except (UnicodeError, LookupError):
            return bytes(value)
    if isinstance(value, list | tuple | set | frozenset):
        items = sorted(value, key=str) if isinstance(value, set | frozenset) else value
        return [plain_value(item, encoding) for item in items]
    return None if _is_missing(value) else value


def plain_row(row: Mapping[str, object], encoding: str, levels: int = _MOST_LEVELS) -> Json:
    """The row's values made plain. The keys of an object in it are columns too, as in `target.span1_text`."""
    plain: Json = {}
    for column, value in row.items():
        plain[column] = plain_value(value, encoding)
        if isinstance(value, Mapping) and levels:
            plain |= {f"{column}.{key}": inner for key, inner in plain_row(value, encoding, levels - 1).items()}
    return plain


def is_scalar(value: object) -> bool:
    """Whether a plain value can be read as a text."""
    return value is None or isinstance(value, str | Number)


def cell_text(value: object) -> str:
    """A plain value as text. The items of a list are joined by |."""
    if isinstance(value, list):
        return "|".join(map(cell_text, value))
    return "" if value is None or isinstance(value, bytes) else str(value)
