"""Writing a dataset folder from a stream of outcomes: corrections, splits, rejects and the manifest."""

import json
import logging
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any

from recast.annotation.records import Record, Rejection
from recast.annotators.registry import TASKS
from recast.annotators.task import Task
from recast.building.outcomes import Outcome, with_labels
from recast.building.tallying import Tallies, undeclared_origins
from recast.core.errors import DataError, InputError
from recast.core.findings import Finding
from recast.core.json_rows import Json, json_line
from recast.core.split_names import MAX_SPLITS, SPLITS, UNSPLIT, file_names
from recast.dataset.corrections import CORRECTIONS_FILE, Corrections
from recast.dataset.folder import REJECTS_FILE, REVIEWER_REASON
from recast.dataset.manifest import MANIFEST_FILE, Manifest, OriginNote, read_manifest
from recast.dataset.placement import EarlierSplits, Placement
from recast.dataset.selection import Selection
from recast.dataset.splits import Splitter
from recast.schemas.task_schema import TaskSchema
from recast.storage.files import whole_folder, write_json

logger = logging.getLogger(__name__)

BY_REVIEWER = Rejection(REVIEWER_REASON, "a reviewer rejected the record")


@dataclass(frozen=True)
class BuildResult:
    """A dataset that has just been written.

    Attributes:
        path: its folder.
        manifest: how it was made, and what it holds.
        findings: the corrections that no longer fit, and those on which reviewers disagree.
    """

    path: Path
    manifest: Json
    findings: list[Finding]

    @property
    def counts(self) -> Json:
        """The numbers of rows and records, and those of each split, label and reason for rejection."""
        return self.manifest["counts"]


def _entries_of_recast(path: Path, task: Task | None) -> set[str]:
    """What recast wrote into the folder. A split that the user added is the user's."""
    try:
        earlier = read_manifest(path)[1]
    except InputError:
        earlier = Manifest()
    wrote = earlier.annotator or (TASKS.load(earlier.task) if earlier.task in TASKS else None)
    sidecars = [*(wrote.sidecars if wrote else ()), *(task.sidecars if task else ())]
    splits = (*SPLITS, UNSPLIT, *earlier.counts.splits)
    return {MANIFEST_FILE, REJECTS_FILE, *sidecars, *(f"{split}.jsonl" for split in splits)}


@contextmanager
def dataset_writer(
    path: Path,
    schema: TaskSchema,
    task: Task | None,
    *,
    force: bool,
    inputs: Iterable[Path] = (),
    origins: OriginNote | None = None,
) -> Iterator["DatasetWriter"]:
    """A writer whose folder takes the place of `path` once it is whole."""
    replaceable = _entries_of_recast(path, task) if path.is_dir() else set()
    for file in inputs:
        if file.name in replaceable and file.resolve().parent == path.resolve():
            raise InputError(f"{file}: is a source, and the new dataset would replace it; name another folder")
    with whole_folder(path, force=force, marker=MANIFEST_FILE, owns=replaceable.__contains__) as folder:
        yield DatasetWriter(folder, path, schema, task, origins)
        for entry in folder.iterdir():
            if entry.name not in replaceable and (path / entry.name).exists():
                raise InputError(f"{path / entry.name}: recast did not write this, and will not replace it; move it")


class DatasetWriter:
    """The writer of one dataset. It writes into `folder`, which will become `final`.

    `origins` overrules what the task says of its labels.
    """

    def __init__(
        self, folder: Path, final: Path, schema: TaskSchema, task: Task | None, origins: OriginNote | None
    ) -> None:
        self.folder = folder
        self._final = final
        self._schema = schema
        self._sidecars = task.sidecars if task else {}
        self._has_open_labels = bool(task and task.open_labels)
        self._corrections = Corrections(final / CORRECTIONS_FILE, schema)
        if self._has_open_labels and self._corrections.decisions:
            decided = {label for decision in self._corrections.decisions.values() for label in decision.labels}
            self._corrections = Corrections(final / CORRECTIONS_FILE, with_labels(schema, decided))
        self._origins = origins or (task.origin_note() if task else None)
        self.models: dict[str, Json] = {}
        self._tallies = Tallies(task.tallies if task else (), self._origins)
        self._given: dict[str, str] = {}  # The splits that the source gives, and the name of each one's file.
        self._files: dict[str, IO[str]] = {}
        self._stack = ExitStack()
        self._details: dict[str, str] = {}

    def is_reviewed(self, source: str) -> bool:
        """Whether a reviewer has decided on the record of this source key."""
        return self._corrections.knows(source)

    def _file(self, name: str) -> IO[str]:
        if name not in self._files:
            (self.folder / name).parent.mkdir(exist_ok=True)
            self._files[name] = self._stack.enter_context(
                (self.folder / name).open("w", encoding="utf-8", newline="\n")
            )
        return self._files[name]

    def _reject(self, outcome: Outcome) -> None:
        if outcome.rejection:
            self._tallies.counts["rejections"][outcome.rejection.reason] += 1
            self._details.setdefault(outcome.rejection.reason, outcome.rejection.detail)
            self._file(REJECTS_FILE).write(outcome.line)

    def _reject_record(self, line: str, rejection: Rejection, split: str | None = None) -> None:
        """Reject a record that was made. If its split is given it is kept whole, so that a reviewer can restore it."""
        row = json.loads(line)
        whole = {"split": split, "record": row} if split else {}
        self._reject(Outcome.rejected(row["id"], row["info"].get("source", ""), row["text"], rejection, **whole))

    def _keep(self, line: str, split: str) -> None:
        row = json.loads(line)
        self._file(f"{split}.jsonl").write(line)
        self._tallies.add_record(row, split)
        if self._has_open_labels:
            self._tallies.note_label_sets(row)
        for name, rows_of in self._sidecars.items():
            self._file(f"{name}/{split}.jsonl").writelines(map(json_line, rows_of(Record.from_json(row))))

    def _note_given(self, split: str) -> None:
        self._given.setdefault(split, split)
        if len(self._given) > MAX_SPLITS:
            raise InputError(f"the source has more than {MAX_SPLITS} splits; is that the right column?")

    def _spool(
        self, outcomes: Iterable[Outcome], spool: IO[str], placement: Placement, selection: Selection
    ) -> set[int]:
        """Write the records to the spool, and return the numbers of those that reviewers rejected.

        Those are placed like the others, so that no group falls apart.
        """
        withdrawn = set()
        count = 0
        selecting = selection.drop_flagged or selection.min_confidence
        for outcome in outcomes:
            self.models |= outcome.models
            if outcome.notes:
                row = json.loads(outcome.line)
                self._tallies.add_notes(outcome.notes, outcome.noted_examples, row.get("info", row).get("source", ""))
            if outcome.rejection:
                self._reject(outcome)
                continue
            line = outcome.line
            reviewed = False
            if self._corrections.knows(outcome.source) or selecting:
                record = self._corrections.apply(Record.from_json(json.loads(line)))
                if record is None:
                    withdrawn.add(count)
                elif refusal := selection.refusal(record):
                    self._reject_record(line, refusal)
                    continue
                else:
                    line = json_line(record.to_json())
                    reviewed = "reviewed" in record.info
            if outcome.split:
                self._note_given(outcome.split)
            placement.add(outcome.source, outcome.keys, outcome.split, reviewed=reviewed or count in withdrawn)
            spool.write(line)
            count += 1
        return withdrawn

    def write(
        self,
        outcomes: Iterable[Outcome],
        splitter: Splitter,
        *,
        limit: int | None = None,
        selection: Selection | None = None,
    ) -> None:
        """Write the splits. An outcome that names its split goes there; the others are dealt out by group."""
        placement = Placement(splitter, limit, EarlierSplits(self._final, splitter))
        with self._stack, tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n", dir=self.folder) as spool:
            self._file(REJECTS_FILE)
            withdrawn = self._spool(outcomes, spool, placement, selection or Selection())
            spool.seek(0)
            names = file_names(dict.fromkeys([*(splitter.splits if placement.deals_any else ()), *self._given]))
            self._given = {split: names[split] for split in self._given}
            for name in names.values():
                self._tallies.counts["splits"][name] += 0
                for prefix in ("", *(f"{sidecar}/" for sidecar in self._sidecars)):
                    self._file(f"{prefix}{name}.jsonl")
            for number, (line, place) in enumerate(zip(spool, placement.places())):
                if isinstance(place, Rejection):
                    self._reject_record(line, place)
                elif number in withdrawn:
                    self._reject_record(line, BY_REVIEWER, names[place])
                else:
                    self._keep(line, names[place])
        if not self._tallies.counts["splits"].total():
            reasons = [
                f"{n} {reason} ({self._details[reason]})".removesuffix(" ()")
                for reason, n in self._tallies.counts["rejections"].most_common(3)
            ]
            raise DataError("no record was kept: " + ("; ".join(reasons) or "the sources hold no rows"))

    def _stored_schema(self) -> TaskSchema:
        """The schema for the manifest. Where labels come from the data, it has those that records or reviewers use."""
        if not self._has_open_labels:
            return self._schema
        decided = (label for decision in self._corrections.decisions.values() for label in decision.labels)
        schema = with_labels(self._schema, sorted({*self._tallies.counts["labels"], *decided}))
        if not schema.labels:
            return self._schema
        several = schema.constraints.multi_label and self._tallies.has_label_sets
        return schema.model_copy(update={"constraints": schema.constraints.model_copy(update={"multi_label": several})})

    def finish(self, *, own_splits: bool = True, **provenance: Any) -> BuildResult:
        """Write the manifest. Without `own_splits`, a leak between the given splits is an error like any other."""
        sources = provenance.get("sources", [])
        origins = self._origins or undeclared_origins(sources, asked_models=bool(self.models))
        if "generated" in provenance:
            origins = OriginNote(default="generator")
            self._tallies.count_as_generated()
        manifest = Manifest(
            recast_version=version("recast"),
            task=self._schema.name,
            given_splits=list(self._given.values()) if own_splits else [],
            counts=self._tallies.totals(origins.default),
            schema=self._stored_schema().to_json(),
            origins=origins,
            **{"languages": self._tallies.languages(sources), **provenance},
        ).to_json()
        write_json(self.folder / MANIFEST_FILE, manifest)
        for note, count in self._tallies.counts["notes"].most_common():
            logger.warning("%s %s; the first is at %s", f"{count:,}", note, self._tallies.first_noted[note])
        return BuildResult(self._final, manifest, list(self._corrections.findings()))
