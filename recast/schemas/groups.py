"""Which records belong together: those that share a sentence, or a key in `info.shares`."""

import re
import sqlite3
from array import array
from collections.abc import Iterable
from hashlib import blake2b

from recast.schemas.records import Record

_NOT_LETTERS = re.compile(r"[\W_]+")


def letters(text: str) -> str:
    """The text without case, spaces or punctuation, so that respellings of a sentence compare equal."""
    return _NOT_LETTERS.sub("", text.casefold()) or "".join(text.split())


def digest(*parts: object) -> bytes:
    return blake2b("\0".join(map(str, parts)).encode("utf-8", "surrogatepass"), digest_size=16).digest()


def sharing_keys(record: Record) -> list[str]:
    return [*(letters("".join(side)) for side in record.sides), *record.info.get("shares", ())]


class FirstSeen:
    """Remembers a number for each key, in a temporary database, so that memory stays flat."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.execute("CREATE TABLE seen (key BLOB PRIMARY KEY, value INTEGER) WITHOUT ROWID")

    def add(self, key: str, value: int = 0) -> int | None:
        """The value first stored under `key`, or None if the key is new."""
        hashed = digest(key)
        if self._db.execute("INSERT OR IGNORE INTO seen VALUES (?, ?)", (hashed, value)).rowcount:
            return None
        return self._db.execute("SELECT value FROM seen WHERE key = ?", (hashed,)).fetchone()[0]

    def __del__(self) -> None:
        self._db.close()


class Groups:
    """Union-find over items numbered in the order added. A group is named by its first item."""

    def __init__(self) -> None:
        self._parents = array("q")
        self._owners = FirstSeen()

    def add(self, keys: Iterable[str]) -> None:
        item = len(self._parents)
        self._parents.append(item)
        for key in keys:
            if (owner := self._owners.add(key, item)) is not None:
                first, later = sorted((self._find(owner), self._find(item)))
                self._parents[later] = first

    def _find(self, item: int) -> int:
        parents = self._parents
        while parents[item] != item:
            parents[item] = parents[parents[item]]
            item = parents[item]
        return item

    def of_items(self) -> array:
        return array("q", map(self._find, range(len(self._parents))))
