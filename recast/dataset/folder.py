"""A dataset folder, or a single file of records, opened for reading."""

import copy
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from recast.annotation.records import WAITING, Record
from recast.annotation.unknown import Unknown
from recast.core.arguments import checked
from recast.core.errors import DataError, InputError, unknown_name
from recast.core.identity import digest
from recast.core.split_names import NOT_SPLITS, SPLITS, UNSPLIT
from recast.dataset.frames import dataset_dict, pandas_frame
from recast.dataset.manifest import MANIFEST_FILE, read_manifest
from recast.dataset.repeats import SentenceOwners, sentences_of
from recast.dataset.selection import Selection, selected
from recast.dataset.stored import ANNOTATION_FOLDER, SplitFiles, Stored
from recast.decisions.ledger import Ledger
from recast.decisions.log import Corrections
from recast.decisions.log_file import CORRECTIONS_FILE
from recast.migrations.datasets import OlderForms
from recast.schemas.rules import shape_problem
from recast.schemas.task_schema import TaskSchema, load_schema, parse_schema
from recast.storage.hashes import file_hash
from recast.storage.reading import numbered_lines

REJECTS_FILE = "rejects.jsonl"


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
    """A dataset, opened for reading. Its records are streamed from the files.

    It is three things. The *annotation* is all that the annotator said, and `stored` gives it. The *decisions* of
    people and models are in `corrections`. The *selection* says which records and targets stand in which split, and
    is applied last: `records` gives the result, for probes and exports.

    It is also a sequence of those records, and `dataset["train"]` is one split. A length or an index reads them all
    into memory, once; a loop does not.

    Args:
        path: a dataset folder, or one file of records.
        schema: a task's name, a schema file or a TaskSchema. By default, the one in the folder's manifest.
    """

    @checked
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
        self.older = OlderForms(self.folder, self.manifest, self.files, self.about.annotator_hash)
        self._owners = (0, SentenceOwners())

    @property
    def has_pairs(self) -> bool:
        """Whether `build --pairs` made it. A generator's test items do not count."""
        return "kind" in (self.about.items or {})

    def __repr__(self) -> str:
        return f"<Dataset of {self.schema.name} at {self.path}: {', '.join(self.files)}>"

    def __bool__(self) -> bool:
        return True  # Without this, `if dataset` would read every record.

    def __iter__(self) -> Iterator[Record]:
        return self.records()

    def __len__(self) -> int:
        return len(self._listed)

    @checked
    def __getitem__(self, key: int | slice | str) -> Any:
        """A record by its number, a list of them by a slice, or a Dataset of one split by its name."""
        if not isinstance(key, str):
            return self._listed[key]
        if key not in self.files:
            raise unknown_name("split", key, self.files)
        self._sentence_owners()  # Which copy of a sentence counts is settled among all the splits.
        view = self._view()
        view.path = self.files[key]
        view.files = {key: self.files[key]}
        return view

    @cached_property
    def _listed(self) -> list[Record]:
        return list(self.records())

    @checked
    def to_pandas(self, per: Literal["target", "record"] = "target") -> Any:
        """A DataFrame with a row for each target, or for each record. Only the second has records without targets."""
        if per not in ("target", "record"):
            raise unknown_name("kind of row", per, ("target", "record"))
        return pandas_frame({split: self.records(split) for split in self.files}, per_target=per == "target")

    def to_datasets(self) -> Any:
        """A `datasets.DatasetDict`, with the splits and the columns of an export to Hugging Face."""
        return dataset_dict({split: self.records(split) for split in self.files}, self.schema)

    def _view(self) -> "Dataset":
        view = copy.copy(self)
        vars(view).pop("_listed", None)
        return view

    def selected(self, selection: Selection) -> "Dataset":
        """The same dataset, whose `records` pass over those that the selection refuses."""
        view = self._view()
        view.selection = selection
        return view

    def rewritten(self, rewrite: Callable[[Record], Record]) -> "Dataset":
        """The same dataset, whose `records` have each been through `rewrite`."""
        view = self._view()
        view._rewrite = rewrite
        return view

    def left_out(self) -> dict[str, int]:
        """How many records `records` passes over, by reason: those that the selection refuses, and those that wait."""
        if self.selection == Selection() and not self._may_wait():
            return {}
        reasons = (self._reason_to_leave_out(record) for split in self.files for record in self._current(split))
        return dict(Counter(filter(None, reasons)))

    def _may_wait(self) -> bool:
        """A schema without a rule leaves all its records waiting, so the first of each split tells."""
        firsts = (next(self.stored(split), None) for split in self.files)
        return any(first and first.automatic.is_waiting for first in firsts)

    def _reason_to_leave_out(self, record: Record) -> str | None:
        if record.is_waiting:
            return WAITING
        refusal = self.selection.refusal(record)
        return refusal.reason if refusal else None

    @cached_property
    def corrections(self) -> Corrections:
        """The decisions of people and models, with any renamed label under its present name."""
        about = self.about
        path = self.folder / CORRECTIONS_FILE
        corrections = Corrections(path, self.schema, about.layer, about.background, self.older.decisions)
        if corrections.uses_lost_labels():
            with suppress(DataError):  # Whoever reads the records reports a damaged one.
                corrections.follow_renames(stored.automatic for stored in self.stored())
        return corrections

    @property
    def ledger(self) -> Ledger:
        """What the dataset has handed out to be labelled elsewhere."""
        return Ledger(self.folder, self.older.ledger)

    def split_files(self, split: str) -> SplitFiles:
        """A reader of one split, which must be closed."""
        if split not in self.files:
            raise InputError(f"{self.path}: no split {split!r}; it has {', '.join(self.files)}")
        return SplitFiles(split, self.files[split], self.older)

    def stored(self, split: str | None = None) -> Iterator[Stored]:
        """The whole annotation of one split, or of all, whatever the decisions and the selection."""
        for name in self.files if split is None else [split]:
            with closing(self.split_files(name)) as files:
                yield from files.all_stored()

    def _sentence_owners(self) -> SentenceOwners:
        corrections = self.corrections
        if self.about.sentences_once and self._owners[0] != len(corrections.decisions):
            owners = SentenceOwners()
            for stored in self.stored():
                decision = corrections.applying(stored.automatic.key)
                decided = stored.decided(corrections, decision)
                if decision and decided:
                    owners.add(stored.automatic, decided, decision)
            self._owners = (len(corrections.decisions), owners)
        return self._owners[1]

    def _with_corrected_sentences(self, record: Record, left_out: Unknown) -> Unknown:
        """What is left out of a record, now that each corrected sentence stands where it was corrected."""
        owners = self._sentence_owners()
        sentences = set(left_out.sentences)
        for sentence in sentences_of(record) if owners else ():
            if owners.of(sentence) == record.key:
                sentences.discard(sentence.span)
            elif owners.of(sentence):
                sentences.add(sentence.span)
        return Unknown(left_out.targets, frozenset(sentences))

    def _as_built(self, labelled: Record, stored: Stored) -> Record | None:
        if self.about.filters.refusal(labelled):
            return None
        return selected(labelled, self._with_corrected_sentences(labelled, stored.left_out))

    def as_selected(self, labelled: Record, stored: Stored) -> Record | None:
        """Some version of a stored record, as the selection leaves it. None if `records` would pass over it.

        Args:
            labelled: the record's text with any labels, such as the annotator's or a reviewer's.
            stored: the record as the build stored it, which says what was left out.
        """
        return None if self._reason_to_leave_out(labelled) else self._as_built(labelled, stored)

    def _with_decisions(self, stored: Stored) -> Record | None:
        decided = self.corrections.apply(stored.automatic)
        return decided and self._as_built(decided, stored)

    def current(self, files: SplitFiles, line: Record) -> Record | None:
        """A line of a split's file as it stands now, after the decisions since the last build. None if it has gone.

        Args:
            files: those of its split, which hold what the annotator said of it.
            line: the record as that file has it.
        """
        corrections = self.corrections
        if not corrections.decisions:
            return line
        applying = corrections.applying(line.key)
        written = corrections.decisions.get(line.stamp.get("decision", ""))
        if applying is not written:
            return self._with_decisions(files.stored(line))
        corrections.note_met(line.key)
        return selected(line, self._with_corrected_sentences(line, Unknown())) if line.targets else line

    def returned(self, files: SplitFiles) -> Iterator[Record]:
        """The records that the last build left out, and that a decision since has brought back."""
        for record_id in files.left_out_ids if self.corrections.decisions else ():
            stored = files.left_out(record_id)
            record = self._with_decisions(stored) if self.corrections.knows(stored.automatic.key) else None
            if record:
                yield record

    def _current(self, split: str) -> Iterator[Record]:
        with closing(self.split_files(split)) as files:
            yield from filter(None, (self.current(files, line) for line in files.lines()))
            yield from self.returned(files)

    @checked
    def records(self, split: str | None = None) -> Iterator[Record]:
        """The records of one split, or of all. Those that still wait for their first labels are passed over."""
        for name in self.files if split is None else [split]:
            kept = (record for record in self._current(name) if not self._reason_to_leave_out(record))
            yield from map(self._rewrite, kept) if self._rewrite else kept

    def fingerprint(self, *, corrections: bool = True) -> str:
        """Changes whenever a record or a correction does, so that stale results can be told from fresh ones."""
        files = [*self.files.values(), *([self.folder / CORRECTIONS_FILE] if corrections else [])]
        files += [self.folder / ANNOTATION_FOLDER / file.name for file in self.files.values()]
        if self.has_pairs:
            files += sorted(
                [*self.folder.glob("pairs/*.jsonl"), *self.folder.glob(f"{ANNOTATION_FOLDER}/pairs/*.jsonl")]
            )
        return digest(*(f"{file.name}:{file_hash(file)}" for file in files if file.exists())).hex()


def open_dataset(dataset: "str | Path | Dataset") -> Dataset:
    """The dataset at a path. One that is already open is returned as it is."""
    return dataset if isinstance(dataset, Dataset) else Dataset(dataset)
