"""Sorting targets by the value of a key, for `--by`."""

import math
import re
from array import array
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from recast.core.errors import InputError, unknown_name
from recast.core.records import Record, Target
from recast.sources.layouts import plain

MAX_VALUES = 40
ABSENT, OTHERS = "(none)", "(others)"
_DISTANCE_BANDS = ((1, "1"), (2, "2"), (4, "3-4"), (8, "5-8"), (16, "9-16"), (math.inf, "17+"))


def _distance(target: Target) -> str | None:
    if not target.span2:
        return None
    first, second = sorted(target.spans)
    return next(name for most, name in _DISTANCE_BANDS if second[0] - first[1] + 1 <= most)


def _names(value: object) -> list[str]:
    if isinstance(value, list):
        return [name for item in value for name in _names(item)] or [ABSENT]
    if isinstance(value, float) and 0 <= value <= 1:  # A confidence, in fifths.
        low = min(4, int(value * 5)) / 5
        return [f"{low:.1f}-{low + 0.2:.1f}"]
    return [str(value)]


def _natural(name: str) -> list[object]:
    return [
        name in (ABSENT, OTHERS),
        *(int(part) if n % 2 else part for n, part in enumerate(re.split(r"([0-9]{1,9})", name))),
    ]


class Slicer:
    def __init__(self, keys: Sequence[str]) -> None:
        self._targets: dict[str, dict[str, array]] = {key: defaultdict(lambda: array("i")) for key in keys}
        self._known: dict[str, None] = {}

    def add(self, number: int, record: Record, target: Target, shared: bool) -> None:
        if not self._targets:
            return
        flags, fields = record.info.get("flags", []), record.info.get("fields")
        values = dict.fromkeys(flags, "yes") | record.info | (fields if isinstance(fields, dict) else {}) | target.info
        values |= {"flag": flags, "flagged": "yes" if flags else "no", "shared": "yes" if shared else "no"}
        values |= {"label": target.label, "nli_label": record.info.get("label"), "distance": _distance(target)}
        values = {
            plain(key): value for key, value in values.items() if value is not None and not isinstance(value, dict)
        }
        self._known |= dict.fromkeys(values)
        for key, by_value in self._targets.items():
            for name in dict.fromkeys(_names(values.get(plain(key), ABSENT))):
                by_value[name].append(number)

    def slices(self) -> dict[str, dict[str, np.ndarray]]:
        """A key's rarer values are taken together."""
        slices = {}
        for key, by_value in self._targets.items():
            if plain(key) not in self._known:
                raise InputError(
                    f"{unknown_name('key for --by', key, self._known)}; a source's column needs --keep at build time"
                )
            common = sorted(by_value, key=lambda name: -len(by_value[name]))
            slices[key] = {name: np.array(by_value[name]) for name in sorted(common[:MAX_VALUES], key=_natural)}
            if rest := common[MAX_VALUES:]:
                slices[key][OTHERS] = np.unique(np.concatenate([by_value[name] for name in rest]))
        return slices
