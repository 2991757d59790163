"""Where each record of a build goes: the sample, the splitter's choice, and where it stood before."""

import logging
import math
import sys
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress

from pydantic_core import from_json

from recast.annotation.records import Record, Rejection, text_key_in
from recast.core.errors import DataError, InputError
from recast.core.identity import fraction
from recast.core.json_rows import Json
from recast.dataset.folder import Dataset
from recast.dataset.groups import Groups
from recast.dataset.splits import Splitter, load_splitter
from recast.dataset.stored import NOT_A_RECORD
from recast.storage.first_seen import FirstSeen
from recast.storage.reading import numbered_lines

logger = logging.getLogger(__name__)

NOT_SAMPLED = Rejection("not-sampled", "past the limit")
JOINS_SPLITS = Rejection("joins-splits", "it shares text with records in two splits; to split anew, change --seed")


def turn_of(content_key: int, seed: int) -> float:
    """When a group is offered to a sample, from 0 up to 1. If the earlier dataset had the group, it is 1 less."""
    return fraction(seed, "sample", content_key)


class EarlierSplits:
    """The split of each record of the dataset that a build replaces, by the record's text."""

    def __init__(self, earlier: Dataset | None, splitter: Splitter) -> None:
        self._earlier = earlier
        self._names = _dealt_splits(earlier, splitter) if earlier else []
        self._places = FirstSeen()
        self.count = 0
        for number, record in self.records():
            self._places.add(record.text_key, number)
            self.count += 1

    def records(self) -> Iterator[tuple[int, Record]]:
        """Each record, without its targets, after the number of its split."""
        for number, name in enumerate(self._names):
            for row in _rows_of(self._earlier, name) if self._earlier else ():
                with suppress(*NOT_A_RECORD):
                    yield number, Record.from_json(row | {"targets": []})

    def of(self, key: str) -> str | None:
        """The split in which the text of the record with this key stood, if it was there."""
        number = self._places.get(text_key_in(key)) if self.count else None
        return None if number is None else self._names[number]


def _rows_of(dataset: Dataset, split: str) -> Iterator[Json]:
    """Every record that was placed in a split. Damage is passed over, since a build is the advice for it."""
    with closing(dataset.split_files(split)) as files:
        for _, line in numbered_lines(files.file):
            with suppress(*NOT_A_RECORD):
                yield from_json(line)
        with suppress(DataError):
            yield from filter(None, map(files.annotation_row, files.left_out_ids))


def _dealt_splits(earlier: Dataset, splitter: Splitter) -> list[str]:
    """The dataset's splits that were drawn as this splitter draws. Those that the source gave were not drawn at all."""
    about = earlier.about
    try:
        earlier_splitter = load_splitter(str(about.options.get("split")))
    except InputError:
        return []
    if about.seed != splitter.options.seed or earlier_splitter.describe() != splitter.describe():
        return []
    return [name for name in splitter.splits if name in earlier.files and name not in about.given_splits]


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
        self._last_turn = math.inf

    def add(self, key: str, shares: Sequence[str], given: str | None, *, reviewed: bool) -> None:
        """Note the next record.

        Args:
            key: its own, by which an earlier dataset knows it.
            shares: its sharing keys. Records with one in common form a group.
            given: the split that its source gives, if any.
            reviewed: whether it was reviewed, so that no limit may drop it.
        """
        if reviewed:
            self._reviewed.add(len(self._given))
        before = self._earlier.of(key) if self._earlier and not given else None
        self._given.append(given and sys.intern(given))
        self._before.append(before)
        # A given split is not drawn, so what its rows share binds them only to each other.
        self._groups.add([f"{given} {shared}" for shared in shares] if given else shares)
        self._earlier_groups.add(shares if before else ())

    @property
    def deals_any(self) -> bool:
        """Whether the splitter has to choose for any record."""
        return None in self._given

    def last_turn(self, selected: Sequence[bool]) -> float:
        """The turn after which no further group would change the sample. It is infinite while there is room."""
        self._sample(self._groups.of_items(), selected)
        return self._last_turn

    def _sample(self, groups: Sequence[int], selected: Sequence[bool]) -> set[int] | None:
        """The records to keep. Each given split has its own share of the limit, and so have the other records."""
        if not self._limit or self._limit >= sum(selected):
            return None
        parts: dict[str | None, array] = defaultdict(lambda: array("q"))
        for item, given in enumerate(self._given):
            parts[given].append(item)
        sizes = {part: sum(selected[item] for item in items) for part, items in parts.items()}
        quotas = _quotas(+Counter(sizes), self._limit)
        sample = set(self._reviewed)
        for part, quota in quotas.items():
            sample.update(self._sample_of(parts[part], groups, selected, quota))
        return sample

    def _sample_of(
        self, items: Sequence[int], groups: Sequence[int], selected: Sequence[bool], quota: int
    ) -> list[int]:
        """Reviewed groups, those that were in the sample before, and then others in an order set by their content.

        A record that the selection leaves out takes no room. It stays in the annotation if its turn comes in time.
        """
        sizes: Counter[int] = Counter()
        for item in items:
            sizes[groups[item]] += selected[item]
        kept = {groups[item] for item in items if item in self._reviewed}
        before = {groups[item] for item in items if self._before[item]}
        room = quota - sum(sizes[group] for group in kept)
        giant = max(quota / 2, sizes.total() / 10)  # It would crowd out all the others.

        def turn(group: int) -> float:
            return turn_of(self._groups.content_key(group), self._splitter.options.seed) - (group in before)

        waiting = sorted(sizes.keys() - kept, key=turn)
        last_turn = -math.inf
        for group in waiting:
            if room <= 0 or sizes[group] > room:
                continue
            if sizes[group] > giant:
                last_turn = math.inf  # Among more records it might be no giant.
                continue
            kept.add(group)
            room -= sizes[group]
            last_turn = max(last_turn, turn(group))
        self._last_turn = last_turn if room <= 0 else math.inf
        if any(sizes[group] for group in kept):
            return [item for item in items if groups[item] in kept]
        # No group fits whole, so each gives its first records.
        taken: dict[int, list[int]] = {group: [] for group in waiting if sizes[group]}
        share = -(-quota // len(taken))
        for item in items:
            if selected[item] and len(taken[groups[item]]) < share:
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

    def places(self, selected: Sequence[bool]) -> Iterator[str | Rejection]:
        """For each record, in the order added, its split or the reason why it has none.

        `selected` says which records count towards the limit.
        """
        groups = self._groups.of_items()
        settled = self._settled()
        sample = self._sample(groups, selected)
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
