"""Dealing whole groups of records into splits."""

import re
from array import array
from collections import Counter
from collections.abc import Sequence

from recast.schemas.dataset import SPLITS, UNSPLIT
from recast.schemas.errors import InputError
from recast.schemas.groups import digest

LEFT_OUT = -1


def parse_split(split: str) -> dict[str, float]:
    """Each split's share, from "80/10/10" or "none"."""
    if split.lower() == "none":
        return {UNSPLIT: 1.0}
    parts = split.split("/")
    if (
        len(parts) != 3
        or not all(re.fullmatch(r"\d+(\.\d+)?", p) for p in parts)
        or abs(sum(map(float, parts)) - 100) > 0.01
    ):
        raise InputError(f"the split {split!r} must be three numbers that add up to 100, such as 80/10/10, or none")
    return {name: float(part) / 100 for name, part in zip(SPLITS, parts) if float(part)}


def assign_splits(groups: Sequence[int], shares: Sequence[float], *, seed: int, limit: int | None = None) -> array:
    """For each record, the number of its split, or LEFT_OUT if `limit` leaves no room for its group."""
    sizes = Counter(groups)
    order = sorted(sizes, key=lambda group: digest(seed, group))
    room = min(len(groups), limit or len(groups))
    kept = []
    for group in order:
        # In a sample, one giant group would crowd out all the others.
        if sizes[group] <= room and not (
            limit and limit < len(groups) and sizes[group] > max(limit / 2, len(groups) / 10)
        ):
            kept.append(group)
            room -= sizes[group]
    total = sum(sizes[group] for group in kept)
    # Groups that could swamp the smallest split go first, while the largest has room for them.
    large = min(shares) * total / 2
    kept.sort(key=lambda group: -sizes[group] if sizes[group] > large else 0)
    filled = [0] * len(shares)
    split_of = array("b", [LEFT_OUT]) * len(groups)
    for group in kept:
        fitting = [i for i, share in enumerate(shares) if filled[i] + sizes[group] <= share * total]
        if fitting and sizes[group] <= large:
            split = min(fitting, key=lambda i: filled[i] / shares[i])
        else:
            split = min(range(len(shares)), key=lambda i: (filled[i] + sizes[group] / 2) / shares[i])
        filled[split] += sizes[group]
        split_of[group] = split
    return array("b", (split_of[group] for group in groups))
