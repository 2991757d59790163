"""The spellings and omissions of the files released with Chen & Gao 2022."""

import re
from collections import Counter

from recast.annotation.records import Record
from recast.annotation.targets import Target
from recast.schemas.task_schema import TaskSchema
from recast.tasks.abilities import Spelling
from recast.tasks.registry import builtin_tasks


def _our_label(label: str, schema: TaskSchema, spelling: Spelling) -> str:
    return label if label in schema.labels else schema.renamed.get(label) or spelling.label(label)


def recognise_task(labels: set[str], kind: str) -> TaskSchema | None:
    """The built-in task with the fewest labels that has all of these, once they are respelt."""
    if len(labels) <= 1:
        return None
    fitting = []
    for task in builtin_tasks():
        spelling = task.ability(Spelling)
        if spelling and task.schema.kind == kind:
            respelt = {_our_label(label, task.schema, spelling) for label in labels}
            if respelt <= task.schema.labels.keys():
                fitting.append(task.schema)
    return min(fitting, key=lambda schema: len(schema.labels), default=None)


def _guess_boundary(record: Record, schema: TaskSchema) -> int | None:
    """The last sentence end that the labels' sides allow."""
    tokens = record.tokens
    low = 1
    high = len(tokens) - 1
    for target in record.targets:
        label_side = schema.labels[target.label].side if target.label in schema.labels else None
        span_sides = (schema.constraints.span1_side, schema.constraints.span2_side)
        for (start, end), span_side in zip(target.spans, span_sides):
            side = label_side or span_side
            if side == "premise":
                low = max(low, end)
            elif side == "hypothesis":
                high = min(high, start)
    ends = [cut for cut in range(low, high + 1) if re.search(r"[.?!]['\"]*$|^''$", tokens[cut - 1])]
    # A stop that stands alone is surer than one that may end an abbreviation.
    return max(ends, key=lambda cut: (not tokens[cut - 1][0].isalnum(), cut), default=high if high >= 1 else None)


def complete(record: Record, schema: TaskSchema, spelling: Spelling, changes: Counter[str]) -> None:
    """Respell the labels, and add what our schema needs and the file left out.

    Args:
        record: is changed in place.
        schema: the dataset's.
        spelling: how the released files spell this task's labels.
        changes: counts what was changed.
    """
    for target in record.targets:
        if (label := _our_label(target.label, schema, spelling)) != target.label:
            changes[f"label {target.label} became {label}"] += 1
            target.label = label
    if schema.constraints.pair and record.boundary is None and (boundary := _guess_boundary(record, schema)):
        record.info["boundary"] = boundary
        changes["pair boundary inferred from punctuation and labels"] += 1
    background = spelling.unlabelled
    if background and not record.unknown:
        for index in record.unmarked_tokens():
            record.targets.append(Target((index, index + 1), background))
            changes[f"unlabelled token labelled {background}"] += 1
