"""Where each record of a build goes: the sample, the splitter's choice, and where it stood before."""

import json
import logging
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from recast.core.errors import InputError
from recast.core.identity import fraction
from recast.core.records import Record, Rejection
from recast.dataset.decisions import source_key
from recast.dataset.folder import withdrawn_records
from recast.dataset.groups import Groups
from recast.dataset.manifest import read_manifest
from recast.dataset.splits import Splitter, load_splitter
from recast.storage.first_seen import FirstSeen
from recast.storage.reading import numbered_lines

logger = logging.getLogger(__name__)

NOT_SAMPLED = Rejection("not-sampled", "past the limit")
JOINS_SPLITS = Rejection("joins-splits", "it shares text with records in two splits; to deal anew, change --seed")


class EarlierSplits:
    """The split of each record of the dataset that a build replaces, by the record's source."""

    def __init__(self, folder: Path, splitter: Splitter) -> None:
        self._names, self._places, self.count = splitter.splits, FirstSeen(), 0
        for number, name in enumerate(self._names if _dealt_alike(folder, splitter) else ()):
            for _, line in numbered_lines(file) if (file := folder / f"{name}.jsonl").is_file() else ():
                with suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
                    self._places.add(source_key(Record.from_json(json.loads(line) | {"targets": []})), number)
                    self.count += 1

        for name, record in withdrawn_records(folder) if self.count else ():
            if name in self._names:
                self._places.add(source_key(record), self._names.index(name))

    def of(self, key: str) -> str | None:
        number = self._places.get(key) if self.count else None
        return None if number is None else self._names[number]


def _dealt_alike(folder: Path, splitter: Splitter) -> bool:
    try:
        earlier = read_manifest(folder)[1]
        dealt = load_splitter(str(earlier.options.get("split")))
    except InputError:
        return False
    return earlier.seed == splitter.options.seed and dealt.describe() == splitter.describe()


class Placement:
    """Is told of every record, and then says where each goes. It holds a few numbers a record."""

    def __init__(self, splitter: Splitter, limit: int | None, earlier: EarlierSplits | None) -> None:
        self._splitter, self._limit, self._earlier = splitter, limit, earlier
        self._groups, self._earlier_groups = Groups(), Groups()
        self._given: list[str | None] = []
        self._before: list[str | None] = []
        self._reviewed: set[int] = set()

    def add(self, source: str, shares: Sequence[str], given: str | None, *, reviewed: bool) -> None:
        if reviewed:
            self._reviewed.add(len(self._given))
        before = self._earlier.of(source) if self._earlier and not given else None
        self._given.append(given and sys.intern(given))
        self._before.append(before)
        # A given split is not dealt, so what its rows share binds them only to each other.
        self._groups.add([f"{given} {key}" for key in shares] if given else shares)
        self._earlier_groups.add(shares if before else ())

    @property
    def deals_any(self) -> bool:
        return None in self._given

    def _sample(self, groups: Sequence[int]) -> set[int] | None:
        """Reviewed groups, those that were in the sample before, and then others in an order set by their content."""
        if not self._limit or self._limit >= len(groups):
            return None
        sizes, reviewed = Counter(groups), {groups[item] for item in self._reviewed}
        before = {group for group, split in zip(groups, self._before) if split}
        kept, room = set(reviewed), self._limit - sum(sizes[group] for group in reviewed)
        giant = max(self._limit / 2, len(groups) / 10)  # It would crowd out all the others.

        def turn(group: int) -> tuple[bool, float]:
            return group not in before, fraction(self._splitter.options.seed, "sample", self._groups.content_key(group))

        for group in sorted(sizes.keys() - reviewed, key=turn):
            if sizes[group] <= min(room, giant):
                kept.add(group)
                room -= sizes[group]
        return kept

    def _settled(self) -> list[str | None]:
        """Where each earlier record stays. Those that have come to share text with each other join the most of them."""
        groups, votes = self._earlier_groups.of_items(), Counter[tuple[int, str]]()
        votes.update((group, split) for group, split in zip(groups, self._before) if split)
        winner = {group: split for (group, split), _ in reversed(votes.most_common())}
        if moved := sum(count for (group, split), count in votes.items() if winner[group] != split):
            logger.warning("%d record(s) changed split, because they now share text with records in another", moved)
        return [winner.get(group) for group in groups]

    def places(self) -> Iterator[str | Rejection]:
        groups, settled = self._groups.of_items(), self._settled()
        sample = self._sample(groups)
        sizes = Counter(g for g, given in zip(groups, self._given) if not given and (sample is None or g in sample))
        keys = [self._groups.content_key(group) for group in sizes]
        place: dict[int, str | Rejection] = dict(
            zip(sizes, self._splitter.assign(keys, list(sizes.values())), strict=True)
        )
        inherited: dict[int, str | Rejection] = {}
        for group, split in zip(groups, settled):
            if split and inherited.setdefault(group, split) != split:
                inherited[group] = JOINS_SPLITS
        for group, given, split in zip(groups, self._given, settled):
            left_out = sample is not None and group not in sample
            yield NOT_SAMPLED if left_out else given or split or inherited.get(group) or place[group]
