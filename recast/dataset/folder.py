"""A dataset folder, or a single file of records, opened for reading."""

import copy
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain
from pathlib import Path

from recast.annotation.records import WAITING, Record
from recast.core.errors import DataError, InputError
from recast.core.identity import digest
from recast.core.split_names import NOT_SPLITS, SPLITS, UNSPLIT
from recast.dataset.corrections import CORRECTIONS_FILE, Corrections
from recast.dataset.manifest import MANIFEST_FILE, read_manifest
from recast.dataset.selection import Selection
from recast.schemas.rules import shape_problem
from recast.schemas.task_schema import TaskSchema, load_schema, parse_schema
from recast.storage.hashes import file_hash
from recast.storage.reading import numbered_lines

REJECTS_FILE = "rejects.jsonl"
REVIEWER_REASON = "reviewer"


def withdrawn_records(folder: Path) -> Iterator[tuple[str, Record]]:
    """The records in a folder's rejects that a reviewer had rejected, each with its split."""
    file = folder / REJECTS_FILE
    if not file.is_file():
        return
    for _, line in numbered_lines(file):
        if b'"record"' not in line:  # Most rejects have none, and need not be parsed.
            continue
        with suppress(ValueError, KeyError, TypeError, AttributeError):
            row = json.loads(line)
            if row["reason"] == REVIEWER_REASON:
                yield row["split"], Record.from_json(row["record"])


def _holds_records(file: Path) -> bool:
    try:
        return not shape_problem(json.loads(next(numbered_lines(file))[1]))
    except (StopIteration, ValueError, RecursionError, InputError):
        return False


def split_files(folder: Path, promised: Iterable[str]) -> tuple[dict[str, Path], list[Path]]:
    """A folder's splits, and its other .jsonl files. A split is named in the manifest, or holds records."""
    found = {
        file.stem: file for file in sorted(folder.glob("*.jsonl")) if file.is_file() and file.stem not in NOT_SPLITS
    }
    named = [name for name in (*SPLITS, UNSPLIT, *promised) if name in found]
    added = [name for name, file in found.items() if re.fullmatch(r"\w[\w-]*", name) and _holds_records(file)]
    splits = {name: found[name] for name in (*named, *added)}
    return splits, [file for name, file in found.items() if name not in splits]


class Dataset:
    """A dataset, opened for reading. Its records are streamed from the files, with reviewers' corrections applied.

    Args:
        path: a dataset folder, or one file of records.
        schema: a task's name, a schema file or a TaskSchema. By default, the one in the folder's manifest.
    """

    def __init__(self, path: "str | Path", *, schema: str | Path | TaskSchema | None = None) -> None:
        self.path = Path(path)
        if not self.path.exists():
            raise InputError(f"{path}: no such file or folder")
        self.folder = self.path if self.path.is_dir() else self.path.parent
        self.manifest, self.about = read_manifest(self.folder)
        self.selection = Selection()
        self._rewrite: Callable[[Record], Record] | None = None
        if schema is not None:
            self.schema = load_schema(schema)
        elif self.about.task_schema:
            self.schema = parse_schema(self.about.task_schema, self.folder / MANIFEST_FILE)
        else:
            raise InputError(f"{path}: no {MANIFEST_FILE} with a schema; use `recast import`, or validate --schema")
        self.files = {self.path.stem: self.path}
        self.ignored: list[Path] = []
        if self.path.is_dir():
            self.files, self.ignored = split_files(self.folder, self.about.counts.splits)
        if not self.files:
            raise InputError(f"{path}: holds no train.jsonl, val.jsonl, test.jsonl or all.jsonl")

    def selected(self, selection: Selection) -> "Dataset":
        """The same dataset, whose `records` pass over those that the selection refuses."""
        view = copy.copy(self)
        view.selection = selection
        return view

    def rewritten(self, rewrite: Callable[[Record], Record]) -> "Dataset":
        """The same dataset, whose `records` have each been through `rewrite`."""
        view = copy.copy(self)
        view._rewrite = rewrite
        return view

    def left_out(self) -> dict[str, int]:
        """How many records `records` passes over, by reason: those that the selection refuses, and those that wait."""
        reasons = (self._reason_to_leave_out(record) for split in self.files for record in self._corrected(split))
        return dict(Counter(filter(None, reasons))) if self.selection != Selection() or self._may_wait() else {}

    def _may_wait(self) -> bool:
        """A schema without a rule leaves all its records waiting, so the first of each split tells."""
        firsts = (next(self.uncorrected(split), None) for split in self.files)
        return any(first and WAITING in self.corrections.automatic(first).info for first in firsts)

    def _reason_to_leave_out(self, record: Record) -> str | None:
        if record.is_waiting:
            return WAITING
        refusal = self.selection.refusal(record)
        return refusal.reason if refusal else None

    @cached_property
    def corrections(self) -> Corrections:
        """The reviewers' decisions, with any renamed label under its present name."""
        corrections = Corrections(self.folder / CORRECTIONS_FILE, self.schema)
        if corrections.uses_lost_labels():
            with suppress(DataError):  # Whoever reads the records reports a damaged one.
                for _, record in self.stored():
                    corrections.apply(record)
            corrections.follow_renames()
        return corrections

    def uncorrected(self, split: str) -> Iterator[Record]:
        """The records of one split as its file has them, without later decisions."""
        if split not in self.files:
            raise InputError(f"{self.path}: no split {split!r}; it has {', '.join(self.files)}")
        for number, line in numbered_lines(self.files[split]):
            try:
                yield Record.from_json(json.loads(line))
            except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
                raise DataError(f"{self.files[split]}:{number}: not a record; run `recast validate`") from error

    def withdrawn(self) -> Iterator[tuple[str, Record]]:
        """The records that a build set aside because a reviewer had rejected them, each with its split."""
        if self.path.is_dir() and self.about.counts.rejections.get(REVIEWER_REASON):
            yield from ((split, record) for split, record in withdrawn_records(self.folder) if split in self.files)

    def stored(self) -> Iterator[tuple[str, Record]]:
        """Every record as the last build wrote it, with its split. Those that it set aside come last."""
        for split in self.files:
            for record in self.uncorrected(split):
                yield split, record
        yield from self.withdrawn()

    def _corrected(self, split: str) -> Iterator[Record]:
        records: Iterable[Record] = self.uncorrected(split)
        if self.corrections.decisions:
            # One that was set aside comes back if its rejection has been undone.
            records = chain(records, (record for its_split, record in self.withdrawn() if its_split == split))
        return filter(None, map(self.corrections.apply, records))

    def records(self, split: str | None = None) -> Iterator[Record]:
        """The records of one split, or of all. Those that still wait for their first labels are passed over."""
        for name in self.files if split is None else [split]:
            kept = (record for record in self._corrected(name) if not self._reason_to_leave_out(record))
            yield from map(self._rewrite, kept) if self._rewrite else kept

    def fingerprint(self, *, corrections: bool = True) -> str:
        """Changes whenever a record or a correction does, so that stale results can be told from fresh ones."""
        files = [*self.files.values(), *([self.folder / CORRECTIONS_FILE] if corrections else [])]
        return digest(*(f"{file.name}:{file_hash(file)}" for file in files if file.exists())).hex()


def open_dataset(dataset: "str | Path | Dataset") -> Dataset:
    """The dataset at a path. One that is already open is returned as it is."""
    return dataset if isinstance(dataset, Dataset) else Dataset(dataset)
