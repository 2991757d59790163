"""Sorting targets by the value of a key, for `--by`."""

import math
import re
from array import array
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from types import NoneType

import numpy as np

from recast.annotation.records import Record
from recast.annotation.targets import Target
from recast.core.errors import InputError, unknown_name
from recast.core.json_rows import Json
from recast.formats.common.layouts import plain

MAX_VALUES = 40
ABSENT = "(none)"
OTHERS = "(others)"
_DISTANCE_BANDS = ((1, "1"), (2, "2"), (4, "3-4"), (8, "5-8"), (16, "9-16"), (math.inf, "17+"))


def _distance(target: Target) -> str | None:
    """The band of the distance between an edge's spans. Neighbouring spans are at distance 1."""
    if not target.span2:
        return None
    (_, first_end), (second_start, _) = sorted(target.spans)
    distance = second_start - first_end + 1
    return next(name for most, name in _DISTANCE_BANDS if distance <= most)


def _names(value: object) -> list[str]:
    """The names of the slices in which a target with this value falls."""
    if isinstance(value, list):
        return [name for item in value for name in _names(item)] or [ABSENT]
    if isinstance(value, float) and 0 <= value <= 1:  # A confidence, in fifths.
        low = min(4, int(value * 5)) / 5
        return [f"{low:.1f}-{low + 0.2:.1f}"]
    return [str(value)]


def _natural_order(name: str) -> list[object]:
    """A sort key that puts 9 before 10, and the two catch-all slices last."""
    pieces = re.split(r"([0-9]{1,9})", name)  # Text and numbers alternate.
    comparable = [int(piece) if place % 2 else piece for place, piece in enumerate(pieces)]
    return [name in (ABSENT, OTHERS), *comparable]


def _values_by_source(record: Record, targets: Sequence[Target], shared: bool) -> dict[str, Json]:
    """The keys that `--by` can name, and their values. Where two sources have one key, the earlier is meant."""
    flags = record.flags
    fields = record.info.get("fields")
    info = dict.fromkeys(flags, "yes") | record.info | targets[0].info
    info.pop("label", None)
    computed = {
        "flag": flags,
        "flagged": "yes" if flags else "no",
        "shared": "yes" if shared else "no",
        "label": [target.label for target in targets],
        "nli_label": record.nli_label,
        "distance": _distance(targets[0]),
    }
    return {
        "kept columns": fields if isinstance(fields, dict) else {},
        "info": info,
        "computed": computed | {f"recast.{key}": value for key, value in computed.items()},
    }


class Slicer:
    """A sorter of targets by the values of some keys. A key means the same in every record."""

    def __init__(self, keys: Sequence[str]) -> None:
        self._keys = keys
        self._targets: dict[tuple[str, str], dict[str, array]] = defaultdict(lambda: defaultdict(lambda: array("i")))
        self._known: dict[str, dict[str, None]] = defaultdict(dict)  # For each source, the keys that it has had.

    def add(self, number: int, record: Record, targets: Sequence[Target], shared: bool) -> None:
        """Note the values of a row of the table, which holds all the targets on the same spans.

        Args:
            number: the row's.
            record: the one that it belongs to.
            targets: those on its spans.
            shared: whether the record shares text with training.
        """
        if not self._keys:
            return
        for source, given in _values_by_source(record, targets, shared).items():
            values = {plain(key): value for key, value in given.items() if not isinstance(value, dict | NoneType)}
            self._known[source] |= dict.fromkeys(values)
            for key in self._keys:
                for name in dict.fromkeys(_names(values.get(plain(key), ABSENT))):
                    self._targets[source, key][name].append(number)

    def _by_value(self, key: str) -> dict[str, array]:
        for source, known in self._known.items():
            if plain(key) in known:
                return self._targets[source, key]
        names = [name for name in dict.fromkeys(chain(*self._known.values())) if not name.startswith("recast")]
        raise InputError(f"{unknown_name('key for --by', key, names)}; a source's column needs --keep at build time")

    def slices(self) -> dict[str, dict[str, np.ndarray]]:
        """For each key and value, the targets' numbers. A key's rarer values are taken together."""
        slices = {}
        for key in self._keys:
            by_value = self._by_value(key)
            common = sorted(by_value, key=lambda name: -len(by_value[name]))
            shown = sorted(common[:MAX_VALUES], key=_natural_order)
            slices[key] = {name: np.array(by_value[name]) for name in shown}
            if rest := common[MAX_VALUES:]:
                slices[key][OTHERS] = np.unique(np.concatenate([by_value[name] for name in rest]))
        return slices
