"""`corrections.jsonl`: an append-only log of decisions, and what it says about each record."""

import json
import logging
import os
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from pathlib import Path

from filelock import FileLock
from pydantic import ValidationError

from recast.annotation.records import Record
from recast.core.errors import InputError, describe, require_version
from recast.core.findings import Finding
from recast.core.identity import identity_of
from recast.dataset.decisions import CORRECTIONS_VERSIONS, Decision, source_key
from recast.dataset.overlay import Unfit, lay_over, lift_off, restamped, stamp_of
from recast.dataset.renames import RenameEvidence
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
    """The decisions of a log, each with its line. A last line that is cut short gives a warning."""
    for number, line in numbered_lines(path):
        try:
            row = json.loads(line)
        except ValueError as error:
            if not line.endswith(b"\n"):
                logger.warning("%s:%d: %s", path, number, _CUT_SHORT)
                return
            raise InputError(f"{path}:{number}: not JSON ({error}); mend or remove the line") from error
        version = row.get("format_version") if isinstance(row, dict) else None
        require_version(version, CORRECTIONS_VERSIONS, f"{path}:{number}")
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
    """A dataset's log of decisions. `new_names` maps the labels that were renamed since to their present names."""

    def __init__(self, path: Path, schema: TaskSchema) -> None:
        self.path = path
        self.schema = schema
        self.decisions: dict[str, Decision] = {}
        self._lines: dict[str, int] = {}
        self._by_key: dict[str, list[Decision]] = defaultdict(list)
        self._met: set[str] = set()
        self._unfit: dict[str, str] = {}
        self._size = 0
        self.new_names = dict(schema.renamed)
        self._rename_evidence = RenameEvidence(schema)
        self.refresh()

    def refresh(self) -> bool:
        """Take in what a merge or another server has added. True if there was anything."""
        size = self.path.stat().st_size if self.path.exists() else 0
        if size == self._size:
            return False
        for number, decision in read_decisions(self.path) if size else ():
            self._remember(decision)
            self._lines[decision.id] = number
        self._size = size
        return True

    def _remember(self, decision: Decision) -> None:
        if decision.id not in self.decisions:
            decision = decision.renamed(self.new_names)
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
        """The source keys of the records that have a decision."""
        return list(self._by_key)

    def knows(self, key: str) -> bool:
        """Has any decision been made on the record with this source key?"""
        return key in self._by_key

    def standing(self, key: str) -> list[Decision]:
        """The decisions on a record that were not undone, oldest first."""
        made = [decision for decision in self._by_key.get(key, ()) if decision.task == self.schema.name]
        undone = {earlier for decision in made if decision.action == "undo" for earlier in decision.replaces}
        kept = [decision for decision in made if decision.action != "undo" and decision.id not in undone]
        return sorted(kept, key=lambda decision: (decision.time, decision.id))

    def current(self, key: str) -> list[Decision]:
        """The standing decisions that no later one replaced: several where reviewers worked apart."""
        standing = self.standing(key)
        replaced = {earlier for decision in standing for earlier in decision.replaces}
        return [decision for decision in standing if decision.id not in replaced]

    def in_conflict(self, key: str) -> bool:
        """Do reviewers who worked apart disagree on this record?"""
        return len({decision.outcome for decision in self.current(key)}) > 1

    def latest(self, key: str) -> Decision | None:
        """The decision that applies to a record."""
        return next(reversed(self.current(key)), None)

    def is_settled(self, key: str) -> bool:
        """Has a reviewer accepted or rejected the record? An edit alone does not say that the rest is right."""
        latest = self.latest(key)
        return bool(latest and latest.is_final) or any(decision.action == "accept" for decision in self.standing(key))

    def apply(self, record: Record) -> Record | None:
        """The record as its reviewers left it, or None if they rejected it."""
        if not self._by_key:
            return record
        key = source_key(record)
        if key not in self._by_key:
            return record
        self._met.add(key)
        decision = self.latest(key)
        if decision and decision.proposed and not self.is_settled(key):
            decision = None  # Until it is accepted, an edited proposal is mostly a model's work, not a reviewer's.
        if decision:
            self._rename_evidence.add(decision, record)
        return self.as_decided(record, decision)

    def as_decided(self, record: Record, decision: Decision | None) -> Record | None:
        """The record as this decision left it, or with none, as the annotator made it.

        A decision that does not fit changes nothing, and is reported by `findings`.
        """
        if decision is None:
            return self.automatic(record)
        if decision.action == "reject":
            return None
        accepted = any(earlier.action == "accept" for earlier in self.standing(decision.key))
        if decision is self._written(record):
            # A build wrote this decision into the file, and any later hand edit stands.
            return restamped(record, accepted=accepted)
        try:
            return lay_over(self.automatic(record), decision, self.schema, accepted=accepted)
        except Unfit as unfit:
            self._unfit[decision.key] = str(unfit)
        return self.automatic(record)

    def _written(self, record: Record) -> Decision | None:
        return self.decisions.get(stamp_of(record).get("decision", ""))

    def automatic(self, record: Record) -> Record:
        """The record as the present annotator made it, before a build wrote a decision into it."""
        written = self._written(record)
        return lift_off(record, written, self.schema) if written else record

    def uses_lost_labels(self) -> bool:
        """Does a decision of this task mention a label that the schema lacks?"""
        ours = (decision for decision in self.decisions.values() if decision.task == self.schema.name)
        return any(not decision.labels <= self.schema.labels.keys() for decision in ours)

    def follow_renames(self) -> None:
        """Rename the labels that the records given to `apply` show to have a new name."""
        found = self._rename_evidence.new_names()
        if not found:
            return
        for old, new in found.items():
            declared = f'renamed = {{ "{old}" = "{new}" }}'
            logger.warning(
                "decisions that say %r are read as %r; to confirm it, put %s in the schema", old, new, declared
            )
        decisions = list(self.decisions.values())
        self._unfit = {key: why for key, why in self._unfit.items() if not self._mentions(key, found)}
        self.new_names |= found
        self._rename_evidence = RenameEvidence(self.schema)
        self.decisions.clear()
        self._by_key.clear()
        for decision in decisions:
            self._remember(decision)

    def _mentions(self, key: str, labels: Iterable[str]) -> bool:
        return any(not decision.labels.isdisjoint(labels) for decision in self.current(key))

    def findings(self) -> Iterator[Finding]:
        """The decisions that are damaged, unfit or in conflict. Call it after `apply` has seen every record."""
        self.follow_renames()
        if self.path.exists() and (cut := _cut_line(self.path)):
            yield Finding("correction-damaged", str(self.path), cut[0], _CUT_SHORT)
        for key, made in self._by_key.items():
            if made[0].task != self.schema.name:
                yield self._finding("correction-unfit", made[0], f"it was made for the task {made[0].task!r}")
            decision = self.latest(key)
            if not decision:
                continue
            if key in self._unfit:
                yield self._finding("correction-unfit", decision, self._unfit[key])
            elif key not in self._met and decision.action != "reject":
                yield self._finding("correction-unfit", decision, "no record has this text and label")
            if self.in_conflict(key):
                names = " and ".join(other.reviewer for other in self.current(key))
                yield self._finding("correction-conflict", decision, f"{names} disagree; the latest applies")

    def _finding(self, code: str, decision: Decision, why: str) -> Finding:
        return Finding(code, str(self.path), self._lines.get(decision.id, 0), f"record {decision.record_id}: {why}")
