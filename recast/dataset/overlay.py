"""Laying a decision over a record whose tokens and labels may have changed since, and lifting it off again."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from recast.annotation.records import END_SPANS, WAITING, Record
from recast.annotation.spans import Span
from recast.annotation.targets import ATTRIBUTES, PARTS, Labelled, Target
from recast.core.findings import ERRORS
from recast.core.json_rows import Json
from recast.dataset.decisions import DETAIL_KEYS, PHRASE_KEY, REVIEWER_RULE, Decision, Mark, added_tokens
from recast.schemas.rules import record_problems
from recast.schemas.task_schema import TaskSchema

# Keys of a record's info. A record has the first once a reviewer has accepted it, and the second until then.
REVIEWED = "reviewed"
EDITED = "edited"


class Unfit(Exception):
    """The decision cannot be laid over this record; the message says why."""


class Placer:
    """Finds where the marks of a decision stand among the present tokens of its record."""

    def __init__(self, record: Record, decision: Decision, schema: TaskSchema) -> None:
        self.added = added_tokens(record)
        self._decision = decision
        self._by_token = schema.constraints.every_token and schema.constraints.max_width == 1
        if record.text.replace(" ", "") == decision.text.replace(" ", ""):
            # The same words were added again, so the marks on them can be placed like any others.
            self.added = range(0)
            self._decision = decision.model_copy(update={"added": None})
        self._token_of = [
            index for index, token in enumerate(record.tokens) if index not in self.added for _letter in token
        ]

    def loses_a_change(self) -> bool:
        """Did the reviewer change the labels of added words that are no longer there?"""
        changed = self._decision.marks ^ self._decision.automatic
        return len(self._decision.in_source(changed)) < len(changed)

    def place(self, marks: Iterable[Mark]) -> set[Labelled]:
        """The marks as spans of tokens. Raises Unfit."""
        in_letters = self._decision.in_source(marks)
        if not self._by_token:
            return {(tuple(map(self._whole_tokens, mark.spans)), mark.label) for mark in in_letters}
        # Each token takes the labels of the letters that it covers; the schema then refuses a token with two.
        return {
            (((token, token + 1),), mark.label)
            for mark in in_letters
            for token in self._token_of[slice(*mark.spans[0])]
        }

    def place_phrase(self, phrase: Span) -> Span | None:
        """A stretch of characters as a span of tokens, or None if it no longer is one."""
        with suppress(Unfit):
            for mark in self._decision.in_source([Mark(spans=(phrase,), label="")]):
                return self._whole_tokens(mark.spans[0])
        return None

    def _whole_tokens(self, letters: Span) -> Span:
        start, end = letters
        token_of = self._token_of
        if not 0 <= start < end <= len(token_of):
            raise Unfit("a span lies outside the text")
        starts_inside = start > 0 and token_of[start - 1] == token_of[start]
        ends_inside = end < len(token_of) and token_of[end - 1] == token_of[end]
        if starts_inside or ends_inside:
            raise Unfit("a span's end now falls inside a token")
        return token_of[start], token_of[end - 1] + 1


def labelled_spans(record: Record) -> set[Labelled]:
    """The record's targets without their info."""
    return {(target.spans, target.label) for target in record.targets}


def _reviewers_info(record: Record, decision: Decision, placer: Placer) -> dict[Labelled, Json]:
    """The info of each target as the reviewer left it."""
    found: dict[Labelled, Json] = {}
    for detail in decision.details:
        # A number, or a list of them, may count tokens, so it holds only while the tokens are the same.
        info = {
            key: value
            for key, value in detail.info.items()
            if isinstance(value, str) or key == ATTRIBUTES or record.text == decision.text
        }
        phrase = placer.place_phrase(detail.phrase) if detail.phrase else None
        if phrase:
            info[PHRASE_KEY] = list(phrase)
        found |= dict.fromkeys(placer.place([detail.mark]), info)
    return found


def _decided_targets(automatic: Record, decision: Decision, schema: TaskSchema) -> list[Target]:
    """The reviewer's targets. One on which the annotator agrees is the annotator's own, with its rule."""
    placer = Placer(automatic, decision, schema)
    if placer.loses_a_change():
        raise Unfit("it changed the labels of added words that are no longer there")
    reviewers_info = _reviewers_info(automatic, decision, placer)
    by_label = {(target.spans, target.label): target for target in automatic.targets}
    by_spans = {target.spans: target for target in automatic.targets}
    targets = [target for target in automatic.targets if target.span1[0] in placer.added]
    for spans, label in placer.place(decision.marks):
        info = reviewers_info.get((spans, label))
        if info is None:  # A decision of version 1 has no details.
            info = by_spans[spans].details if spans in by_spans else {}
        agreeing = by_label.get((spans, label))
        if agreeing and _says_the_same(Target.on(spans, label, info), agreeing):
            targets.append(agreeing)
        else:
            kept = {key: value for key, value in info.items() if value or key not in DETAIL_KEYS}
            targets.append(Target.on(spans, label, {"rule": REVIEWER_RULE} | kept))
    return _in_order(targets)


def _says_the_same(decided: Target, automatic: Target) -> bool:
    """Whether the phrase, the attributes and the parts that a reviewer's target states are the annotator's."""
    stated = (key for key in DETAIL_KEYS if key in decided.info)
    same_details = all((decided.info[key] or None) == (automatic.info.get(key) or None) for key in stated)
    return same_details and decided.phrase in (None, automatic.phrase)


def _refuse_counts_of_other_tokens(automatic: Record, decision: Decision) -> None:
    """Parts and the labelled spans of an edge record count tokens, and cannot be placed among others."""
    has_parts = any(detail.info.get(key) for detail in decision.details for key in PARTS)
    if automatic.text != decision.text and (has_parts or END_SPANS in (decision.info or {})):
        raise Unfit("it has spans in parts, or changed the labelled spans, and the tokens are no longer the same")


def _in_order(targets: Iterable[Target]) -> list[Target]:
    return sorted(targets, key=lambda target: (target.spans, target.label))


def _is_reviewers(target: Target) -> bool:
    return target.info.get("rule") == REVIEWER_RULE


def lay_over(automatic: Record, decision: Decision, schema: TaskSchema, *, accepted: bool) -> Record:
    """The annotator's record with the reviewer's targets, and a stamp from which `lift_off` can restore it.

    Raises Unfit.
    """
    _refuse_counts_of_other_tokens(automatic, decision)
    targets = _decided_targets(automatic, decision, schema)
    kept = {id(target) for target in targets if not _is_reviewers(target)}
    stamp: Json = {
        "decision": decision.id,
        "reviewer": decision.reviewer,
        "action": decision.action,
        "replaced": [target.to_json() for target in automatic.targets if id(target) not in kept],
    }
    info = _unstamped(automatic) | (decision.info or {}) | {REVIEWED if accepted else EDITED: stamp}
    if accepted and info.get(WAITING):
        del info[WAITING]
        stamp[WAITING] = True
    corrected = replace(automatic, targets=targets, info=info)
    for code, message in record_problems(corrected.to_json(), schema):
        if code in ERRORS:
            cure = "; if it was renamed, say so under `renamed` in the schema" if code == "label-unknown" else ""
            raise Unfit(f"with the present tokens and schema, {message}{cure}")
    return corrected


def stamp_of(record: Record) -> Json:
    """What `lay_over` noted on a record. It is empty if no decision lies over it."""
    return record.info.get(REVIEWED) or record.info.get(EDITED) or {}


def restamped(record: Record, *, accepted: bool) -> Record:
    """The record with its stamp under the right key. Earlier releases marked a mere edit as reviewed."""
    key = REVIEWED if accepted else EDITED
    return record if key in record.info else replace(record, info=_unstamped(record) | {key: stamp_of(record)})


def _unstamped(record: Record) -> Json:
    return {key: value for key, value in record.info.items() if key not in (REVIEWED, EDITED)}


def lift_off(corrected: Record, decision: Decision, schema: TaskSchema) -> Record:
    """The record as its annotator made it, before `decision` was laid over it."""
    agreed = [target for target in corrected.targets if not _is_reviewers(target)]
    stamp = stamp_of(corrected)
    if "replaced" in stamp:
        replaced = [Target.from_json(row) for row in stamp["replaced"]]
    else:
        # An earlier release did not keep them. The best guess is the labels that the reviewer saw and changed.
        settled = {target.spans for target in agreed}
        changed = Placer(corrected, decision, schema).place(decision.automatic - decision.marks)
        replaced = [Target.on(spans, label) for spans, label in changed if spans not in settled]
    info = _unstamped(corrected) | (decision.automatic_info or {})
    if END_SPANS in info and info[END_SPANS] is None:
        del info[END_SPANS]
    if stamp.get(WAITING):
        info[WAITING] = True
    return replace(corrected, targets=_in_order(agreed + replaced), info=info)
