"""Setting apart the records in which a named word has certain values, for a test on unseen triggers."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from recast.annotation.records import Record
from recast.annotation.unknown import Unknown
from recast.core.errors import InputError, unknown_name
from recast.core.identity import fraction
from recast.core.split_names import NOT_SPLITS, SPLITS, UNSPLIT, split_name
from recast.tasks.named_words import Naming, named_value
from recast.tasks.task import Task

HeldOut = dict[str, dict[str, list[str]]]  # for each split, its key and the values of that
_SHARE = re.compile(r"(?P<percent>\d+(\.\d+)?) ?%|0?\.\d+")
_IS_LIKE_A_NAME = re.compile(r"[A-Z]\w?\.(lemma|form)")  # A longer one may be a table's column.
_MOST_VALUES_LISTED = 20


def _share(key: str, value: str) -> float | None:
    """The share that 20% or 0.2 stands for. None for any other value."""
    found = _SHARE.fullmatch(value)
    if not found:
        return None
    share = float(found["percent"]) / 100 if found["percent"] else float(value)
    if not 0 < share < 1:
        raise InputError(f"--holdout {key}={value}: a share must be above 0% and below 100%")
    return share


def word_holdouts(task: Task, requests: Sequence[str]) -> list[str]:
    """Those of a build's holdouts that are about a word which the task names. The others are about columns."""
    naming = task.ability(Naming) or Naming()
    found = []
    for request in requests:
        key, _, value = request.partition("=")
        if key in naming.keys:
            _share(key, value.strip())  # A wrong one is refused before any work.
            found.append(request)
        elif "." in key and naming.names and (key.split(".")[0] in naming.names or _IS_LIKE_A_NAME.fullmatch(key)):
            raise unknown_name("key to hold out by", key, naming.keys)
    if found and task.needs_every_target:
        raise InputError(f"{task.schema.name} cannot hold out by a word, because its checks or files need every target")
    return found


class Holdout:
    """Chooses the records to hold out. `add` every record, `settle` the values, and then ask for each one's `split`.

    It reads only what the annotator said, so no review moves a record into training or out of it.

    Args:
        requests: each is KEY=VALUE, KEY=VALUE,VALUE... or KEY=SHARE. The first that a record matches places it.
        seed: of the choice of a share.
    """

    def __init__(self, requests: Sequence[str], seed: int) -> None:
        self._requests = [request.split("=", 1) for request in requests]
        self._seed = seed
        self._labels: dict[str, dict[str, Counter[str]]] = {key: defaultdict(Counter) for key, _ in self._requests}
        self._splits: dict[str, tuple[str, set[str]]] = {}

    def add(self, automatic: Record) -> None:
        """Count the labels that go with each value."""
        for key, labels_of in self._labels.items():
            for target in automatic.targets:
                if (value := named_value(key, automatic, target)) is not None:
                    labels_of[value][target.label] += 1

    def _drawn(self, key: str, share: float) -> set[str]:
        """A share of the values. Those of each label are drawn apart, so that both sides have every label."""
        by_label = defaultdict(list)
        for value, labels in self._labels[key].items():
            by_label[max(sorted(labels), key=labels.__getitem__)].append(value)
        drawn: set[str] = set()
        for values in by_label.values():
            count = min(max(1, round(share * len(values))), len(values) - 1)
            drawn.update(sorted(values, key=lambda value: fraction(self._seed, "holdout", value))[:count])
        if not drawn:
            raise InputError(f"--holdout {key}: no label has two values of it, so none can be spared; name a value")
        return drawn

    def _listed(self, key: str, listed: str) -> set[str]:
        """The named values. One that no target has is an error, lest a typing mistake leave it in training."""
        labels_of = self._labels[key]
        values = {value.strip().lower() for value in listed.split(",")}
        for value in sorted(values - labels_of.keys()):
            commonest = sorted(labels_of, key=lambda known: -labels_of[known].total())
            raise unknown_name(f"value of {key}", value, commonest[:_MOST_VALUES_LISTED])
        return values

    def settle(self, taken: Collection[str]) -> list[str]:
        """Choose the values, and return the names of their splits. None of those is among the `taken`."""
        for key, asked in self._requests:
            share = _share(key, asked.strip())
            values = self._drawn(key, share) if share else self._listed(key, asked)
            name = f"unseen-{key.rpartition('.')[0]}" if share or len(values) > 1 else min(values)
            # A verb such as "train" must not name a split that means something else.
            while name in NOT_SPLITS or split_name(name) in (*SPLITS, UNSPLIT, *taken, *self._splits):
                name = f"{name}-2" if name.startswith("unseen-") else f"unseen-{name}"
            self._splits[name] = key, values
        return list(self._splits)

    def split(self, automatic: Record) -> str | None:
        """The split that a record is held out in, if any."""
        for name, (key, values) in self._splits.items():
            if any(named_value(key, automatic, target) in values for target in automatic.targets):
                return name
        return None

    def seen_targets(self, split: str, decided: Record) -> Unknown:
        """The targets of a held-out record whose word has another value, and which are therefore no test of it."""
        key, values = self._splits[split]
        others = set()
        for target in decided.targets:
            value = named_value(key, decided, target)
            if value is not None and value not in values:
                others.add(target.spans)
        return Unknown(frozenset(others))

    def described(self, file_names: dict[str, str]) -> HeldOut:
        """For the manifest, in which each split has the name of its file."""
        return {file_names[name]: {key: sorted(values)} for name, (key, values) in self._splits.items()}
