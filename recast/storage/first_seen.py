"""A map from keys to numbers that does not grow in memory."""

import sqlite3

from recast.core.identity import digest

KEYS_IN_MEMORY = 20_000


class FirstSeen:
    """Remembers a number for each key. All but the first keys go to a temporary database, so that memory stays flat."""

    def __init__(self) -> None:
        self._first: dict[str, int] = {}
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.execute("CREATE TABLE seen (key BLOB PRIMARY KEY, value INTEGER) WITHOUT ROWID")

    def add(self, key: str, value: int = 0) -> int | None:
        """Store `value` if the key is new, and return None. Otherwise return the key's first value."""
        if key in self._first:
            return self._first[key]
        if len(self._first) < KEYS_IN_MEMORY:
            self._first[key] = value
            return None
        hashed = digest(key)
        if self._db.execute("INSERT OR IGNORE INTO seen VALUES (?, ?)", (hashed, value)).rowcount:
            return None
        return self._db.execute("SELECT value FROM seen WHERE key = ?", (hashed,)).fetchone()[0]

    def get(self, key: str) -> int | None:
        """The value stored under `key`, if any."""
        if key in self._first or len(self._first) < KEYS_IN_MEMORY:
            return self._first.get(key)
        row = self._db.execute("SELECT value FROM seen WHERE key = ?", (digest(key),)).fetchone()
        return row[0] if row else None

    def __del__(self) -> None:
        self._db.close()
