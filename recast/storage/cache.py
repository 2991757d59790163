"""The cache folder, and a store in it that takes a damaged entry for a missing one."""

import json
import os
import shutil
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar

import platformdirs
from filelock import FileLock

from recast.core.errors import unknown_name
from recast.core.identity import digest
from recast.core.json_rows import Json
from recast.storage.eviction import evict, note_use, size_of

_LIMITED = {"parses": "*.sqlite", "annotations": "*.sqlite", "features": "*/layer-*"}  # What is evicted as one.
CACHE_PARTS = (*_LIMITED, "models")
T = TypeVar("T")


def cache_folder(part: str) -> Path:
    """Where one part of the cache is kept."""
    return Path(os.environ.get("RECAST_CACHE") or platformdirs.user_cache_dir("recast")) / part


def cache_sizes() -> dict[str, int]:
    """The bytes in each part of the cache, by the part's name."""
    return {part: size_of(cache_folder(part)) for part in CACHE_PARTS}


def cache_entry(part: str, name: str) -> Path:
    """The path of an entry that is about to be used. Room is made for it by evicting others."""
    entry = cache_folder(part) / name
    note_use(entry)
    evict(other for limited, pattern in _LIMITED.items() for other in cache_folder(limited).glob(pattern))
    return entry


def clear_cache(parts: Iterable[str] = CACHE_PARTS) -> None:
    """Delete parts of the cache. What they held is made or fetched again when it is needed.

    Args:
        parts: any of "parses", "annotations", "features" and "models". By default all.
    """
    for part in parts:
        if part not in CACHE_PARTS:
            raise unknown_name("part of the cache", part, CACHE_PARTS)
        if cache_folder(part).exists():
            shutil.rmtree(cache_folder(part))


def _is_damage(error: sqlite3.DatabaseError) -> bool:
    primary_code = error.sqlite_errorcode & 0xFF  # The higher bits give details.
    return primary_code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class CheckedStore:
    """Bytes by text key, each with a checksum. Processes may share it."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._path = path
        self._lock = FileLock(path.with_suffix(".lock"))

    def _run(self, work: Callable[[sqlite3.Connection], T]) -> T:
        with self._lock:
            note_use(self._path)
            try:
                return self._transaction(work)
            except sqlite3.DatabaseError as error:
                if not _is_damage(error):
                    raise OSError(None, str(error), str(self._path)) from error
                self._path.unlink()
                return self._transaction(work)

    def _transaction(self, work: Callable[[sqlite3.Connection], T]) -> T:
        with closing(sqlite3.connect(self._path)) as db, db:
            db.execute("PRAGMA synchronous = OFF")  # What a power cut damages is rebuilt.
            db.execute("CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, checksum INTEGER, value BLOB)")
            return work(db)

    def get(self, keys: Iterable[str]) -> dict[str, bytes]:
        """The entries that are there and undamaged."""
        hashes = {key: digest(key) for key in keys}

        def read(db: sqlite3.Connection) -> dict[str, bytes]:
            entries = {}
            for key, hashed in hashes.items():
                rows = db.execute("SELECT checksum, CAST(value AS BLOB) FROM entries WHERE key = ?", (hashed,))
                for checksum, value in rows:
                    if checksum == zlib.crc32(value or b""):
                        entries[key] = value
            return entries

        return self._run(read)

    def put(self, entries: Mapping[str, bytes]) -> None:
        """Add entries, or replace them."""
        rows = [(digest(key), zlib.crc32(value), value) for key, value in entries.items()]
        self._run(lambda db: db.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows).close())


def remembered(identity: str | None, keys: Iterable[str], work: Callable[[list[str]], Iterable[Any]]) -> Json:
    """A model's JSON result for each key. `work` gets only those that are not cached; with no identity, all."""
    wanted = list(dict.fromkeys(keys))
    store = CheckedStore(cache_entry("annotations", f"{identity}.sqlite")) if identity and wanted else None
    found = store.get(wanted) if store else {}
    if missing := [key for key in wanted if key not in found]:
        made = {key: json.dumps(result).encode() for key, result in zip(missing, work(missing), strict=True)}
        found |= made
        if store:
            store.put(made)
    return {key: json.loads(entry) for key, entry in found.items()}
