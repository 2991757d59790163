"""Accepting or relabelling all the results of a search at once."""

import uuid
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from recast.annotation.records import Record
from recast.annotation.spans import Span
from recast.core.identity import identity_of
from recast.core.json_rows import Json
from recast.decisions.decision import Decision, target_rows
from recast.reviewing.edits import Edit, Refused, Spans, is_by_token
from recast.reviewing.index import Filter, searchable
from recast.reviewing.session import Session

BULK_QUEUE = "bulk"
MAX_RECORDS = 1000
PREVIEWED = 200


def _occurrences(record: Record, text: str) -> Iterator[Span]:
    """The shortest spans that spell the searched words."""
    wanted = searchable(text)
    tokens = record.tokens
    for start in range(len(tokens)):
        ends = range(start + 1, min(len(tokens), start + len(wanted.split())) + 1)
        spelling = (end for end in ends if searchable(" ".join(tokens[start:end])) == wanted)
        if end := next(spelling, None):
            yield start, end


def _matched_spans(record: Record, chosen: Filter, session: Session) -> list[Spans]:
    """The targets that the search found. Searched words that have no target are one, unless it also names a label."""
    words = list(_occurrences(record, chosen.text)) if chosen.text.strip() else None
    schema = session.dataset.schema
    if words is not None and schema.kind == "vertex" and not chosen.label and not chosen.rule:
        return [(span,) for span in words]

    def on_the_words(spans: Spans) -> bool:
        if words is None:
            return True
        if is_by_token(record, schema):
            return any(start <= spans[0][0] < end for start, end in words)
        return any(span in words for span in spans)

    return [
        target.spans
        for target in record.targets
        if chosen.label in ("", target.label) and chosen.rule in target.rule and on_the_words(target.spans)
    ]


@dataclass(frozen=True)
class BulkPlan:
    """The decisions that a bulk action would make, a row about each, and how many results it leaves alone."""

    decisions: list[Decision]
    rows: list[Json]
    skipped: int

    @property
    def seen(self) -> str:
        """A hash of the plan, by which the page confirms the one that it showed."""
        outcomes = [(one.key, one.action, one.replaces, one.targets) for one in self.decisions]
        return identity_of(outcomes)

    def preview(self) -> Json:
        """What the page shows before anything is saved."""
        return {"seen": self.seen, "count": len(self.decisions), "skipped": self.skipped, "rows": self.rows[:PREVIEWED]}


def _planned(
    session: Session, number: int, chosen: Filter, label: str | None, batch: str
) -> tuple[Decision, Json] | None:
    """One record's decision and row. None for a record that is settled already, or that would not change."""
    entry = session.index.entries[number]
    status = session.queues.status(entry)
    before = session.shown(number, "all") if status in ("undecided", "edited") else None
    if before is None or (label is None and status == "undecided" and before.is_waiting):
        return None
    matched = _matched_spans(before, chosen, session) if label else []
    edits = [Edit.model_validate({"kind": "label", "spans": spans, "label": label}) for spans in matched]
    result = session.edited(before, edits, final=not label)
    if label and target_rows(result) == target_rows(before):
        return None
    words = [" → ".join(" ".join(before.tokens[start:end]) for start, end in spans) for spans in matched]
    decision = session.decision(number, "edit" if label else "accept", result, BULK_QUEUE, batch=batch)
    return decision, {"id": entry.id, "text": entry.text, "words": words}


def plan_bulk(session: Session, chosen: Filter, label: str | None = None) -> BulkPlan:
    """Accept the search's results; or with `label`, give that to the targets that it found, as edits."""
    if not (chosen.text.strip() or chosen.label or chosen.rule):
        raise Refused("bulk", "search for words, a label or a rule first")
    index = session.index
    numbers = [
        number
        for number in session.queues.listed("all", chosen)
        if index.number_of[index.entries[number].key] == number
    ]
    if len(numbers) > MAX_RECORDS:
        raise Refused(
            "bulk", f"the search finds {len(numbers):,} records, past the limit of {MAX_RECORDS:,}; narrow it"
        )
    batch = uuid.uuid4().hex
    planned = []
    for number in numbers:
        with suppress(Refused):  # The schema forbids the change in this record.
            if one := _planned(session, number, chosen, label, batch):
                planned.append(one)
    return BulkPlan([decision for decision, _ in planned], [row for _, row in planned], len(numbers) - len(planned))
