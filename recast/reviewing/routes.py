"""The requests that the review page makes.

The page names a record by its `key`, and sends back the hash `seen` of what it drew. A script may instead give the
record's `number` and `revision`, which hold only until the server stops or the dataset is rebuilt.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from flask import Blueprint, abort, make_response, request
from pydantic import Field

from recast.core.config import StrictModel
from recast.core.errors import RecastError
from recast.core.json_rows import Json
from recast.decisions.decision import MAX_NOTE_LENGTH
from recast.reviewing.bulk import plan_bulk
from recast.reviewing.edits import Edit, Refused
from recast.reviewing.index import Filter
from recast.reviewing.queues import BLIND_QUEUE, QUEUES, USEFUL_QUEUE
from recast.reviewing.session import Session

_STALE = "this record has changed since it was drawn; it is shown again as it is now"


class _RecordRequest(StrictModel):
    queue: str = Field(default="all", pattern=f"^({'|'.join(QUEUES)})$")
    key: str | None = None
    id: str = ""
    seen: str = ""
    number: int | None = None
    revision: list[str] | None = None


class _DecisionRequest(_RecordRequest):
    action: Literal["accept", "edit", "reject", "restore"]
    edits: tuple[Edit, ...] = ()
    version: str | None = None
    split: str = ""
    proposed: bool = False
    note: str = Field(default="", max_length=MAX_NOTE_LENGTH)


class _UndoRequest(_RecordRequest):
    """With no record, it undoes the reviewer's last decision, which must be `decision` if that is given."""

    decision: str | None = None


class _BulkRequest(StrictModel):
    """Without `seen` it asks for a preview, and with that preview's hash it saves, less the hits `without`."""

    label: str | None = None
    seen: str | None = None
    without: frozenset[str] = frozenset()


def _asked_queue() -> tuple[str, Filter]:
    queue = request.args.get("queue", "doubtful")
    if queue not in QUEUES:
        abort(400)
    return queue, Filter(**{name: request.args.get(name, "") for name in ("label", "rule", "split", "text", "status")})


class Routes:
    """One method for each route. Requests take turns, and each first takes in others' decisions, and any rebuild."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._lock = threading.Lock()

    def blueprint(self) -> Blueprint:
        """The routes, for a Flask app."""
        routes = Blueprint("api", __name__, url_prefix="/api")
        reading = {
            "next": self.next_record,
            "record": self.record,
            "overview": self.overview,
            "list": self.listing,
            "log": self.log,
        }
        for name, method in reading.items():
            routes.add_url_rule(f"/{name}", name, method)
        for name, method in {"decide": self.decide, "undo": self.undo, "bulk": self.bulk}.items():
            routes.add_url_rule(f"/{name}", name, method, methods=["POST"])
        return routes

    @contextmanager
    def _turn(self) -> Iterator[Session]:
        with self._lock:
            self._session.refresh()
            yield self._session

    def _state(self, number: int | None, queue: str) -> Json:
        if queue != BLIND_QUEUE:
            self._session.proposing.catch_up(choosing=queue == USEFUL_QUEUE)
        overview = self._session.overview(queue)  # It comes first, so a round that ends meanwhile is news to the page.
        return {"overview": overview, "record": None if number is None else self._session.view(number, queue)}

    def _opened(self, number: int | None, queue: str) -> Json:
        """The state for a record that comes into sight. Only now does it get the learner's latest proposal."""
        if queue != BLIND_QUEUE and number is not None:
            self._session.proposing.catch_up(choosing=queue == USEFUL_QUEUE)
            self._session.proposing.show(number, choosing=queue == USEFUL_QUEUE)
        return self._state(number, queue)

    def _after_saving(self, number: int, queue: str) -> Json:
        """The state after a decision. If that cannot be given, the page must still learn that the decision stands."""
        try:
            return self._state(number, queue)
        except (RecastError, OSError) as error:
            abort(make_response({"error": str(error), "saved": True}, 500))

    def _place(self, name: str) -> int | None:
        """The record that a query names to go on from: by `key` and `id`, or by a number under `name`."""
        if "key" in request.args:
            return self._session.index.find(request.args["key"], request.args.get("id", ""))
        return request.args.get(name, type=int)

    def _seen_record(self, asked: _RecordRequest) -> int:
        """The record that a request is about, if it still is as its sender saw it."""
        session = self._session
        if asked.key is not None:
            number = session.locate(asked.key, asked.id)
            if asked.seen != session.version(number, asked.queue):
                raise Refused("stale", _STALE)
            return number
        if asked.number is None or not 0 <= asked.number < len(session.index.entries):
            raise Refused("stale", "there is no such record")
        needs_revision = isinstance(asked, _DecisionRequest)
        if needs_revision and asked.revision != session.revision_of_number(asked.number, asked.queue):
            raise Refused("stale", _STALE)
        return asked.number

    def next_record(self) -> Json:
        """The next record to decide; or with `backward` or `decided`, the neighbour whatever its state."""
        queue, chosen = _asked_queue()
        backward = "backward" in request.args
        with self._turn() as session:
            after = self._place("after")
            if queue == USEFUL_QUEUE and not (session.queues.useful and (backward or "decided" in request.args)):
                session.proposing.reorder()
            if backward or "decided" in request.args:
                return self._opened(session.queues.step(queue, chosen, after, backward=backward), queue)
            return self._opened(session.queues.next_to_decide(queue, chosen, after), queue)

    def record(self) -> Json:
        """The record with a `key`, or with the id `record`."""
        with self._turn() as session:
            by_id = session.index.number_of_id.get(request.args.get("record", ""))
            return self._opened(self._place("") if "key" in request.args else by_id, _asked_queue()[0])

    def overview(self) -> Json:
        """What stands beside the record, without touching the record in sight."""
        with self._turn():
            return self._state(None, _asked_queue()[0])["overview"]

    def listing(self) -> Json:
        """A page of the queue's list."""
        with self._turn() as session:
            start = request.args.get("start", type=int)
            if _asked_queue()[0] == USEFUL_QUEUE and not session.queues.useful:
                session.proposing.reorder()
            return session.listing(*_asked_queue(), around=self._place("around"), start=start)

    def log(self) -> Json:
        """The numbers of decisions and of the learner's rounds, which tell the page when there is news."""
        with self._turn() as session:
            return {"log": len(session.corrections.decisions), "rounds": session.proposing.rounds}

    def decide(self) -> Json:
        """Accept, edit, reject or restore a record."""
        asked = _DecisionRequest.model_validate(request.get_json())
        with self._turn() as session:
            number = self._seen_record(asked)
            if asked.action == "restore":
                session.restore(number, asked.queue)
            else:
                session.decide(
                    number,
                    asked.action,
                    asked.queue,
                    asked.edits,
                    version=asked.version,
                    split=asked.split,
                    note=asked.note,
                    proposed=asked.proposed,
                )
            return self._after_saving(number, asked.queue)

    def undo(self) -> Json:
        """Withdraw one decision."""
        asked = _UndoRequest.model_validate(request.get_json(silent=True) or {})
        with self._turn() as session:
            if asked.key is not None or asked.number is not None:
                return self._after_saving(session.undo(self._seen_record(asked)), asked.queue)
            last = session.last_decision()
            if asked.decision and last and last.id != asked.decision:
                raise Refused("stale", "your last decision is another by now")
            return self._after_saving(session.undo(), asked.queue)

    def bulk(self) -> Json:
        """Preview, or save, one decision for each result of the search."""
        asked = _BulkRequest.model_validate(request.get_json())
        with self._turn() as session:
            plan = plan_bulk(session, _asked_queue()[1], asked.label)
            if asked.seen is not None:
                if asked.seen != plan.seen:
                    raise Refused("stale", "the results have changed since the preview; look at it again")
                plan = plan_bulk(session, _asked_queue()[1], asked.label, asked.without)
                session.corrections.append(plan.decisions)
            return plan.preview()
