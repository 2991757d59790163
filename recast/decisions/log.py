"""A dataset's decisions, and which of them applies to each record."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import combinations
from pathlib import Path

from recast.annotation.offsets import Misfit
from recast.annotation.records import Record
from recast.core.findings import Finding
from recast.core.json_rows import Json
from recast.decisions.decision import PAIRS_LAYER, SHORT_HASH, AuthorKind, Decision, comparable
from recast.decisions.log_file import CUT_SHORT, Upgrade, append_lines, cut_line, locked, read_decisions
from recast.decisions.overlay import Overlay
from recast.decisions.renames import RenameEvidence
from recast.evaluation.matching import differences
from recast.schemas.task_schema import TaskSchema

logger = logging.getLogger(__name__)


def are_alike(one: Record | None, other: Record | None, schema: TaskSchema, background: Collection[str]) -> bool:
    """Whether two people left a record alike.

    Args:
        one: the record as the first left it, or None if they rejected it.
        other: the same for the second.
        schema: the task's.
        background: the labels that mark nothing.
    """
    if one is None or other is None:
        return one is other
    negatives = background if schema.kind == "edge" else ()
    return not differences(one, other, by_token=schema.is_by_token, negatives=negatives)


class Corrections:
    """A dataset's log of decisions. Only those of its own layer apply; the others wait for a build of theirs.

    A record is named by its key. A method that does not say otherwise speaks of people's decisions alone.

    Args:
        path: the log's file, which need not exist yet.
        schema, layer: the dataset's.
        background: its labels that mark nothing.
        upgrade: reads a stored line.

    Attributes:
        decisions: all of them, of every layer, by id.
        new_names: from each label that was renamed since to its present name.
        withheld: each list of records that were a language model's examples, the latest last.
    """

    def __init__(
        self, path: Path, schema: TaskSchema, layer: Json | None, background: Collection[str], upgrade: Upgrade
    ) -> None:
        self.path = path
        self.schema = schema
        self.layer = layer
        self.background = background
        self.upgrade = upgrade
        self.decisions: dict[str, Decision] = {}
        self.new_names = dict(schema.renamed)
        self.withheld: dict[tuple[str, ...], None] = {}
        self._lines: dict[str, int] = {}
        self._by_key: dict[str, list[Decision]] = defaultdict(list)
        self._reviewed: dict[str, None] = {}
        self._met: set[str] = set()
        self._unfit: dict[str, str] = {}
        self._size = 0
        self.refresh()

    def of_pairs(self, schema: TaskSchema) -> "Corrections":
        """The same log, as it applies to the dataset's pairs, which have this schema."""
        return Corrections(self.path, schema, PAIRS_LAYER, (), self.upgrade)

    @property
    def negatives(self) -> Collection[str]:
        """The labels of edges that only say that there is no edge. They are often drawn at random."""
        return self.background if self.schema.kind == "edge" else ()

    def refresh(self) -> bool:
        """Take in what a merge or another server has added. True if there was anything."""
        size = self.path.stat().st_size if self.path.exists() else 0
        if size == self._size:
            return False
        for number, decision in read_decisions(self.path, self.upgrade) if size else ():
            self.remember(decision)
            self._lines[decision.id] = number
        self._size = size
        return True

    def remember(self, decision: Decision) -> None:
        """Take in a decision, without writing it."""
        if decision.id in self.decisions:
            return
        if decision.is_about(self.schema.name, self.layer):
            decision = decision.renamed(self.new_names)
            self._by_key[decision.key].append(decision)
            if decision.by == "person":
                self._reviewed[decision.key] = None
            if decision.asked and decision.asked.withheld:
                self.withheld[decision.asked.withheld] = None
        self.decisions[decision.id] = decision

    def append(self, decisions: Iterable[Decision]) -> None:
        """Add the decisions that the log lacks. It returns only once they are on disk."""
        with locked(self.path):
            self.refresh()
            new = [decision for decision in decisions if decision.id not in self.decisions]
            self._size = append_lines(self.path, map(Decision.to_line, new))
        for decision in new:
            self.remember(decision)

    @property
    def keys(self) -> list[str]:
        """The keys of the records that have a decision, by anyone."""
        return list(self._by_key)

    @property
    def reviewed_keys(self) -> list[str]:
        """The keys of the records that have a person's decision. A model's may be a thousand times as many."""
        return list(self._reviewed)

    def knows(self, key: str) -> bool:
        """Has anyone, person or model, ever decided on this record?"""
        return key in self._by_key

    def was_an_example(self, key: str) -> bool:
        """Has a language model been shown how a person labelled this record's text?"""
        return any(key[:SHORT_HASH] in keys for keys in self.withheld)

    def history(self, key: str) -> list[Decision]:
        """All decisions on a record, by anyone, even those that were undone."""
        return self._by_key.get(key, [])

    def in_layer(self) -> Iterator[Decision]:
        """The history of every record."""
        return (decision for made in self._by_key.values() for decision in made)

    def standing(self, key: str, by: AuthorKind = "person") -> list[Decision]:
        """The decisions on a record that were not undone, oldest first."""
        if by == "person" and key not in self._reviewed:
            return []
        made = self.history(key)
        undone = {earlier for decision in made if decision.action == "undo" for earlier in decision.replaces}
        kept = [one for one in made if one.by == by and one.action != "undo" and one.id not in undone]
        return sorted(kept, key=lambda decision: (decision.time, decision.id))

    def current(self, key: str) -> list[Decision]:
        """The standing decisions that no later one replaced: several where reviewers worked apart."""
        return _not_replaced(self.standing(key))

    def latest(self, key: str) -> Decision | None:
        """The last of the current decisions."""
        return next(reversed(self.current(key)), None)

    def final(self, key: str) -> Decision | None:
        """The acceptance or rejection that is the record's gold. A later edit is no part of it until it is accepted."""
        finals = [decision for decision in self.standing(key) if decision.is_final]
        return next(reversed(_not_replaced(finals)), None)

    def answers(self, key: str) -> dict[str, Decision]:
        """Each model's latest decision on a record, by the model's name. The latest of all comes last."""
        latest: dict[str, Decision] = {}
        for decision in self.standing(key, "model"):
            latest.pop(decision.reviewer, None)
            latest[decision.reviewer] = decision
        return latest

    def latest_answer(self, key: str) -> Decision | None:
        """The latest decision of any model."""
        return next(reversed(self.standing(key, "model")), None)

    def applying(self, key: str) -> Decision | None:
        """The decision that gives a record its labels: a person's, or else a model's."""
        if key not in self._by_key:
            return None
        latest = self.latest(key)
        # Until it is accepted, an edited proposal is mostly a learner's work, and a blind edit lacks most labels.
        if latest and not ((latest.proposed or latest.blind) and not self.final(key)):
            return latest
        return self.latest_answer(key)

    def agree(self, one: Decision, other: Decision) -> bool:
        """Whether two decisions leave their record alike."""
        first, second = comparable([one, other])
        return are_alike(first, second, self.schema, self.background)

    def in_conflict(self, key: str) -> bool:
        """Do reviewers who worked apart disagree on this record?"""
        return not all(self.agree(one, other) for one, other in combinations(self.current(key), 2))

    def apply(self, automatic: Record) -> Record | None:
        """The annotator's record as its decisions leave it, or None if it was rejected."""
        key = automatic.key if self._by_key else ""
        if key not in self._by_key:
            return automatic
        self.note_met(key)
        return self.as_decided(automatic, self.applying(key))

    def note_met(self, key: str) -> None:
        """Note, for `findings`, that the dataset has the record with this key."""
        if key in self._by_key:
            self._met.add(key)

    def as_decided(self, automatic: Record, decision: Decision | None) -> Record | None:
        """The annotator's record as this decision leaves it.

        A decision that does not fit changes nothing, and is reported by `findings`.
        """
        if decision is None:
            return automatic
        if decision.action == "reject":
            return None
        under = automatic
        if decision.by == "person":  # So that a model keeps the credit for labels that a person let stand.
            under = self.as_decided(automatic, self.latest_answer(decision.key)) or automatic
        try:
            return Overlay(under, decision, self.schema).record()
        except Misfit as misfit:
            self._unfit[decision.id] = str(misfit)
        return under

    def uses_lost_labels(self) -> bool:
        """Does a decision mention a label that the schema lacks?"""
        labels = self.schema.labels.keys()
        return any(not decision.labels <= labels for decision in self.in_layer())

    def follow_renames(self, annotation: Iterable[Record]) -> None:
        """Rename the labels that the annotator's records show to have a new name."""
        evidence = RenameEvidence(self.schema)
        for automatic in annotation:
            if decision := self.applying(automatic.key):
                evidence.add(decision, automatic)
        found = evidence.new_names()
        for old, new in found.items():
            declared = f'renamed = {{ "{old}" = "{new}" }}'
            logger.warning(
                "decisions that say %r are read as %r; to confirm it, put %s in the schema", old, new, declared
            )
        decisions = list(self.decisions.values())
        self.new_names |= found
        self.decisions.clear()
        self._by_key.clear()
        for decision in decisions:
            self.remember(decision)

    def findings(self) -> Iterator[Finding]:
        """The decisions that are damaged, unfit or in conflict. Call it after `apply` has seen every record."""
        if self.path.exists() and (cut := cut_line(self.path)):
            yield Finding("correction-damaged", str(self.path), cut[0], CUT_SHORT)
        elsewhere = (one for one in self.decisions.values() if not one.is_about(self.schema.name, self.layer))
        for decision in {(one.layer_name, one.key): one for one in elsewhere if one.layer != PAIRS_LAYER}.values():
            yield self._finding("correction-unfit", decision, f"it was made for {decision.layer_name}")
        for key in self._by_key:
            yield from self._findings_on(key)

    def _findings_on(self, key: str) -> Iterator[Finding]:
        decision = self.latest(key) or self.latest_answer(key)
        if not decision:
            return
        if decision.id in self._unfit:
            yield self._finding("correction-unfit", decision, self._unfit[decision.id])
        elif key not in self._met and decision.action != "reject" and decision.by == "person":
            yield self._finding("correction-unfit", decision, "no record has this text and label")
        if self.in_conflict(key):
            names = " and ".join(other.reviewer for other in self.current(key))
            yield self._finding("correction-conflict", decision, f"{names} disagree; the latest applies")

    def _finding(self, code: str, decision: Decision, why: str) -> Finding:
        return Finding(code, str(self.path), self._lines.get(decision.id, 0), f"record {decision.record_id}: {why}")


def _not_replaced(decisions: list[Decision]) -> list[Decision]:
    replaced = {earlier for decision in decisions for earlier in decision.replaces}
    return [decision for decision in decisions if decision.id not in replaced]
