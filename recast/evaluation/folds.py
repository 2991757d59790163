"""Dividing groups into parts of the sizes asked for, for folds and for parts that a dataset lacks."""

from collections import Counter
from collections.abc import Sequence

from recast.core.identity import digest


def deal_evenly(groups: Sequence[int], shares: Sequence[float], *, seed: int) -> list[int]:
    """Deal whole groups into parts of about the given shares. Takes each item's group, and returns each item's part."""
    sizes = Counter(groups)
    total = len(groups)
    order = sorted(sizes, key=lambda group: digest(seed, group))
    # Groups that could swamp the smallest part go first, while the largest has room for them.
    large = min(shares) * total / 2
    order.sort(key=lambda group: -sizes[group] if sizes[group] > large else 0)
    parts = range(len(shares))
    filled = [0] * len(shares)
    part_of = {}
    for group in order:
        size = sizes[group]
        with_room = [part for part in parts if filled[part] + size <= shares[part] * total]
        if with_room and size <= large:
            emptiest = min(with_room, key=lambda part: filled[part] / shares[part])
        else:
            emptiest = min(parts, key=lambda part: (filled[part] + size / 2) / shares[part])
        filled[emptiest] += size
        part_of[group] = emptiest
    return [part_of[group] for group in groups]
