"""Laying a decision over a record whose tokens and labels may have changed since."""

from recast.annotation.offsets import Misfit, TokenMap
from recast.annotation.records import (
    ASKED,
    EDITED,
    END_SPANS,
    REVIEWED,
    SILENT,
    STAMPS,
    UNKNOWN,
    WAITING,
    Record,
)
from recast.annotation.spans import Spans
from recast.annotation.targets import Target, in_order
from recast.annotation.unknown import Unknown
from recast.core.findings import ERRORS
from recast.core.json_rows import Json
from recast.decisions.decision import Decision
from recast.evaluation.matching import match, say_the_same
from recast.schemas.marks import with_fitting_attributes
from recast.schemas.rules import record_problems
from recast.schemas.task_schema import TaskSchema

REVIEWER_RULE = "reviewer"
UNSEEN = "unseen"  # In a stamp: how many of the record's targets the decision's author never saw.


class Overlay:
    """One decision on one record. Its methods raise Misfit where the decision has no place on the present tokens.

    Args:
        under: the record as the annotator made it, or as a model left it.
        decision: one that is no rejection, except for `seen`.
    """

    def __init__(self, under: Record, decision: Decision, schema: TaskSchema) -> None:
        self._under = under
        self._decision = decision
        self._schema = schema
        self._then = decision.seen
        self._tokens = TokenMap(self._then, under)
        self._at: dict[Spans, list[Target]] = {}
        for target in under.targets:
            self._at.setdefault(target.spans, []).append(target)

    def _placed(self, targets: list[Target]) -> list[Target]:
        """The targets on the present tokens. Each takes from the record's own the details on which it is silent."""
        placed = []
        for target in self._tokens.targets(targets, by_token=self._schema.is_by_token):
            if target.spans in self._at:
                fitting = Target.on(target.spans, target.label, self._earlier(target).details)
                target = target.completed_by(with_fitting_attributes(fitting, self._schema))
            placed.append(target.without_empty_details())
        return placed

    def _earlier(self, target: Target) -> Target:
        """Of the record's targets on the same spans, the one that is most like this."""
        return max(self._at[target.spans], key=lambda one: (one.parts == target.parts, one.label == target.label))

    def seen(self) -> Record:
        """What the annotator said when the decision was made, on the present tokens."""
        record = self._under.with_targets(self._placed(self._then.targets)).without_info(UNKNOWN)
        return record.with_unknown(Unknown(rest=self._decision.partial))

    def _credited(self, target: Target) -> Target:
        """A target on which the record agrees is the record's own, with its rule. Any other is the author's."""
        for own in self._at.get(target.spans, ()):
            if own.parts == target.parts and say_the_same(own, target):
                return own
        if target.spans in self._at:  # Under any label it is balanced and held out by the words that the rule named.
            target = target.but(named=self._earlier(target).named)
        if self._decision.by == "model":
            return target.but(rule=self._decision.reviewer, origin="model")
        return target.but(rule=REVIEWER_RULE)

    def _refuse_lost_changes(self, outcome: Record) -> None:
        letters = self._tokens.source
        for one in match(self._then, outcome) if letters.skipped else ():
            if not one.is_same and any(map(letters.skips, (*one.first, *one.second))):
                raise Misfit("it changed the labels of added words that are no longer there")

    def unseen(self) -> list[Target]:
        """The record's targets of which the decision says nothing, because its author was not shown them."""
        if not self._decision.partial:
            return [target for target in self._under.targets if self._tokens.goal.skips(target)]
        outcome = self._decision.outcome
        shown = self._placed([*self._then.targets, *(outcome.targets if outcome else ())])
        places = {target.spans for target in shown}
        return [target for target in self._under.targets if target.spans not in places]

    def _stamp(self, kept: list[Target], unseen: int) -> Json:
        decision = self._decision
        if decision.by == "model":
            return {ASKED: {"decision": decision.id, "model": decision.reviewer}}
        own = set(map(id, kept))
        stamp = {
            "decision": decision.id,
            "reviewer": decision.reviewer,
            "action": decision.action,
            "replaced": [target.to_json() for target in self._under.targets if id(target) not in own],
        }
        return {REVIEWED if decision.action == "accept" else EDITED: stamp | ({UNSEEN: unseen} if unseen else {})}

    def _changed_info(self, outcome: Record) -> Json:
        changed = dict(self._decision.info or {})
        if END_SPANS in changed:
            changed[END_SPANS] = [span.to_json() for span in self._tokens.targets(outcome.end_spans)]
        return changed

    def _still_unknown(self, targets: list[Target]) -> Unknown:
        """Whoever accepts a whole record has labelled all of it."""
        unknown = self._under.unknown
        if self._decision.action == "accept" and not self._decision.partial:
            return Unknown()
        return Unknown(unknown.targets - {target.spans for target in targets}, unknown.sentences, unknown.rest)

    def _problem(self, record: Record) -> str | None:
        for code, message in record_problems(record.to_json(), self._schema):
            if code in ERRORS:
                advice = "; if it was renamed, say so under `renamed` in the schema" if code == "label-unknown" else ""
                return f"with the present tokens and schema, {message}{advice}"
        return None

    def record(self) -> Record:
        """The record with the author's targets, and a stamp that names the decision."""
        outcome = self._decision.outcome
        assert outcome, "a rejection leaves no record"
        self._refuse_lost_changes(outcome)
        decided = list(map(self._credited, self._placed(outcome.targets)))
        unseen = self.unseen()
        targets = in_order([*decided, *unseen])
        unknown = self._still_unknown(targets)
        record = self._under.with_targets(targets).without_info(*STAMPS, SILENT, UNKNOWN)
        record = record.with_info(self._changed_info(outcome) | self._stamp(targets, len(unseen)))
        if unknown:
            record = record.with_info({UNKNOWN: unknown.to_json()})
        if self._decision.action == "accept":
            record = record.without_info(WAITING)
        problem = self._problem(record)
        if problem and unseen and self._decision.partial:
            # What the author added clashes with what they never saw, and their word counts for more.
            record = record.with_unknown(Unknown(frozenset(target.spans for target in unseen)))
            problem = self._problem(record)
        if problem:
            raise Misfit(problem)
        return record
