"""Writing a dataset folder from a stream of outcomes: the annotation, the splits, the rejects and the manifest."""

import logging
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any

from pydantic_core import from_json

from recast.annotation.records import Record, Rejection
from recast.building.balancing import Balancer
from recast.building.holding_out import HeldOut, Holdout
from recast.building.occurrences import Occurrences, with_silent_texts
from recast.building.outcomes import Outcome, with_labels
from recast.building.pair_writing import PairWriter
from recast.building.selecting import Selected, Selector
from recast.building.tallying import Tallies, undeclared_origins
from recast.core.errors import DataError, InputError
from recast.core.findings import Finding
from recast.core.json_rows import Json, json_line
from recast.core.split_names import MAX_SPLITS, SPLITS, UNSPLIT, file_names
from recast.dataset.folder import REJECTS_FILE, Dataset
from recast.dataset.manifest import MANIFEST_FILE, Manifest, OriginNote, read_manifest
from recast.dataset.pairs import PAIRS_FOLDER
from recast.dataset.placement import EarlierSplits, Placement
from recast.dataset.selection import Selection
from recast.dataset.splits import Splitter
from recast.dataset.stored import ANNOTATION_FOLDER
from recast.decisions.decision import Sight
from recast.decisions.ledger import Ledger
from recast.decisions.log import Corrections
from recast.decisions.log_file import CORRECTIONS_FILE
from recast.migrations.datasets import OlderForms
from recast.schemas.task_schema import TaskSchema
from recast.storage.files import whole_folder, write_json
from recast.tasks.abilities import Drawing
from recast.tasks.registry import TASKS, task_of
from recast.tasks.task import Task

logger = logging.getLogger(__name__)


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
    sidecars += [PAIRS_FOLDER] if (earlier.items or {}).get("name") == PAIRS_FOLDER else []
    splits = (*SPLITS, UNSPLIT, *earlier.counts.splits)
    split_files = {f"{split}.jsonl" for split in splits}
    # A folder of that name may also be the user's, such as an annotation tool's export.
    is_ours = all(file.name in (*split_files, PAIRS_FOLDER) for file in (path / ANNOTATION_FOLDER).glob("*"))
    return {MANIFEST_FILE, REJECTS_FILE, *sidecars, *split_files, *([ANNOTATION_FOLDER] if is_ours else [])}


def _earlier_dataset(path: Path) -> Dataset | None:
    try:
        return Dataset(path)
    except InputError:
        return None


@dataclass(frozen=True)
class Labelling:
    """What a new dataset's labels are.

    Attributes:
        task: the one that has this schema, if it is at hand.
        layer: the options that change the task's question.
        origins, background: overrule what the task says of its labels.
        balance: the keys by which they are balanced.
    """

    schema: TaskSchema
    task: Task | None
    layer: Json | None = None
    origins: OriginNote | None = None
    background: Sequence[str] | None = None
    balance: Sequence[str] = ()


@contextmanager
def dataset_writer(
    path: Path, labelling: Labelling, *, force: bool, inputs: Iterable[Path] = ()
) -> Iterator["DatasetWriter"]:
    """A writer whose folder takes its place only once it is whole.

    Args:
        path: that place.
        labelling: the schema, and what is known of the task.
        force: replace a dataset that is already there.
        inputs: files that it must not replace.
    """
    replaceable = _entries_of_recast(path, labelling.task) if path.is_dir() else set()
    for file in inputs:
        if file.name in replaceable and file.resolve().parent == path.resolve():
            raise InputError(f"{file}: is a source, and the new dataset would replace it; name another folder")
    with whole_folder(path, force=force, marker=MANIFEST_FILE, owns=replaceable.__contains__) as folder:
        yield DatasetWriter(folder, path, labelling)
        for entry in folder.iterdir():
            if entry.name not in replaceable and (path / entry.name).exists():
                raise InputError(f"{path / entry.name}: recast did not write this, and will not replace it; move it")


def layer_of(dataset: Dataset, task: Task | None = None) -> Json | None:
    """A dataset's layer, even if its manifest does not say. `task` stands in for its own, if that is not at hand."""
    about = dataset.about
    if about.layer:
        return about.layer
    if about.imported is not None and any("tool" in source for source in about.sources):
        return {"layer": about.options.get("layer") or ""}
    its_task = task_of(dataset) or task
    return its_task.layer(about.options) if its_task and about.imported is None and about.generated is None else None


class DatasetWriter:
    """The writer of one dataset. It writes into `folder`, which will become `final`."""

    def __init__(self, folder: Path, final: Path, labelling: Labelling) -> None:
        task = labelling.task
        self.folder = folder
        self.models: dict[str, Json] = {}
        self._final = final
        self._labelling = labelling
        self._schema = labelling.schema
        self._sidecars = task.sidecars if task else {}
        self._has_open_labels = bool(task and task.annotator.open_labels)
        self._origins = labelling.origins or (task.origin_note() if task else None)
        drawing = task.drawing if task else Drawing()
        self._background = list(drawing.background if labelling.background is None else labelling.background)
        self._earlier = _earlier_dataset(final)
        self._seen_in = self._earlier
        self._older_decisions = self._earlier and self._earlier.older.notes(partial(layer_of, self._earlier, task))
        known = {"older_decisions": self._older_decisions, "annotator": {"balance": labelling.balance}}
        older = OlderForms(final, known | {"task": self._schema.name}, {})
        log = final / CORRECTIONS_FILE
        self._corrections = Corrections(log, self._schema, labelling.layer, self._background, older.decisions)
        self._handed_out: list[Sight] = []
        with suppress(InputError):  # A merge reports a damaged ledger.
            self._handed_out += Ledger(final, older.ledger).read()
        self._tallies = Tallies(task.annotator.tallies if task else (), self._origins)
        self._given: dict[str, str] = {}  # The splits that the source gives, and the name of each one's file.
        self._files: dict[str, IO[str]] = {}
        self._stack = ExitStack()
        self._details: dict[str, str] = {}
        self._has_pairs = False
        self._held_out: HeldOut | None = None
        self._pair_writer: PairWriter | None = None

    def inherit(self, dataset: Dataset) -> None:
        """Apply the decisions of the dataset whose records are being copied. Writing them is left to the caller."""
        self._seen_in = dataset
        self._handed_out += dataset.ledger.read()
        for decision in dataset.corrections.decisions.values():
            self._corrections.remember(decision)

    @property
    def splits(self) -> list[str]:
        """The names of the splits that have been written."""
        return list(self._tallies.counts["splits"])

    def ask_for_pairs(self, spool: IO[bytes], filters: Selection, seed: int) -> PairWriter:
        """The writer of the pairs that the outcomes will bring. Its arguments are as for that class."""
        self._pair_writer = PairWriter(spool, self._corrections, filters, seed)
        return self._pair_writer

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

    def _reject_record(self, row: Json, rejection: Rejection) -> None:
        self._reject(Outcome.rejected(row["id"], row["info"].get("source", ""), row["text"], rejection))

    def _write_record(self, selected: Selected, split: str) -> None:
        row = selected.row
        if selected.notes:
            self._tallies.add_notes(selected.notes, {}, row["info"].get("source", row["id"]))
        if selected.annotation:
            self._file(f"{ANNOTATION_FOLDER}/{split}.jsonl").write(selected.annotation)
        if self._has_open_labels:
            for one in (row, from_json(selected.annotation)) if selected.annotation else (row,):
                self._tallies.note_labels(one)
        if selected.rejection:
            self._reject_record(row, selected.rejection)
            return
        self._file(f"{split}.jsonl").write(selected.line)
        self._tallies.add_record(row, split)
        for name, rows_of in self._sidecars.items():
            self._file(f"{name}/{split}.jsonl").writelines(map(json_line, rows_of(Record.from_json(row))))

    def _note_given(self, split: str) -> None:
        self._given.setdefault(split, split)
        if len(self._given) > MAX_SPLITS:
            raise InputError(f"the source has more than {MAX_SPLITS} splits; is that the right column?")

    def _spool(self) -> IO[str]:
        return self._stack.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n", dir=self.folder))

    def _records(self, outcomes: Iterable[Outcome]) -> Iterator[Outcome]:
        """The outcomes that are records. The others are written as rejects."""
        for outcome in outcomes:
            self.models |= outcome.models
            if outcome.notes:
                row = from_json(outcome.line)
                self._tallies.add_notes(outcome.notes, outcome.noted_examples, row.get("info", row).get("source", ""))
            if outcome.rejection:
                self._reject(outcome)
            else:
                yield outcome

    def _fit_decisions(self, occurrences: Occurrences) -> None:
        """Let the decisions' labels and the schema's know each other."""
        corrections = self._corrections
        if self._has_open_labels and corrections.keys:
            labels = {target.label for record in occurrences.seen_records() for target in record.targets}
            corrections.schema = with_labels(self._schema, labels | self._decided_labels())
        elif corrections.uses_lost_labels():
            corrections.follow_renames(occurrences.seen_records())

    def _decided_labels(self) -> set[str]:
        return {label for decision in self._corrections.in_layer() for label in decision.labels}

    @property
    def sights(self) -> list[Sight]:
        """The records that have been decided or handed out."""
        return [*(one for one in self._corrections.in_layer() if one.action != "undo"), *self._handed_out]

    def earlier_splits(self, splitter: Splitter) -> EarlierSplits:
        """Where the records of the dataset that is being replaced stand."""
        return EarlierSplits(self._earlier, splitter)

    def last_turn(self, outcomes: Iterable[Outcome], placement: Placement, filters: Selection) -> float:
        """That of the sample which `write` would take of these outcomes. No dataset is written."""
        with tempfile.TemporaryDirectory(dir=self.folder) as folder:
            trial = DatasetWriter(Path(folder), self._final, self._labelling)
            with trial._stack:
                selector = Selector(trial._corrections, filters, None, None, trial._spool())
                trial._gather(outcomes, selector, placement)
                return placement.last_turn(selector.counted())

    def _gather(self, outcomes: Iterable[Outcome], selector: Selector, placement: Placement) -> None:
        """Give every record to the selector and to the placement.

        Those that will be left out are placed like the others, so that no group falls apart.
        """
        sights = self.sights
        occurrences = Occurrences(sights, self._seen_in)
        records = occurrences.numbered(self._records(with_silent_texts(outcomes, sights)), self._spool())
        for number, outcome in enumerate(records):
            if not number:
                self._fit_decisions(occurrences)
                selector.prepare(occurrences.seen_records())
            if outcome.split:
                self._note_given(outcome.split)
            selector.add(outcome)
            is_reviewed = self._corrections.knows(outcome.key) and bool(self._corrections.standing(outcome.key))
            placement.add(outcome.key, outcome.keys, outcome.split, reviewed=is_reviewed)

    def write(
        self,
        outcomes: Iterable[Outcome],
        splitter: Splitter,
        *,
        limit: int | None = None,
        filters: Selection | None = None,
        held_words: Sequence[str] = (),
    ) -> None:
        """Write the splits.

        Args:
            outcomes: of all the rows. One that names its split goes there.
            splitter: assigns the groups of the others.
            limit: the most records to keep.
            filters: leave out flagged or unsure records.
            held_words: the requests of `--holdout` that are about a named word.
        """
        placement = Placement(splitter, limit, self.earlier_splits(splitter))
        balance = self._labelling.balance
        balancer = Balancer(balance, splitter.options.seed) if balance else None
        holdout = Holdout(held_words, splitter.options.seed) if held_words else None
        with self._stack:
            self._file(REJECTS_FILE)
            selector = Selector(self._corrections, filters or Selection(), balancer, holdout, self._spool())
            pairs = self._pair_writer
            self._gather(pairs.gathering(outcomes) if pairs else outcomes, selector, placement)
            self._has_pairs = selector.has_pairs
            for split in holdout.settle([*splitter.splits, *self._given]) if holdout else ():
                self._note_given(split)
            names = file_names(dict.fromkeys([*(splitter.splits if placement.deals_any else ()), *self._given]))
            self._given = {split: names[split] for split in self._given}
            self._held_out = holdout.described(names) if holdout else None
            for name in names.values():
                self._tallies.counts["splits"][name] += 0
                for prefix in ("", *(f"{sidecar}/" for sidecar in self._sidecars)):
                    self._file(f"{prefix}{name}.jsonl")
            for selected, place in zip(selector.results(), placement.places(selector.counted())):
                if isinstance(place, Rejection):
                    self._reject_record(selected.row, selected.rejection or place)
                    continue
                split = names[selected.held_out or place]
                self._write_record(selected, split)
                if pairs:
                    pairs.place(selected, split)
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
        schema = with_labels(self._schema, sorted(self._tallies.labels_met | self._decided_labels()))
        if not schema.labels:
            return self._schema
        several = schema.constraints.multi_label and self._tallies.has_label_sets
        return schema.model_copy(update={"constraints": schema.constraints.model_copy(update={"multi_label": several})})

    def finish(self, *, own_splits: bool = True, **provenance: Any) -> BuildResult:
        """Write the manifest. Without `own_splits`, a leak between the given splits is an error like any other."""
        sources = provenance.get("sources", [])
        origins = self._origins or undeclared_origins(sources, asked_models=bool(self.models))
        if provenance.get("generated") is not None:
            origins = OriginNote(default="generator")
            self._tallies.count_as_generated()
        found: Json = {
            "recast_version": version("recast"),
            "task": self._schema.name,
            "given_splits": list(self._given.values()) if own_splits else [],
            "held_out": self._held_out,
            "counts": self._tallies.totals(origins.default),
            "schema": self._stored_schema().to_json(),
            "origins": origins,
            "layer": self._labelling.layer,
            "background": self._background,
            "sentences_once": self._has_pairs,
            "older_decisions": self._older_decisions,
            "languages": self._tallies.languages(sources),
        }
        manifest = Manifest(**found | provenance).to_json()
        write_json(self.folder / MANIFEST_FILE, manifest)
        for note, count in self._tallies.counts["notes"].most_common():
            logger.warning("%s %s; the first is at %s", f"{count:,}", note, self._tallies.first_noted[note])
        return BuildResult(self._final, manifest, list(self._corrections.findings()))
