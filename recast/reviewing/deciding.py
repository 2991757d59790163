"""Putting a reviewer's version of a record into the form of a decision."""

import json
from typing import Any

from recast.annotation.records import END_SPANS, Record
from recast.annotators.task import Task
from recast.core.errors import DataError
from recast.core.json_rows import Json
from recast.dataset.decisions import Action, Decision, added_characters, details_of, marks_of, source_key
from recast.reviewing.edits import Refused

# Keys of a record's info that a decision or a proposal has set, and that say nothing of the text.
_NOT_REVISED = frozenset({"reviewed", "edited", "confidence", "overruled", "trained_on", "flags"})


def _revised_info(result: Record, automatic: Record, task: Task | None) -> Json:
    """The entries of the record's info that the task changes to agree with the reviewer's targets."""
    if not task or not task.revise:
        return {}
    try:
        revised = result.info | task.revise(result)
    except DataError as error:
        raise Refused("label-requires" if "needs" in str(error) else "task", str(error)) from error
    return {
        name: revised[name]
        for name in sorted(revised.keys() - _NOT_REVISED)
        if automatic.info.get(name) != revised[name]
    }


def _labelled_spans(record: Record) -> set[str]:
    """Those of an edge record, in a form that compares whatever their order."""
    spans = record.info.get(END_SPANS)
    return {json.dumps(span, sort_keys=True) for span in spans} if isinstance(spans, list) else set()


def new_decision(action: Action, result: Record, automatic: Record, owner: Task | None, /, **fields: Any) -> Decision:
    """The decision that turns `automatic` into `result`. Raises Refused if the task, `owner`, refuses that.

    `fields` are further fields of the decision, such as its reviewer and its queue.
    """
    info = {} if action == "reject" else _revised_info(result, automatic, owner)
    if _labelled_spans(result) != _labelled_spans(automatic):
        info[END_SPANS] = result.info.get(END_SPANS, [])
    defaults: Json = {
        "key": source_key(automatic),
        "record_id": automatic.id,
        "text": automatic.text,
        "added": added_characters(automatic),
        "marks": marks_of(result),
        "automatic": marks_of(automatic),
        "details": details_of(result),
        "info": info or None,
        "automatic_info": {name: automatic.info.get(name) for name in info} or None,
    }
    return Decision(action=action, **defaults | fields)


def undoing(decision: Decision) -> Decision:
    """The decision that withdraws another."""
    named = decision.model_dump(include={"reviewer", "task", "key", "record_id", "text"})
    return Decision(**named, action="undo", replaces=(decision.id,))
