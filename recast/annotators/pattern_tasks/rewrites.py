"""The `pairs` of a task's rules: what a file may say of them, and how they are made."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import ConfigDict, model_validator

from recast.annotation.records import Rejection
from recast.annotation.sentence import ROOT, Word
from recast.annotation.targets import Target
from recast.annotators.pattern_tasks.layers import EDGE_LAYERS, asked_features, graphs_of, used_layers
from recast.core.config import StrictModel
from recast.core.errors import InputError, unknown_name
from recast.patterns import Match, Pattern
from recast.patterns.pattern import feature_of
from recast.rewriting.draft import Draft
from recast.rewriting.pairs import Pair
from recast.rewriting.phrases import EXTENTS
from recast.rewriting.templates import names_in, read_slot, template_names
from recast.storage.text_files import read_lines
from recast.tasks.rewriting import OWN_KEYS, Rewriting
from recast.tasks.task import Item

if TYPE_CHECKING:
    from recast.annotators.pattern_tasks.definition import Rules


class Edit(StrictModel):
    """What to do to one word or phrase of a match. Any key with a capital is a feature to give the word."""

    model_config = ConfigDict(extra="allow")

    lemma: str | None = None
    text: str | None = None
    negate: bool = False
    before: str | None = None
    after: str | None = None
    swap: str | None = None
    delete: bool = False

    @model_validator(mode="after")
    def _has_known_keys(self) -> Self:
        for name in self.features:
            if not name[0].isupper():
                raise ValueError(
                    str(unknown_name("edit", name, [*type(self).model_fields, "or a feature such as Number"]))
                )
        if any(isinstance(value, str) and not value.strip() for _, value in self):
            raise ValueError("a text is empty; to take a word out, say delete = true")
        return self

    @property
    def features(self) -> dict[str, str]:
        """As in {"Number": "Plur"}."""
        return {name: str(value) for name, value in (self.model_extra or {}).items()}


class PairRule(StrictModel):
    """What to make of each match of a rule. The manual's page on pairs describes each key."""

    name: str = ""
    match: str = ""
    edit: dict[str, Edit] = {}
    bad: str | None = None
    hypothesis: str | None = None
    label: Literal["entailment", "contradiction", "neutral", "not-entailed"] | None = None
    direction: str | None = None
    keys: dict[str, str] = {}

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if not (self.edit or self.bad or self.hypothesis):
            raise ValueError("a pair needs an edit, or a template as its hypothesis or its bad sentence")
        if (self.hypothesis and not self.label) or (self.bad and (self.label or self.edit)):
            raise ValueError("an NLI pair has a label, and a minimal pair has none, but either an edit or `bad`")
        for key in self.keys.keys() & {*OWN_KEYS, "edit", "rewrite"}:
            raise ValueError(f"a pair's line has a key {key!r} already")
        return self

    def uses_of_words(self) -> Iterator[tuple[str, Any]]:
        """Each of its texts that names words of the pattern, with a function that lists those names."""
        for template in filter(None, (self.bad, self.hypothesis)):
            yield template, template_names
        for place, edit in self.edit.items():
            for text in filter(None, (place, edit.swap)):
                yield text, lambda slot: [read_slot(slot).name]
            for value in edit.features.values():
                yield value, lambda reference: names_in({"": reference})
        for value in self.keys.values():
            yield value, lambda reference: names_in({"": reference})


class MistakeIn(InputError):
    """A mistake in some text of the rule with this number, which counts from 0."""

    def __init__(self, message: str, text: str = "", rule: int = 0) -> None:
        super().__init__(message)
        self._text = text
        self._rule = rule

    def line_in(self, file: Path) -> str:
        """As in ":12", or nothing if the file spells the text in another way."""
        lines = list(read_lines(file, "utf-8-sig"))
        starts = [number for number, line in enumerate(lines) if "".join(line.split()).startswith("[[rules]]")]
        start = starts[self._rule] if self._rule < len(starts) else 0
        # Keys and values stand whole between marks, and the rule's request may hold the same letters.
        whole = re.compile(rf"""(["']){re.escape(self._text)}\1|edit\b.*\b{re.escape(self._text)}\s*[=.]""")
        found = (number for number, line in enumerate(lines[start:], start + 1) if whole.search(line))
        return next((f":{number}" for number in found), "")


@dataclass(frozen=True)
class RuleRewrite:
    """One of a rule's pairs, with the request that finds its matches."""

    rule: str
    pair: PairRule
    pattern: Pattern

    def _edited(self, draft: Draft, words: Mapping[str, Word]) -> Draft:
        def extent(text: str) -> list[Word]:
            slot = read_slot(text)
            return EXTENTS[slot.extent](words[slot.name])

        for place, edit in self.pair.edit.items():
            word = words[read_slot(place).name]
            if edit.lemma or edit.features:
                draft = draft.inflect(word, edit.lemma, **draft.features_from(edit.features, words))
            draft = draft.respell(word, edit.text) if edit.text else draft
            draft = draft.negate(word) if edit.negate else draft
            draft = draft.insert(edit.before, before=extent(place)) if edit.before else draft
            draft = draft.insert(edit.after, after=extent(place)) if edit.after else draft
            draft = draft.swap(extent(place), extent(edit.swap)) if edit.swap else draft
            draft = draft.delete(extent(place)) if edit.delete else draft
        return draft

    def of_match(self, draft: Draft, match: Match, target: Target) -> Pair | Rejection:
        """The pair of one match."""
        pair = self.pair
        named = {name: word for name, word in match.items() if isinstance(word, Word)}
        if any(word.index == ROOT or word.is_empty for word in named.values()):
            return Rejection("the match has a word that is not in the text")
        words = {name: draft.sentence[word.index] for name, word in named.items()}
        keys = {
            name: (feature_of(match, value) or "none") if "." in value else value for name, value in pair.keys.items()
        }
        keys = {"rewrite": pair.name or self.rule, **({"edit": pair.direction} if pair.direction else {}), **keys}
        edited = self._edited(draft, words)
        if not pair.label:
            return Pair.minimal(draft, draft.fill(pair.bad, **words) if pair.bad else edited, target, **keys)
        if pair.hypothesis:
            return Pair.nli(edited, draft.fill(pair.hypothesis, **words), pair.label, target, **keys)
        return Pair.nli(draft, edited, pair.label, target, **keys)


def _is_from(target: Target, match: Match, offset: int) -> bool:
    """Whether a match has the words on which a target stands."""
    spans = [range(*span) for span in target.spans]
    on_target = {name: word.token for name, word in target.named.items() if any(word.token in span for span in spans)}
    return all(offset + match[name].span[0] == token for name, token in on_target.items())


def rewrite(
    rewrites: Sequence[RuleRewrite], layers: Sequence[str], item: Item, draft: Draft, targets: list[Target]
) -> Iterator[Pair | Rejection]:
    """The pairs of the matches that gave a target. `layers` are those that the rules build on."""
    (graphs,) = graphs_of([item], layers)
    offset = draft.source.offset
    graph = graphs[bool(offset)]
    for one in rewrites:
        own = [target for target in targets if target.rule == one.rule]
        for match in one.pattern.matches(graph) if own else ():
            if target := next((target for target in own if _is_from(target, match, offset)), None):
                yield one.of_match(draft, match, target)


def _rule_rewrite(definition: "Rules", number: int, pair: PairRule) -> RuleRewrite:
    """Its request is the rule's, with the task's conditions and then its own. It may name only that request's words."""
    rule = definition.rules[number]
    request = "\n".join([rule.match, definition.pair_conditions, pair.match])
    try:
        pattern = Pattern(request, lists=definition.lists, layers=EDGE_LAYERS)
    except InputError as error:
        raise MistakeIn(f"rule {rule.name}, in the conditions of a pair, {error}", pair.match, number) from error
    for text, names_of in pair.uses_of_words():
        try:
            for name in names_of(text):
                if name not in pattern.word_names:
                    raise unknown_name("word", name, pattern.word_names)
        except InputError as error:
            raise MistakeIn(f"rule {rule.name}, in {text!r}: {error}", text, number) from error
    return RuleRewrite(rule.name, pair, pattern)


def rewriting_of(definition: "Rules") -> Rewriting | None:
    """The ability of a task whose rules have pairs. A mistake in one raises InputError."""
    rewrites = []
    for number, rule in enumerate(definition.rules):
        rewrites += [_rule_rewrite(definition, number, pair) for pair in rule.pairs]
    if len({one.pair.label is None for one in rewrites}) > 1:
        raise InputError("some pairs have a label and some have none; give NLI pairs and minimal pairs a task each")
    patterns = [one.pattern for one in rewrites]
    layers = used_layers(patterns, asked_features(patterns))
    return Rewriting(partial(rewrite, rewrites, layers)) if rewrites else None
