"""Advice on how to remove a shortcut that `check` has found."""

from collections.abc import Sequence

import numpy as np

from recast.dataset.folder import Dataset
from recast.dataset.manifest import Manifest
from recast.probes.lookups import OWN_WORD, Cues, Keys, LookupTables, what_it_knows
from recast.tasks.registry import task_of

_FEWEST_LEFT = 0.1  # of the targets; to balance is no advice if it leaves fewer


def _left_by_balancing(cues: Cues, keys: Keys) -> float:
    """About the share of the targets that balancing by these keys would keep."""
    label = cues.table.label
    values = cues.values(keys)
    counts = np.zeros((values.max() + 1, label.max() + 2), np.int32)
    np.add.at(counts, (values, label), 1)
    second, commonest = np.sort(counts)[:, -2:].sum(0)
    return 1 - (commonest - second) / len(label)


def _without_repeats(cues: Cues, keys: Sequence[str]) -> Keys:
    """The keys, less any that parts no targets which the earlier ones leave together, as a word's lemma does."""
    kept: Keys = ()
    for key in keys:
        if not kept or cues.values((*kept, key)).max() > cues.values(kept).max():
            kept += (key,)
    return kept


def _balancing_advice(about: Manifest, needed: Sequence[str]) -> str:
    used = about.annotator.balance if about.annotator else []
    keys = list(dict.fromkeys([*used, *needed]))
    if keys == used:
        return f"the labels are balanced by {', '.join(used)} already, so only more varied sentences would remove it"
    advice = f"to remove it, build with --balance {','.join(keys)}"
    if about.annotator and about.annotator.patterns:
        quoted = ", ".join(f'"{key}"' for key in keys)
        advice += f", or put balance = [{quoted}] in the task's file"
    return advice


def _holdout_advice(about: Manifest, key: str) -> str:
    cause = f"few targets share their {key} and differ in their label, so balancing cannot remove it"
    for split, held in (about.held_out or {}).items():
        if key in held:
            return f"{cause}; `recast probe` tests on the unseen ones, in the split {split}"
    return f"{cause}; to test on unseen ones, build with --holdout {key}=25% and run `recast probe`"


def shortcut_advice(dataset: Dataset, cues: Cues, train: np.ndarray, lookups: Sequence[str]) -> str:
    """What to do about the lookups that rival the probe, as the end of a sentence.

    Args:
        dataset: says how it was built, and so which settings are left to try.
        cues: those of its targets.
        train: the numbers of the targets by which to choose among keys.
        lookups: the names of the rivals, the strongest first.
    """
    about = dataset.about
    task = task_of(dataset)
    if about.options.get("design") == "released":
        return "to remove it, build with --design controlled"
    no_cure = f"only targets that differ in their label, and not in {what_it_knows(lookups[0])}, would remove it"
    if about.imported is not None or about.generated is not None or (task and task.needs_every_target):
        return no_cure
    # Each lookup's single key that tells most, since few targets are alike in several.
    chooser = LookupTables(cues, train, balanced=True)
    key_of = {}
    for lookup in lookups:
        if singles := [keys for keys in cues.tables(lookup) if len(keys) == 1]:
            (key_of[lookup],) = chooser.best(singles)
    if key_of.get("named") == OWN_WORD:
        return "to balance by that word or to hold it out, give it the same name in every rule"
    if lookups[0] in key_of:
        for keys in (_without_repeats(cues, list(key_of.values())), (key_of[lookups[0]],)):
            if _left_by_balancing(cues, keys) >= _FEWEST_LEFT:
                return _balancing_advice(about, keys)
    if "named" in key_of and _left_by_balancing(cues, (key_of["named"],)) < _FEWEST_LEFT:
        return _holdout_advice(about, key_of["named"])
    return no_cure
