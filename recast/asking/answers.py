"""The form of an answer: its JSON Schema, writing one, and placing a model's in the text."""

import json
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from typing import TypeVar

from pydantic import BaseModel, Field, ValidationError

from recast.annotation.records import Record
from recast.annotation.spans import Parts, Span
from recast.annotation.targets import Target, in_order
from recast.asking.question import Question
from recast.asking.quotes import Quotable
from recast.core.errors import describe
from recast.core.json_rows import Json
from recast.core.text import is_text
from recast.formats.common.replies import Reply

MAX_TARGETS = 5_000
_REASONS_GIVEN = 5
_LONGEST_REASON = 300  # characters
Form = TypeVar("Form", bound=BaseModel)
SIDES = ("premise", "hypothesis")


class Faulty(Exception):
    """An answer that cannot be used. `kind` is what runs count, and the message tells the model what to mend."""

    def __init__(self, kind: str, *reasons: str) -> None:
        first_reasons = list(dict.fromkeys(reasons))[:_REASONS_GIVEN]
        said = "; ".join(reason[:_LONGEST_REASON] for reason in first_reasons) or kind
        super().__init__(said.encode(errors="replace").decode())
        self.kind = kind


class _Quote(BaseModel):
    quote: str
    before: str | None = None
    side: str | None = Field(default=None, alias="in")
    rest: list["_Quote"] | None = None


class _Said(BaseModel):
    """A target as the model gave it. Further keys are passed over, so no answer can set anything but labels."""

    label: str
    span1: _Quote
    span2: _Quote | None = None
    filler: _Quote | None = None
    attributes: dict[str, str | bool | None] | None = None


class _Answer(BaseModel):
    targets: list[_Said] = Field(max_length=MAX_TARGETS)


def _object(**properties: Json) -> Json:
    """In OpenAI's strict mode, every key is required, and no other is allowed."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _or_null(described: Json) -> Json:
    return {"anyOf": [described, {"type": "null"}]}


def _text(choices: tuple[str, ...] = ()) -> Json:
    return {"type": "string", "enum": list(choices)} if choices else {"type": "string"}


def answer_schema(question: Question, asks_side: bool) -> Json:
    """The JSON Schema of an answer."""
    schema = question.schema
    quote = {"quote": _text(), "before": _text()} | ({"in": _text(SIDES)} if asks_side else {})
    span = _object(**quote, **({"rest": {"type": "array", "items": _object(**quote)}} if question.has_parts else {}))
    target = {"label": _text(tuple(question.labels)), "span1": span}
    if schema.kind == "edge":
        target["span2"] = _or_null(span) if schema.span_labels else span
    if schema.asking.filler:
        target["filler"] = _object(**quote)
    if schema.attributes:
        target["attributes"] = _object(**{name: _or_null(_text(one.values)) for name, one in schema.attributes.items()})
    return _object(targets={"type": "array", "items": _object(**target)})


def _as_asked(question: Question, record: Record) -> list[Target]:
    """A record's targets, less all that would follow from the others, and with phrases in the place of words."""
    labels = question.schema.labels
    joins_words = not question.given and (question.labels_words or question.phrases == "words")
    listed: list[Target] = []
    for target in in_order(record.targets):
        is_reverse = labels[target.label].inverse and target.spans[::-1] < target.spans
        if target.label == question.otherwise or is_reverse:
            continue
        *first, (start, end) = target.spans
        if question.phrases == "heads" and target.phrase:
            start, end = target.phrase
        if joins_words and listed and start != record.boundary:
            *last_first, (last_start, last_end) = listed[-1].spans
            is_alike = (listed[-1].label, listed[-1].attributes) == (target.label, target.attributes)
            if is_alike and last_first == first and last_end == start:
                start = last_start
                listed.pop()
        listed.append(Target.on([*first, (start, end)], target.label, target.info))
    return [*record.end_spans, *listed]


def answer_of(question: Question, record: Record) -> Json:
    """The answer that would give a record its labels."""
    schema = question.schema
    text = Quotable(record)
    asks_side = question.asks_side(record)

    def quoted(parts: Parts) -> Json:
        first, *rest = (text.quote(part, with_side=asks_side) for part in parts)
        return first | {"rest": rest} if question.has_parts else first

    rows = []
    for target in _as_asked(question, record):
        row: Json = {"label": target.label} | dict(zip(("span1", "span2"), map(quoted, target.parts)))
        if schema.kind == "edge":
            row.setdefault("span2", None)
        if schema.asking.filler and target.filler is not None:
            row["filler"] = text.quote((target.filler, target.filler + 1), with_side=asks_side)
        if schema.attributes:
            row["attributes"] = {name: target.attributes.get(name) for name in schema.attributes}
        rows.append(row)
    return {"targets": rows}


def read_answer(reply: Reply, form: type[Form]) -> tuple[Form, str]:
    """The JSON in a reply, which may follow the model's reasoning and stand in a fence, and any prose around it."""
    if reply.problem:
        raise Faulty("the request failed" if reply.failed else reply.problem, reply.problem)
    content = reply.content.strip()
    if not content.startswith("{"):
        content = content.split("</think>", 1)[-1].strip()
    if not content:
        raise Faulty("the answer was empty")
    start, end = content.find("{"), content.rfind("}") + 1
    try:
        answer = form.model_validate(json.loads(content[start:end]))
    except ValidationError as error:
        raise Faulty("the answer had another form", describe(error)) from error
    except (ValueError, RecursionError) as error:
        raise Faulty("the answer was not JSON") from error
    return answer, (content[:start] + content[end:]).replace("```json", "").replace("```", "").strip()


def _parsed(reply: Reply) -> _Answer:
    answer, prose = read_answer(reply, _Answer)
    if prose and not answer.targets:  # It may be a refusal, which must never be read as "no targets".
        raise Faulty("the answer had another form", "an empty list must stand alone, with no other words")
    return answer


class _Placing:
    """Finds the targets of one answer in a record's text."""

    def __init__(self, question: Question, record: Record) -> None:
        self._question = question
        self._text = Quotable(record)

    def _span(self, quote: _Quote, side: str | None, turn: int = 0, turns: int = 1) -> Span:
        """Where the words before are the same too, a quote that is listed once for each place takes them in turn."""
        spans = self._text.find(quote.quote, quote.before or "", side)
        named = json.dumps(quote.quote, ensure_ascii=False)
        if not spans:
            where = f"the {side}" if side else "the text"
            raise Faulty("a quote was not in the text", f"{named} is not whole tokens of {where}")
        if len(spans) not in (1, turns):
            reason = f'{named} stands in {len(spans)} places, and "before" does not tell which is meant'
            raise Faulty("a quote was ambiguous", reason)
        return spans[turn % len(spans)]

    def _parts(self, quote: _Quote, side: str | None, turn: int, turns: int) -> Parts:
        side = side or (quote.side.lower() if quote.side and quote.side.lower() in SIDES else None)
        spans = sorted({self._span(one, side, turn, turns) for one in (quote, *(quote.rest or ()))})
        parts = spans[:1]
        for (_, last_end), (start, end) in pairwise(spans):
            parts.append((parts.pop()[0], max(end, last_end)) if start <= last_end else (start, end))
        return tuple(parts)

    def target(self, said: _Said, turn: int, turns: int) -> Target:
        """The target that the model means. It has listed it so many `turns`, and this is one of them."""
        question = self._question
        schema = question.schema
        if said.label not in schema.all_labels:
            raise Faulty("a label was unknown", f"{said.label!r} is not one of the labels")
        is_edge = schema.kind == "edge" and said.label in schema.labels
        if is_edge != bool(said.span2):
            raise Faulty("the answer had another form", f"{said.label} {'needs' if is_edge else 'has no'} span2")
        quotes = [said.span1, said.span2] if said.span2 else [said.span1]
        turns = 1 if is_edge else turns  # The two ends of an edge need not repeat together.
        parts = [self._parts(quote, question.side(said.label, end), turn, turns) for end, quote in enumerate(quotes)]
        target = Target.on_parts(parts, said.label)
        if schema.asking.filler and said.filler:
            target = target.but(filler=self._parts(said.filler, None, 0, 1)[-1][1] - 1)
        return replace(target, info=target.info | {"attributes": _attributes(said)}) if schema.attributes else target


def _attributes(said: _Said) -> dict[str, str]:
    given = {name: "true" if value is True else value for name, value in (said.attributes or {}).items() if value}
    if not is_text("".join([*given, *given.values()])):
        raise Faulty("the answer had another form", "an attribute holds half of a surrogate pair")
    return given


def placed_targets(question: Question, record: Record, reply: Reply) -> list[Target]:
    """The targets that a reply lists, on the record's tokens. Raises Faulty, which names each that has no place."""
    answer = _parsed(reply)
    placing = _Placing(question, record)
    spelt = [str(said.model_dump()) for said in answer.targets]
    turns = Counter(spelt)
    taken: Counter[str] = Counter()
    targets = []
    faults = []
    for said, spelling in zip(answer.targets, spelt):
        try:
            targets.append(placing.target(said, taken[spelling], turns[spelling]))
        except Faulty as fault:
            faults.append(fault)
        taken[spelling] += 1
    if faults:
        raise Faulty(faults[0].kind, *map(str, faults))
    return targets
