"""`corrections.jsonl`: an append-only log of decisions, and what it says about each record."""

import json
import logging
import os
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from filelock import FileLock
from pydantic import ValidationError

from recast.core.errors import InputError, describe, require_version
from recast.core.findings import ERRORS, Finding
from recast.core.identity import identity_of
from recast.core.records import Record
from recast.dataset.decisions import CORRECTIONS_VERSION, Decision, Mark, Unfit, lay_over, source_key
from recast.schemas.rules import record_problems
from recast.schemas.task_schema import TaskSchema
from recast.storage.cache import cache_folder
from recast.storage.reading import numbered_lines

logger = logging.getLogger(__name__)

CORRECTIONS_FILE = "corrections.jsonl"
_CUT_SHORT = "the last line is cut short, so its decision is lost; restore the file from a copy, or decide it again"


def _cut_line(path: Path) -> tuple[int, bytes] | None:
    """The last line and its number, if it neither ends nor is whole."""
    with path.open("rb") as log:
        log.seek(max(0, log.seek(0, os.SEEK_END) - 1))
        if log.read(1) in (b"", b"\n"):
            return None
    for number, line in deque(numbered_lines(path), maxlen=1):
        try:
            json.loads(line)
        except ValueError:
            return number, line
    return None


def read_decisions(path: Path) -> Iterator[tuple[int, Decision]]:
    for number, line in numbered_lines(path):
        try:
            row = json.loads(line)
        except ValueError as error:
            if not line.endswith(b"\n"):
                logger.warning("%s:%d: %s", path, number, _CUT_SHORT)
                return
            raise InputError(f"{path}:{number}: not JSON ({error}); mend or remove the line") from error
        version = row.get("format_version") if isinstance(row, dict) else None
        require_version(version, CORRECTIONS_VERSION, f"{path}:{number}")
        try:
            yield number, Decision.model_validate(row)
        except ValidationError as error:
            raise InputError(f"{path}:{number}: {describe(error)}") from error


def _end_last_line(path: Path) -> None:
    """Make the log end at a line's end: finish a whole last line, or move one that is cut short to a file beside it."""
    with path.open("a+b") as log:
        if cut := _cut_line(path):
            with path.with_suffix(".damaged").open("ab") as kept:
                kept.write(cut[1] + b"\n")
            log.truncate(log.tell() - len(cut[1]))
        log.seek(max(0, log.seek(0, os.SEEK_END) - 1))
        if log.read(1) not in (b"", b"\n"):
            log.write(b"\n")


class Corrections:
    def __init__(self, path: Path, schema: TaskSchema) -> None:
        self.path, self.schema = path, schema
        self.decisions: dict[str, Decision] = {}
        self._lines: dict[str, int] = {}
        self._by_key: dict[str, list[Decision]] = defaultdict(list)
        self._met: set[str] = set()
        self._unfit: dict[str, str] = {}
        self._size = 0
        self.refresh()

    def refresh(self) -> bool:
        """Take in what a merge or another server has added. True if there was anything."""
        if (size := self.path.stat().st_size if self.path.exists() else 0) == self._size:
            return False
        for number, decision in read_decisions(self.path) if size else ():
            self._remember(decision)
            self._lines[decision.id] = number
        self._size = size
        return True

    def _remember(self, decision: Decision) -> None:
        if decision.id not in self.decisions:
            self.decisions[decision.id] = decision
            self._by_key[decision.key].append(decision)

    def append(self, decisions: Iterable[Decision]) -> None:
        """Returns only once the decisions are on disk."""
        lock = cache_folder("locks") / identity_of(str(self.path.resolve()))
        lock.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(lock):
            self.refresh()
            new = [decision for decision in decisions if decision.id not in self.decisions]
            _end_last_line(self.path)
            with self.path.open("ab") as log:
                log.write("".join(decision.to_line() for decision in new).encode())
                log.flush()
                os.fsync(log.fileno())
                self._size = log.tell()
        for decision in new:
            self._remember(decision)

    @property
    def keys(self) -> list[str]:
        return list(self._by_key)

    def knows(self, key: str) -> bool:
        return key in self._by_key

    def standing(self, key: str) -> list[Decision]:
        """The decisions on a record that were not undone, oldest first."""
        made = [decision for decision in self._by_key.get(key, ()) if decision.task == self.schema.name]
        undone = {earlier for decision in made if decision.action == "undo" for earlier in decision.replaces}
        return sorted((d for d in made if d.action != "undo" and d.id not in undone), key=lambda d: (d.time, d.id))

    def current(self, key: str) -> list[Decision]:
        """The standing decisions that no later one replaced: several where reviewers worked apart."""
        standing = self.standing(key)
        replaced = {earlier for decision in standing for earlier in decision.replaces}
        return [decision for decision in standing if decision.id not in replaced]

    def in_conflict(self, key: str) -> bool:
        return len({decision.outcome for decision in self.current(key)}) > 1

    def apply(self, record: Record) -> Record | None:
        """The record as its reviewers left it, or None if they rejected it."""
        if not self._by_key or (key := source_key(record)) not in self._by_key:
            return record
        self._met.add(key)
        return self.as_decided(record, next(reversed(self.current(key)), None))

    def as_decided(self, record: Record, decision: Decision | None) -> Record | None:
        """The record as this decision left it, or with none, as the annotator made it."""
        if decision is self._written(record):
            return record  # A build wrote this decision into the file, and any later hand edit stands.
        if decision and decision.action == "reject":
            return None
        try:
            if decision:
                stamp = {"decision": decision.id, "reviewer": decision.reviewer, "action": decision.action}
                return self._checked(
                    record,
                    decision,
                    decision.marks,
                    {**self.automatic(record).info, **(decision.info or {}), "reviewed": stamp},
                )
            return self.automatic(record)
        except Unfit as unfit:
            self._unfit[source_key(record)] = str(unfit)
        return record

    def _written(self, record: Record) -> Decision | None:
        return self.decisions.get(record.info.get("reviewed", {}).get("decision"))

    def automatic(self, record: Record) -> Record:
        """The record as it was before a build wrote a decision into it."""
        if not (written := self._written(record)):
            return record
        info = {name: value for name, value in record.info.items() if name != "reviewed"} | (
            written.automatic_info or {}
        )
        return replace(lay_over(record, written, written.automatic, self.schema), info=info)

    def _checked(self, record: Record, decision: Decision, marks: frozenset[Mark], info: dict) -> Record:
        corrected = replace(lay_over(record, decision, marks, self.schema), info=info)
        for code, message in record_problems(corrected.to_json(), self.schema):
            if code in ERRORS:
                raise Unfit(f"with the present tokens, {message}")
        return corrected

    def findings(self) -> Iterator[Finding]:
        """Call after `apply` has seen every record."""
        if self.path.exists() and (cut := _cut_line(self.path)):
            yield Finding("correction-damaged", str(self.path), cut[0], _CUT_SHORT)
        for key, made in self._by_key.items():
            if made[0].task != self.schema.name:
                yield self._finding("correction-unfit", made[0], f"it was made for the task {made[0].task!r}")
            for decision in self.current(key)[-1:]:
                if key in self._unfit or (key not in self._met and decision.action != "reject"):
                    why = self._unfit.get(key, "no record has this text and label")
                    yield self._finding("correction-unfit", decision, why)
                if self.in_conflict(key):
                    names = " and ".join(other.reviewer for other in self.current(key))
                    yield self._finding("correction-conflict", decision, f"{names} disagree; the latest applies")

    def _finding(self, code: str, decision: Decision, why: str) -> Finding:
        return Finding(code, str(self.path), self._lines.get(decision.id, 0), f"record {decision.record_id}: {why}")
