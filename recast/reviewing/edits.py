"""The edits that a reviewer can make to a record."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Literal

from recast.annotation.records import Record
from recast.annotation.spans import Span, Spans, contains
from recast.annotation.targets import Target
from recast.core.config import StrictModel
from recast.core.errors import DataError
from recast.core.findings import ERRORS
from recast.core.json_rows import Json
from recast.schemas.marks import with_fitting_attributes
from recast.schemas.rules import in_words, record_problems
from recast.schemas.task_schema import TaskSchema


class Refused(DataError):
    """A request that changes nothing. `code` says why, for the page, and the message says it for people."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class Edit(StrictModel):
    """One change to the target on `spans`.

    label: gives it `label`, adding the target if it is new. With `alone`, the task adds no edit of its own.
    toggle: gives it `label` beside its others, or takes that one away.
    remove: deletes it.
    move: takes it to the spans `to`.
    phrase: makes the span `to` the whole phrase that its last span heads.
    attribute: sets its `attribute` to `value`, or with an empty value takes that attribute away.
    """

    kind: Literal["label", "toggle", "remove", "move", "phrase", "attribute"]
    spans: tuple[Span] | tuple[Span, Span]
    label: str = ""
    to: tuple[Span] | tuple[Span, Span] | None = None
    alone: bool = False
    attribute: str = ""
    value: str = ""


class _Targets:
    """The targets of a record while they are being edited, by their spans."""

    def __init__(self, record: Record, schema: TaskSchema) -> None:
        self._schema = schema
        self._at: dict[Spans, list[Target]] = {}
        for target in record.targets:
            self._at.setdefault(target.spans, []).append(target)

    def listed(self) -> list[Target]:
        """All the targets."""
        return [target for targets in self._at.values() for target in targets]

    def _inverse(self, label: str) -> str | None:
        return self._schema.labels[label].inverse if label in self._schema.labels else None

    def _take(self, spans: Spans) -> list[Target]:
        taken = self._at.pop(spans, [])
        if any(self._inverse(target.label) for target in taken):
            self._at.pop(spans[::-1], None)
        return taken

    def _put(self, target: Target) -> None:
        spans = target.spans
        self._at.setdefault(spans, []).append(with_fitting_attributes(target, self._schema))
        inverse = self._inverse(target.label)
        if inverse and spans != spans[::-1]:
            self._at[spans[::-1]] = [with_fitting_attributes(Target.on(spans[::-1], inverse), self._schema)]

    def _unlabelled(self, spans: Spans) -> Target:
        """What a target on these spans says besides its label, or would say if it were new."""
        info: Json = {}
        for sibling in self.listed():
            if sibling.span2 and sibling.span1 == spans[0]:
                info |= sibling.details_of_first_span
        if spans in self._at:
            return Target.on(spans, "", info | self._at[spans][0].details)
        has_phrases = any(target.phrase for target in self.listed())
        return Target.on(spans, "", info, phrase=spans[-1] if has_phrases else None)

    def _moved(self, spans: Spans, to: Spans) -> Target:
        """What the target on `spans` says besides its label, once it stands on `to`."""
        before = self._at[spans][0]
        after = self._unlabelled(to)
        if to[0] == spans[0] or len(spans) == 1:
            keeps_phrase = before.phrase and contains(before.phrase, to[-1])
            kept = before if keeps_phrase else before.but(phrase=None)
            after = Target.on(to, "", after.info | kept.details)
        # A span keeps its parts only if it stays as it is.
        parts_at = dict(zip(spans, before.parts))
        parts = [parts_at.get(span, (span,)) for span in to]
        return after.but(attributes=before.attributes or after.attributes or None, parts=parts)

    def _set_attribute(self, spans: Spans, name: str, value: str) -> None:
        bearers = [one for one in self._at[spans] if name in self._schema.attributes_for(one.label)]
        if not bearers:
            raise Refused("attribute-unknown", f"this target cannot have the attribute {name!r}")
        for target in bearers:
            others = {key: given for key, given in target.attributes.items() if key != name}
            attributes = others | {name: value} if value else others
            changed = Target.on(spans, target.label, target.details, attributes=attributes)
            self._at[spans] = [changed if one is target else one for one in self._at[spans]]

    def apply(self, edit: Edit, spans: Spans) -> None:
        """Make one edit, to the target on `spans`."""
        if edit.kind not in ("label", "toggle") and spans not in self._at:
            raise Refused("no-target", "there is no target on these words")
        if edit.kind == "attribute":
            self._set_attribute(spans, edit.attribute, edit.value)
            return
        to = edit.to or spans
        unlabelled = self._moved(spans, to) if edit.kind == "move" else self._unlabelled(spans)
        labels = [target.label for target in self._take(spans)]
        if edit.kind == "label":
            labels = [edit.label]
        elif edit.kind == "toggle":
            labels = sorted(set(labels) ^ {edit.label})
        elif edit.kind == "remove":
            labels = []
        elif edit.kind == "phrase":
            if not contains(to[0], spans[-1]):
                raise Refused("phrase", "a phrase must hold the word that its arc points to")
            unlabelled = unlabelled.but(phrase=to[0])
        for label in labels:
            self._put(replace(unlabelled, label=label))


def is_by_token(record: Record, schema: TaskSchema) -> bool:
    """Does each word carry its own label, so that a label for several words goes to each of them?"""
    if schema.kind != "vertex":
        return False
    one_word_each = all(target.span1[1] - target.span1[0] == 1 for target in record.targets)
    return schema.constraints.max_width == 1 or (schema.constraints.every_token and one_word_each)


def _in_words(message: str, record: Record) -> str:
    """A validator's message, with words in place of token numbers."""
    message = in_words(message, record.tokens)
    message = re.sub(
        r"^\d+ token\(s\) have no label, the first \d+ \((.*)\)",
        r"every word needs a label, so relabel \1 instead",
        message,
    )
    return message.replace("token", "word").replace("the schema", "this task")


def edited(
    record: Record,
    edits: Sequence[Edit],
    schema: TaskSchema,
    follow: Callable[[Record, Record], Record] | None = None,
) -> Record:
    """The record after some edits. Raises Refused, with the reason, if the result is not valid.

    Args:
        record: as it stands.
        edits: in their order. An edge's inverse follows it.
        schema: the rules that the result must obey.
        follow: the task's way to add what follows from a change.
    """
    by_token = is_by_token(record, schema)
    for edit in edits:
        if not all(0 <= start < end <= len(record.tokens) for start, end in (*edit.spans, *(edit.to or ()))):
            raise Refused("span-range", "the span is empty or lies outside the text")
        targets = _Targets(record, schema)
        if by_token and edit.kind != "move":
            for index in range(*edit.spans[0]):
                targets.apply(edit, ((index, index + 1),))
        else:
            targets.apply(edit, edit.spans)
        after = replace(record, targets=targets.listed())
        record = follow(record, after) if follow and not edit.alone else after
    for code, message in record_problems(record.to_json(), schema):
        if code in ERRORS:
            raise Refused("label-requires" if code == "label-too-few" else code, _in_words(message, record))
    return record
