"""`ask`: a language model labels records, through its server."""

import logging
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from filelock import FileLock

from recast.asking.answers import Faulty
from recast.asking.client import Server, checked_address
from recast.asking.options import RequestOptions
from recast.asking.prompt import estimated_tokens
from recast.core.config import Results, takes
from recast.core.errors import InputError
from recast.core.identity import identity_of
from recast.core.json_rows import Json
from recast.core.progress import Progress, silent
from recast.dataset.folder import Dataset
from recast.dataset.pairs import open_layer
from recast.decisions.decision import RANDOM_QUEUE, Decision
from recast.decisions.log import Corrections
from recast.formats.common.replies import Reply
from recast.reviewing.choosing import Choice
from recast.reviewing.requests import Faults, Request, Requests
from recast.reviewing.session import Session
from recast.storage.cache import cache_folder

logger = logging.getLogger(__name__)

CONCURRENCY = 8
MAX_CONCURRENCY = 512
_FORECAST_RECORDS = 200  # whose labels tell how long an answer is


class AskResult(Results):
    """What `ask` did, or with `dry_run`, what it would do.

    Attributes:
        model, version: its name, and the hash of its guidelines and settings.
        due: how many records were to be asked about.
        decided: how many got the model's labels.
        undecided: how many did not, by the kind of reason. `faults` says the same in words, with an example of each.
        passed_over: how many were not asked about, because their answers were faulty twice in an earlier run.
        left: how many were not reached within the budget.
        requests, tokens_in, tokens_out: what was sent and used. In a dry run, an estimate that counts no second tries.
        request: in a dry run, the first request.
    """

    model: str
    version: str
    due: int
    decided: int = 0
    undecided: dict[str, int] = {}
    faults: list[str] = []
    passed_over: int = 0
    left: int = 0
    requests: int = 0
    tokens_in: int = 0
    tokens_out: int = 0
    request: Json | None = None

    def summary(self) -> str:
        """In a sentence."""
        used = f"{self.tokens_in + self.tokens_out:,} tokens ({self.tokens_in:,} in, {self.tokens_out:,} out)"
        return f"{self.model} labelled {self.decided:,} record(s), with {self.requests:,} request(s) and {used}"

    def advice(self) -> list[str]:
        """What was not done, and why."""
        lines = [f"{sum(self.undecided.values()):,} record(s) left undecided:"] if self.undecided else []
        lines += [f"  {fault}" for fault in self.faults]
        if self.passed_over:
            lines.append(f"{self.passed_over:,} record(s) had two faulty answers before; --again asks about them")
        if self.left:
            lines.append(f"The budget is spent, with {self.left:,} record(s) to go; run again to go on")
        return lines


def _tokens_in(body: Json) -> int:
    return estimated_tokens(*(message["content"] for message in body["messages"]))


def _grouped(due: Sequence[Request]) -> list[list[Request]]:
    """Records with one text need only one request."""
    groups: dict[str, list[Request]] = {}
    for request in due:
        groups.setdefault(request.id, []).append(request)
    return list(groups.values())


def _forecast(requests: Requests, due: Sequence[Request]) -> Json:
    """The answers are taken to be as long as the annotator's labels would make them."""
    sent = [group[0] for group in _grouped(due)]
    answers = [requests.prompt.answer(one.automatic) for one in sent[:_FORECAST_RECORDS]]
    answer_tokens = estimated_tokens(*answers)
    return {
        "requests": len(sent),
        "tokens_in": sum(_tokens_in(requests.body(request)) for request in sent),
        "tokens_out": answer_tokens * len(sent) // max(1, len(answers)),
        "request": requests.body(sent[0]) if sent else None,
    }


class _Run:
    """Sends requests side by side. Each waits for its reply on a thread of its own, which puts that on disk at once."""

    def __init__(self, requests: Requests, model: str, server: Server, corrections: Corrections) -> None:
        self._requests = requests
        self._model = model
        self._server = server
        self._corrections = corrections
        self._waiting: deque[list[Request]] = deque()
        self._open: dict[str, threading.Thread] = {}
        self._arrived: SimpleQueue[tuple[list[Request], Reply | Exception]] = SimpleQueue()
        self._faults = Faults()
        self._counts = dict.fromkeys(("decided", "requests", "tokens_in", "tokens_out"), 0)

    @property
    def _tokens(self) -> int:
        return self._counts["tokens_in"] + self._counts["tokens_out"]

    def _send(self, group: list[Request], body: Json) -> None:
        try:
            reply = self._server.reply(body)
            if not reply.failed:
                if not reply.tokens_in:  # The server does not count, and the budget must hold all the same.
                    reply = replace(reply, tokens_in=_tokens_in(body), tokens_out=estimated_tokens(reply.content))
                self._requests.answers.journal.add([(group[0].id, self._model, reply)])
            self._arrived.put((group, reply))
        except Exception as error:  # The main thread raises it.
            self._arrived.put((group, error))

    def _fits(self, body: Json, budget: int | None) -> bool:
        """Whether the budget has room for the open requests and one more, at what requests have cost so far."""
        if budget is None:
            return True
        each = self._tokens / self._counts["requests"] if self._counts["requests"] else _tokens_in(body)
        return self._tokens + each * (len(self._open) + 1) <= budget

    def _start_more(self, concurrency: int, budget: int | None) -> None:
        while self._waiting and len(self._open) < concurrency:
            body = self._requests.body(self._waiting[0][0])
            if not self._fits(body, budget):
                return
            group = self._waiting.popleft()
            thread = threading.Thread(target=self._send, args=(group, body), daemon=True)
            self._open[group[0].id] = thread  # Before it starts, so that Ctrl-C finds every open request.
            thread.start()

    def _decisions(self, group: list[Request], reply: Reply) -> Iterator[Decision]:
        self._counts["requests"] += not reply.failed
        self._counts["tokens_in"] += reply.tokens_in
        self._counts["tokens_out"] += reply.tokens_out
        again = []
        for request in group:
            try:
                yield self._requests.answers.decision(self._model, request.automatic, request.asked, reply)
            except Faulty as fault:
                if reply.failed or request.faulty:
                    self._faults.add(fault, request.automatic.id)
                else:
                    again.append(replace(request, faulty=reply, reason=str(fault)))
        if again:
            self._waiting.appendleft(again)

    def _take_in(self, *, wait: bool) -> Exception | None:
        """Save the decisions of the replies that have arrived. Returns any error that must end the run."""
        arrived: list[tuple[list[Request], Reply | Exception]] = []
        while wait and not arrived:
            with suppress(Empty):  # A wait without an end could miss a Ctrl-C.
                arrived.append(self._arrived.get(timeout=1))
        while not self._arrived.empty():
            arrived.append(self._arrived.get())
        decisions: list[Decision] = []
        error = None
        for group, reply in arrived:
            self._open.pop(group[0].id, None)
            if isinstance(reply, Exception):
                error = reply
            else:
                decisions += self._decisions(group, reply)
        if decisions:
            self._corrections.append(decisions)
            self._counts["decided"] += len(decisions)
        return error

    def _wind_up(self) -> None:
        """The open requests are paid for, so their answers are awaited."""
        threads = [thread for thread in self._open.values() if thread.is_alive()]
        if threads:
            logger.warning("waiting for %d open request(s); Ctrl-C gives them up", len(threads))
        for thread in threads:
            thread.join()
        self._take_in(wait=False)
        if self._counts["requests"]:
            kept = f"{self._counts['decided']:,} record(s) were labelled, with {self._tokens:,} tokens"
            logger.warning("%s; they are saved, and the same command goes on from there", kept)

    def run(self, due: Sequence[Request], concurrency: int, budget: int | None, progress: Progress) -> Json:
        """Ask about the records, and return the figures of an AskResult."""
        self._waiting.extend(_grouped(due))
        try:
            self._start_more(1, budget)  # The first goes alone, so that a wrong key or model costs one request.
            while self._open:
                done = self._counts["decided"] + self._faults.counts.total()
                progress(f"Asking {self._model}\t{self._tokens:,} tokens", done, len(due))
                if error := self._take_in(wait=True):
                    raise error
                self._start_more(concurrency, budget)
        except BaseException:
            self._wind_up()
            raise
        undecided = {"undecided": dict(self._faults.counts), "faults": self._faults.lines()}
        return self._counts | undecided | {"left": sum(map(len, self._waiting))}


@contextmanager
def _alone(dataset: Dataset, model: str) -> Iterator[None]:
    """Two runs at once would each pay for the same records."""
    lock = cache_folder("locks") / identity_of(str(dataset.folder.resolve()), model)
    lock.parent.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(lock, timeout=0).acquire()
    except TimeoutError as error:
        raise InputError(f"{dataset.path}: another recast is asking {model} about it; wait for that to end") from error
    with held:
        yield


@takes(RequestOptions)
def ask(
    dataset: str | Path | Dataset,
    *,
    model: str,
    url: str | None = None,
    size: int | None = None,
    queue: str = RANDOM_QUEUE,
    split: str | None = None,
    concurrency: int = CONCURRENCY,
    budget: int | None = None,
    dry_run: bool = False,
    encoder: str | Path | None = None,
    progress: Progress = silent,
    **options: Any,
) -> AskResult:
    """Have a language model label the records that it has not labelled under these guidelines.

    Its labels are a model's decisions: they win over the annotator's, lose to a person's, and are never gold. The key
    is read from OPENAI_API_KEY. A wrong key, model or address raises InputError.

    Args:
        dataset: a dataset folder, or its folder `pairs`, to judge those.
        model: its name, as the server knows it.
        url: of a server of OpenAI's chat protocol, such as "http://localhost:8000/v1". There is no default.
        size: the most records to ask about. By default all.
        queue: their order: "random", which is that of people's sample; "useful" for those that would teach a learner
            most; "disputed"; "doubtful"; or "all" for the files' order.
        split: take only records of this split.
        concurrency: how many requests may be open at once.
        budget: start no request that would take this run past so many tokens.
        dry_run: send and write nothing, but give a request and an estimate of the tokens.
        encoder: for the queue "useful", as for `learn`.
        progress: is told of the records done and the tokens used.

    Returns:
        How many records were labelled, why any were not, and the tokens used.

    Example:
        >>> built = recast.build("monotonicity", "fixtures/quantifiers.tsv", "marks", limit=20)
        >>> recast.ask(built.path, model="my-model", dry_run=True).requests
        20
    """
    dataset = open_layer(dataset)
    settings = RequestOptions.of(**options)
    choice = Choice.of(dataset, size, queue, split, encoder, progress)
    if not (model.strip() and model.isprintable()):
        raise InputError("name the model, as its server knows it")
    if not 1 <= concurrency <= MAX_CONCURRENCY or (budget is not None and budget < 1):
        raise InputError(f"the concurrency must be from 1 to {MAX_CONCURRENCY}, and a budget at least 1")
    address = "" if dry_run else checked_address(url)
    with _alone(dataset, "" if dry_run else model), closing(Session(dataset, "", {})) as session:
        session.corrections.refresh()
        requests = Requests(session, model, settings)
        due = choice.due(session, requests)
        figures = _forecast(requests, due) if dry_run else {}
        if due and not dry_run:
            requests.begin()
            with closing(Server(address)) as server:
                figures = _Run(requests, model, server, session.corrections).run(due, concurrency, budget, progress)
        if requests.recovered and not dry_run:
            session.corrections.append(requests.recovered)
            figures["decided"] = figures.get("decided", 0) + len(requests.recovered)
    passed_over = requests.given_up.counts.total()
    return AskResult(model=model, version=requests.asked.version, due=len(due), passed_over=passed_over, **figures)
