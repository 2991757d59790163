"""Leaving out targets until the labels are balanced among those that are alike, so that no lookup can tell them."""

from array import array
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, pairwise

from recast.annotation.records import Record
from recast.annotation.spans import Spans
from recast.core.errors import InputError
from recast.core.identity import digest
from recast.tasks.abilities import Balance
from recast.tasks.likeness import Likeness, Tags, require_keys
from recast.tasks.named_words import Naming
from recast.tasks.task import Task

NO_BALANCE = "none"


def balance_keys(task: Task, asked: Sequence[str]) -> tuple[str, ...]:
    """What a build balances by: the user's keys, or else the task's own."""
    ability = task.ability(Balance)
    keys = tuple(key for key in asked if key != NO_BALANCE) if asked or not ability else ability.keys
    require_keys(keys, task.schema.kind, task.ability(Naming))
    if keys and task.needs_every_target:
        raise InputError(f"{task.schema.name} cannot be balanced, because its own checks or files need every target")
    return keys


def _number(*parts: object) -> int:
    return int.from_bytes(digest(*parts)[:7])


class Balancer:
    """Chooses the targets to keep. `add` every record, and then ask which are `kept`.

    The choice follows from the targets' content and the seed, and not from their order. It holds three numbers for
    each target: what it is like, its labels, and its turn to be kept.
    """

    def __init__(self, keys: Sequence[str], seed: int) -> None:
        self._keys = keys
        self._seed = seed
        self._label_numbers: dict[tuple[str, ...], int] = {}
        self._columns = {name: array("q") for name in ("likeness", "label", "turn")}
        self._sizes = array("q")

    def add(self, record: Record | None, key: str, tags: Tags) -> list[Spans]:
        """Count a record's targets, and return their spans. Several labels on the same spans are one target here."""
        labels = defaultdict(set)
        for target in record.targets if record else ():
            labels[target.spans].add(target.label)
        self._sizes.append(len(labels))
        if record is None:
            return []
        likeness = Likeness(record, tags)
        for spans, names in labels.items():
            label_number = self._label_numbers.setdefault(tuple(sorted(names)), len(self._label_numbers))
            place = f"{list(spans[0])}{list(spans[1]) if len(spans) > 1 else None}"
            self._columns["likeness"].append(_number(likeness.of(spans, self._keys)))
            self._columns["label"].append(label_number)
            self._columns["turn"].append(_number(self._seed, key, place))
        return list(labels)

    @cached_property
    def _is_kept(self) -> list[bool]:
        """Among the targets that are alike, the commonest label is cut to the next one's count."""
        import pandas

        targets = pandas.DataFrame(self._columns)
        cells = targets.groupby(["likeness", "label"])
        counts = cells.size().sort_values(ascending=False)
        second = counts.groupby(level="likeness").nth(1).droplevel("label")
        most = second.reindex(targets["likeness"], fill_value=0).to_numpy()
        return (cells["turn"].rank(method="first") <= most).tolist()

    def kept(self) -> Iterator[list[bool]]:
        """For each record, whether each of the spans that `add` returned is kept."""
        for start, end in pairwise(accumulate(self._sizes, initial=0)):
            yield self._is_kept[start:end] if start < end else []
