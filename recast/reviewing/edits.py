"""The edits that a reviewer can make to a record."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from recast.annotation.records import Record
from recast.annotation.spans import Span, Spans, contains, overlap
from recast.annotation.targets import Target
from recast.core.config import StrictModel
from recast.core.errors import DataError
from recast.core.findings import ERRORS
from recast.core.json_rows import Json
from recast.decisions.decision import TargetRow
from recast.reviewing.chains import are_linked, as_stored, mentions_of, relinked
from recast.schemas.marks import with_fitting_attributes
from recast.schemas.rules import in_words, record_problems
from recast.schemas.task_schema import TaskSchema
from recast.tasks.abilities import Revising


class Refused(DataError):
    """A request that changes nothing. `code` says why, for the page, and the message says it for people."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class Edit(StrictModel):
    """One change to the target on `spans`.

    label: gives it `label`, adding the target if it is new. With `alone`, no other target changes with it.
    toggle: gives it `label` beside its others, or takes that one away.
    remove: deletes it.
    move: takes it to the spans `to`.
    phrase: makes the span `to` the whole phrase that its last span heads.
    attribute: sets its `attribute` to `value`, or with an empty value takes that attribute away.
    put: puts `targets`, with all their details, in its place.
    variant: chooses the task's variant of it that has the name `value`.

    In a task of chains, an edit of one span is an edit of that mention, and so of all its edges.
    """

    kind: Literal["label", "toggle", "remove", "move", "phrase", "attribute", "put", "variant"]
    spans: tuple[Span] | tuple[Span, Span]
    label: str = ""
    to: tuple[Span] | tuple[Span, Span] | None = None
    alone: bool = False
    attribute: str = ""
    value: str = ""
    targets: tuple[TargetRow, ...] = ()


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

    def _make_room(self, spans: Spans) -> None:
        """Where a span may start only one edge, as a word has one head, a new edge takes the place of the old.

        If the new head was the word's own dependent, the two change places, so the tree stays whole.
        """
        if self._schema.constraints.max_leaving != 1:
            return
        old_edges = [edge for place in list(self._at) if place[0] == spans[0] for edge in self._take(place)]
        if self._schema.constraints.acyclic and self._take(spans[::-1]):
            for edge in old_edges:
                self._put(Target(spans[1], edge.label, edge.span2))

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

    def _apply_to_mention(self, edit: Edit, mention: Span, to: Span) -> None:
        targets = self.listed()
        if mention not in mentions_of(targets):
            raise Refused("no-target", "these words are no mention")
        if to != mention and to in mentions_of(targets):
            raise Refused("occupied", "those words are another mention already")
        for spans in [spans for spans in self._at if mention in spans]:
            if edit.kind == "move":
                self._apply(edit, spans, tuple(to if span == mention else span for span in spans))
            else:
                self._apply(edit, spans)

    def _apply_to_chains(self, edit: Edit, linking: str) -> None:
        """A link takes its first mention into the chain of its second. Any other label takes it out of that."""
        targets = self.listed()
        if len(edit.spans) == 1:
            if edit.label == linking:
                raise Refused("span-arity", "a link needs two mentions; drag this one to the other")
            self._apply_to_mention(edit, edit.spans[0], (edit.to or edit.spans)[0])
            return
        moved = [(old, new) for old, new in zip(edit.spans, edit.to or ()) if old != new]
        if edit.kind == "move" and len(moved) == 1 and overlap(*moved[0]):
            self._apply_to_mention(edit, *moved[0])
            return
        mention, other = edit.spans
        apart = next((label for label in self._schema.labels if label != linking), None)
        joins = edit.label == linking
        if edit.kind == "label" and apart and not edit.alone and (joins or are_linked(targets, edit.spans, linking)):
            for pair, label in relinked(targets, mention, other if joins else None, linking, apart).items():
                self._apply(edit.model_copy(update={"label": label}), pair)
        self._apply(edit, as_stored(targets, edit.spans), edit.to and as_stored(targets, edit.to))

    def _words_in(self, stretch: Span) -> list[Span]:
        """A word is a token, unless the record has it as several, as a treebank has "3 500"."""
        known = [spans[0] for spans in self._at if overlap(spans[0], stretch)]
        tokens = [(index, index + 1) for index in range(*stretch)]
        return known + [token for token in tokens if not any(contains(word, token) for word in known)]

    def apply(self, edit: Edit, *, by_token: bool) -> None:
        """Make one edit. With `by_token`, an edit of several words is made to each of them."""
        if self._schema.constraints.chains:
            self._apply_to_chains(edit, self._schema.constraints.chains)
        elif by_token and edit.kind not in ("move", "put"):
            words = self._words_in(edit.spans[0])
            labelled = [word for word in words if (word,) in self._at]
            for word in labelled if labelled and edit.kind == "remove" else words:
                self._apply(edit, (word,))
        else:
            self._apply(edit, edit.spans, edit.to)

    def _apply(self, edit: Edit, spans: Spans, to: Spans | None = None) -> None:
        if edit.kind not in ("label", "toggle", "put") and spans not in self._at:
            raise Refused("no-target", "there is no target on these words")
        if edit.kind == "attribute":
            self._set_attribute(spans, edit.attribute, edit.value)
            return
        is_given = edit.kind == "put"
        successors = list(map(Target.from_json, edit.targets)) if is_given else self._changed(edit, spans, to or spans)
        if successors and len(spans) > 1:
            self._make_room(successors[0].spans)
        self._take(spans)
        for target in successors:
            self._put(target)

    def _changed(self, edit: Edit, spans: Spans, to: Spans) -> list[Target]:
        """What an edit makes of the targets on `spans`."""
        if edit.kind == "move" and to in self._at and to not in (spans, spans[::-1]):
            raise Refused(
                "occupied", f"those words are labelled {self._at[to][0].label} already; remove one of the two"
            )
        unlabelled = self._moved(spans, to) if edit.kind == "move" else self._unlabelled(spans)
        labels = [target.label for target in self._at.get(spans, ())]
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
        return [replace(unlabelled, label=label) for label in labels]


def is_by_token(record: Record, schema: TaskSchema) -> bool:
    """Does each word carry its own label, so that a label for several words goes to each of them?"""
    if schema.kind != "vertex":
        return False
    one_word_each = all(target.span1[1] - target.span1[0] == 1 for target in record.targets)
    rules = schema.constraints
    return rules.by_word or rules.max_width == 1 or (rules.every_token and one_word_each)


def _in_words(message: str, record: Record) -> str:
    """A validator's message, with words in place of token numbers."""
    message = in_words(message, record.tokens)
    message = re.sub(
        r"^\d+ token\(s\) have no label, the first \d+ \((.*)\)",
        r"every word needs a label, so relabel \1 instead",
        message,
    )
    return message.replace("token", "word").replace("the schema", "this task")


def _with_variant(record: Record, edit: Edit, revising: Revising | None) -> Record:
    variants = revising.variants(record, edit.spans) if revising and revising.variants else {}
    if edit.value not in variants:
        raise Refused("no-target", "this target has no such variant")
    return record.with_info(variants[edit.value])


def edited(record: Record, edits: Sequence[Edit], schema: TaskSchema, revising: Revising | None = None) -> Record:
    """The record after some edits. Raises Refused, with the reason, if the result is not valid.

    Args:
        record: as it stands.
        edits: in their order. An edge's inverse follows it.
        schema: the rules that the result must obey.
        revising: the task's way to add what follows from a change.
    """
    by_token = is_by_token(record, schema)
    for edit in edits:
        if not all(0 <= start < end <= len(record.tokens) for start, end in (*edit.spans, *(edit.to or ()))):
            raise Refused("span-range", "the span is empty or lies outside the text")
        if edit.kind == "variant":
            record = _with_variant(record, edit, revising)
            continue
        targets = _Targets(record, schema)
        targets.apply(edit, by_token=by_token)
        after = replace(record, targets=targets.listed())
        record = revising.follow(record, after) if revising and revising.follow and not edit.alone else after
    for code, message in record_problems(record.to_json(), schema):
        if code in ERRORS:
            raise Refused("label-requires" if code == "label-too-few" else code, _in_words(message, record))
    return record
