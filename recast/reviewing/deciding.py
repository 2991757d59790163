"""Putting an author's version of a record into the form of a decision."""

import json
from typing import Any

from recast.annotation.records import END_SPANS, SILENT, STAMPS, TRAINED_ON, UNKNOWN, Record
from recast.core.errors import DataError
from recast.core.json_rows import Json
from recast.dataset.folder import Dataset
from recast.decisions.decision import RANDOM_QUEUE, Action, Author, Decision, Sight, target_rows
from recast.reviewing.edits import Refused
from recast.scoring.sampling import population_hash
from recast.tasks.abilities import Revising
from recast.tasks.task import Task

# Keys of a record's info that a decision or a proposal has set, and that say nothing of the text.
_NOT_REVISED = frozenset({*STAMPS, TRAINED_ON, SILENT, UNKNOWN, "confidence", "overruled", "flags"})


def sight_of(dataset: Dataset, automatic: Record, queue: str, split: str = "") -> Sight:
    """A record as it is put before an author now.

    Args:
        dataset: says which layer and annotator it is of.
        automatic: the record as the annotator made it.
        queue: the one in which it is shown.
        split: the one to which the random queue was confined, if any.
    """
    within = split if queue == RANDOM_QUEUE else ""
    return Sight(
        queue=queue,
        within=within,
        task=dataset.schema.name,
        layer=dataset.about.layer,
        annotator=population_hash(dataset.about, within),
        key=automatic.key,
        record_id=automatic.id,
        text=automatic.text,
        boundary=automatic.boundary,
        added=automatic.info.get("added"),
        automatic=target_rows(automatic),
        # A reviewer completes what a tool left unfinished, but cannot know of targets that were taken out.
        partial=bool(automatic.unknown) and not automatic.is_unfinished,
    )


def _revised_info(result: Record, automatic: Record, task: Task | None) -> Json:
    """The entries of the record's info that the task changes to agree with the author's targets."""
    if not task or not task.ability(Revising):
        return {}
    try:
        changes = task.revised_info(result)
        # An edit that was taken back returns to the annotator's own entries, which say more than a guess could.
        original = {name: automatic.info[name] for name in changes if name in automatic.info}
        if original.keys() == changes.keys() and changes and not task.revised_info(result.with_info(original)):
            changes = original
        revised = result.info | changes
    except DataError as error:
        raise Refused("label-requires" if "needs" in str(error) else "task", str(error)) from error
    return {
        name: revised[name]
        for name in sorted(revised.keys() - _NOT_REVISED)
        if automatic.info.get(name) != revised[name]
    }


def _end_spans(record: Record) -> set[str]:
    """In a form that compares whatever their order."""
    return {json.dumps(span.to_json(), sort_keys=True) for span in record.end_spans}


def new_decision(
    author: Author, action: Action, sight: Sight, result: Record, automatic: Record, task: Task | None, **fields: Any
) -> Decision:
    """The decision that turns `automatic` into `result`. Raises Refused if the task refuses that.

    Args:
        author: the person or model that decides.
        action: such as "accept" or "reject".
        sight: how the record was put before the author.
        result: the record as the author left it.
        automatic: the record as the annotator made it.
        task: revises what depends on the labels. None if the dataset's task is not at hand.
        **fields: further fields of the decision, such as its note.
    """
    info = {} if action == "reject" else _revised_info(result, automatic, task)
    if _end_spans(result) != _end_spans(automatic):
        info[END_SPANS] = result.info.get(END_SPANS, [])
    return Decision(
        **{name: getattr(sight, name) for name in Sight.model_fields},
        reviewer=author.name,
        by=author.kind,
        action=action,
        targets=() if action == "reject" else target_rows(result),
        info=info or None,
        automatic_info={name: automatic.info.get(name) for name in info} or None,
        **fields,
    )
