"""A session's side of the learner: when to ask it, and which of its proposals are in sight."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from recast.annotation.records import Record
from recast.core.json_rows import Json
from recast.reviewing.index import Index
from recast.reviewing.queues import Queues
from recast.reviewing.suggestions import Proposal
from recast.reviewing.tally import Tally

if TYPE_CHECKING:
    from recast.reviewing.active_learning import BackgroundLearner

POOL = 2000  # records among which the learner chooses
WORTH_STARTING = 10  # settled records. With fewer, a learner has nothing to suggest.


class Proposing:
    """Starts a learner when there is a use for it, and keeps it told of the decisions and of the record in sight.

    A proposal is fixed when its record comes into sight, so nothing changes under the reviewer's hands.

    Attributes:
        starts_by_itself: whether enough decisions start the learner. If not, only the queue `useful` does.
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
        self.starts_by_itself = False
        self._learner: BackgroundLearner | None = None
        self._pool: dict[str, Record] = {}
        self._told: tuple[list[str], bool] | None = None
        self._in_sight: dict[str, Proposal | None] = {}
        self._opened: dict[int, None] = {}  # in the queue `useful`

    def pool(self, split: str = "") -> dict[str, Record]:
        """The records among which the learner may choose, by key."""
        keys = {self._index.entries[number].key: number for number in self._queues.pool(POOL, split)}
        self._pool = {key: self._pool.get(key) or self._automatic(number) for key, number in keys.items()}
        return self._pool

    def catch_up(self, *, choosing: bool) -> None:
        """Tell the learner of any new decisions. Only if it is `choosing` the next records does it read a pool."""
        settled = self._tally.settled()
        if not (self._learner or choosing or (self.starts_by_itself and len(settled) >= WORTH_STARTING)):
            return
        self._learner = self._learner or self._start()
        news = [record.decision.id for record in settled], choosing
        if news != self._told:
            self._told = news
            self._learner.update(settled, self.pool() if choosing else {})

    def reorder(self) -> None:
        """Give the queue `useful` the order of the latest round. All other records follow, so that none is missed."""
        index = self._index
        unsettled = self._queues.pool(len(index.entries))
        chosen = [index.number_of[key] for key in self._learner.latest.order] if self._learner else []
        # What was settled before stays at the front, so that one can go back to it.
        settled = self._opened.keys() - unsettled
        opened = [number for number in self._opened if number in settled]
        self._queues.useful = list(dict.fromkeys([*opened, *chosen, *unsettled]))

    def show(self, number: int, *, choosing: bool) -> None:
        """Fix the latest proposal for a record that comes into sight, or else ask for one."""
        if choosing:
            self._opened[number] = None
        if not self._learner:
            return
        key = self._index.entries[number].key
        self._in_sight[key] = self._learner.latest.proposals.get(key) or self._in_sight.get(key)
        if not self._in_sight[key]:
            self._learner.look_at(self._automatic(number))

    def shown(self, key: str) -> Proposal | None:
        """The proposal that was fixed for a record in sight. If there was none, one that has come since."""
        if self._learner and key in self._in_sight and not self._in_sight[key]:
            self._in_sight[key] = self._learner.latest.proposals.get(key)
        return self._in_sight.get(key)

    def is_awaited(self, key: str) -> bool:
        """Whether a learner is at work that has proposed nothing for this record so far."""
        return bool(self._learner) and not self.shown(key)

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
