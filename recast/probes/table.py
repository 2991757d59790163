"""A dataset's targets as arrays, and its division into parts that share no group."""

from array import array
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from recast.pipeline.splits import assign_splits
from recast.pipeline.validate import require_valid
from recast.schemas.dataset import Dataset
from recast.schemas.errors import DataError
from recast.schemas.groups import Groups, digest, sharing_keys

Parts = tuple[np.ndarray, np.ndarray, np.ndarray]  # the targets to train on, to stop on, and to test on
# A probe sees each target alone, so rules between targets do not bear on its figures.
_HARMLESS_TO_PROBES = ("label-requires", "inverse-missing", "self-edge")


@dataclass(frozen=True)
class Table:
    """The first fields have an entry for each record, the rest one for each target (and each of its spans)."""

    label_names: list[str]
    total_records: int
    texts: list[str]
    ids: list[str]
    record: np.ndarray
    split: np.ndarray
    group: np.ndarray
    label: np.ndarray
    spans: np.ndarray
    words: np.ndarray  # the span's words, numbered
    sides: np.ndarray  # 1 in a hypothesis
    places: np.ndarray  # the span's start, counted within its side
    splits: list[str]

    def in_split(self, *names: str) -> np.ndarray:
        return np.flatnonzero(np.isin(self.split, [self.splits.index(name) for name in names if name in self.splits]))

    def deal(self, targets: np.ndarray, shares: list[float], seed: int) -> list[np.ndarray]:
        """Divide targets by whole groups."""
        _, first, group = np.unique(self.group[targets], return_index=True, return_inverse=True)
        part = np.array(assign_splits(first[group].tolist(), shares, seed=seed))
        return [targets[part == number] for number in range(len(shares))]

    def parts(self, seed: int) -> Parts:
        """The dataset's own splits. Any that it lacks are cut from its training records."""
        train, val, test = (self.in_split(name) for name in ("train", "val", "test"))
        if not len(train) or not (len(val) or len(test)):
            train, val, test = self.deal(np.arange(len(self.label)), [0.7, 0.1, 0.2], seed)
        elif not (len(val) and len(test)):
            (train, val), test = self.deal(train, [0.85, 0.15], seed), np.concatenate([val, test])
        if not all(map(len, (train, val, test))):
            raise DataError("too few independent groups of records to make a training, a validation and a test part")
        return train, val, test

    def folds(self, count: int, seed: int) -> list[Parts]:
        """Each target is tested once, by a probe that never saw its group."""
        everything, folds = np.arange(len(self.label)), []
        for test in self.deal(everything, [1 / count] * count, seed):
            train, val = self.deal(np.setdiff1d(everything, test), [0.85, 0.15], seed)
            folds += [(train, val if len(val) else train, test)] if len(train) and len(test) else []
        return folds


def load_table(
    dataset: Dataset, *, max_records: int | None = None, max_size: int | None = None, seed: int = 0
) -> Table:
    """`max_size` bounds tokens plus targets. A sample takes the same share of each split."""
    require_valid(dataset, tolerate=_HARMLESS_TO_PROBES)
    groups, size = Groups(), 0
    for record in dataset.records():
        groups.add(sharing_keys(record))
        size += len(record.tokens) + len(record.targets)
    group_of = groups.of_items()
    share = min(1.0, (max_records or np.inf) / max(1, len(group_of)), (max_size or np.inf) / max(1, size))
    texts, ids, names, vocabulary = [], [], {}, {}  # type: ignore[var-annotated]
    columns: dict[str, array] = defaultdict(lambda: array("i"))
    numbered = enumerate((n, record) for n, split in enumerate(dataset.files) for record in dataset.records(split))
    for number, (split, record) in numbered:
        if not record.targets or int.from_bytes(digest(seed, record.id)[:4]) >= share * 2**32:
            continue
        labels = defaultdict(set)
        for target in record.targets:
            labels[target.spans].add(target.label)
        tokens, cut = record.text.lower().split(), record.boundary or len(record.text)
        for spans, own in labels.items():
            label = names.setdefault("+".join(sorted(own)), len(names))  # Several labels on a target are one class.
            for name, value in (
                ("record", len(texts)),
                ("split", split),
                ("group", group_of[number]),
                ("label", label),
            ):
                columns[name].append(value)
            for start, end in spans:
                columns["spans"].extend((start, end))
                columns["words"].append(vocabulary.setdefault(" ".join(tokens[start:end]), len(vocabulary)))
                columns["sides"].append(start >= cut)
                columns["places"].append(start - cut * (start >= cut))
        texts.append(record.text)
        ids.append(record.id)
    if not texts:
        raise DataError(f"{dataset.path}: no record has a target")
    arity = 2 if dataset.schema.kind == "edge" else 1
    shapes = {"spans": (-1, arity, 2), "words": (-1, arity), "sides": (-1, arity), "places": (-1, arity)}
    arrays = {name: np.array(values).reshape(shapes.get(name, -1)) for name, values in columns.items()}
    label_names = sorted(names)
    arrays["label"] = np.array([label_names.index(name) for name in names])[arrays["label"]]
    return Table(label_names, len(group_of), texts, ids, splits=list(dataset.files), **arrays)
