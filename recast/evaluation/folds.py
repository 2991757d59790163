"""Dividing items by whole groups: into folds, and into parts that a dataset lacks."""

from collections.abc import Hashable, Iterable, Sequence

from recast.core.identity import digest


def group_parts(groups: Iterable[Hashable], shares: Sequence[float], *, seed: int = 0) -> list[list[int]]:
    """Divide items into parts of about the given shares, and keep each group whole.

    Args:
        groups: each item's group.
        shares: of the items, for each part. They add up to 1.
        seed: of the order in which the groups are placed.

    Returns:
        The numbers of each part's items, in order. With few groups, a part may be empty.
    """
    members: dict[Hashable, list[int]] = {}
    for number, group in enumerate(groups):
        members.setdefault(group, []).append(number)
    total = sum(map(len, members.values()))
    # A group is known by its first item, so that its name makes no difference.
    order = sorted(members.values(), key=lambda items: digest(seed, items[0]))
    # Groups that could swamp the smallest part go first, while the largest has room for them.
    large = min(shares) * total / 2
    order.sort(key=lambda items: -len(items) if len(items) > large else 0)
    parts: list[list[int]] = [[] for _ in shares]
    numbers = range(len(shares))
    for items in order:
        size = len(items)
        with_room = [part for part in numbers if len(parts[part]) + size <= shares[part] * total]
        if with_room and size <= large:
            emptiest = min(with_room, key=lambda part: len(parts[part]) / shares[part])
        else:
            emptiest = min(numbers, key=lambda part: (len(parts[part]) + size / 2) / shares[part])
        parts[emptiest] += items
    return [sorted(part) for part in parts]


def group_folds(groups: Iterable[Hashable], count: int, *, seed: int = 0) -> list[list[int]]:
    """The folds of a cross-validation, of about one size, in which no group is divided.

    Args:
        groups: each item's group.
        count: how many folds. With fewer groups than that, each is a fold.
        seed: of the order in which the groups are placed.

    Returns:
        The numbers of the items that each fold tests.
    """
    return [fold for fold in group_parts(groups, [1 / count] * count, seed=seed) if fold]
