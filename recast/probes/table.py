"""A dataset's targets as arrays, and its division into parts that share no group."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from recast.annotation.records import Record
from recast.annotation.spans import Span
from recast.annotation.targets import Target
from recast.building.validate import require_valid
from recast.core.errors import DataError, InputError
from recast.core.identity import digest
from recast.core.split_names import SPLITS, TRAINABLE, UNSPLIT
from recast.dataset.folder import Dataset
from recast.dataset.groups import Groups, sharing_keys
from recast.evaluation.folds import group_folds, group_parts
from recast.probes.slices import Slicer
from recast.probes.surroundings import Surroundings, SurroundingsReader
from recast.storage.first_seen import FirstSeen
from recast.tasks.abilities import Lookups
from recast.tasks.registry import task_of

# A probe sees each target alone, so rules between targets do not bear on its figures.
_HARMLESS_TO_PROBES = ("label-requires", "inverse-missing", "self-edge")
_STOPPING_SHARES = (0.85, 0.15)  # train and val
_THREE_SHARES = (0.7, 0.1, 0.2)  # train, val and test
SHARED_TEST = "test (shared)"  # No split's file can have this name.


class Parts(NamedTuple):
    """The numbers of the targets to train on, to stop training on, and to test on."""

    train: np.ndarray
    val: np.ndarray
    test: np.ndarray


@dataclass(frozen=True)
class Table:
    """A dataset's targets as arrays, followed by those of any datasets that are only tested on.

    All the labels on the same spans are one target here, so a target's label is a whole set of labels.

    Attributes:
        label_sets: each distinct set of labels, as a sorted tuple.
        classes: how many of `label_sets`, from the first, the probed dataset has. The rest occur only in the others.
        splits: the name of each split.
        own_splits: how many of `splits`, from the first, are the probed dataset's. Each of the rest is another dataset.
        total_records: how many records the probed dataset had before any sample was taken.
        texts, ids: those of each record.
        shared: for each record, whether it is only tested on and yet shares text with a record that is trained on.
        record, split, label: for each target, a place in `texts`, in `splits` and in `label_sets`.
        group: for each target, the number of its group. Records that share a sentence or a document are one group.
        spans: targets by spans by (start, end), in tokens.
        words: targets by spans; a number that stands for the span's words, in lower case.
        last_words: the same for the span's last word.
        sides: targets by spans; 0 in a premise or a lone sentence, and 1 in a hypothesis.
        places: targets by spans; the span's start, counted within its side.
        surroundings: the words around each span, and those that a rule named.
        cues: for each of the task's own lookups, a number that stands for what it sees of each target.
        slices: for each key of `--by` and each of its values, the targets that have it.
    """

    label_sets: list[tuple[str, ...]]
    classes: int
    splits: list[str]
    own_splits: int
    total_records: int
    texts: list[str]
    ids: list[str]
    shared: np.ndarray
    record: np.ndarray
    split: np.ndarray
    group: np.ndarray
    label: np.ndarray
    spans: np.ndarray
    words: np.ndarray
    last_words: np.ndarray
    sides: np.ndarray
    places: np.ndarray
    surroundings: Surroundings
    cues: dict[str, np.ndarray]
    slices: dict[str, dict[str, np.ndarray]]

    @property
    def has_edges(self) -> bool:
        """Whether a target has two spans."""
        return self.spans.shape[1] > 1

    def ids_of(self, targets: np.ndarray) -> list[str]:
        """The id of each target's record."""
        return [self.ids[record] for record in self.record[targets]]

    @cached_property
    def label_names(self) -> list[str]:
        """The name of each of `label_sets`, such as S+VP."""
        return ["+".join(labels) for labels in self.label_sets]

    @cached_property
    def has_label_sets(self) -> bool:
        """Whether any of the dataset's own targets has several labels. A probe then answers each label by itself."""
        return any(len(labels) > 1 for labels in self.label_sets[: self.classes])

    @cached_property
    def outputs(self) -> int:
        """How many outputs a probe has."""
        return len(set().union(*self.label_sets[: self.classes])) if self.has_label_sets else self.classes

    @cached_property
    def output_names(self) -> list[str]:
        """The label of each of a probe's outputs, and then those that only other datasets have."""
        if not self.has_label_sets:
            return self.label_names
        known = set().union(*self.label_sets[: self.classes])
        return sorted(known) + sorted(set().union(*self.label_sets) - known)

    @cached_property
    def members(self) -> np.ndarray:
        """A matrix of `label_sets` by `output_names`, which is true where the set holds the label."""
        return np.array([[name in labels for name in self.output_names] for labels in self.label_sets])

    def wanted(self, labels: np.ndarray) -> np.ndarray:
        """What a probe is trained to give for these values of `label`."""
        return self.members[labels, : self.outputs] if self.has_label_sets else labels

    def in_split(self, *names: str) -> np.ndarray:
        """The numbers of the targets in these splits. A name that the table lacks is passed over."""
        numbers = [self.splits.index(name) for name in names if name in self.splits]
        return np.flatnonzero(np.isin(self.split, numbers))

    @property
    def trainable(self) -> list[str]:
        """The names of the splits that may be trained on. A lone file of records may, whatever its name."""
        names = self.splits[: self.own_splits]
        return names if len(names) == 1 else [name for name in names if name in TRAINABLE]

    def divide(self, targets: np.ndarray, shares: Sequence[float], seed: int) -> list[np.ndarray]:
        """Divide targets into parts of about these shares, keeping each group whole."""
        return [targets[part] for part in group_parts(self.group[targets].tolist(), shares, seed=seed)]

    def _given_parts(self) -> Parts:
        """The dataset's own three splits, any of which may be empty. A lone file is all for training."""
        if self.own_splits == 1:
            no_targets = self.in_split()
            return Parts(self.in_split(*self.trainable), no_targets, no_targets)
        training = [name for name in self.trainable if name != "val"]
        return Parts(self.in_split(*training), self.in_split("val"), self.in_split("test"))

    def parts(self, seed: int) -> Parts:
        """The parts of a study: the dataset's own splits. Any that it lacks are cut from its training part.

        A corpus's own splits may share text. Such records are no part of the test, unless it has no others.
        """
        train, val, test = self._given_parts()
        if not len(val) and not len(test):
            train, val, test = self.divide(train, _THREE_SHARES, seed)
        elif not len(val) or not len(test):
            test = np.concatenate([val, test])  # The one held-out split is tested on, whatever its name.
            train, val = self.divide(train, _STOPPING_SHARES, seed)
        if not all(map(len, (train, val, test))):
            raise DataError("too few independent groups of records to make a training, a validation and a test part")
        unseen = test[~self.shared[self.record[test]]]
        return Parts(train, val, unseen if len(unseen) else test)

    def tested(self, test: np.ndarray) -> dict[str, np.ndarray]:
        """The targets of each split that is tested on: the main part `test`, its shared rest, and any further."""
        given = self.in_split("val", "test")
        further = {SHARED_TEST: np.setdiff1d(given[self.shared[self.record[given]]], test)}
        further |= {name: self.in_split(name) for name in self.splits if name not in (*self.trainable, "test")}
        return {"test": test} | {name: targets for name, targets in further.items() if len(targets)}

    def folds(self, count: int, seed: int, *further: str) -> list[Parts]:
        """The parts of a cross-validation, in which each target is tested once, by a probe that never saw its group.

        The `further` splits are tested too, but never trained on.
        """
        trainable = self.in_split(*self.trainable)
        tested = self.in_split(*self.trainable, *further)
        folds = []
        for fold in group_folds(self.group[tested].tolist(), count, seed=seed):
            test = tested[fold]
            train, val = self.divide(np.setdiff1d(trainable, test), _STOPPING_SHARES, seed)
            if len(train):
                folds.append(Parts(train, val if len(val) else train, test))
        return folds


class _Rows:
    """A table in the making, to which records are added one by one."""

    def __init__(self, cues: Mapping[str, Callable[[Record, Target], str]], by: Sequence[str]) -> None:
        self._cue_readers = cues
        self._numbers: dict[str, int] = {}
        self.slicer = Slicer(by)
        self.around = SurroundingsReader()
        self.texts: list[str] = []
        self.ids: list[str] = []
        self.shared: list[bool] = []
        self.labels: dict[tuple[str, ...], int] = {}  # numbered in the order in which they were met
        self.columns: dict[str, array] = defaultdict(lambda: array("i"))
        self.cues = {name: array("i") for name in cues}

    def _number(self, text: str) -> int:
        return self._numbers.setdefault(text, len(self._numbers))

    def _add_span(self, span: Span, tokens: Sequence[str], boundary: int | None) -> None:
        start, end = span
        side_start = boundary if boundary and start >= boundary else 0
        self.columns["spans"].extend(span)
        self.columns["words"].append(self._number(" ".join(tokens[start:end])))
        self.columns["last_words"].append(self._number(tokens[end - 1]))
        self.columns["sides"].append(side_start > 0)
        self.columns["places"].append(start - side_start)

    def add(self, record: Record, split: int, group: int, shared: bool) -> None:
        """Add a row for each distinct span, or pair of spans, among the record's targets."""
        by_spans = defaultdict(list)
        for target in record.targets:
            by_spans[target.spans].append(target)
        tokens = record.text.lower().split()
        columns = self.columns
        for spans, targets in by_spans.items():
            labels = tuple(sorted({target.label for target in targets}))
            self.slicer.add(len(columns["label"]), record, targets, shared)
            columns["label"].append(self.labels.setdefault(labels, len(self.labels)))
            columns["record"].append(len(self.texts))
            columns["split"].append(split)
            columns["group"].append(group)
            for span in spans:
                self._add_span(span, tokens, record.boundary)
            for name, read in self._cue_readers.items():
                self.cues[name].append(self._number(read(record, targets[0])))
        self.around.add(record, [targets[0] for targets in by_spans.values()])
        self.texts.append(record.text)
        self.ids.append(record.id)
        self.shared.append(shared)


def _test_names(dataset: Dataset, tests: Sequence[Dataset]) -> list[str]:
    """A name for the split that each of `tests` becomes: that of its file or folder, made unique."""
    names: list[str] = []
    for other in tests:
        shares_labels = other.schema.labels.keys() & dataset.schema.labels.keys()
        if other.schema.kind != dataset.schema.kind or not shares_labels:
            raise InputError(
                f"{other.path}: its task, {other.schema.name}, has other targets or labels than {dataset.schema.name}"
            )
        path = other.path.resolve()
        stem = path.stem if path.is_file() else path.name
        choices = chain([stem, f"{path.parent.name}-{stem}"], (f"{stem}-{number}" for number in count(2)))
        taken = {*SPLITS, UNSPLIT, *dataset.files, *names}
        names.append(next(name for name in choices if name not in taken))
    return names


@dataclass(frozen=True)
class _Sample:
    """How much of each dataset to take. `max_size` bounds tokens plus targets."""

    max_records: int | None
    max_size: int | None
    seed: int

    def share(self, records: int, size: int) -> float:
        """The largest share of a dataset that stays within both bounds."""
        by_records = (self.max_records or np.inf) / max(1, records)
        by_size = (self.max_size or np.inf) / max(1, size)
        return min(1.0, by_records, by_size)

    def has(self, record: Record, share: float) -> bool:
        """Whether a record is drawn. That depends on its id alone, and not on its place in the dataset."""
        draw = int.from_bytes(digest(self.seed, record.id)[:4]) / 2**32
        return draw < share


class _Loader:
    """A reader of datasets into the rows of a table: first the probed one, and then those that are only tested on."""

    def __init__(self, rows: _Rows, sample: _Sample) -> None:
        self._rows = rows
        self._sample = sample
        self._trained_on = FirstSeen()
        self._records_so_far = 0

    def add(self, dataset: Dataset, split_numbers: Mapping[str, int], trainable: Collection[str]) -> int:
        """Add the records of some splits, each under its number in the table. Returns how many they have."""
        groups = Groups()
        size = 0
        for split in split_numbers:
            for record in dataset.records(split):
                keys = sharing_keys(record)
                groups.add(keys)
                size += len(record.tokens) + len(record.targets)
                if split in trainable:
                    for key in keys:
                        self._trained_on.add(key)
        group_of = groups.of_items()
        share = self._sample.share(len(group_of), size)
        records = ((split, record) for split in split_numbers for record in dataset.records(split))
        for group, (split, record) in zip(group_of, records):
            if record.targets and self._sample.has(record, share):
                shared = split not in trainable and self._shares_training_text(record)
                self._rows.add(record, split=split_numbers[split], group=self._records_so_far + group, shared=shared)
        self._records_so_far += len(group_of)
        return len(group_of)

    def _shares_training_text(self, record: Record) -> bool:
        return any(self._trained_on.get(key) is not None for key in sharing_keys(record))


def _trained_on(dataset: Dataset, splits: Sequence[str]) -> Sequence[str]:
    """The splits that a study trains on or stops by. Where there is no test split, val takes its place."""
    if len(splits) == 1:
        return splits
    has_test = "test" in splits and next(dataset.records("test"), None) is not None
    return [name for name in TRAINABLE if has_test or name != "val"]


def _arrays(rows: _Rows, arity: int) -> dict[str, np.ndarray]:
    shapes = {"spans": (-1, arity, 2), **dict.fromkeys(("words", "last_words", "sides", "places"), (-1, arity))}
    return {name: np.array(values).reshape(shapes.get(name, -1)) for name, values in rows.columns.items()}


def load_table(
    dataset: Dataset,
    *,
    tests: Sequence[Dataset] = (),
    by: Sequence[str] = (),
    only: Collection[str] = (),
    max_records: int | None = None,
    max_size: int | None = None,
    seed: int = 0,
) -> Table:
    """The table of a valid dataset's targets.

    Args:
        dataset: the one to probe.
        tests: further datasets, each of which becomes a split that is only tested on.
        by: the keys to slice the results by.
        only: the splits to read; by default all.
        max_records: bounds a sample, which takes the same share of each split.
        max_size: bounds it in tokens plus targets.
        seed: of that sample.
    """
    task = task_of(dataset)
    lookups = task and task.ability(Lookups)
    rows = _Rows(lookups.cues if lookups else {}, by)
    loader = _Loader(rows, _Sample(max_records, max_size, seed))
    splits = [name for name in dataset.files if name in only] or list(dataset.files)
    test_names = _test_names(dataset, tests)
    require_valid(dataset, tolerate=_HARMLESS_TO_PROBES)
    numbers = {name: number for number, name in enumerate(splits)}
    total = loader.add(dataset, numbers, trainable=_trained_on(dataset, splits))
    classes = len(rows.labels)
    if not classes:
        after_filters = " after the filters" if dataset.left_out() else ""
        raise DataError(f"{dataset.path}: no record has a target{after_filters}")
    for number, other in enumerate(tests, len(splits)):
        require_valid(other, tolerate=(*_HARMLESS_TO_PROBES, "split-leak"))
        loader.add(other, dict.fromkeys(other.files, number), trainable=())
    arrays = _arrays(rows, arity=2 if dataset.schema.kind == "edge" else 1)
    # The labels are numbered anew in sorted order, so that the order of the records does not matter.
    met = list(rows.labels)
    label_sets = sorted(met[:classes]) + sorted(met[classes:])
    number_of = {labels: number for number, labels in enumerate(label_sets)}
    arrays["label"] = np.array([number_of[labels] for labels in met])[arrays["label"]]
    return Table(
        label_sets=label_sets,
        classes=classes,
        splits=[*splits, *test_names],
        own_splits=len(splits),
        total_records=total,
        texts=rows.texts,
        ids=rows.ids,
        shared=np.array(rows.shared),
        surroundings=rows.around.surroundings(),
        cues={name: np.array(numbers) for name, numbers in rows.cues.items()},
        slices=rows.slicer.slices(),
        **arrays,
    )
