"""A record as the review page draws it: the report's view of it, with what a reviewer needs to edit it."""

from collections import defaultdict
from difflib import SequenceMatcher

from recast.annotation.records import PAIR, Record
from recast.annotation.spans import Parts, words_in
from recast.annotation.targets import Target
from recast.core.json_rows import Json
from recast.reports.views import record_view
from recast.reviewing.edits import is_by_token
from recast.schemas.task_schema import TaskSchema
from recast.tasks.abilities import Drawing, Revising


def _details(record: Record) -> list[Json]:
    """What the page shows of each target besides its label: its attributes, its words, and the labels of its ends."""
    tokens = record.tokens
    end_labels: dict[Parts, list[str]] = defaultdict(list)
    for span in record.end_spans:
        end_labels[span.parts[0]].append(span.label)

    def words(target: Target, parts: Parts) -> str:
        labels = end_labels[parts] if target.span2 else ()
        return words_in(parts, tokens) + (f" ({', '.join(labels)})" if labels else "")

    return [
        {"attributes": target.attributes, "words": [words(target, parts) for parts in target.parts]}
        for target in record.targets
    ]


def _marked_differences(first: list[str], second: list[str]) -> list[list[tuple[str, bool]]]:
    """Each sentence of a pair as runs of words, each with whether the other sentence has something else there."""
    runs = SequenceMatcher(None, first, second, autojunk=False).get_opcodes()
    return [
        [(" ".join(first[start:end]), kind != "equal") for kind, start, end, _, _ in runs],
        [(" ".join(second[start:end]), kind != "equal") for kind, _, _, start, end in runs],
    ]


def _variants(record: Record, target: Target, revising: Revising) -> Json:
    variants = revising.variants(record, target.spans) if revising.variants else {}
    present = next((name for name, changes in variants.items() if not changes), None)
    return {"variants": list(variants), "variant": present} if variants else {}


def editable_view(record: Record, schema: TaskSchema, drawing: Drawing, revising: Revising | None) -> Json:
    """All that the page needs to draw a record and to edit it.

    Args:
        record: as it is to be shown.
        schema, drawing, revising: its task's.
    """
    view = record_view(record, schema, drawing)
    if schema.has_guidelines:
        view["targets"] = [shown | details for shown, details in zip(view["targets"], _details(record))]
    for shown, target in zip(view["targets"], record.targets):
        if revising and target.label not in drawing.background:
            shown.update(_variants(record, target, revising))
    if PAIR in record.info:
        view["pair"] = record.info[PAIR] | {"sentences": _marked_differences(*record.sides)}
    return view | {"by_token": is_by_token(record, schema), "one_head": schema.constraints.max_leaving == 1}
