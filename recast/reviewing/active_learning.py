"""Active learning in the background of a review: it suggests labels, and orders the queue `useful`."""

import logging
import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from recast.annotation.records import Record
from recast.core.errors import RecastError, first_line
from recast.core.json_rows import Json
from recast.dataset.folder import Dataset
from recast.evaluation.matching import Match
from recast.learning.active_learning import most_useful
from recast.learning.annotator import Answer, LearnedAnnotator
from recast.learning.cross_validation import count_groups
from recast.learning.evidence import Evidence
from recast.learning.learn import LEAST_GROUPS, fit_and_measure, shortfall
from recast.learning.records import BROKE_SCHEMA
from recast.learning.results import Learned
from recast.learning.task import best_record
from recast.learning.teaching import Teaching
from recast.reviewing.suggestions import Proposal
from recast.scoring.gold import Reviewed

logger = logging.getLogger(__name__)

QUEUED = 50  # records that each round orders, and has proposals ready for
POOL_STEP = 250  # The pool grows by so many records a round, so that the first round comes soon.


@dataclass(frozen=True)
class Round:
    """What the learner has made of the decisions so far.

    order: the keys of the records to review next.
    proposals: the model's version of each of those, and of the record in sight, if it has one that beats the rule.
    history: the report of each round that had a model.
    state: why there are no proposals, or no score, if so.
    """

    order: Sequence[str] = ()
    proposals: dict[str, Proposal] = field(default_factory=dict)
    history: Sequence[Learned] = ()
    state: str = "The learner is reading the records."


def _proposal(model: LearnedAnnotator, record: Record, answer: Answer) -> Proposal:
    def confidence(place: Match) -> float:
        """That its own labels are right there; where it has none, that the others are wrong."""
        sure = [model.about.of_targets(answer.probability(one.labelled)) for one in place.second or place.first]
        return min(sure) if place.second else 1 - max(sure)

    return Proposal("the learner", record, confidence, "The learner's probability, calibrated on the reviewed records.")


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

    def _fit(self, reviewed: Sequence[Reviewed]) -> tuple[LearnedAnnotator | None, str]:
        taught = self._teaching.taught(reviewed)
        groups = count_groups(taught)
        # Folds within one document flatter a learner. They serve to make suggestions, but their score is not shown.
        if groups < LEAST_GROUPS:
            taught = replace(taught, groups=list(range(len(taught.groups))))
        if problem := shortfall(taught):
            return None, f"No suggestions yet: {problem}."
        model, report = fit_and_measure(self._teaching, taught, curve=False)
        state = "The learner is no better than the rule yet, so it suggests nothing." if report.keeps_rule else ""
        if groups >= LEAST_GROUPS:
            self._history.append(report)
            return model, state
        unmeasured = (
            f"The reviewed records come from {groups} document(s), so the learner has no score, and may be too sure. "
            f"To measure it, review records of {LEAST_GROUPS} documents."
        )
        return model, f"{state} {unmeasured}".strip()

    def proposals(self, keys: Sequence[str]) -> dict[str, Proposal]:
        """The latest model's version of these records, which it must have read. None unless it beats the rule."""
        model = self._fitted[1]
        if not model or model.about.keeps_rule or not keys:
            return {}
        proposals = {}
        for key, answer in zip(keys, model.predict([self._pool[key][1] for key in keys])):
            record = best_record(model, self._teaching.task, *self._pool[key], answer)
            if isinstance(record, Record) and BROKE_SCHEMA not in record.flags:
                proposals[key] = _proposal(model, record, answer)
        return proposals

    def round(self, reviewed: Sequence[Reviewed], keys: Iterable[str], size: int) -> Round:
        """Order the next `size` of the pool's records with these keys, as far as they have been read."""
        decisions = sorted(record.decision.id for record in reviewed)
        if not decisions or decisions != self._fitted[0]:
            self._fitted = decisions, *self._fit(reviewed)
        _, model, state = self._fitted
        known = [key for key in keys if key in self._pool]
        evidence = [self._pool[key][1] for key in known]
        taught = self._teaching.taught(reviewed).lessons.evidence
        order = [known[number] for number in islice(most_useful(model, evidence, taught), size)] if known else []
        return Round(order, self.proposals(order), tuple(self._history), state)


class BackgroundLearner:
    """Runs an ActiveLearner on a thread. `latest` is always a whole round, and is replaced, never changed."""

    def __init__(self, dataset: Dataset, encoder: str | None) -> None:
        self._dataset = dataset
        self._encoder = encoder
        self.latest = Round()
        self.rounds = 0
        self._asked: tuple[Sequence[Reviewed], dict[str, Record]] | None = None
        self._in_sight: Record | None = None
        self._must_look = False
        self._changed = threading.Condition()
        self._closed = self.is_busy = False
        threading.Thread(target=self._run, daemon=True).start()

    def update(self, reviewed: Sequence[Reviewed], pool: dict[str, Record]) -> None:
        """Ask for a round on these records. It takes the place of any that has not begun."""
        with self._changed:
            self._asked = (reviewed, pool)
            self.is_busy = True
            self._changed.notify()

    def look_at(self, record: Record) -> None:
        """Ask for a proposal for the record in sight, now and after each round."""
        with self._changed:
            if not self._in_sight or self._in_sight.key != record.key:
                self._in_sight = record
                self._must_look = self.is_busy = True
                self._changed.notify()

    def close(self) -> None:
        """Let the thread end after its present round."""
        with self._changed:
            self._closed = True
            self._changed.notify()

    def _wait(self) -> bool:
        """Wait for work. False if the thread is to end."""
        with self._changed:
            self.is_busy = bool(self._asked or self._must_look)
            self._changed.wait_for(lambda: self._closed or self._asked or self._must_look)
            return not self._closed

    def _look(self, learner: ActiveLearner) -> None:
        with self._changed:
            self._must_look = False
            pool = {self._in_sight.key: self._in_sight} if self._in_sight else {}
        if unread := learner.unread(pool):
            learner.read(pool, unread)
        self.latest = replace(self.latest, proposals=self.latest.proposals | learner.proposals(list(pool)))
        self.rounds += 1

    def _make_round(self, learner: ActiveLearner) -> None:
        with self._changed:
            request, self._asked = self._asked, None
        assert request, "only this thread takes a request"
        reviewed, pool = request
        if unread := learner.unread(pool):
            learner.read(pool, unread[:POOL_STEP])
        self.latest = learner.round(reviewed, pool, QUEUED)
        with self._changed:
            self._must_look = True
            if len(unread) > POOL_STEP:
                self._asked = self._asked or request

    def _run(self) -> None:
        try:
            learner = ActiveLearner(Teaching(self._dataset, self._encoder))
            while self._wait():
                if self._must_look:
                    self._look(learner)
                if self._asked:
                    self._make_round(learner)
        except Exception as error:  # The review goes on without the learner, and the page says why.
            why = first_line(error).replace("--encoder", "--learn-with")  # In `review`, --encoder is the probes'.
            logger.warning("the learner has stopped: %s", why, exc_info=not isinstance(error, RecastError))
            self.latest = Round(state=f"The learner has stopped: {why}")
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
