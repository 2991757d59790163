"""Deciding from a schema and the reviewed targets how the learner should look for targets."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from statistics import fmean

from recast.annotation.targets import Labelled
from recast.learning.edges import END, Linking
from recast.learning.spans import Tagging
from recast.schemas.task_schema import TaskSchema

TRIGGER_WORDS = 2.5  # the most that a trigger has in a record, on average
TRIGGER_REACH = 3  # Another label must have so many times as many.
_SIDE_NUMBERS = {"premise": 0, "hypothesis": 1}


def _is_wide(targets: Sequence[Labelled], which: int) -> bool:
    return any(spans[which][1] - spans[which][0] > 1 for spans, _ in targets)


def _labels_met(schema: TaskSchema, targets: Sequence[Labelled]) -> tuple[str, ...]:
    met = {label for _, label in targets}
    return tuple(label for label in schema.labels if label in met) or tuple(schema.labels)[:1]


def trigger_among(gold: Sequence[Sequence[Labelled]], background: Collection[str]) -> str | None:
    """The label that stands on a word or two of a record, where another label then stands on many more."""
    sizes: dict[str, list[int]] = defaultdict(list)
    for targets in gold:
        words: Counter[str] = Counter()
        for ((start, end), *_), label in targets:
            words[label] += end - start
        for label in words.keys() - set(background):
            sizes[label].append(words[label])
    most_records = max(map(len, sizes.values()), default=0)
    # The mean number of words of each label that occurs in over half as many records as the commonest.
    usual = {label: fmean(counts) for label, counts in sorted(sizes.items()) if 2 * len(counts) > most_records}
    fewest = min(usual, key=usual.__getitem__, default=None)
    if fewest and usual[fewest] <= TRIGGER_WORDS and max(usual.values()) >= TRIGGER_REACH * usual[fewest]:
        return fewest
    return None


def tagging_for(schema: TaskSchema, targets: Sequence[Labelled], trigger: str | None) -> Tagging:
    """How to tag a vertex task. `targets` are the reviewers' and the rule's, in all the reviewed records."""
    sides = {name: label.side or schema.constraints.span1_side for name, label in schema.labels.items()}
    return Tagging(
        labels=_labels_met(schema, targets),
        wide=_is_wide(targets, 0),
        trigger=trigger,
        covers=schema.constraints.every_token,
        sides={name: _SIDE_NUMBERS[side] for name, side in sides.items() if side},
    )


def linking_for(schema: TaskSchema, targets: Sequence[Labelled]) -> Linking:
    """How to find the edges of an edge task, given the same targets."""
    first_side = _SIDE_NUMBERS.get(schema.constraints.span1_side or "")
    second_side = _SIDE_NUMBERS.get(schema.constraints.span2_side or "")

    def tagging(which: int, side: int | None) -> Tagging:
        return Tagging(labels=(END,), wide=_is_wide(targets, which), sides={} if side is None else {END: side})

    return Linking(
        labels=_labels_met(schema, targets),
        first=tagging(0, first_side),
        second=tagging(1, second_side) if _is_wide(targets, 1) else None,
        second_side=second_side,
        self_edges=any(spans[0] == spans[1] for spans, _ in targets),
    )
