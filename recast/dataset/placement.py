"""Where each record of a build goes: the sample, the splitter's choice, and where it stood before."""

import json
import logging
import sys
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from recast.annotation.records import Record, Rejection
from recast.core.errors import InputError
from recast.core.identity import fraction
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
        self._names = _dealt_splits(folder, splitter)
        self._places = FirstSeen()
        self.count = 0
        for number, name in enumerate(self._names):
            file = folder / f"{name}.jsonl"
            for _, line in numbered_lines(file) if file.is_file() else ():
                with suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
                    self._places.add(source_key(Record.from_json(json.loads(line) | {"targets": []})), number)
                    self.count += 1

        for name, record in withdrawn_records(folder) if self.count else ():
            if name in self._names:
                self._places.add(source_key(record), self._names.index(name))

    def of(self, key: str) -> str | None:
        """The split in which the record with this source key stood, if it was there."""
        number = self._places.get(key) if self.count else None
        return None if number is None else self._names[number]


def _dealt_splits(folder: Path, splitter: Splitter) -> list[str]:
    """The folder's splits that were dealt as this splitter deals. Those that the source gave were not dealt at all."""
    try:
        earlier = read_manifest(folder)[1]
        dealt = load_splitter(str(earlier.options.get("split")))
    except InputError:
        return []
    if earlier.seed != splitter.options.seed or dealt.describe() != splitter.describe():
        return []
    return [name for name in splitter.splits if name not in earlier.given_splits]


def _quotas(sizes: Mapping[str | None, int], limit: int) -> dict[str | None, int]:
    """The limit, shared out by size. Each part gets at least one record, as far as the limit goes."""
    quotas = {}
    room = limit
    unserved = sum(sizes.values())
    for part in sorted(sizes, key=lambda part: (sizes[part], part or "")):
        quotas[part] = min(room, max(1, round(room * sizes[part] / unserved)))
        room -= quotas[part]
        unserved -= sizes[part]
    return quotas


class Placement:
    """The split of each record of a build. `add` every record, and then ask for the `places`.

    It holds only a few numbers for each record.
    """

    def __init__(self, splitter: Splitter, limit: int | None, earlier: EarlierSplits | None) -> None:
        self._splitter = splitter
        self._limit = limit
        self._earlier = earlier
        self._groups = Groups()
        self._earlier_groups = Groups()
        self._given: list[str | None] = []
        self._before: list[str | None] = []
        self._reviewed: set[int] = set()

    def add(self, source: str, shares: Sequence[str], given: str | None, *, reviewed: bool) -> None:
        """Note the next record: its source key, its sharing keys, and the split that its source gives, if any."""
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
        """Whether the splitter has to choose for any record."""
        return None in self._given

    def _sample(self, groups: Sequence[int]) -> set[int] | None:
        """The records to keep. Each given split has its own share of the limit, and so have the dealt records."""
        if not self._limit or self._limit >= len(groups):
            return None
        parts: dict[str | None, array] = defaultdict(lambda: array("q"))
        for item, given in enumerate(self._given):
            parts[given].append(item)
        quotas = _quotas({part: len(items) for part, items in parts.items()}, self._limit)
        return {item for part, items in parts.items() for item in self._sample_of(items, groups, quotas[part])}

    def _sample_of(self, items: Sequence[int], groups: Sequence[int], quota: int) -> list[int]:
        """Reviewed groups, those that were in the sample before, and then others in an order set by their content."""
        sizes = Counter(groups[item] for item in items)
        kept = {groups[item] for item in items if item in self._reviewed}
        before = {groups[item] for item in items if self._before[item]}
        room = quota - sum(sizes[group] for group in kept)
        giant = max(quota / 2, len(items) / 10)  # It would crowd out all the others.

        def turn(group: int) -> tuple[bool, float]:
            return group not in before, fraction(self._splitter.options.seed, "sample", self._groups.content_key(group))

        waiting = sorted(sizes.keys() - kept, key=turn)
        for group in waiting:
            if sizes[group] <= min(room, giant):
                kept.add(group)
                room -= sizes[group]
        if kept:
            return [item for item in items if groups[item] in kept]
        # No group fits whole, so each gives its first records.
        share = -(-quota // len(waiting))
        taken: dict[int, list[int]] = {group: [] for group in waiting}
        for item in items:
            if len(taken[groups[item]]) < share:
                taken[groups[item]].append(item)
        return [item for firsts in taken.values() for item in firsts][:quota]

    def _settled(self) -> list[str | None]:
        """Where each earlier record stays. Those that have come to share text with each other join the most of them."""
        groups = self._earlier_groups.of_items()
        votes = Counter((group, split) for group, split in zip(groups, self._before) if split)
        winner = {group: split for (group, split), _ in reversed(votes.most_common())}
        if moved := sum(count for (group, split), count in votes.items() if winner[group] != split):
            logger.warning("%d record(s) changed split, because they now share text with records in another", moved)
        return [winner.get(group) for group in groups]

    def places(self) -> Iterator[str | Rejection]:
        """For each record, in the order added, its split or the reason why it is left out."""
        groups = self._groups.of_items()
        settled = self._settled()
        sample = self._sample(groups)
        sampled = range(len(groups)) if sample is None else sorted(sample)
        sizes = Counter(groups[item] for item in sampled if not self._given[item])
        keys = [self._groups.content_key(group) for group in sizes]
        place: dict[int, str | Rejection] = dict(
            zip(sizes, self._splitter.assign(keys, list(sizes.values())), strict=True)
        )
        inherited: dict[int, str | Rejection] = {}
        for group, split in zip(groups, settled):
            if split and inherited.setdefault(group, split) != split:
                inherited[group] = JOINS_SPLITS
        for item, (group, given, split) in enumerate(zip(groups, self._given, settled)):
            left_out = sample is not None and item not in sample
            yield NOT_SAMPLED if left_out else given or split or inherited.get(group) or place[group]
