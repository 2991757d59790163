"""The queues of one reviewer over one dataset, and their decisions."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from recast.annotators.registry import drawing_of, task_of
from recast.building.validate import require_valid
from recast.core.errors import DataError
from recast.core.identity import digest
from recast.core.records import Json, Record
from recast.dataset.agreement import RANDOM_QUEUE, describe_accuracy
from recast.dataset.decisions import OVERLAP, Decision, character_span, marks_of
from recast.dataset.folder import Dataset
from recast.reports.views import record_view
from recast.reviewing.edits import Edit, Refused, edited
from recast.reviewing.index import Doubted, Entry, Filter, Index

BLIND_QUEUE = "overlap"
QUEUES = ("doubtful", RANDOM_QUEUE, BLIND_QUEUE, "all", "conflicts")
LISTED = 40
SHOWN_RULES = 6
NUMBER_KEYS = 9
_PREVIEW = 120
_STATUS = {"accept": "accepted", "edit": "edited", "reject": "rejected"}


class Session:
    def __init__(self, dataset: Dataset, reviewer: str, doubts: Doubted, overlap: int = OVERLAP) -> None:
        require_valid(dataset)
        self.dataset, self.reviewer, self.corrections = dataset, reviewer, dataset.corrections
        self._index, self._task, self._drawing = Index(dataset, doubts), task_of(dataset), drawing_of(dataset)
        self._entries = entries = self._index.entries
        numbers = range(len(entries))
        self.queues = {
            "doubtful": sorted(numbers, key=lambda n: -entries[n].doubt),
            # By the source alone, so that every reviewer, and every rebuild, draws the same samples.
            RANDOM_QUEUE: sorted(numbers, key=lambda n: digest("sample", entries[n].key)),
            BLIND_QUEUE: sorted(numbers, key=lambda n: digest("overlap", entries[n].key))[:overlap],
            "all": list(numbers),
            "conflicts": [],
        }
        self._rules_changed: dict[str, Counter[str]] = {}
        self._labels = list(dataset.schema.labels)
        if len(self._labels) > NUMBER_KEYS:  # The commonest get the keys.
            counts = Counter(label for entry in entries for label in entry.labels)
            common = sorted(self._labels, key=lambda label: -counts[label])[:NUMBER_KEYS]
            self._labels.sort(key=lambda label: label not in common)
        self._noted = -1
        self.refresh()

    def close(self) -> None:
        self._index.close()

    def refresh(self) -> None:
        """A settled conflict stays in its queue, so that one can go back to it."""
        self.corrections.refresh()
        made = list(self.corrections.decisions.values())
        keys = dict.fromkeys(
            decision.key for decision in made[max(0, self._noted) :] if decision.key in self._index.number_of
        )
        numbers = (self._index.number_of[key] for key in keys if self.corrections.in_conflict(key))
        self.queues["conflicts"], self._noted = list(dict.fromkeys([*self.queues["conflicts"], *numbers])), len(made)

    def _seen(self, key: str, queue: str) -> list[Decision]:
        """The standing decisions that this reviewer may see: in the blind queue, only their own, made unaided."""
        standing = self.corrections.standing(key) if self.corrections.knows(key) else []
        own = {decision.id for decision in standing if decision.reviewer == self.reviewer}
        return [decision for decision in standing if queue != BLIND_QUEUE or decision.id in own]

    def status(self, entry: Entry, queue: str = "all") -> str:
        if not (seen := self._seen(entry.key, queue)):
            return "undecided"
        return (
            "conflict" if queue != BLIND_QUEUE and self.corrections.in_conflict(entry.key) else _STATUS[seen[-1].action]
        )

    def _is_done(self, entry: Entry, queue: str) -> bool:
        if queue == "conflicts":
            return not self.corrections.in_conflict(entry.key)
        own = [decision for decision in self._seen(entry.key, BLIND_QUEUE) if decision.is_final]
        # The sample must include records already seen elsewhere: leaving out the doubtful ones would flatter it.
        return any(decision.queue == RANDOM_QUEUE for decision in own) if queue == RANDOM_QUEUE else bool(own)

    def _admits(self, number: int, queue: str, chosen: Filter) -> bool:
        """A sample cannot be filtered, because it would no longer be one."""
        entry = self._entries[number]
        return queue in (RANDOM_QUEUE, BLIND_QUEUE) or (
            chosen.admits(entry) and chosen.status in ("", self.status(entry))
        )

    def find(
        self, queue: str, chosen: Filter, *, after: int | None = None, backward: bool = False, decided: bool = False
    ) -> int | None:
        """The next record to decide. Going back, searching, or with `decided`, the next whatever its state."""
        order = self.queues[queue][::-1] if backward else self.queues[queue]
        stepping = backward or decided
        decided = stepping or (bool(chosen.text.strip() or chosen.status) and queue not in (RANDOM_QUEUE, BLIND_QUEUE))
        if queue == RANDOM_QUEUE and not stepping:
            after = None
        start = order.index(after) + 1 if after is not None and after in order else 0
        for number in order[start:] + ([] if decided else order[:start]):
            if self._admits(number, queue, chosen) and (decided or not self._is_done(self._entries[number], queue)):
                # Nothing of the random sample is shown before its turn.
                return number if queue != RANDOM_QUEUE or not stepping or number in self._drawn() else None
        return None

    def _drawn(self) -> list[int]:
        order, waiting = self.queues[RANDOM_QUEUE], self.find(RANDOM_QUEUE, Filter())
        return order if waiting is None else order[: order.index(waiting) + 1]

    def listing(self, queue: str, chosen: Filter, *, around: int | None = None, start: int | None = None) -> Json:
        numbers = (
            self._drawn()
            if queue == RANDOM_QUEUE
            else [n for n in self.queues[queue] if self._admits(n, queue, chosen)]
        )
        if start is None:
            start = numbers.index(around) // LISTED * LISTED if around in numbers else 0
        rows = [
            {
                "number": n,
                "id": self._entries[n].id,
                "text": self._index.record(n).text[:_PREVIEW],
                "status": self.status(self._entries[n], queue),
            }
            for n in numbers[max(0, start) : max(0, start) + LISTED]
        ]
        counts = Counter(self.status(self._entries[n], queue) for n in numbers)
        return {"rows": rows, "start": start, "size": LISTED, "total": len(numbers), "counts": counts}

    def number(self, record_id: str) -> int | None:
        return next((number for number, entry in enumerate(self._entries) if entry.id == record_id), None)

    def _shown(self, number: int, queue: str, decision: Decision | None = None) -> Record | None:
        stored = self._index.record(number)
        if not decision and queue != BLIND_QUEUE:
            return self.corrections.apply(stored)
        return self.corrections.as_decided(
            stored, decision or next(reversed(self._seen(self._entries[number].key, queue)), None)
        )

    def view(self, number: int, queue: str = "all") -> Json:
        entry, record = self._entries[number], self._shown(number, queue)
        status, seen = self.status(entry, queue), self._seen(entry.key, queue)
        current = seen[-1:] if queue == BLIND_QUEUE else self.corrections.current(entry.key)

        def drawn(own: Record | None) -> Json:
            return record_view(own or self._index.record(number), self.dataset.schema, self._drawing) | {
                "rejected": own is None
            }

        versions = current if status == "conflict" else []
        return drawn(record) | {
            "number": number,
            "split": entry.split,
            "status": status,
            "decisions": [f"{decision.reviewer}: {_STATUS[decision.action]}" for decision in current],
            "own": any(decision.reviewer == self.reviewer for decision in seen),
            "versions": [
                drawn(self._shown(number, queue, own)) | {"decision": own.id, "reviewer": own.reviewer}
                for own in versions
            ],
            "doubt": entry.doubt,
            "suspect": entry.suspect if queue == "doubtful" else None,  # In a sample, a hint would steer the reviewer.
            "revision": [decision.id for decision in seen],
        }

    def _corrected_rules(self) -> list[tuple[str, int]]:
        """The rules whose labels reviewers changed or rejected most often, in records."""
        total = Counter[str]()
        for key in self.corrections.keys:
            for decision in self.corrections.current(key)[-1:] if key in self._index.number_of else ():
                if decision.id not in self._rules_changed:
                    stored = self._index.record(self._index.number_of[key])
                    left = self.corrections.as_decided(stored, decision)
                    kept = {(target.spans, target.label) for target in left.targets} if left else set()
                    lost = (t for t in self.corrections.automatic(stored).targets if (t.spans, t.label) not in kept)
                    self._rules_changed[decision.id] = Counter(
                        {str(t.info["rule"]) for t in lost if t.info.get("rule") not in (None, "reviewer")}
                    )
                total += self._rules_changed[decision.id]
        return total.most_common(SHOWN_RULES)

    def overview(self) -> Json:
        schema = self.dataset.schema
        return {
            "task": schema.name,
            "reviewer": self.reviewer,
            "labels": self._labels,
            "meanings": {name: label.description for name, label in schema.labels.items()},
            "multi_label": schema.constraints.multi_label,
            "by_token": schema.constraints.every_token and schema.constraints.max_width == 1,
            "wide": schema.constraints.max_width != 1,
            "splits": list(self.dataset.files),
            "records": len(self._entries),
            "decided": sum(any(d.is_final for d in self.corrections.standing(key)) for key in self.corrections.keys),
            "accuracy": describe_accuracy(self.corrections),
            "rules": self._corrected_rules(),
            "log": len(self.corrections.decisions),
        }

    def _revised(self, record: Record, before: Record) -> Json:
        try:
            changed = record.info | (self._task.revise(record) if self._task and self._task.revise else {})
        except DataError as error:
            raise Refused("label-requires" if "needs" in str(error) else "task", str(error)) from error
        info = {name: value for name, value in changed.items() if name != "reviewed" and before.info.get(name) != value}
        return {"info": info, "automatic_info": {name: before.info.get(name) for name in info}} if info else {}

    def decide(
        self,
        number: int,
        action: Literal["accept", "edit", "reject"],
        queue: str,
        edits: Sequence[Edit],
        revision: list[str],
        version: str | None = None,
    ) -> None:
        """`version` is the decision to go on from, where reviewers disagree."""
        if not 0 <= number < len(self._entries) or revision != [
            d.id for d in self._seen(self._entries[number].key, queue)
        ]:
            raise Refused("stale", "someone has decided this record meanwhile; it is shown again as it is now")
        entry, stored = self._entries[number], self._index.record(number)
        seen, chosen = self._seen(entry.key, queue), self.corrections.decisions.get(version or "")
        if action != "reject" and self.status(entry, queue) == "conflict" and chosen not in seen:
            raise Refused("conflict", "reviewers disagree here; choose one of their versions first")
        shown = self._shown(number, queue, chosen if chosen in seen else None)
        if shown is None and action != "reject" and (edits or seen[-1].reviewer == self.reviewer):
            raise Refused("rejected", "this record is rejected; restore it first")
        if queue == RANDOM_QUEUE and not self._is_done(entry, queue) and number != self.find(queue, Filter()):
            queue = "all"  # Reached by undo or by its address, not drawn.
        added, automatic = stored.info.get("added"), self.corrections.automatic(stored)
        result = edited(shown or automatic, edits, self.dataset.schema)
        decision = Decision(
            reviewer=self.reviewer,
            action=action,
            queue=queue,
            task=self.dataset.schema.name,
            key=entry.key,
            record_id=stored.id,
            text=stored.text,
            added=character_span(stored, added) if added else None,
            marks=marks_of(result),
            automatic=marks_of(automatic),
            replaces=tuple(decision.id for decision in seen),
            **({} if action == "reject" else self._revised(result, automatic)),
        )
        self.corrections.append([decision])

    def undo(self, number: int | None = None) -> int:
        """Withdraw this reviewer's latest standing decision on the record, or on any record, and return the record."""
        if number is not None and not 0 <= number < len(self._entries):
            raise Refused("stale", "there is no such record")
        keys = self.corrections.keys if number is None else [self._entries[number].key]
        own = (decision for key in keys for decision in self._seen(key, BLIND_QUEUE))
        if not (last := max(own, key=lambda decision: decision.time, default=None)):
            raise Refused(
                "nothing-to-undo", "you have made no decision" + ("" if number is None else " on this record")
            )
        if last.key not in self._index.number_of:
            raise Refused(
                "gone",
                f"your last decision was on record {last.record_id}, which the dataset no longer holds; build it again",
            )
        named = last.model_dump(include={"reviewer", "task", "key", "record_id", "text"})
        self.corrections.append([Decision(**named, action="undo", replaces=(last.id,))])
        return self._index.number_of[last.key] if number is None else number
