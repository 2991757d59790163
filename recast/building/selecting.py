"""From the annotation to the lines of the split files: first the decisions, and last the selection."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import IO

from pydantic_core import from_json

from recast.annotation.records import SILENT, Record, Rejection
from recast.annotation.spans import Spans
from recast.annotation.unknown import Unknown
from recast.building.balancing import Balancer
from recast.building.holding_out import Holdout
from recast.building.outcomes import Outcome
from recast.core.json_rows import Json, json_line
from recast.dataset.repeats import Repeats, SentenceOwners, sentences_of
from recast.dataset.selection import Selection, selected
from recast.dataset.stored import annotation_line
from recast.decisions.log import Corrections

BY_REVIEWER = Rejection("reviewer", "a reviewer rejected the record")
BY_MODEL = Rejection("rejected-by-model", "a model rejected the record")
UNMATCHED = Rejection("unmatched", "balancing left it no target, since too few with another label are like its own")
REPEATED = Rejection("repeated", "the targets of its sentences stand in other records")
NOT_HELD_OUT = Rejection("not-held-out", "it has a held-out word, and no target of that word is left")
SEEN_NOTE = "targets were left out of held-out records, because their own word is not held out"
UNBALANCED_NOTE = "targets were left out to balance the labels"
REPEATED_NOTE = "targets were left out, because their sentence stands in an earlier pair too"


@dataclass(frozen=True, slots=True)
class Selected:
    """What a build writes for one record of the annotation.

    Attributes:
        row: the record for its split's file; or if there is a `rejection`, the annotator's.
        line: the same as a line.
        annotation: a line for the file of the annotation, unless the split's file has just what the annotator said.
        notes: how many of its targets were left out, by the reason.
        held_out: the split that it stands in for one of its words, whatever its group's is.
    """

    row: Json
    line: str = ""
    annotation: str = ""
    rejection: Rejection | None = None
    notes: Counter[str] | None = None
    held_out: str | None = None


class Selector:
    """Applies the decisions and the selection to a build's records. `add` every record, and then ask for `results`.

    Args:
        corrections: the dataset's decisions.
        filters: which records are too doubtful.
        balancer: if the labels are to be balanced.
        holdout: if records are to be held out by a word.
        spool: where the records wait meanwhile.
    """

    def __init__(
        self,
        corrections: Corrections,
        filters: Selection,
        balancer: Balancer | None,
        holdout: Holdout | None,
        spool: IO[str],
    ) -> None:
        self._corrections = corrections
        self._filters = filters
        self._has_filters = filters != Selection()
        self._balancer = balancer
        self._holdout = holdout
        self._spool = spool
        self._owners = SentenceOwners()
        self._repeats = Repeats(self._owners)
        self._counted = bytearray()
        self.has_pairs = False  # Whether a task on single sentences has met one.

    def prepare(self, decided_records: Iterable[Record]) -> None:
        """Before the first `add`, take in the annotator's records of the texts that have decisions."""
        for automatic in decided_records:
            decision = self._corrections.applying(automatic.key) if automatic.boundary else None
            decided = self._corrections.as_decided(automatic, decision)
            if decision and decided:
                self._owners.add(automatic, decided, decision)

    def _refusal(self, decided: Record | None, key: str) -> Rejection | None:
        if decided is None:
            return BY_REVIEWER if self._corrections.latest(key) else BY_MODEL
        if decided.is_silent:
            return Rejection(decided.info[SILENT], "the annotator gives no record for this text")
        return self._filters.refusal(decided)

    def add(self, outcome: Outcome) -> None:
        """Take in the next record."""
        self.has_pairs |= bool(outcome.sentences)
        if (
            self._balancer
            or self._holdout
            or self._has_filters
            or outcome.left_out
            or outcome.is_silent
            or self._corrections.knows(outcome.key)
        ):
            self._add_record(outcome)
            return
        # The usual case, in which the line is not parsed.
        repeated = self._repeats.among(outcome.sentences, outcome.key)
        labelled = {sentence.span for sentence in outcome.sentences if sentence.labels}
        self._counted.append(not labelled or bool(labelled - repeated))
        if repeated:
            self._wait(outcome, Unknown(sentences=repeated))
        else:
            self._spool.write(outcome.line)

    def _wait(
        self,
        outcome: Outcome,
        left_out: Unknown,
        decided: Record | None = None,
        refusal: Rejection | None = None,
        spans: Sequence[Spans] = (),
    ) -> None:
        """Spool a record whose line may not be the annotator's: a line about it, as a list, and then that line."""
        entry = {
            "decided": decided and decided.to_json(),
            "refusal": refusal and (refusal.reason, refusal.detail),
            "left_out": left_out.to_json(),
            "spans": spans,
        }
        self._spool.write(json.dumps([entry]) + "\n" + outcome.line)

    def _add_record(self, outcome: Outcome) -> None:
        automatic = outcome.record()
        if self._holdout:
            self._holdout.add(automatic)
        decided = self._corrections.apply(automatic)
        refusal = self._refusal(decided, outcome.key)
        left_out = outcome.left_out
        shown = None
        if decided and not refusal:
            if outcome.sentences:
                left_out |= Unknown(sentences=self._repeats.among(sentences_of(decided), outcome.key))
            shown = selected(decided, left_out)
        # A record that a reviewer rejected keeps its place under a limit, or each rejection would bring in another.
        self._counted.append(shown is not None or refusal is BY_REVIEWER)
        spans = self._balancer.add(shown, outcome.key, outcome.tags) if self._balancer else []
        self._wait(outcome, left_out, None if decided is automatic else decided, refusal, spans)

    def counted(self) -> Sequence[bool]:
        """For each record, whether it counts towards a limit."""
        kept = self._balancer.kept() if self._balancer else repeat(())
        return [bool(counts) and (any(keeps) or not keeps) for counts, keeps in zip(self._counted, kept)]

    def results(self) -> Iterator[Selected]:
        """For each record, in the order added."""
        self._spool.seek(0)
        for line, keeps in zip(self._spool, self._balancer.kept() if self._balancer else repeat(())):
            row = from_json(line)
            if isinstance(row, list):
                yield _result(next(self._spool), row[0], keeps, self._holdout)
            else:
                yield Selected(row, line)


def _result(line: str, entry: Json, keeps: Sequence[bool], holdout: Holdout | None) -> Selected:
    automatic = from_json(line)
    held_out = holdout.split(Record.from_json(automatic)) if holdout else None
    if entry["refusal"]:
        rejection = Rejection(*entry["refusal"])
        annotation = annotation_line(automatic, rejection.reason)
        return Selected(automatic, annotation=annotation, rejection=rejection, held_out=held_out)
    unbalanced = [spans for spans, is_kept in zip(entry["spans"], keeps) if not is_kept]
    left_out = Unknown.from_json(entry["left_out"]) | Unknown.from_json({"targets": unbalanced})
    if not left_out and not entry["decided"] and not held_out:
        return Selected(automatic, line)
    decided = Record.from_json(entry["decided"] or automatic)
    balanced = decided.with_unknown(left_out)
    seen = holdout.seen_targets(held_out, balanced) if holdout and held_out else Unknown()
    for_balance = sum(target.spans in left_out.targets for target in decided.targets) if left_out.targets else 0
    repeated = len(decided.targets) - len(balanced.targets) - for_balance
    notes = +Counter({UNBALANCED_NOTE: for_balance, REPEATED_NOTE: repeated, SEEN_NOTE: len(seen.targets)})
    record = selected(decided, left_out | seen)
    if record is None:
        rejection = NOT_HELD_OUT if seen else UNMATCHED if left_out.targets else REPEATED
        annotation = annotation_line(automatic, rejection.reason, left_out | seen)
        return Selected(automatic, annotation=annotation, rejection=rejection, notes=notes, held_out=held_out)
    row = record.to_json()
    return Selected(row, json_line(row), line if row != automatic else "", notes=notes, held_out=held_out)
