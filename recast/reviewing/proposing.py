"""A session's side of the learner: when to ask it, and which of its proposals are in sight."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from recast.annotation.records import Record
from recast.core.json_rows import Json
from recast.reviewing.index import Index
from recast.reviewing.queues import Queues
from recast.reviewing.tally import Tally

if TYPE_CHECKING:
    from recast.reviewing.active_learning import BackgroundLearner

POOL = 2000  # records among which the learner chooses


class Proposing:
    """Starts a learner when the queue `useful` is first opened, and keeps it told of the decisions.

    A proposal is fixed when its record comes into sight, so nothing changes under the reviewer's hands.
    """

    def __init__(
        self,
        index: Index,
        queues: Queues,
        tally: Tally,
        automatic: Callable[[int], Record],
        start: Callable[[], "BackgroundLearner"],
    ) -> None:
        self._index = index
        self._queues = queues
        self._tally = tally
        self._automatic = automatic
        self._start = start
        self._learner: BackgroundLearner | None = None
        self._pool: dict[str, Record] = {}
        self._told: list[str] | None = None
        self._in_sight: dict[str, Record | None] = {}

    def pool(self, split: str = "") -> dict[str, Record]:
        """The records among which the learner may choose, by key."""
        keys = {self._index.entries[number].key: number for number in self._queues.pool(POOL, split)}
        self._pool = {key: self._pool.get(key) or self._automatic(number) for key, number in keys.items()}
        return self._pool

    def catch_up(self, *, reorder: bool = False) -> None:
        """Tell the learner of any new decisions. With `reorder`, the queue takes the order of its latest round."""
        self._learner = self._learner or self._start()
        decisions = [record.decision.id for record in self._tally.settled()]
        if decisions != self._told:
            self._told = decisions
            self._learner.update(self._tally.lessons(), self.pool())
        if reorder:
            # What was opened before stays at the front, so that one can go back to it.
            opened = [key for key in self._in_sight if key not in self._pool]
            keys = dict.fromkeys([*opened, *self._learner.latest.order])
            self._queues.useful = [self._index.number_of[key] for key in keys]

    def show(self, number: int) -> None:
        """Fix the latest proposal for a record that comes into sight."""
        key = self._index.entries[number].key
        latest = self._learner.latest.proposals.get(key) if self._learner else None
        self._in_sight[key] = latest or self._in_sight.get(key)

    def shown(self, key: str) -> Record | None:
        """The proposal that was fixed for a record, if any."""
        return self._in_sight.get(key)

    @property
    def rounds(self) -> int:
        """How many rounds the learner has finished."""
        return self._learner.rounds if self._learner else 0

    def status(self) -> Json | None:
        """What the page shows of the learner."""
        return self._learner.status() if self._learner else None

    def close(self) -> None:
        """Stop the learner."""
        if self._learner:
            self._learner.close()
