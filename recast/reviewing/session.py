"""One reviewer at work on one dataset: what they see, and what they decide."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from recast.annotation.records import PAIR, SILENT, UNKNOWN, WAITING, Record
from recast.annotation.targets import in_order
from recast.core.identity import identity_of
from recast.core.json_rows import Json
from recast.dataset.folder import Dataset
from recast.dataset.pairs import PairLayer
from recast.decisions.decision import OVERLAP, RANDOM_QUEUE, Action, Author, Decision, target_rows
from recast.reports.views import direction_of
from recast.reviewing.deciding import new_decision, sight_of
from recast.reviewing.drawing import editable_view
from recast.reviewing.edits import Edit, Refused, edited
from recast.reviewing.index import Doubted, Filter, Index, in_context
from recast.reviewing.proposing import Proposing
from recast.reviewing.queues import BLIND_QUEUE, SAMPLES, STATUS_OF_ACTION, Queues
from recast.reviewing.suggestions import TrackRecords, suggestions
from recast.reviewing.tally import Tally
from recast.tasks.abilities import Drawing, Revising
from recast.tasks.registry import drawing_of, task_of
from recast.tasks.task import token_targets

if TYPE_CHECKING:
    from recast.reviewing.active_learning import BackgroundLearner

LISTED = 40
NUMBER_KEYS = 9
_PREVIEW_CHARACTERS = 120
_LISTED_CONTEXT = 2  # tokens before a hit


def _learner(dataset: Dataset, encoder: str | None) -> "BackgroundLearner":
    from recast.reviewing.active_learning import BackgroundLearner

    return BackgroundLearner(dataset, encoder)


def _first_hit(tokens: list[str], chosen: Filter) -> tuple[str, str, str] | None:
    """The searched words in a text, with the little of their context that a row of the list has room for."""
    span = next(chosen.occurrences(tokens), None)
    return in_context(tokens, span, before=_LISTED_CONTEXT) if span else None


class Session:
    """The state behind the review page.

    Its methods name a record by its number in `index`, which holds only until a rebuild. The page names one
    by its key, and `locate` turns that into a number.
    """

    def __init__(
        self, dataset: Dataset, reviewer: str, doubts: Doubted, overlap: int = OVERLAP, learn_with: str | None = None
    ) -> None:
        self.reviewer = reviewer
        self._overlap = overlap
        self._learn_with = learn_with
        self._rebuilds = 0
        self._open(dataset, doubts)

    def _open(self, dataset: Dataset, doubts: Doubted) -> None:
        self.index = Index(dataset, doubts)
        self.dataset = dataset
        self.corrections = dataset.corrections
        self.queues = Queues(self.index, self.corrections, self.reviewer, self._overlap)
        self.tally = Tally(self.index, dataset)
        has_labels = not isinstance(dataset, PairLayer)
        self.task = task_of(dataset) if has_labels else None
        self._revising = self.task.ability(Revising) if self.task else None
        self._drawing = drawing_of(dataset) if has_labels else Drawing()
        self._labels = self._labels_for_keys()
        self._track_records = TrackRecords(self.corrections)
        start_learner = partial(_learner, dataset, self._learn_with)
        self.proposing = Proposing(self.index, self.queues, self.tally, self.automatic, start_learner)

    def refresh(self) -> None:
        """Take in what others have decided. After a rebuild, open the new dataset, in which no probe has doubts."""
        if self.index.is_outdated:
            index, proposing = self.index, self.proposing
            rebuilt = Dataset(self.dataset.path)
            self._open(PairLayer(rebuilt) if isinstance(self.dataset, PairLayer) else rebuilt, {})
            self.proposing.starts_by_itself = proposing.starts_by_itself
            self._rebuilds += 1
            index.close()
            proposing.close()
        self.corrections.refresh()

    def _labels_for_keys(self) -> list[str]:
        """The schema's labels, with the commonest first if there are more than number keys."""
        counts: Counter[str] = Counter()
        for label_set, records in Counter(entry.labels for entry in self.index.entries).items():
            counts.update(dict.fromkeys(label_set, records))
        labels = list(self.dataset.schema.labels)
        commonest = sorted(labels, key=lambda label: -counts[label])[:NUMBER_KEYS]
        return sorted(labels, key=lambda label: label not in commonest)

    def close(self) -> None:
        """Let go of the dataset's files."""
        self.index.close()
        self.proposing.close()

    def locate(self, key: str, record_id: str = "") -> int:
        """The number of the record with this key."""
        number = self.index.find(key, record_id)
        if number is None:
            raise Refused("gone", f"record {record_id} is no longer in the dataset, which has been rebuilt")
        return number

    def automatic(self, number: int) -> Record:
        """A record as its annotator made it."""
        return self.index.stored(number).automatic

    def ready_to_label(self, record: Record) -> Record:
        """Where every word needs a label, each that waits for one starts with the label that marks nothing."""
        schema = self.dataset.schema
        background = next((label for label in schema.labels if label in self._drawing.background), None)
        lacks_labels = record.is_waiting or record.is_silent or (record.is_unfinished and record.unknown)
        if not (lacks_labels and schema.constraints.every_token and background):
            return record
        covered = {token for target in record.targets for token in range(*target.span1)}
        filled = token_targets(len(record.tokens), {}, otherwise=background)
        return record.with_targets(in_order([*record.targets, *(one for one in filled if one.span1[0] not in covered)]))

    def _answer_in_place(self, number: int) -> Decision | None:
        """A model's answer, if the annotator gave no labels that it would hide."""
        answer = self.corrections.latest_answer(self.index.entries[number].key)
        automatic = self.automatic(number) if answer else None
        return answer if automatic and (automatic.is_waiting or automatic.is_silent) else None

    def shown(self, number: int, queue: str, decision: Decision | None = None) -> Record | None:
        """The record as a decision left it; by default, the latest that this reviewer may see. None if rejected."""
        key = self.index.entries[number].key
        if decision is None and queue == BLIND_QUEUE:
            decision = next(reversed(self.queues.own_decisions(key)), None)
        elif decision is None:
            decision = self.corrections.latest(key)
        record = self._as_decided(number, decision)
        return record and self.ready_to_label(record)

    def _as_decided(self, number: int, decision: Decision | None) -> Record | None:
        """The whole record as a person's decision left it. Without one, it has the annotator's labels, or a model's."""
        stored = self.index.stored(number)
        if decision:
            return stored.decided(self.corrections, decision)
        return stored.decided(self.corrections, self._answer_in_place(number)) or stored.automatic

    def suggestions(self, number: int, queue: str) -> list[Json]:
        """What each language model and the learner would change in the record as it is shown. None if it is blind."""
        record = self.shown(number, queue)
        if queue == BLIND_QUEUE or record is None or PAIR in record.info:
            return []
        key = self.index.entries[number].key
        proposals = []
        for model, answer in self.corrections.answers(key).items():
            if answered := self.corrections.as_decided(self.automatic(number), answer):
                proposals.append(self._track_records.proposal(model, answered, self.tally.settled()))
        proposals += filter(None, [self.proposing.shown(key)])
        about = self.dataset.schema, self._drawing.background
        return [suggestion for proposal in proposals for suggestion in suggestions(record, proposal, *about)]

    def revision(self, number: int, queue: str) -> list[str]:
        """The ids of the decisions on a record that this reviewer may see."""
        return [decision.id for decision in self.queues.visible(self.index.entries[number].key, queue)]

    def revision_of_number(self, number: int, queue: str) -> list[str]:
        """The same for a script that names records by their numbers, which a rebuild gives to other records."""
        return self.revision(number, queue) + ([f"rebuild {self._rebuilds}"] if self._rebuilds else [])

    def version(self, number: int, queue: str) -> str:
        """A hash of all that the page shows of a record. It changes with any rebuild or decision that changes that."""
        record = self.shown(number, queue) or self.automatic(number)
        return identity_of(record.text, target_rows(record), self.revision(number, queue))

    def _drawn(self, number: int, queue: str, decision: Decision | None = None) -> Json:
        record = self.shown(number, queue, decision)
        view = editable_view(record or self.automatic(number), self.dataset.schema, self._drawing, self._revising)
        return view | {"rejected": record is None}

    def view(self, number: int, queue: str = "all") -> Json:
        """All that the page shows of one record. In a conflict, `versions` has each reviewer's."""
        entry = self.index.entries[number]
        status = self.queues.status(entry, queue)
        own_decisions = self.queues.own_decisions(entry.key)
        answer = self._answer_in_place(number)
        current = own_decisions[-1:] if queue == BLIND_QUEUE else self.corrections.current(entry.key)
        versions = [
            self._drawn(number, queue, decision) | {"decision": decision.id, "reviewer": decision.reviewer}
            for decision in (current if status == "conflict" else [])
        ]
        return self._drawn(number, queue) | {
            "key": entry.key,
            "seen": self.version(number, queue),
            "number": number,
            "revision": self.revision_of_number(number, queue),
            "split": entry.split,
            "status": status,
            "decisions": [f"{decision.reviewer}: {STATUS_OF_ACTION[decision.action]}" for decision in current],
            "notes": [f"{one.reviewer}: {one.note}" for one in self.queues.visible(entry.key, queue) if one.note],
            "own": bool(own_decisions),
            "suggestions": self.suggestions(number, queue),
            "awaits_learner": queue != BLIND_QUEUE and self.proposing.is_awaited(entry.key),
            "answered_by": answer.reviewer if answer and status == "undecided" else None,
            "waiting": status == "undecided" and self._is_waiting(number),
            "versions": versions,
            "doubt": entry.doubt,
            "suspect": entry.suspect if queue == "doubtful" else None,  # In a sample, a hint would steer the reviewer.
        }

    def _is_waiting(self, number: int) -> bool:
        return self.automatic(number).is_waiting and not self.corrections.latest_answer(self.index.entries[number].key)

    def listing(self, queue: str, chosen: Filter, *, around: int | None = None, start: int | None = None) -> Json:
        """One page of a queue's records.

        Args:
            queue: its name.
            chosen: which of its records to list.
            around: the number of a record that the page should hold.
            start: the place in the list at which the page begins. It wins over `around`.
        """
        numbers = self.queues.listed(queue, chosen)
        if start is None:
            start = numbers.index(around) // LISTED * LISTED if around in numbers else 0
        start = max(0, start)
        entries = self.index.entries
        rows = [
            {
                "number": number,
                "id": entries[number].id,
                "key": entries[number].key,
                "text": entries[number].text[:_PREVIEW_CHARACTERS],
                "direction": direction_of(entries[number].text),
                "context": _first_hit(entries[number].text.split(), chosen) if queue not in SAMPLES else None,
                "status": self.queues.status(entries[number], queue),
            }
            for number in numbers[start : start + LISTED]
        ]
        counts = Counter(self.queues.status(entries[number], queue) for number in numbers)
        listing = {"rows": rows, "start": start, "size": LISTED, "total": len(numbers), "counts": counts}
        if around is None:  # The page then says why it shows no record.
            return listing | {"waiting": sum(not self.queues.is_done(number, queue) for number in numbers)}
        return listing

    def last_decision(self) -> Decision | None:
        """This reviewer's latest decision that still stands."""
        made = (decision for key in self.corrections.reviewed_keys for decision in self.queues.own_decisions(key))
        return max(made, key=lambda decision: decision.time, default=None)

    def _made_with(self, decision: Decision) -> list[Decision]:
        """The standing decisions of the same bulk action; for any other decision, itself."""
        if not decision.batch:
            return [decision]
        made = (one for key in self.corrections.reviewed_keys for one in self.queues.own_decisions(key))
        return [one for one in made if one.batch == decision.batch]

    def overview(self, queue: str = "all") -> Json:
        """What the page shows beside the record. In the blind queue, nothing of it comes from other reviewers."""
        schema = self.dataset.schema
        blind = queue == BLIND_QUEUE
        keys = (key for key in self.corrections.reviewed_keys if key in self.index.number_of)
        decided = 0
        for key in keys:
            decided += any(decision.is_final for decision in self.queues.visible(key, queue))
        undoable = None
        if last := self.last_decision():
            batch = len(self._made_with(last)) if last.batch else 0
            undoable = {"decision": last.id, "id": last.record_id, "batch": batch}
        return {
            "task": schema.name,
            "reviewer": self.reviewer,
            "labels": self._labels,
            "meanings": {name: label.description for name, label in schema.labels.items()},
            "symbols": dict(self._drawing.symbols),
            "attributes": {name: attribute.model_dump() for name, attribute in schema.attributes.items()},
            "multi_label": schema.constraints.multi_label,
            "by_token": schema.is_by_token,
            "wide": schema.constraints.max_width != 1,
            "splits": list(self.dataset.files),
            "records": len(self.index.number_of),
            "decided": decided,
            "accuracy": "" if blind else self.tally.accuracy(),
            "rules": [] if blind else self.tally.corrected_rules(),
            "last": undoable,
            "learner": self.proposing.status() if not blind else None,
            "rounds": self.proposing.rounds,
            "log": len(self.corrections.decisions),
        }

    def _starting_point(self, number: int, queue: str, version: str | None) -> Record | None:
        """The record that an edit or an acceptance applies to. `version` picks one reviewer's, in a conflict."""
        entry = self.index.entries[number]
        chosen = next((decision for decision in self.queues.visible(entry.key, queue) if decision.id == version), None)
        if not chosen and self.queues.status(entry, queue) == "conflict":
            raise Refused("conflict", "reviewers disagree here; choose one of their versions first")
        return self.shown(number, queue, chosen)

    def decision(
        self, number: int, action: Action, result: Record, queue: str, split: str = "", **fields: Any
    ) -> Decision:
        """This reviewer's decision that a record should be `result`. It is not saved yet.

        Args:
            number: the record's, in the index.
            action: such as "accept" or "reject".
            result: the record as the reviewer left it.
            queue: the one in which it was shown.
            split: the one to which the random queue was confined, if any.
            **fields: further fields of the decision, such as its note.
        """
        earlier = self.queues.visible(self.index.entries[number].key, queue)
        # Edits that began with a reviewer's own apply at once, even if a whole proposal is taken later.
        proposed = any(decision.proposed for decision in earlier) if earlier else fields.get("proposed", False)
        automatic = self.automatic(number)
        return new_decision(
            Author(self.reviewer),
            action,
            sight_of(self.dataset, automatic, queue, split),
            result,
            automatic,
            self.task,
            replaces=tuple(decision.id for decision in earlier),
            **fields | {"proposed": proposed},
        )

    def edited(self, record: Record, edits: Sequence[Edit], *, final: bool) -> Record:
        """The record after the edits. If it is `final`, it must be whole, even if it has only now got its labels."""
        if edits and PAIR in record.info:
            raise Refused("task", "a pair cannot be edited; accept it or reject it")
        if final:
            record = record.without_info(WAITING, SILENT, *([UNKNOWN] if record.is_unfinished else []))
        return edited(record, edits, self.dataset.schema, self._revising)

    def decide(
        self,
        number: int,
        action: Literal["accept", "edit", "reject"],
        queue: str,
        edits: Sequence[Edit] = (),
        *,
        version: str | None = None,
        split: str = "",
        note: str = "",
        proposed: bool = False,
    ) -> None:
        """Save a decision.

        Args:
            number: the record's, in the index.
            action: an edit leaves the record open, and the others settle it.
            queue: the one in which it was shown.
            edits: changes to the record as it stands.
            version: the one to go on from, in a conflict.
            split: the one to which the random queue was confined, if any.
            note: the reviewer's remark.
            proposed: whether the edits take all of an author's suggestions at once.
        """
        if action == "reject":
            result = self.automatic(number)
        else:
            before = self._starting_point(number, queue, version)
            if before is None:
                raise Refused("rejected", "this record is rejected; restore it first")
            result = self.edited(before, edits, final=action == "accept")
            if action == "edit" and edits and (target_rows(result), result.info) == (target_rows(before), before.info):
                raise Refused("unchanged", "the record is like that already")
        if queue == RANDOM_QUEUE and not self._was_drawn(number, split):
            queue = "all"
        decision = self.decision(number, action, result, queue, split, note=note.strip(), proposed=proposed)
        self.corrections.append([decision])

    def _was_drawn(self, number: int, split: str) -> bool:
        """False for a record that was reached by its address or by undo, ahead of its turn in the random queue."""
        drawn = self.queues.listed(RANDOM_QUEUE, Filter(split=split))
        return self.index.number_of[self.index.entries[number].key] in drawn

    def restore(self, number: int, queue: str) -> None:
        """Bring back a rejected record, as it was last before its rejection."""
        visible = self.queues.visible(self.index.entries[number].key, queue)
        rejections = [decision for decision in visible if decision.action == "reject"]
        if not rejections:
            raise Refused("unchanged", "this record is not rejected")
        if all(decision.reviewer == self.reviewer for decision in rejections):
            self.corrections.append(map(Decision.undoing, rejections))
            return
        # Another reviewer's decision cannot be withdrawn, but it can be overruled.
        kept = next((decision for decision in reversed(visible) if decision.action != "reject"), None)
        record = self._as_decided(number, kept)
        assert record, "only a rejection leaves no record"
        self.corrections.append([self.decision(number, "edit", record, "all")])

    def undo(self, number: int | None = None) -> int:
        """Withdraw this reviewer's latest decision on the record, or their last of all, and return the record's number.

        If their last of all was a bulk action, the whole of that is withdrawn.
        """
        if number is None:
            last = self.last_decision()
        else:
            last = next(reversed(self.queues.own_decisions(self.index.entries[number].key)), None)
        if last is None:
            where = "" if number is None else " on this record"
            raise Refused("nothing-to-undo", f"you have made no decision{where}")
        undone = self.locate(last.key, last.record_id) if number is None else number
        self.corrections.append(map(Decision.undoing, self._made_with(last) if number is None else [last]))
        return undone
