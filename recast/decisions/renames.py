"""Finding out which label of a schema has taken the place of one that decisions still use."""

from collections import Counter, defaultdict

from recast.annotation.records import Record
from recast.decisions.decision import Decision
from recast.evaluation.matching import match
from recast.schemas.task_schema import TaskSchema


class RenameEvidence:
    """Counts what the annotator now says where it once gave a label that the schema has lost."""

    def __init__(self, schema: TaskSchema) -> None:
        self._labels = schema.labels.keys()
        self._successors: dict[str, Counter[str | None]] = defaultdict(Counter)
        self._known_before: set[str] = set()

    def add(self, decision: Decision, automatic: Record) -> None:
        """Take in a decision, and its record as the present annotator labels it."""
        if decision.labels <= self._labels:
            return
        self._known_before |= decision.labels
        for place in match(automatic, decision.seen):
            label_now = place.first[0].label if place.first else None
            for then in place.second:
                if then.label not in self._labels:
                    self._successors[then.label][label_now] += 1

    def new_names(self) -> dict[str, str]:
        """A label was renamed if most of its targets now have one label, and that label is new."""
        found = {}
        for old, successors in self._successors.items():
            ((new, count),) = successors.most_common(1)
            if new and new not in self._known_before and 2 * count > successors.total():
                found[old] = new
        return found
