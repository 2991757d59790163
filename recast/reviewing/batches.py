"""Requests that go out as a file, and the file of replies that comes back."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from recast.asking.answers import Faulty
from recast.asking.question import question_of
from recast.core.errors import DataError, InputError
from recast.core.identity import identity_of
from recast.decisions.decision import Decision
from recast.decisions.ledger import HandedOut
from recast.formats.common.format import Format
from recast.formats.common.replies import Reply
from recast.reviewing.requests import Answers, Faults, Request, Requests, model_sight
from recast.reviewing.session import Session

logger = logging.getLogger(__name__)


def write_batch(session: Session, requests: Requests, due: Sequence[Request], its_format: Format, out: Path) -> None:
    """Write the requests, and note in the dataset which record each is about."""
    bodies = {request.id: requests.body(request) for request in due}
    outings = []
    for request in due:
        sight = model_sight(session, request.automatic, request.asked)
        outings.append(HandedOut(**dict(sight), name=request.id, model=bodies[request.id].get("model", "")))
    requests.begin()
    session.dataset.ledger.add(outings)
    its_format.write_requests(bodies.items(), out)


@dataclass
class MergedBatch:
    """What the replies of a batch come to: the model's decisions, the records left undecided, and the tokens used."""

    decisions: list[Decision] = field(default_factory=list)
    faults: Faults = field(default_factory=Faults)
    tokens: int = 0


def _author(named: str | None, outing: HandedOut, reply: Reply) -> str:
    """Servers often add a date to the name that was asked for."""
    name = named or (outing.model if outing.model and outing.model in (reply.model or outing.model) else reply.model)
    if not name:
        raise InputError("the answers do not say which model gave them; name it with --model")
    return name


class BatchReplies:
    """A reader of the replies to the requests that a dataset has handed out."""

    def __init__(self, session: Session, model: str | None) -> None:
        self._session = session
        self._model = model
        self._answers = Answers(session, question_of(session.dataset))
        self._outings: dict[str, list[HandedOut]] = defaultdict(list)
        for outing in session.dataset.ledger.read():
            if outing.asked:
                self._outings[outing.name].append(outing)
        self._new: dict[tuple[str, str, Reply], None] = {}
        self._faults: dict[str, tuple[Faulty, str]] = {}
        self._decisions: list[Decision] = []

    def _decide(self, outing: HandedOut, reply: Reply) -> Decision:
        session = self._session
        if not outing.is_about(session.dataset.schema.name, session.dataset.about.layer):
            advice = outing.advice_on_merging(session.dataset.about.layer)
            raise DataError(f"record {outing.record_id} was asked for {outing.layer_name}; {advice}")
        if reply.failed:
            raise Faulty("the request failed", reply.problem)
        model = _author(self._model, outing, reply)
        if reply not in self._answers.journal.replies(outing.name, model):
            self._new[outing.name, model, reply] = None
        number = session.index.find(outing.key, outing.record_id)
        automatic = outing.seen if number is None else session.automatic(number)
        assert outing.asked, "only requests are answered"
        # The id follows from the reply, so a file that is merged again adds nothing.
        name = identity_of(model, outing.key, outing.name, reply.id, reply.content)
        decision = self._answers.decision(model, automatic, outing.asked, reply, id=name)
        return decision.model_copy(update={"key": outing.key})

    def read(self, path: Path, replies: Iterable[tuple[str, Reply]]) -> None:
        """Take in one file's replies. A faulty one costs only its own record."""
        strays = known = 0
        for name, reply in replies:
            known += name in self._outings
            strays += name not in self._outings
            for outing in self._outings.get(name, ()):
                try:
                    self._decisions.append(self._decide(outing, reply))
                except Faulty as fault:
                    self._faults[outing.key] = fault, outing.record_id
        if not known:
            raise DataError(f"{path}: answers no request that this dataset handed out; nothing was merged")
        if strays:
            logger.warning("%s: %d line(s) answer no request of this dataset, and were passed over", path, strays)

    def finish(self) -> MergedBatch:
        """Keep the replies in the journal, so that the next batch asks once more after each faulty one."""
        self._answers.journal.add(self._new)
        merged = MergedBatch(self._decisions)
        merged.tokens = sum(reply.tokens_in + reply.tokens_out for _, _, reply in self._new)
        decided = {decision.key for decision in self._decisions}
        for key, (fault, record_id) in self._faults.items():
            if key not in decided:
                merged.faults.add(fault, record_id)
        return merged
