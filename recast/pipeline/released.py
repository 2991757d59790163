"""The spellings and omissions of the files released with Chen & Gao 2022."""

import re
from collections import Counter

from recast.schemas.records import Record, Target
from recast.schemas.task_schema import TaskSchema, builtin_schemas

_POLARITY = {"+": "monotone", "-": "antitone", "=": "none"}
_BACKGROUND = {"contrasig": "none", "sa-st": "unaligned", "sa-rk": "unaligned"}
_GUESSING_ORDER = ("contrasig", "sa-rk", "sa-st", "monotonicity", "semgraph", "sa-ap")


def our_label(label: str, schema: TaskSchema) -> str:
    if label in schema.labels:
        return label
    if label == "unalign_word":
        return _BACKGROUND.get(schema.name, label)
    if schema.name == "contrasig" and (kind := re.fullmatch(r"(?:negative|antonym|general)([12])", label)):
        return f"contra-sig{kind[1]}"
    if schema.name == "semgraph":
        return label.replace("concpet", "concept").replace("_2_", "-to-").replace("_", "-")
    return _POLARITY.get(label, label) if schema.name == "monotonicity" else label


def recognise_task(labels: set[str], kind: str) -> TaskSchema | None:
    """The built-in task that has all these labels, once they are respelt."""
    for schema in (builtin_schemas()[name] for name in _GUESSING_ORDER):
        if (
            schema.kind == kind
            and len(labels) > 1
            and all(our_label(label, schema) in schema.labels for label in labels)
        ):
            return schema
    return None


def _guess_boundary(record: Record, schema: TaskSchema) -> int | None:
    """The last sentence end that the labels' sides allow."""
    tokens = record.tokens
    low, high = 1, len(tokens) - 1
    for target in record.targets:
        own = schema.labels[target.label].side if target.label in schema.labels else None
        for (start, end), side in zip(target.spans, (schema.constraints.span1_side, schema.constraints.span2_side)):
            low, high = (
                (max(low, end), high)
                if (own or side) == "premise"
                else (low, min(high, start) if own or side else high)
            )
    ends = [cut for cut in range(low, high + 1) if re.search(r"[.?!]['\"]*$|^''$", tokens[cut - 1])]
    # A stop that stands alone is surer than one that may end an abbreviation.
    return max(ends, key=lambda cut: (not tokens[cut - 1][0].isalnum(), cut), default=high if high >= 1 else None)


def complete(record: Record, schema: TaskSchema, changes: Counter[str]) -> None:
    """Respell the labels, and add what our schema needs and the file left out."""
    for target in record.targets:
        if (label := our_label(target.label, schema)) != target.label:
            changes[f"label {target.label} became {label}"] += 1
            target.label = label
    if schema.constraints.pair and record.boundary is None and (boundary := _guess_boundary(record, schema)):
        record.info["boundary"] = boundary
        changes["pair boundary inferred from punctuation and labels"] += 1
    if background := _BACKGROUND.get(schema.name):
        covered = {index for target in record.targets for index in range(*target.span1)}
        for index in sorted(set(range(len(record.tokens))) - covered):
            record.targets.append(Target((index, index + 1), background))
            changes[f"unlabelled token labelled {background}"] += 1
