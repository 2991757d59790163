"""The orders in which records are offered to a reviewer."""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import islice

from recast.core.identity import digest
from recast.decisions.decision import RANDOM_QUEUE, Decision
from recast.decisions.log import Corrections, are_alike
from recast.reviewing.disputes import Disputes
from recast.reviewing.index import Entry, Filter, Index
from recast.scoring.gold import draw_of

BLIND_QUEUE = "overlap"
SAMPLES = (RANDOM_QUEUE, BLIND_QUEUE)
USEFUL_QUEUE = "useful"
DISPUTED_QUEUE = "disputed"
QUEUES = ("doubtful", USEFUL_QUEUE, DISPUTED_QUEUE, *SAMPLES, "all", "conflicts")
# Those that `sample` and `ask` take.
SAMPLE_QUEUES = (RANDOM_QUEUE, USEFUL_QUEUE, DISPUTED_QUEUE, BLIND_QUEUE, "doubtful", "all")
OWN_CORRECTIONS = "mine"  # A status to filter by, beside those that a record can have.
STATUS_OF_ACTION = {"accept": "accepted", "edit": "edited", "reject": "rejected"}


class Queues:
    """One reviewer's queues over an index. Records are named by their numbers in it.

    With no `reviewer`, a record that anyone has decided is done.
    """

    def __init__(self, index: Index, corrections: Corrections, reviewer: str | None, overlap: int) -> None:
        self._index = index
        self._entries = index.entries
        self._corrections = corrections
        self._reviewer = reviewer
        self._overlap = overlap
        self._conflicts: dict[int, None] = {}
        self._decisions_seen = 0
        self._disputes = Disputes(index, corrections)
        self.useful: Sequence[int] = ()  # Set by whoever has asked the learner.

    @cached_property
    def _doubtful(self) -> list[int]:
        return sorted(range(len(self._entries)), key=lambda number: -self._entries[number].doubt)

    @cached_property
    def _random(self) -> list[int]:
        """Records that the annotator learned from are left out, since they could not count towards its accuracy."""
        numbers = (number for number in self._index.number_of.values() if self._entries[number].can_be_drawn)
        return sorted(numbers, key=lambda number: draw_of(self._entries[number].key))

    @cached_property
    def _blind(self) -> list[int]:
        keys = sorted(self._index.number_of, key=lambda key: digest("overlap", key))
        return [self._index.number_of[key] for key in keys[: self._overlap]]

    def _conflicted(self) -> list[int]:
        """A settled conflict stays in its queue, so that one can go back to it."""
        decisions = list(self._corrections.decisions.values())
        for decision in decisions[self._decisions_seen :]:
            if decision.key in self._index.number_of and self._corrections.in_conflict(decision.key):
                self._conflicts[self._index.number_of[decision.key]] = None
        self._decisions_seen = len(decisions)
        return list(self._conflicts)

    def __getitem__(self, queue: str) -> Sequence[int]:
        if queue == "doubtful":
            return self._doubtful
        if queue == USEFUL_QUEUE:
            return self.useful
        if queue == DISPUTED_QUEUE:
            return self._disputes.in_order()
        if queue == RANDOM_QUEUE:
            return self._random
        if queue == BLIND_QUEUE:
            return self._blind
        return self._conflicted() if queue == "conflicts" else range(len(self._entries))

    def own_decisions(self, key: str) -> list[Decision]:
        """This reviewer's standing decisions on a record, oldest first."""
        return [decision for decision in self._corrections.standing(key) if self._reviewer in (None, decision.reviewer)]

    def visible(self, key: str, queue: str) -> list[Decision]:
        """The standing decisions that this reviewer may see: in the blind queue, only their own."""
        return self.own_decisions(key) if queue == BLIND_QUEUE else self._corrections.standing(key)

    def status(self, entry: Entry, queue: str = "all") -> str:
        """One of undecided, edited, accepted, rejected and conflict."""
        decisions = self.visible(entry.key, queue) if self._corrections.knows(entry.key) else []
        if not decisions:
            return "undecided"
        if queue != BLIND_QUEUE and self._corrections.in_conflict(entry.key):
            return "conflict"
        return STATUS_OF_ACTION[decisions[-1].action]

    def is_done(self, number: int, queue: str) -> bool:
        """Is there nothing left to do for this record in this queue?"""
        key = self._entries[number].key
        if queue == "conflicts":
            return not self._corrections.in_conflict(key)
        own = self.own_decisions(key)
        if not own or not own[-1].is_final:  # An edit since the acceptance waits to be accepted too.
            return False
        if queue == RANDOM_QUEUE:
            # The sample must include records already seen elsewhere: leaving out the doubtful ones would flatter it.
            return any(decision.is_final and decision.queue == RANDOM_QUEUE for decision in own)
        return True

    def _admits(self, number: int, queue: str, chosen: Filter) -> bool:
        """A sample cannot be filtered, or it would no longer be one. A split has a random sample of its own."""
        entry = self._entries[number]
        if queue in SAMPLES:
            return queue == BLIND_QUEUE or chosen.split in ("", entry.split)
        if not chosen.admits(entry, self._labels(entry) if chosen.label else ()):
            return False
        if chosen.status == OWN_CORRECTIONS:
            return self._is_own_correction(entry.key)
        return not chosen.status or chosen.status == self.status(entry)

    def _labels(self, entry: Entry) -> Collection[str]:
        """Those that the page shows: a person's, or else the annotator's, or else a model's."""
        if not self._corrections.knows(entry.key):
            return entry.labels
        decision = self._corrections.latest(entry.key)
        if not decision and not entry.labels:
            decision = self._corrections.latest_answer(entry.key)
        if not decision or decision.action == "reject":
            return entry.labels
        return {row["label"] for row in decision.targets}

    def _is_own_correction(self, key: str) -> bool:
        """Whether this reviewer has rejected a record, or left it otherwise than its annotator made it."""
        own = self.own_decisions(key) if self._corrections.knows(key) else []
        if not own:
            return False
        return bool(own[-1].info) or not are_alike(own[-1].seen, own[-1].outcome, self._corrections.schema, ())

    def undecided(self, queue: str, chosen: Filter) -> Iterator[int]:
        """The records that wait, in their order."""
        admitted = (number for number in self[queue] if self._admits(number, queue, chosen))
        return (number for number in admitted if not self.is_done(number, queue))

    @cached_property
    def _pool_order(self) -> list[int]:
        """A random order of its own, so that learning does not use up the random sample."""
        return [
            self._index.number_of[key] for key in sorted(self._index.number_of, key=lambda key: digest("pool", key))
        ]

    def pool(self, size: int, split: str = "") -> list[int]:
        """Records that nobody has settled, among which the learner may choose."""
        in_split = (number for number in self._pool_order if split in ("", self._entries[number].split))
        settled = {self._index.number_of.get(key) for key in self._corrections.keys if self._corrections.final(key)}
        return list(islice((number for number in in_split if number not in settled), size))

    def listed(self, queue: str, chosen: Filter) -> list[int]:
        """The records that the page may list. Nothing of the random sample is shown before its turn."""
        numbers = []
        for number in self[queue]:
            if self._admits(number, queue, chosen):
                numbers.append(number)
                if queue == RANDOM_QUEUE and not self.is_done(number, queue):
                    break
        return numbers

    def next_to_decide(self, queue: str, chosen: Filter, after: int | None = None) -> int | None:
        """The next record that waits, going round at the end. A search first goes through hits in any state."""
        if queue in (RANDOM_QUEUE, USEFUL_QUEUE):
            return next(self.undecided(queue, chosen), None)
        is_search = queue != BLIND_QUEUE and (chosen.text.strip() or chosen.status)
        if is_search and (following := self.step(queue, chosen, after)) is not None:
            return following
        order = list(self[queue])
        start = _place_after(order, after)
        admitted = (number for number in order[start:] + order[:start] if self._admits(number, queue, chosen))
        return next((number for number in admitted if not self.is_done(number, queue)), None)

    def step(self, queue: str, chosen: Filter, after: int | None, *, backward: bool = False) -> int | None:
        """The next record of a queue, whatever its state. None at the end.

        Args:
            queue: its name.
            chosen: which of its records count.
            after: the number of the present record, if there is one.
            backward: go to the one before.
        """
        order = self.listed(queue, chosen) if queue == RANDOM_QUEUE else list(self[queue])
        if backward:
            order.reverse()
        return next(
            (number for number in order[_place_after(order, after) :] if self._admits(number, queue, chosen)), None
        )


def _place_after(order: list[int], number: int | None) -> int:
    return order.index(number) + 1 if number is not None and number in order else 0
