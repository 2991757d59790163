"""A dataset's targets as arrays, and its division into parts that share no group."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count

import numpy as np

from recast.annotators.registry import task_of
from recast.building.validate import require_valid
from recast.core.errors import DataError, InputError
from recast.core.identity import digest
from recast.core.records import Record, Target
from recast.core.split_names import SPLITS, TRAINABLE, UNSPLIT
from recast.dataset.folder import Dataset
from recast.dataset.groups import Groups, sharing_keys
from recast.probes.dealing import deal_evenly
from recast.probes.slices import Slicer
from recast.storage.first_seen import FirstSeen

Parts = tuple[np.ndarray, np.ndarray, np.ndarray]  # the targets to train on, to stop on, and to test on
# A probe sees each target alone, so rules between targets do not bear on its figures.
_HARMLESS_TO_PROBES = ("label-requires", "inverse-missing", "self-edge")
_STOPPING_SHARES = (0.85, 0.15)
_THREE_SHARES = (0.7, 0.1, 0.2)


@dataclass(frozen=True)
class Table:
    """`texts`, `ids` and `shared` have an entry for each record; the arrays one for each target (and each of its
    spans).

    The first `classes` labels and the first `own_splits` splits are the dataset's own; the rest come from other
    datasets.
    """

    label_names: list[str]
    classes: int
    splits: list[str]
    own_splits: int
    total_records: int
    texts: list[str]
    ids: list[str]
    shared: np.ndarray  # Is it only tested on, although it shares text with a record that is trained on?
    record: np.ndarray
    split: np.ndarray
    group: np.ndarray
    label: np.ndarray
    spans: np.ndarray
    words: np.ndarray  # the span's words, numbered
    last_words: np.ndarray
    sides: np.ndarray  # 1 in a hypothesis
    places: np.ndarray  # the span's start, counted within its side
    cues: dict[str, np.ndarray]  # what the task's own baselines see, numbered
    slices: dict[str, dict[str, np.ndarray]]  # for each key and value, its targets

    def in_split(self, *names: str) -> np.ndarray:
        return np.flatnonzero(np.isin(self.split, [self.splits.index(name) for name in names if name in self.splits]))

    @property
    def trainable(self) -> list[str]:
        """A lone file of records is divided up, whatever its name."""
        own = self.splits[: self.own_splits]
        return own if len(own) == 1 else [name for name in own if name in TRAINABLE]

    def deal(self, targets: np.ndarray, shares: Sequence[float], seed: int) -> list[np.ndarray]:
        """Divide targets by whole groups."""
        _, first, group = np.unique(self.group[targets], return_index=True, return_inverse=True)
        part = np.array(deal_evenly(first[group].tolist(), shares, seed=seed))
        return [targets[part == number] for number in range(len(shares))]

    def parts(self, seed: int) -> Parts:
        """The dataset's own splits. Any that it lacks are cut from its training records."""
        train = self.in_split(*(name for name in self.trainable if name != "val" or self.own_splits == 1))
        val, test = (self.in_split(name) if self.own_splits > 1 else train[:0] for name in ("val", "test"))
        if not (len(val) or len(test)):
            train, val, test = self.deal(train, _THREE_SHARES, seed)
        elif not (len(val) and len(test)):
            (train, val), test = self.deal(train, _STOPPING_SHARES, seed), np.concatenate([val, test])
        if not all(map(len, (train, val, test))):
            raise DataError("too few independent groups of records to make a training, a validation and a test part")
        return train, val, test

    def tested(self, test: np.ndarray) -> dict[str, np.ndarray]:
        """The main test part, and every further split."""
        further = {name: self.in_split(name) for name in self.splits if name not in (*self.trainable, "test")}
        return {"test": test} | {name: targets for name, targets in further.items() if len(targets)}

    def folds(self, count: int, seed: int, *further: str) -> list[Parts]:
        """Each target is tested once, by a probe that never saw its group.

        The `further` splits are never trained on.
        """
        trainable, folds = self.in_split(*self.trainable), []
        for test in self.deal(self.in_split(*self.trainable, *further), [1 / count] * count, seed):
            train, val = self.deal(np.setdiff1d(trainable, test), _STOPPING_SHARES, seed)
            folds += [(train, val if len(val) else train, test)] if len(train) and len(test) else []
        return folds


class _Rows:
    """Gathers a table, record by record."""

    def __init__(self, cues: Mapping[str, Callable[[Record, Target], str]], by: Sequence[str]) -> None:
        self._cues, self.slicer = cues, Slicer(by)
        self.texts: list[str] = []
        self.ids: list[str] = []
        self.shared: list[bool] = []
        self.labels: dict[str, int] = {}
        self.columns: dict[str, array] = defaultdict(lambda: array("i"))
        self._words: dict[str, int] = {}

    def _number(self, text: str) -> int:
        return self._words.setdefault(text, len(self._words))

    def add(self, record: Record, split: int, group: int, shared: bool) -> None:
        by_spans, columns = defaultdict(list), self.columns
        for target in record.targets:
            by_spans[target.spans].append(target)
        tokens, cut = record.text.lower().split(), record.boundary or len(record.text)
        for spans, own in by_spans.items():
            name = "+".join(sorted({target.label for target in own}))  # Several labels on a target are one class.
            self.slicer.add(len(columns["label"]), record, own[0], shared)
            columns["label"].append(self.labels.setdefault(name, len(self.labels)))
            columns["record"].append(len(self.texts))
            columns["split"].append(split)
            columns["group"].append(group)
            for start, end in spans:
                columns["spans"].extend((start, end))
                columns["words"].append(self._number(" ".join(tokens[start:end])))
                columns["last_words"].append(self._number(tokens[end - 1]))
                columns["sides"].append(start >= cut)
                columns["places"].append(start - cut if start >= cut else start)
            for cue, read in self._cues.items():
                columns[f"cue {cue}"].append(self._number(read(record, own[0])))
        self.texts.append(record.text)
        self.ids.append(record.id)
        self.shared.append(shared)


def _test_names(dataset: Dataset, tests: Sequence[Dataset]) -> list[str]:
    names: list[str] = []
    for other in tests:
        if other.schema.kind != dataset.schema.kind or not other.schema.labels.keys() & dataset.schema.labels.keys():
            raise InputError(
                f"{other.path}: its task, {other.schema.name}, has other targets or labels than {dataset.schema.name}"
            )
        path, taken = other.path.resolve(), {*SPLITS, UNSPLIT, *dataset.files, *names}
        own = path.stem if path.is_file() else path.name
        choices = chain([own, f"{path.parent.name}-{own}"], (f"{own}-{n}" for n in count(2)))
        names.append(next(name for name in choices if name not in taken))
    return names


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
    """`max_size` bounds tokens plus targets.

    A sample takes the same share of each split. `only` names the splits to read.
    """
    task, trained_on = task_of(dataset), FirstSeen()
    rows = _Rows(task.baselines if task else {}, by)
    own = [name for name in dataset.files if name in only] or list(dataset.files)
    splits, classes = [*own, *_test_names(dataset, tests)], 0
    totals: list[int] = []
    for place, source in enumerate([dataset, *tests]):
        require_valid(source, tolerate=_HARMLESS_TO_PROBES + (("split-leak",) if place else ()))
        files, groups, size = list(source.files) if place else own, Groups(), 0
        for split in files:
            for record in source.records(split):
                groups.add(keys := sharing_keys(record))
                size += len(record.tokens) + len(record.targets)
                for key in keys if not place and (split in TRAINABLE or len(own) == 1) else ():
                    trained_on.add(key)
        group_of = groups.of_items()
        share = min(1.0, (max_records or np.inf) / max(1, len(group_of)), (max_size or np.inf) / max(1, size))
        for group, (split, record) in zip(group_of, ((s, r) for s in files for r in source.records(s))):
            if record.targets and int.from_bytes(digest(seed, record.id)[:4]) < share * 2**32:
                held = bool(place) or (split not in TRAINABLE and len(own) > 1)
                shared = held and any(trained_on.get(key) is not None for key in sharing_keys(record))
                rows.add(record, len(own) + place - 1 if place else own.index(split), sum(totals) + group, shared)
        totals.append(len(group_of))
        classes = classes or len(rows.labels)
        if not classes:
            raise DataError(
                f"{dataset.path}: no record has a target" + (" after the filters" if dataset.left_out() else "")
            )
    arity = 2 if dataset.schema.kind == "edge" else 1
    shapes = {"spans": (-1, arity, 2), **dict.fromkeys(("words", "last_words", "sides", "places"), (-1, arity))}
    arrays = {name: np.array(values).reshape(shapes.get(name, -1)) for name, values in rows.columns.items()}
    cues = {name.removeprefix("cue "): arrays.pop(name) for name in list(arrays) if name.startswith("cue ")}
    met = list(rows.labels)
    names = sorted(met[:classes]) + sorted(met[classes:])
    arrays["label"] = np.array([names.index(name) for name in met])[arrays["label"]]
    return Table(
        names,
        classes,
        splits,
        len(own),
        totals[0],
        rows.texts,
        rows.ids,
        np.array(rows.shared),
        cues=cues,
        slices=rows.slicer.slices(),
        **arrays,
    )
