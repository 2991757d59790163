"""The queues of one reviewer over one dataset, and their decisions."""

import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from recast.annotators.registry import drawing_of
from recast.building.validate import require_valid
from recast.core.identity import digest
from recast.core.records import Json, Record
from recast.dataset.agreement import RANDOM_QUEUE, describe_accuracy
from recast.dataset.decisions import Decision, character_span, marks_of, source_key
from recast.dataset.folder import Dataset
from recast.reports.views import record_view
from recast.reviewing.edits import Edit, Refused, edited

# A flagged record ranks with one whose label a probe gives one chance in ten.
FLAGGED_DOUBT = 0.9


@dataclass(slots=True)
class _Entry:
    split: str
    offset: int
    key: str
    text: str
    labels: frozenset[str]
    rules: frozenset[str]
    doubt: float


@dataclass(frozen=True)
class Filter:
    label: str = ""
    rule: str = ""
    split: str = ""
    text: str = ""

    def admits(self, entry: _Entry) -> bool:
        return (
            self.split in ("", entry.split)
            and (not self.label or self.label in entry.labels)
            and self.text.casefold() in entry.text
            and (not self.rule or any(self.rule in rule for rule in entry.rules))
        )


class Session:
    """Holds a small entry for each record, and reads the record itself from its file when it is shown."""

    def __init__(self, dataset: Dataset, reviewer: str, doubts: Mapping[str, float]) -> None:
        require_valid(dataset)
        self.dataset, self.reviewer, self.corrections = dataset, reviewer, dataset.corrections
        self._files = {split: file.open("rb") for split, file in dataset.files.items()}
        self._entries = list(self._index(doubts))
        numbers = range(len(self._entries))
        self.queues = {
            "doubtful": sorted(numbers, key=lambda n: -self._entries[n].doubt),
            # By the source alone, so that every reviewer, and every rebuild, draws the same sample.
            RANDOM_QUEUE: sorted(numbers, key=lambda n: digest("sample", self._entries[n].key)),
            "all": list(numbers),
            "conflicts": [n for n in numbers if self.corrections.in_conflict(self._entries[n].key)],
        }

    def close(self) -> None:
        for file in self._files.values():
            file.close()

    def _index(self, doubts: Mapping[str, float]) -> Iterator[_Entry]:
        shared: dict[frozenset[str], frozenset[str]] = {}
        for split, file in self._files.items():
            while line := file.readline():
                if line.strip():
                    record = Record.from_json(json.loads(line))
                    labels = frozenset(target.label for target in record.targets)
                    rules = frozenset(
                        [
                            *(sys.intern(str(t.info.get("rule", ""))) for t in record.targets),
                            *record.info.get("flags", ()),
                        ]
                    )
                    doubt = doubts.get(record.id, 0.0)
                    doubt = max(doubt, FLAGGED_DOUBT + doubt / 100) if record.info.get("flags") else doubt
                    labels, rules = shared.setdefault(labels, labels), shared.setdefault(rules, rules)
                    yield _Entry(
                        split, file.tell() - len(line), source_key(record), record.text.casefold(), labels, rules, doubt
                    )

    def _stored(self, number: int) -> Record:
        entry = self._entries[number]
        self._files[entry.split].seek(entry.offset)
        return Record.from_json(json.loads(self._files[entry.split].readline()))

    def _revision(self, number: int) -> list[str]:
        return [decision.id for decision in self.corrections.standing(self._entries[number].key)]

    def _is_done(self, entry: _Entry, queue: str) -> bool:
        if queue == "conflicts":
            return not self.corrections.in_conflict(entry.key)
        own = [decision for decision in self.corrections.standing(entry.key) if decision.reviewer == self.reviewer]
        # The sample must include records already seen elsewhere: leaving out the doubtful ones would flatter it.
        return any(decision.queue == RANDOM_QUEUE for decision in own) if queue == RANDOM_QUEUE else bool(own)

    def find(self, queue: str, chosen: Filter, *, after: int | None = None, backward: bool = False) -> int | None:
        """The next record to decide, or the previous one, decided or not. The random queue cannot be filtered."""
        order = self.queues[queue][::-1] if backward else self.queues[queue]
        if queue == RANDOM_QUEUE:
            chosen, after = Filter(), after if backward else None
        start = order.index(after) + 1 if after is not None and after in order else 0
        for number in order[start:] + ([] if backward else order[:start]):
            entry = self._entries[number]
            if chosen.admits(entry) and (backward or not self._is_done(entry, queue)):
                return number
        return None

    def view(self, number: int) -> Json:
        stored, entry = self._stored(number), self._entries[number]
        record = self.corrections.apply(stored)
        decisions = [f"{d.reviewer}: {d.action}" for d in self.corrections.current(entry.key)]
        status = {
            "number": number,
            "split": entry.split,
            "rejected": record is None,
            "decisions": decisions,
            "doubt": entry.doubt,
        }
        return (
            record_view(record or stored, self.dataset.schema, drawing_of(self.dataset))
            | status
            | {"revision": self._revision(number)}
        )

    def overview(self) -> Json:
        schema = self.dataset.schema
        return {
            "task": schema.name,
            "reviewer": self.reviewer,
            "labels": list(schema.labels),
            "multi_label": schema.constraints.multi_label,
            "splits": list(self.dataset.files),
            "records": len(self._entries),
            "decided": sum(bool(self.corrections.standing(key)) for key in self.corrections.keys),
            "accuracy": describe_accuracy(self.corrections),
        }

    def decide(
        self,
        number: int,
        action: Literal["accept", "edit", "reject"],
        queue: str,
        edits: Sequence[Edit],
        revision: list[str],
    ) -> None:
        if not 0 <= number < len(self._entries) or revision != self._revision(number):
            raise Refused("stale", "the record has changed in another tab; reload the page")
        stored, key = self._stored(number), self._entries[number].key
        shown = self.corrections.apply(stored) or stored
        earlier = self.corrections.standing(key)
        if (
            queue == RANDOM_QUEUE
            and not self._is_done(self._entries[number], queue)
            and number != self.find(queue, Filter())
        ):
            queue = "all"  # Reached by undo or by going back, not drawn.
        added = stored.info.get("added")
        decision = Decision(
            reviewer=self.reviewer,
            action=action,
            queue=queue,
            task=self.dataset.schema.name,
            key=key,
            record_id=stored.id,
            text=stored.text,
            added=character_span(stored, added) if added else None,
            marks=marks_of(edited(shown, edits, self.dataset.schema)),
            automatic=marks_of(self.corrections.automatic(stored)),
            replaces=tuple(decision.id for decision in earlier),
        )
        self.corrections.append([decision])

    def undo(self) -> int:
        """Withdraw this reviewer's latest standing decision, and return its record."""
        numbers = {entry.key: number for number, entry in enumerate(self._entries)}
        own = (
            d
            for key in self.corrections.keys
            if key in numbers
            for d in self.corrections.standing(key)
            if d.reviewer == self.reviewer
        )
        if not (last := max(own, key=lambda decision: decision.time, default=None)):
            raise Refused("nothing-to-undo", "you have made no decision")
        named = last.model_dump(include={"reviewer", "task", "key", "record_id", "text"})
        self.corrections.append([Decision(**named, action="undo", replaces=(last.id,))])
        return numbers[last.key]
