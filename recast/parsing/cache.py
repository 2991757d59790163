"""Parses on disk, by parser, version and text. Several builds may share it."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from recast.schemas.groups import digest
from recast.storage.cache import CheckedStore


class ParseCache:
    def __init__(self, folder: Path, identity: Mapping[str, object]) -> None:
        self._store = CheckedStore(folder / f"{digest(json.dumps(identity, sort_keys=True)).hex()}.sqlite")

    def get(self, texts: Iterable[str]) -> dict[str, str]:
        """The serialised parses of those texts that have a sound entry."""
        return {text: entry.decode() for text, entry in self._store.get(texts).items()}

    def put(self, parses: Mapping[str, str]) -> None:
        self._store.put({text: parse.encode() for text, parse in parses.items()})
