"""Dividing groups into parts of the sizes asked for, for folds and for parts that a dataset lacks."""

from collections import Counter
from collections.abc import Sequence

from recast.core.identity import digest


def deal_evenly(groups: Sequence[int], shares: Sequence[float], *, seed: int) -> list[int]:
    """For each item, the number of its part."""
    sizes, total = Counter(groups), len(groups)
    order = sorted(sizes, key=lambda group: digest(seed, group))
    # Groups that could swamp the smallest part go first, while the largest has room for them.
    large = min(shares) * total / 2
    order.sort(key=lambda group: -sizes[group] if sizes[group] > large else 0)
    filled, part_of = [0] * len(shares), {}
    for group in order:
        fitting = [i for i, share in enumerate(shares) if filled[i] + sizes[group] <= share * total]
        if fitting and sizes[group] <= large:
            part = min(fitting, key=lambda i: filled[i] / shares[i])
        else:
            part = min(range(len(shares)), key=lambda i: (filled[i] + sizes[group] / 2) / shares[i])
        filled[part] += sizes[group]
        part_of[group] = part
    return [part_of[group] for group in groups]
