"""Advice on how to remove a shortcut that `check` has found."""

from collections.abc import Sequence

import numpy as np

from recast.dataset.folder import Dataset
from recast.dataset.manifest import Manifest
from recast.evaluation.folds import group_folds
from recast.evaluation.intervals import MIN_GROUPS
from recast.probes.lookups import OWN_WORD, Cues, Keys, LookupTables, numbered, what_it_knows
from recast.tasks.registry import task_of

_FEWEST_LEFT = 0.1  # of the targets; to balance is no advice if it leaves fewer
_MOST_GAIN_LEFT = 0.5  # of a lookup's gain over the prior; nor is it if it leaves more


def _kept_by_balancing(cues: Cues, keys: Keys) -> np.ndarray:
    """The numbers of the targets that a build might keep, if it balanced by these keys."""
    label = cues.table.label
    values = cues.values(keys)
    counts = np.zeros((values.max() + 1, label.max() + 2), np.int32)
    np.add.at(counts, (values, label), 1)
    second_commonest = np.sort(counts)[:, -2]
    cells = numbered(values, label)
    order = np.lexsort((np.random.default_rng(0).random(len(cells)), cells))
    turn_in_cell = np.arange(len(order)) - np.searchsorted(cells[order], cells[order])
    return np.sort(order[turn_in_cell < second_commonest[values[order]]])


def _gain(cues: Cues, lookup: str, targets: np.ndarray) -> float:
    """A lookup's gain over the prior, in a cross-validation of these targets."""
    table = cues.table
    gained = 0
    for fold in group_folds(table.group[targets].tolist(), 3):
        test = targets[fold]
        guesses = LookupTables(cues, np.delete(targets, fold)).probabilities(test)
        of_lookup, of_prior = ((guesses[name].argmax(1) == table.label[test]).sum() for name in (lookup, "prior"))
        gained += of_lookup - of_prior
    return gained / len(targets)


def _balancing_helps(cues: Cues, lookup: str, keys: Sequence[str]) -> bool:
    """Whether enough targets would be left, and the lookup would lose most of its gain on them."""
    everything = np.arange(len(cues.table.label))
    kept = _kept_by_balancing(cues, tuple(filter(cues.has_key, keys)))
    if len(kept) < _FEWEST_LEFT * len(everything) or len(set(cues.table.group[kept])) < MIN_GROUPS:
        return False
    if lookup not in ("context", "named"):
        return True
    # These read several words, and the others may tell as much as the one that is balanced.
    return _gain(cues, lookup, kept) <= _MOST_GAIN_LEFT * _gain(cues, lookup, everything)


def _without_repeats(cues: Cues, keys: Sequence[str]) -> Keys:
    """The keys, less any that parts no targets which the earlier ones leave together, as a word's lemma does."""
    kept: Keys = ()
    for key in keys:
        if not kept or cues.values((*kept, key)).max() > cues.values(kept).max():
            kept += (key,)
    return kept


def _telling_keys(cues: Cues, train: np.ndarray, lookups: Sequence[str]) -> dict[str, str]:
    """Each lookup's single key that tells most, since few targets are alike in several."""
    chooser = LookupTables(cues, train, balanced=True)
    key_of = {}
    for lookup in lookups:
        if singles := [keys for keys in cues.tables(lookup) if len(keys) == 1]:
            (key_of[lookup],) = chooser.best(singles)
    return key_of


def _balancing_advice(about: Manifest, keys: list[str]) -> str:
    if about.annotator and keys == about.annotator.balance:
        return f"the labels are balanced by {', '.join(keys)} already, so only more varied sentences would remove it"
    advice = f"against it, build with --balance {','.join(keys)}"
    if about.annotator and about.annotator.patterns:
        quoted = ", ".join(f'"{key}"' for key in keys)
        advice += f", or put balance = [{quoted}] in the task's file"
    return advice


def _holdout_advice(about: Manifest, key: str) -> str:
    cause = "balancing these targets would not remove it"
    for split, held in (about.held_out or {}).items():
        if key in held:
            return f"{cause}; `recast probe` tests on unseen values of {key}, in the split {split}"
    return f"{cause}; to test on unseen words, build with --holdout {key}=25% and run `recast probe`"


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
    if about.generated is not None:
        return "judge an encoder by the challenge splits, on which `recast probe` tests it beside the same lookups"
    if about.imported is not None or (task and task.needs_every_target):
        return no_cure
    key_of = _telling_keys(cues, train, lookups)
    if key_of.get("named") == OWN_WORD:
        return "to balance by that word or to hold it out, give it the same name in every rule"
    if lookups[0] in key_of:
        used = about.annotator.balance if about.annotator else []
        for needed in (_without_repeats(cues, list(key_of.values())), (key_of[lookups[0]],)):
            keys = list(dict.fromkeys([*used, *needed]))
            if _balancing_helps(cues, lookups[0], keys):
                return _balancing_advice(about, keys)
    if "named" in key_of:
        return _holdout_advice(about, key_of["named"])
    return no_cure
