"""Leaving out targets until the labels are balanced among those that are alike, so that no lookup can tell them."""

import json
import tempfile
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from recast.annotation.records import Rejection
from recast.annotators.abilities import Balance
from recast.annotators.likeness import require_keys
from recast.annotators.task import Task
from recast.building.outcomes import Outcome
from recast.core.errors import InputError
from recast.core.identity import digest
from recast.core.json_rows import Json, json_line
from recast.schemas.task_schema import TaskSchema

NO_BALANCE = "none"
_SPOOLED = ("line", "keys", "split", "source", "models", "notes", "noted_examples")
UNMATCHED = Rejection("unmatched", "balancing left it no target, since too few with another label are like its own")


def balance_keys(task: Task, asked: Sequence[str]) -> tuple[str, ...]:
    """What a build balances by: the user's keys, or else the task's own."""
    ability = task.ability(Balance)
    keys = tuple(key for key in asked if key != NO_BALANCE) if asked or not ability else ability.keys
    require_keys(keys, task.schema.kind)
    if keys and (task.check or task.sidecars):
        raise InputError(f"{task.schema.name} cannot be balanced, because its own checks or files need every target")
    return keys


def for_some_targets(schema: TaskSchema) -> TaskSchema:
    """The schema without the rules that ask for a target, which balancing may leave out."""
    labels = {name: label.model_copy(update={"inverse": None, "requires": ()}) for name, label in schema.labels.items()}
    constraints = schema.constraints.model_copy(update={"every_token": False})
    return schema.model_copy(update={"labels": labels, "constraints": constraints})


def _spans(target: Json) -> str:
    return f"{target['span1']}{target.get('span2')}"


def _number(*parts: object) -> int:
    return int.from_bytes(digest(*parts)[:7])


class _Census:
    """Three numbers for each target: what it is like, its labels, and its turn to be kept."""

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._label_numbers: dict[tuple[str, ...], int] = {}
        self._columns = {name: array("q") for name in ("likeness", "label", "turn")}

    def add(self, outcome: Outcome) -> None:
        """Count a record's targets. Several labels on the same spans are one target here."""
        labels = defaultdict(set)
        likeness = {}
        for target, like in zip(json.loads(outcome.line)["targets"], outcome.likeness, strict=True):
            labels[_spans(target)].add(target["label"])
            likeness[_spans(target)] = like
        for spans, names in labels.items():
            label_number = self._label_numbers.setdefault(tuple(sorted(names)), len(self._label_numbers))
            self._columns["likeness"].append(_number(likeness[spans]))
            self._columns["label"].append(label_number)
            self._columns["turn"].append(_number(self._seed, outcome.source, spans))

    def kept(self) -> list[bool]:
        """Whether each target is kept. Among those that are alike, the commonest label is cut to the next's count."""
        import pandas

        targets = pandas.DataFrame(self._columns)
        cells = targets.groupby(["likeness", "label"])
        counts = cells.size().sort_values(ascending=False)
        second = counts.groupby(level="likeness").nth(1).droplevel("label")
        most = second.reindex(targets["likeness"], fill_value=0).to_numpy()
        return (cells["turn"].rank(method="first") <= most).tolist()


def balanced(
    outcomes: Iterable[Outcome], *, seed: int, folder: Path, is_reviewed: Callable[[str], bool]
) -> Iterator[Outcome]:
    """The outcomes with fewer targets. Which are kept follows from their content and the seed, not from their order.

    They wait in a file under `folder`. A record that is left with no target is rejected, unless it was reviewed.
    """
    census = _Census(seed)
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n", dir=folder) as spool:
        for outcome in outcomes:
            if outcome.rejection:
                yield outcome
            else:
                census.add(outcome)
                spool.write(json.dumps([getattr(outcome, name) for name in _SPOOLED]) + "\n")
        spool.seek(0)
        kept = iter(census.kept())
        for line in spool:
            outcome = Outcome(**dict(zip(_SPOOLED, json.loads(line))))
            yield _with_targets(outcome, kept, is_reviewed(outcome.source))


def _with_targets(outcome: Outcome, kept: Iterator[bool], is_reviewed: bool) -> Outcome:
    row = json.loads(outcome.line)
    keeps = {spans: next(kept) for spans in dict.fromkeys(map(_spans, row["targets"]))}
    targets = [target for target in row["targets"] if keeps[_spans(target)]]
    if left_out := len(row["targets"]) - len(targets):
        outcome.notes = {**outcome.notes, "targets were left out to balance the labels": left_out}
    if targets or is_reviewed or not left_out:
        return replace(outcome, line=json_line(row | {"targets": targets}))
    rejected = Outcome.rejected(row["id"], row["info"].get("source", ""), row["text"], UNMATCHED)
    return replace(rejected, models=outcome.models, notes=outcome.notes, noted_examples=outcome.noted_examples)
