"""Splitters: which split a group of records belongs to."""

import math
import re
from abc import abstractmethod
from array import array
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, ClassVar

from typing_extensions import override

from recast.core.component import Component, make_component
from recast.core.config import Config, Seed
from recast.core.errors import InputError
from recast.core.identity import fraction
from recast.core.json_rows import Json
from recast.core.registry import Registry, subclass_of
from recast.core.split_names import SPLITS, UNSPLIT


class SplitterOptions(Config):
    """The options that every splitter has."""

    seed: Seed = 0


class Splitter(Component):
    """A way of assigning groups of records to splits. A subclass writes `splits` and `assign`."""

    Options = SplitterOptions
    follows_source: ClassVar[bool] = False

    @property
    @abstractmethod
    def splits(self) -> list[str]:
        """The names of the splits that it makes."""

    @abstractmethod
    def assign(self, keys: Sequence[int], sizes: Sequence[int]) -> list[str]:
        """The name of a split for each group.

        Args:
            keys: a hash of each group, which follows from its content, whatever the other groups are.
            sizes: how many records each group has.
        """


class OneSplit(Splitter):
    """All records stay together, in the split `all`."""

    @property
    @override
    def splits(self) -> list[str]:
        return [UNSPLIT]

    @override
    def assign(self, keys: Sequence[int], sizes: Sequence[int]) -> list[str]:
        return [UNSPLIT] * len(keys)


class SourceSplits(OneSplit):
    """Each row stays in the split that its file or its Hub split names, so there is nothing to assign."""

    follows_source = True


class Shares(Splitter):
    """A group's key and the seed pick its split, so no other group moves it.

    Two exceptions keep small datasets usable. A group larger than its split's whole share goes to the largest
    split, and a split that no group picked takes the group that came nearest.
    """

    def __init__(self, name: str, **options: Any) -> None:
        super().__init__(name, **options)
        parts = (self.argument or "80/10/10" if name.startswith("shares") else name).split("/")
        numbers = [float(part) for part in parts if re.fullmatch(r"\d+(\.\d+)?", part)]
        if not len(parts) == len(numbers) == len(SPLITS) or not math.isclose(sum(numbers), 100, abs_tol=0.01):
            others = ", ".join(other for other in SPLITTERS.names() if other != "shares")
            raise InputError(
                f"the split {name!r} must be three numbers that add up to 100, such as 80/10/10, or {others}"
            )
        self.shares = {split: number / 100 for split, number in zip(SPLITS, numbers) if number}

    @property
    @override
    def splits(self) -> list[str]:
        return list(self.shares)

    @override
    def describe(self) -> Json:
        return self.shares

    @override
    def assign(self, keys: Sequence[int], sizes: Sequence[int]) -> list[str]:
        names = self.splits
        ends = list(accumulate(self.shares.values()))  # Each split has a stretch between 0 and 1.
        largest = max(names, key=self.shares.__getitem__)
        draws = array("d", (fraction(self.options.seed, "split", key) for key in keys))
        picked = (names[min(bisect_right(ends, draw), len(names) - 1)] for draw in draws)
        total = sum(sizes)
        room = {name: max(1, share * total) for name, share in self.shares.items()}
        splits = [name if size <= room[name] else largest for name, size in zip(picked, sizes)]
        for name in sorted(names, key=lambda name: name != largest):
            counts = Counter(splits)
            if counts[name]:
                continue
            spare = [group for group, split in enumerate(splits) if counts[split] > 1 or name == largest]
            if spare:
                middle = ends[names.index(name)] - self.shares[name] / 2
                nearest = min(spare, key=lambda group: (max(sizes[group], room[name]), abs(draws[group] - middle)))
                splits[nearest] = name
        return splits


SPLITTERS: Registry[type[Splitter]] = Registry(
    "splitter",
    {"shares": f"{__name__}:Shares", "none": f"{__name__}:OneSplit", "source": f"{__name__}:SourceSplits"},
    subclass_of(Splitter),
)


def load_splitter(name: str = "80/10/10", **options: Any) -> Splitter:
    """Shares such as "80/10/10", or a registered splitter."""
    return make_component(SPLITTERS, name.lower() if name.lower() in SPLITTERS.builtin else name, "shares", options)
