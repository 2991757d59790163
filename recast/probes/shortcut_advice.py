"""Advice on how to remove a shortcut that `check` has found."""

from collections.abc import Iterable, Sequence

import numpy as np

from recast.dataset.folder import Dataset
from recast.probes.lookups import lookup_accuracy
from recast.probes.table import Parts, Table
from recast.tasks.registry import task_of


def _balance_key(table: Table, folds: Sequence[Parts], lookup: str) -> str:
    """The key of --balance that takes away what a lookup knows.

    In an edge that is the part which tells most, since few targets share both their words or both their places.
    """
    if not table.has_edges:
        return "word" if lookup == "words" else "position"
    if lookup == "words":
        parts = {"word1": table.words[:, 0], "word2": table.words[:, 1], "word": table.words}
    else:
        parts = {"distance": table.places[:, 1] - table.places[:, 0], "position": table.places}

    def accuracy(key: str) -> float:
        keys = np.column_stack([table.sides, parts[key]])
        return sum(lookup_accuracy(table, keys, train, test) for train, _, test in folds)

    return max(parts, key=accuracy)


def shortcut_advice(dataset: Dataset, table: Table, folds: Sequence[Parts], lookups: Iterable[str]) -> str:
    """What to do about the lookups that rival the probe, as the end of a sentence.

    Args:
        dataset: says how it was built, and so which settings are left to try.
        table: its targets.
        folds: those of the check.
        lookups: the names of the rivals.
    """
    about = dataset.about
    task = task_of(dataset)
    needs_all_targets = task and task.needs_every_target
    if about.imported is not None or about.generated is not None or needs_all_targets:  # None can be balanced.
        return f"only targets that share their {' and '.join(lookups)} and differ in their label would remove it"
    if about.options.get("design") == "released":
        return "to remove it, build with --design controlled"
    used = about.annotator.balance if about.annotator else []
    needed = [_balance_key(table, folds, lookup) for lookup in lookups]
    keys = list(dict.fromkeys([*used, *needed]))
    if keys == used:
        return f"the labels are balanced by {', '.join(used)} already, so only more varied sentences would remove it"
    advice = f"to remove it, build with --balance {','.join(keys)}"
    if about.annotator and about.annotator.patterns:
        quoted = ", ".join(f'"{key}"' for key in keys)
        advice += f", or put balance = [{quoted}] in the task's file"
    return advice
