"""Accepting or relabelling all the hits of a search at once."""

import uuid
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from recast.annotation.records import Record
from recast.annotation.spans import Span, Spans, contains, overlap
from recast.annotation.targets import Target
from recast.core.identity import identity_of
from recast.core.json_rows import Json
from recast.decisions.decision import Decision, target_rows
from recast.reports.views import direction_of
from recast.reviewing.edits import Edit, Refused, is_by_token
from recast.reviewing.index import Filter, in_context
from recast.reviewing.session import Session
from recast.schemas.task_schema import TaskSchema

BULK_QUEUE = "bulk"
MAX_RECORDS = 1000


@dataclass(frozen=True)
class _Hit:
    """A place that a search found, and the targets whose labels a new one would replace."""

    spans: Spans
    old: Sequence[Target]
    replaces: bool = True  # False where each word keeps a target of its own.

    def edits(self, label: str) -> list[Edit]:
        """The edits that give it a label."""
        others = dict.fromkeys(target.spans for target in self.old if target.spans != self.spans and self.replaces)
        removals = [Edit.model_validate({"kind": "put", "spans": spans}) for spans in others]
        return [*removals, Edit.model_validate({"kind": "label", "spans": self.spans, "label": label})]


def _hit_on(record: Record, spans: Spans) -> _Hit:
    return _Hit(spans, [target for target in record.targets if target.spans == spans])


def _hit_of_words(record: Record, words: Span, schema: TaskSchema) -> _Hit:
    """The shortest target that holds the words. Without one, the words take the place of the targets among them."""
    holding = [target.span1 for target in record.targets if contains(target.span1, words)]
    if holding:
        return _hit_on(record, (min(holding, key=lambda span: span[1] - span[0]),))
    met = [target for target in record.targets if overlap(target.span1, words)]
    if is_by_token(record, schema):
        return _Hit((words,), met, replaces=False)
    # A target inside the words that is not the only one there, as in a tree, is no shorter form of them.
    return _Hit((words,), met if len({target.span1 for target in met}) == 1 else [])


def _hits(record: Record, chosen: Filter, schema: TaskSchema) -> list[_Hit]:
    """What the search found. Searched words that have no target are a hit too, unless it names a label or a rule."""
    words = list(chosen.occurrences(record.tokens))
    if chosen.text.strip() and schema.kind == "vertex" and not chosen.label and not chosen.rule:
        hits = [_hit_of_words(record, span, schema) for span in words]
    else:
        hits = []
        for target in record.targets:
            on_the_words = not chosen.text.strip() or any(overlap(own, one) for own in target.spans for one in words)
            if on_the_words and chosen.label in ("", target.label) and chosen.has_rule(target.rule):
                hits.append(_hit_on(record, target.spans))
    return list({hit.spans: hit for hit in hits}.values())


def _row(record: Record, number: int, hit: _Hit | None) -> Json:
    """One line of the preview, as a keyword in its context."""
    tokens = record.tokens
    spans = hit.spans if hit else ((0, 0),)
    before, keyword, after = in_context(tokens, spans[0])
    keyword = " → ".join([keyword, *(" ".join(tokens[slice(*span)]) for span in spans[1:])])
    old = [
        target.label if target.spans == spans else f"{target.label} on “{' '.join(tokens[slice(*target.span1)])}”"
        for target in (hit.old if hit else ())
    ]
    return {
        "hit": f"{number}:{spans}",
        "id": record.id,
        "context": [before, keyword, after],
        "old": " + ".join(old),
        "direction": direction_of(record.text),
    }


@dataclass(frozen=True)
class BulkPlan:
    """The decisions that a bulk action would make, a row about each hit, and how many records it leaves alone."""

    decisions: list[Decision]
    rows: list[Json]
    skipped: int

    @property
    def seen(self) -> str:
        """A hash of the plan, by which the page confirms the one that it showed."""
        outcomes = [(one.key, one.action, one.replaces, one.targets) for one in self.decisions]
        return identity_of(outcomes, self.rows)

    def preview(self) -> Json:
        """What the page shows before anything is saved."""
        return {"seen": self.seen, "count": len(self.decisions), "skipped": self.skipped, "rows": self.rows}


def _found(session: Session, chosen: Filter) -> list[int]:
    if not (chosen.text.strip() or chosen.label or chosen.rule):
        raise Refused("bulk", "search for words, a label or a rule first")
    index = session.index
    listed = session.queues.listed("all", chosen)
    numbers = [number for number in listed if index.number_of[index.entries[number].key] == number]
    if len(numbers) > MAX_RECORDS:
        message = f"the search finds {len(numbers):,} records, past the limit of {MAX_RECORDS:,}; narrow it"
        raise Refused("bulk", message)
    return numbers


def _open_records(session: Session, numbers: list[int], *, to_accept: bool) -> Iterator[tuple[int, Record]]:
    """Those that nobody has settled. One that has no labels yet cannot be accepted unseen."""
    for number in numbers:
        status = session.queues.status(session.index.entries[number])
        record = session.shown(number, "all") if status in ("undecided", "edited") else None
        if record and not (to_accept and status == "undecided" and record.is_waiting):
            yield number, record


def plan_bulk(session: Session, chosen: Filter, label: str | None = None, without: Collection[str] = ()) -> BulkPlan:
    """The plan to accept a search's results, or to give a label to its hits, as edits.

    Args:
        session: the reviewer's.
        chosen: the search.
        label: the new label, or None to accept.
        without: the hits to leave as they are, by their names in the preview.
    """
    numbers = _found(session, chosen)
    batch = uuid.uuid4().hex
    decisions = []
    rows = []
    for number, before in _open_records(session, numbers, to_accept=not label):
        hits = _hits(before, chosen, session.dataset.schema)
        shown = [_row(before, number, hits[0] if hits else None)]
        edits = []
        if label:
            changing = (hit for hit in hits if {target.labelled for target in hit.old} != {(hit.spans, label)})
            ticked = [hit for hit in changing if _row(before, number, hit)["hit"] not in without]
            shown = [_row(before, number, hit) for hit in ticked]
            edits = [edit for hit in ticked for edit in hit.edits(label)]
        if not shown or shown[0]["hit"] in without:
            continue
        with suppress(Refused):  # The schema forbids the change in this record.
            result = session.edited(before, edits, final=not label)
            if not label or target_rows(result) != target_rows(before):
                decisions.append(
                    session.decision(number, "edit" if label else "accept", result, BULK_QUEUE, batch=batch)
                )
                rows += shown
    return BulkPlan(decisions, rows, len(numbers) - len(decisions))
