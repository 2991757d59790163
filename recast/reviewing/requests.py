"""Requests to a language model about a dataset's records, and the decisions that its replies make."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

from recast.annotation.offsets import Misfit
from recast.annotation.records import PAIR, Record
from recast.asking.answers import Faulty, placed_targets
from recast.asking.completing import Completion
from recast.asking.journal import Journal
from recast.asking.judging import GUIDELINES, JudgingPrompt, judgement_in
from recast.asking.options import RequestOptions
from recast.asking.prompt import Prompt
from recast.asking.question import Question, question_of
from recast.core.errors import DataError
from recast.core.identity import identity_of
from recast.core.json_rows import Json
from recast.core.text import printable
from recast.dataset.pairs import PairLayer
from recast.decisions.decision import SHORT_HASH, Action, Asked, Author, Decision, Sight
from recast.formats.common.replies import Reply
from recast.parsing.token_parser import TokenParser
from recast.reviewing.deciding import new_decision, sight_of
from recast.reviewing.session import Session
from recast.scoring.gold import Reviewed, draw_of, gold_record
from recast.tasks.abilities import NegativeEdges
from recast.tasks.registry import installed_task

logger = logging.getLogger(__name__)

TRIES = 2  # A faulty answer is asked once more.


@dataclass(frozen=True)
class Request:
    """A request about one record.

    Attributes:
        asked: how it is asked. Records with one text have the same.
        message: what is said of the record.
        faulty, reason: the model's earlier reply, and what was wrong with it.
    """

    automatic: Record
    asked: Asked
    message: str
    faulty: Reply | None = None
    reason: str = ""

    @property
    def id(self) -> str:
        """The hash by which its reply is known."""
        return self.asked.request


@dataclass
class Faults:
    """How many records were left undecided for each kind of reason, with the first of each kind."""

    counts: Counter[str] = field(default_factory=Counter)
    examples: dict[str, str] = field(default_factory=dict)

    def add(self, fault: Faulty, record_id: str) -> None:
        """Count one record."""
        self.counts[fault.kind] += 1
        reason = "" if str(fault) == fault.kind else f": {fault}"
        self.examples.setdefault(fault.kind, printable(f"record {record_id}{reason}"))

    def lines(self) -> list[str]:
        """A line for each kind."""
        return [f"{count:,} where {kind} ({self.examples[kind]})" for kind, count in self.counts.most_common()]


class Answers:
    """Turns a model's replies into its decisions."""

    def __init__(self, session: Session, question: Question) -> None:
        self._session = session
        self._question = question
        self.parser = TokenParser()
        self.journal = Journal(session.dataset.folder)
        self._task = session.task
        # A bare copy of a built-in schema means the same by its negatives.
        named = installed_task(question.schema)
        if self._task and named and (negatives := named.ability(NegativeEdges)):
            self._task = replace(self._task, abilities=(*self._task.abilities, negatives))

    def decision(self, model: str, automatic: Record, asked: Asked, reply: Reply, **fields: str) -> Decision:
        """The decision that a reply stands for. Raises Faulty.

        Args:
            model: the name of its author.
            automatic: the record as its annotator made it.
            asked: how the model was asked.
            reply: what came back.
            **fields: further fields of the decision, such as its id.
        """
        if isinstance(self._session.dataset, PairLayer):
            judgement = judgement_in(reply)
            labelled = automatic if judgement.sound else None
            fields["note"] = judgement.note
        else:
            listed = placed_targets(self._question, automatic, reply)
            labelled = Completion(self._question, automatic, self._task, self.parser).record(listed)
        asked = asked if reply.model == model else asked.model_copy(update={"served": reply.model})
        action: Action = "accept" if labelled else "reject"
        sight = model_sight(self._session, automatic, asked)
        author = Author(model, "model")
        return new_decision(author, action, sight, labelled or automatic, automatic, self._task, **fields)


def model_sight(session: Session, automatic: Record, asked: Asked) -> Sight:
    """A record as it is put before a model, which labels all of it whatever the annotator left out."""
    return sight_of(session.dataset, automatic, "all").model_copy(update={"asked": asked, "partial": False})


def _can_be_shown(record: Reviewed) -> bool:
    is_pair = PAIR in record.automatic.info  # A rejected pair is as good an example as an accepted one.
    return bool((is_pair or (record.gold and not record.gold.unknown)) and record.is_read)


def choose_examples(session: Session, count: int) -> tuple[list[Reviewed], tuple[str, ...]]:
    """Reviewed records to show to a model, and the short keys of the records that then leave the gold set.

    Those that were shown before come first, or each new review would change the prompt and make every answer due.
    Then come those outside the random sample. From the sample, a whole stretch of its order goes, with any rejected
    records in it, so that the rest is still random.
    """
    handed_out = (outing.asked.withheld for outing in session.dataset.ledger.read() if outing.asked)
    earlier = max([*session.corrections.withheld, *handed_out], key=len, default=())
    turns = {key: turn for turn, key in enumerate(earlier)}

    def order(record: Reviewed) -> tuple[int, bool, float]:
        return turns.get(record.key[:SHORT_HASH], len(turns)), bool(record.sampled), draw_of(record.key)

    examples: list[Reviewed] = []
    withheld: list[str] = []
    for record in sorted(session.tally.settled(), key=order):
        key = record.key[:SHORT_HASH]
        if len(examples) < count and key not in withheld and (record.sampled or _can_be_shown(record)):
            withheld.append(key)
            examples += [record] if _can_be_shown(record) else []
    if len(examples) < count:
        raise DataError(
            f"{count} examples need as many records that people have accepted, and there are {len(examples)}"
        )
    return examples, tuple(withheld)


class Requests:
    """The requests that are due to one model under one set of options.

    Args:
        session: of the dataset.
        model: its name. With None, an answer of any model counts.
        options: how it is asked.

    Attributes:
        recovered: decisions from replies that were on disk already. Whoever sends the requests must save them.
        given_up: the records that were passed over, because their answers were faulty twice.
    """

    def __init__(self, session: Session, model: str | None, options: RequestOptions) -> None:
        self._session = session
        self._model = model
        self._options = options
        self.question = question_of(session.dataset, options.guidelines)
        examples, withheld = choose_examples(session, options.examples) if options.examples else ([], ())
        self.prompt: Prompt
        if isinstance(session.dataset, PairLayer):
            guidelines = options.guidelines or GUIDELINES[session.dataset.kind]
            self.prompt = JudgingPrompt(guidelines, [(one.automatic, one.gold) for one in examples])
        else:
            self.prompt = Prompt(self.question, [(one.automatic, one.gold) for one in examples if one.gold])
        self.asked = Asked(
            guidelines=self.prompt.identity,
            settings=options.telling_settings,
            examples=len(examples),
            withheld=withheld,
        )
        self.recovered: list[Decision] = []
        self.given_up = Faults()

    @cached_property
    def answers(self) -> Answers:
        """The reader of the replies."""
        return Answers(self._session, self.question)

    def _request(self, number: int) -> Request:
        automatic = self._session.automatic(number)
        message = self.prompt.message(automatic)
        # An answer still holds once the text is divided into other tokens.
        name = identity_of(self.asked.version, message.replace(" ", ""))[: 2 * SHORT_HASH]
        return Request(automatic, self.asked.model_copy(update={"request": name}), message)

    def _is_answered(self, number: int, request: Request) -> bool:
        corrections = self._session.corrections
        for model, answer in corrections.answers(request.automatic.key).items():
            if self._model in (None, model) and answer.asked and answer.asked.request == request.id:
                try:
                    if answer.text != request.automatic.text:
                        gold_record(corrections, self._session.index.stored(number), answer)
                except Misfit:
                    continue
                return True
        return False

    def _after_earlier_replies(self, request: Request) -> Request | None:
        """What is still to be asked, given the replies on disk."""
        replies = self.answers.journal.replies(request.id, self._model)
        faults = []
        for reply in reversed(replies):
            try:
                decision = self.answers.decision(self._model or "", request.automatic, request.asked, reply)
            except Faulty as fault:
                faults.append(fault)
            else:
                self.recovered += [decision] if self._model else []
                return None
        if len(faults) >= TRIES and not self._options.again:
            self.given_up.add(faults[0], request.automatic.id)
            return None
        return replace(request, faulty=replies[-1], reason=str(faults[0])) if faults else request

    def due(self, numbers: Iterable[int]) -> Iterator[tuple[int, Request]]:
        """The requests that are due about these records of the index, each with its number."""
        corrections = self._session.corrections
        for number in numbers:
            if self._session.index.entries[number].key[:SHORT_HASH] in self.asked.withheld:
                continue
            request = self._request(number)
            if corrections.knows(request.automatic.key) and self._is_answered(number, request):
                continue
            if remaining := self._after_earlier_replies(request):
                yield number, remaining

    def body(self, request: Request) -> Json:
        """A request in OpenAI's chat protocol."""
        body: Json = {"model": self._model} if self._model else {}
        body["messages"] = self.prompt.messages(request.message, request.faulty, request.reason)
        if self._options.json_schema:
            body["response_format"] = self.prompt.response_format(request.automatic)
        return body | self._options.settings

    def begin(self) -> None:
        """Note the guidelines in the dataset, before anything is sent."""
        self.answers.journal.keep_guidelines(self.prompt.identity, self.prompt.instructions)
        about = self._session.dataset.about
        if count := about.counts.origins.get("source"):
            logger.warning(
                "%s labels come from the source corpus, and the model's will take their place; "
                "to keep both, build a second dataset for the model, and use `recast compare`",
                f"{count:,}",
            )
