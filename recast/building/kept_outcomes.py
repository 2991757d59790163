"""The outcomes of a built-in task's chunks, kept in the cache, so that a rebuild only has to select and write."""

import json
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property
from pathlib import Path

from pydantic_core import from_json

from recast.annotation.examples import Example
from recast.annotation.records import Rejection
from recast.building.outcomes import Outcome
from recast.core.identity import digest, identity_of
from recast.core.json_rows import Json
from recast.storage.cache import CheckedStore, cache_entry

Chunk = list[Example]
Annotate = Callable[[Iterable[Chunk]], Iterable[list[Outcome]]]


@cache
def _installation() -> str:
    """A stamp of recast's own files. Whoever edits a built-in task must see the change at the next build."""
    stamps = {}
    for folder, subfolders, names in os.walk(Path(__file__).parents[1]):
        subfolders[:] = set(subfolders) - {"__pycache__"}
        stamps[folder] = {name: os.stat(os.path.join(folder, name)).st_mtime_ns for name in names}
    return identity_of(stamps)


def _to_row(outcome: Outcome) -> list[Json]:
    further = {
        "rejection": outcome.rejection and (outcome.rejection.reason, outcome.rejection.detail),
        "models": outcome.models,
        "notes": outcome.notes,
        "noted_examples": outcome.noted_examples,
        "seen": {name: sorted(values) for name, values in outcome.seen.items()},
    }
    return [outcome.to_json(), {name: value for name, value in further.items() if value}]


def _from_row(row: list[Json]) -> Outcome:
    spooled, further = row
    if "rejection" in further:
        further["rejection"] = Rejection(*further["rejection"])
    if "seen" in further:
        further["seen"] = {name: set(values) for name, values in further["seen"].items()}
    return Outcome.from_json(spooled | further)


class KeptOutcomes:
    """The outcomes that earlier builds made of the same rows.

    Args:
        identity: of a chunk, a hash of all else that its outcomes depend on; or None if they are not to be kept.
    """

    def __init__(self, identity: Callable[[Chunk], str | None]) -> None:
        self._identity = identity

    @cached_property
    def _store(self) -> CheckedStore:
        return CheckedStore(cache_entry("annotations", f"outcomes-{_installation()}.sqlite"))

    def _key(self, chunk: Chunk) -> str | None:
        # A source's own annotation is no part of a row's text form, and needs no model anyway.
        is_plain = not any(example.given or example.document for example in chunk)
        identity = self._identity(chunk) if is_plain else None
        return identity and digest(identity, *map(repr, chunk)).hex()

    def of(self, chunks: Iterable[Chunk], annotate: Annotate) -> Iterator[tuple[Chunk, list[Outcome]]]:
        """Each chunk with its outcomes. `annotate` gets an empty chunk in the place of each that is known."""
        waiting: deque[tuple[Chunk, str | None, bytes | None]] = deque()

        def unknown() -> Iterator[Chunk]:
            for chunk in chunks:
                key = self._key(chunk)
                kept = self._store.get([key]).get(key) if key else None
                waiting.append((chunk, key, kept))
                yield [] if kept else chunk

        for outcomes in annotate(unknown()):
            chunk, key, kept = waiting.popleft()
            if key and not kept and not any(outcome.trace for outcome in outcomes):  # A crash may not come again.
                self._store.put({key: json.dumps(list(map(_to_row, outcomes))).encode()})
            yield chunk, list(map(_from_row, from_json(kept))) if kept else outcomes
