"""Which records belong together: those that share a sentence, or a key in `info.shares`."""

from array import array
from collections.abc import Sequence

from recast.annotation.records import Record
from recast.core.identity import digest
from recast.core.text import letters
from recast.storage.first_seen import FirstSeen


def sharing_keys(record: Record) -> list[str]:
    """What binds a record to others: the letters of each of its sentences, and the keys in `info.shares`."""
    return [*(letters("".join(side)) for side in record.sides), *record.info.get("shares", ())]


def key_hash(key: str) -> int:
    """A sharing key as a number."""
    return int.from_bytes(digest(key)[:7])


class Groups:
    """Union-find over items numbered in the order added. A group is named by its first item."""

    def __init__(self) -> None:
        self._parents = array("q")
        self._contents = array("q")
        self._owners = FirstSeen()

    def add(self, keys: Sequence[str]) -> None:
        """Add an item, which joins every earlier item that has one of these keys."""
        item = len(self._parents)
        self._parents.append(item)
        self._contents.append(min(map(key_hash, keys), default=0))
        for key in keys:
            owner = self._owners.add(key, item)
            if owner is not None:
                first, later = sorted((self._find(owner), self._find(item)))
                self._parents[later] = first
                self._contents[first] = min(self._contents[first], self._contents[later])

    def content_key(self, group: int) -> int:
        """The least hash of the group's keys, which no order of rows changes."""
        return self._contents[group]

    def _find(self, item: int) -> int:
        parents = self._parents
        while parents[item] != item:
            parents[item] = parents[parents[item]]
            item = parents[item]
        return item

    def of_items(self) -> array:
        """The group of each item."""
        return array("q", map(self._find, range(len(self._parents))))
