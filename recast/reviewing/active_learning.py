"""Active learning in the background of a review: it proposes labels, and orders the queue `useful`."""

import logging
import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice

from recast.annotation.records import Record
from recast.core.errors import RecastError, first_line
from recast.core.json_rows import Json
from recast.dataset.folder import Dataset
from recast.learning.active_learning import most_useful
from recast.learning.annotator import LearnedAnnotator
from recast.learning.evidence import Evidence
from recast.learning.learn import fit_and_measure, shortfall
from recast.learning.results import Learned
from recast.learning.task import best_record
from recast.learning.teaching import Teaching
from recast.scoring.gold import Reviewed

logger = logging.getLogger(__name__)

QUEUED = 50  # records that each round orders, and has proposals ready for
POOL_STEP = 250  # The pool grows by so many records a round, so that the first round comes soon.


@dataclass(frozen=True)
class Round:
    """What the learner has made of the decisions so far.

    order: the keys of the records to review next.
    proposals: the model's version of each of those, if it has one that beats the rule.
    history: the report of each round that had a model.
    state: why there are no proposals, if there are none.
    """

    order: Sequence[str] = ()
    proposals: dict[str, Record] = field(default_factory=dict)
    history: Sequence[Learned] = ()
    state: str = "The learner is reading the records."


class ActiveLearner:
    """Turns the reviewed records and a pool of others into a round. It remembers the evidence that it has read."""

    def __init__(self, teaching: Teaching) -> None:
        self._teaching = teaching
        self._pool: dict[str, tuple[Record, Evidence]] = {}
        self._history: list[Learned] = []
        self._fitted: tuple[list[str], LearnedAnnotator | None, str] = ([], None, "")

    def unread(self, pool: dict[str, Record]) -> list[str]:
        """The keys of the pool that it has not read yet."""
        return [key for key in pool if key not in self._pool]

    def read(self, pool: dict[str, Record], keys: Sequence[str]) -> None:
        """Read the evidence about some of the pool."""
        ruled = [self._teaching.as_ruled(pool[key]) for key in keys]
        self._pool |= zip(keys, zip(ruled, self._teaching.reader.read(ruled)))

    def _model(self, reviewed: Sequence[Reviewed]) -> tuple[LearnedAnnotator | None, str]:
        """The model of these reviews, and why it proposes nothing, if so."""
        decisions = sorted(record.decision.id for record in reviewed)
        if not decisions or decisions != self._fitted[0]:
            taught = self._teaching.taught(reviewed)
            model = None
            state = f"No proposals yet: {shortfall(taught)}."
            if not shortfall(taught):
                model, report = fit_and_measure(self._teaching, taught, curve=False)
                self._history += [report] if report.model else []
                state = (
                    "The learner is no better than the rule yet, so you see the rule's labels."
                    if report.keeps_rule
                    else ""
                )
            self._fitted = decisions, model, state
        return self._fitted[1:]

    def round(self, reviewed: Sequence[Reviewed], keys: Iterable[str], size: int) -> Round:
        """Order the next `size` of the pool's records with these keys, as far as they have been read."""
        model, state = self._model(reviewed)
        known = [key for key in keys if key in self._pool]
        evidence = [self._pool[key][1] for key in known]
        taught = self._teaching.taught(reviewed).lessons.evidence
        order = [known[number] for number in islice(most_useful(model, evidence, taught), size)]
        proposals = {}
        if model and not model.about.keeps_rule:
            for key, answer in zip(order, model.predict([self._pool[key][1] for key in order])):
                record = best_record(model, self._teaching.task, *self._pool[key], answer)
                if isinstance(record, Record):
                    proposals[key] = record
        return Round(order, proposals, tuple(self._history), state)


class BackgroundLearner:
    """Runs an ActiveLearner on a thread. `latest` is always a whole round, and is replaced, never changed."""

    def __init__(self, dataset: Dataset, encoder: str | None) -> None:
        self._dataset = dataset
        self._encoder = encoder
        self.latest = Round()
        self.rounds = 0
        self._asked: tuple[Sequence[Reviewed], dict[str, Record]] | None = None
        self._changed = threading.Condition()
        self._closed = self.is_busy = False
        threading.Thread(target=self._run, daemon=True).start()

    def update(self, reviewed: Sequence[Reviewed], pool: dict[str, Record]) -> None:
        """Ask for a round on these records. It takes the place of any that has not begun."""
        with self._changed:
            self._asked = (reviewed, pool)
            self.is_busy = True
            self._changed.notify()

    def close(self) -> None:
        """Let the thread end after its present round."""
        with self._changed:
            self._closed = True
            self._changed.notify()

    def _next_request(self, unfinished: tuple[Sequence[Reviewed], dict[str, Record]] | None) -> tuple | None:
        with self._changed:
            self.is_busy = bool(self._asked or unfinished)
            self._changed.wait_for(lambda: self._closed or self._asked or unfinished)
            request = self._asked or unfinished
            self._asked = None
            return None if self._closed else request

    def _run(self) -> None:
        try:
            learner = ActiveLearner(Teaching(self._dataset, self._encoder))
            unfinished = None
            while request := self._next_request(unfinished):
                reviewed, pool = request
                learner.read(pool, learner.unread(pool)[:POOL_STEP])
                self.latest = learner.round(reviewed, pool, QUEUED)
                self.rounds += 1
                unfinished = request if learner.unread(pool) else None
        except Exception as error:  # The review goes on without the learner, and the page says why.
            logger.warning(
                "the learner has stopped: %s", first_line(error), exc_info=not isinstance(error, RecastError)
            )
            self.latest = Round(state=f"The learner has stopped: {first_line(error)}")
            self.rounds += 1
            self._closed = True

    def status(self) -> Json:
        """What the page shows of the learner."""
        history = self.latest.history
        return {
            "state": self.latest.state,
            "summary": history[-1].summary() if history else "",
            "history": [[report.records, report.model.f1.value] for report in history if report.model],
            "rule": history[-1].rule.f1.value if history and history[-1].rule else None,
            "busy": self.is_busy and not self._closed,
        }
