"""A blind sample: people label the bare text, since they tend to accept the labels that they are shown."""

from contextlib import suppress
from typing import Any

from typing_extensions import override

from recast.annotation.offsets import Misfit
from recast.annotation.records import END_SPANS, OCCURRENCE, PAIR, SILENT, UNKNOWN, WAITING, Record
from recast.annotation.targets import in_order
from recast.core.findings import ERRORS
from recast.core.json_rows import Json
from recast.decisions.decision import Action, Decision
from recast.decisions.log import Corrections
from recast.decisions.overlay import Overlay
from recast.reviewing.edits import Refused
from recast.reviewing.queues import SAMPLES
from recast.reviewing.session import Session
from recast.schemas.rules import record_problems

BLIND_SIGHT = {"blind": True, "partial": False}  # Whoever labels the bare text labels all of it.
# The keys of a record's info that come from its source. Any other may give a label away, as a tree with traces does.
_OF_THE_SOURCE = ("boundary", "label", "added", "variant", "source", "document", OCCURRENCE, PAIR)


def _unlabelled(automatic: Record) -> Record:
    if PAIR in automatic.info:  # A pair is judged, and has no labels to hide.
        return automatic
    return automatic.with_targets([]).without_info(END_SPANS, SILENT, UNKNOWN, "flags").with_info({WAITING: True})


def bare_text(session: Session, number: int) -> Record:
    """A record as it is handed out in a blind sample."""
    record = session.ready_to_label(_unlabelled(session.automatic(number)))
    return record.without_info(*(key for key in record.info if key not in (*_OF_THE_SOURCE, WAITING)))


def with_negatives(labelled: Record, automatic: Record, corrections: Corrections) -> Record:
    """The record with the annotator's negative edges, wherever the person drew none. Nobody draws those by hand."""
    taken = {ends for target in labelled.targets for ends in (target.spans, target.spans[::-1])}
    negatives = [one for one in automatic.targets if one.label in corrections.negatives and one.spans not in taken]
    whole = labelled.with_targets(in_order([*labelled.targets, *negatives]))
    is_valid = not any(code in ERRORS for code, _ in record_problems(whole.to_json(), corrections.schema))
    return whole if is_valid else labelled


class BlindSession(Session):
    """A reviewer to whom the random sample and the overlap show no labels but people's."""

    def _is_blind(self, number: int, queue: str) -> bool:
        earlier = self.queues.visible(self.index.entries[number].key, queue)
        return queue in SAMPLES and all(decision.blind for decision in earlier)

    @override
    def shown(self, number: int, queue: str, decision: Decision | None = None) -> Record | None:
        if not self._is_blind(number, queue):
            return super().shown(number, queue, decision)
        record = _unlabelled(self.automatic(number))
        decision = decision or next(reversed(self.queues.visible(record.key, queue)), None)
        if decision and decision.action == "reject":
            return None
        with suppress(Misfit):
            record = Overlay(record, decision, self.dataset.schema).record() if decision else record
        return self.ready_to_label(record)

    @override
    def view(self, number: int, queue: str = "all") -> Json:
        view = super().view(number, queue)
        hidden: Json = {"trees": [], "flags": [], "suggestions": [], "answered_by": None, "awaits_learner": False}
        return view | hidden if self._is_blind(number, queue) else view

    @override
    def _was_drawn(self, number: int, split: str) -> bool:
        """Ahead of its turn, a bare record would be saved as if its labels had been seen and removed."""
        if not super()._was_drawn(number, split):
            raise Refused("stale", "in a blind sample, a record must wait for its turn")
        return True

    @override
    def decision(
        self, number: int, action: Action, result: Record, queue: str, split: str = "", **fields: Any
    ) -> Decision:
        if not self._is_blind(number, queue):
            return super().decision(number, action, result, queue, split, **fields)
        if action == "accept":
            result = with_negatives(result, self.automatic(number), self.corrections)
        return super().decision(number, action, result, queue, split, **fields).model_copy(update=BLIND_SIGHT)
