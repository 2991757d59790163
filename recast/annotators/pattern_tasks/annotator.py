"""Applying a task's rules to sentences."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from recast.annotation.records import Rejection
from recast.annotation.sentence import ROOT, Word
from recast.annotation.spans import Span, Spans
from recast.annotation.targets import NamedWord, Target
from recast.annotators.pattern_tasks.definition import Rule, Rules, SpanRule, TargetRule
from recast.annotators.pattern_tasks.layers import graphs_of
from recast.annotators.pattern_tasks.spans import token_span, word_runs
from recast.core.errors import InputError
from recast.patterns import Graph, Match, Pattern
from recast.patterns.pattern import feature_of
from recast.patterns.vocabulary import Term, suggestions, survey
from recast.schemas.task_schema import TaskSchema
from recast.tasks.negatives import Negatives
from recast.tasks.task import Annotation, Item

MAX_TARGETS = 100_000  # in one record
NEGATIVE_RULE = "negative"
OTHERWISE_RULE = "otherwise"
_MATCHED = "matched rules"


class _Found(NamedTuple):
    """What gave a target, from which its negatives are made."""

    target: TargetRule
    match: Match
    graph: Graph
    offset: int

    def named_words(self) -> dict[str, NamedWord]:
        """The words of the match, by their names in the pattern."""
        words = ((name, word) for name, word in self.match.items() if isinstance(word, Word) and word.index != ROOT)
        return {name: NamedWord(self.offset + word.span[0], word.lemma) for name, word in words if not word.is_empty}


@dataclass
class _Labels:
    """The targets of one record so far: for each one's spans, the rule behind each label."""

    item: Item
    allows_several: bool
    rules: dict[Spans, dict[str, str]] = field(default_factory=dict)
    found: dict[Spans, _Found] = field(default_factory=dict)
    ambiguous: set[Spans] = field(default_factory=set)
    _noted: set[tuple[Spans, str]] = field(default_factory=set)

    def add(self, spans: Spans, label: str, rule: str, found: _Found) -> None:
        """Give some spans a label, unless an earlier rule gave them another.

        A rule that gives one target two labels cannot choose, and so gives it none.
        """
        earlier = self.rules.get(spans)
        if earlier is None:
            self.rules[spans] = {label: rule}
            self.found[spans] = found
            if len(self.rules) > MAX_TARGETS:
                raise InputError(f"{self.item.example.source}: the rules pass the limit of {MAX_TARGETS:,} targets")
        elif label in earlier or self.allows_several:
            earlier.setdefault(label, rule)
        elif (spans, rule) not in self._noted:
            self._noted.add((spans, rule))
            self._disagree(spans, label, rule)

    def _disagree(self, spans: Spans, label: str, rule: str) -> None:
        ((first_label, first_rule),) = self.rules[spans].items()
        tokens = [token for sentence in self.item.sentences for token in sentence.tokens]
        words = " -> ".join(" ".join(tokens[slice(*span)]) for span in spans)
        example = f"{words!r} as {first_label} and as {label}"
        if first_rule == rule:
            self.ambiguous.add(spans)
            self.item.note(f"targets were left out, because the rule {rule} gives them two labels", example=example)
        else:
            self.item.note(f"targets keep the label of the rule {first_rule}, where {rule} disagrees", example=example)

    def targets(self) -> list[Target]:
        """The targets, without those that their own rule could not decide."""
        targets = []
        for spans, rules in self.rules.items():
            if spans not in self.ambiguous:
                for label, rule in rules.items():
                    targets.append(Target.on(spans, label, rule=rule, named=self.found[spans].named_words()))
        return targets


@dataclass(frozen=True)
class RuleAnnotator:
    """The annotator of a pattern task.

    patterns: one for each of the `definition`'s rules.
    layers: those of recast's own annotators that the rules build on.
    terms: for each rule's name, the relations and features to warn of if they never occur.
    has_open_labels: whether a feature's value is a label even if the schema does not list it.
    """

    schema: TaskSchema
    definition: Rules
    patterns: Sequence[Pattern]
    layers: tuple[str, ...]
    terms: Mapping[str, Sequence[Term]]
    has_open_labels: bool

    def annotate_batch(self, items: list[Item]) -> list[Annotation]:
        """A record for each item in which a rule gives a target."""
        graphs = list(graphs_of(items, self.layers))
        terms = [term for of_rule in self.terms.values() for term in of_rule]
        items[0].seen.update(survey(terms, (graph for sides in graphs for graph in sides)))
        return list(map(self._annotate, items, graphs))

    def advice(self, seen: Mapping[str, set[str]]) -> Iterator[str]:
        """Yield advice on the rules that never matched, and on what they ask for in vain."""
        if not seen:
            return
        for rule in self.definition.rules:
            yield from (f"rule {rule.name}, {advice}" for advice in suggestions(self.terms.get(rule.name, ()), seen))
            if self.terms and rule.name not in seen.get(_MATCHED, ()):
                yield f"the rule {rule.name} matches nothing in these sources; `recast search` tries out a request"

    def _annotate(self, item: Item, graphs: Sequence[Graph]) -> Annotation:
        labels = None
        for graph, (_, offset) in zip(graphs, item.with_offsets()):
            for rule, pattern in zip(self.definition.rules, self.patterns):
                for match in _matches(pattern, graph, rule, item):
                    labels = labels or _Labels(item, self.schema.constraints.multi_label)
                    self._apply(rule, match, graph, offset, labels)
        targets = labels.targets() if labels else []
        if not labels or not targets:
            return Rejection("no-match", "no rule gives a target")
        targets += self._negatives(labels) + self._other_tokens(labels)
        targets.sort(key=lambda target: (target.spans, target.label))
        return item.record(targets, flags=item.parse_flags() if item.parsed else ())

    def _apply(self, rule: Rule, match: Match, graph: Graph, offset: int, labels: _Labels) -> None:
        labels.item.seen.setdefault(_MATCHED, set()).add(rule.name)
        for target in rule.targets:
            label = target.label or feature_of(match, target.feature or "")
            if graph.nodes is not graph.words and _is_on_an_empty_node(target, match):
                labels.item.note(f"matches of the rule {rule.name} give no target, for they lie on an empty node")
            elif label is None:
                labels.item.note(f"matches of the rule {rule.name} give no target, for they have no {target.feature}")
            elif not self.has_open_labels and label not in self.schema.labels:
                what = f"matches of the rule {rule.name} give no target, for their {target.feature} is no label"
                labels.item.note(what, example=label)
            else:
                found = _Found(target, match, graph, offset)
                for spans in product(*(self._spans(span, found, labels.item) for span in target.spans)):
                    if self._is_allowed(spans, labels.item):
                        labels.add(spans, label, rule.name, found)

    def _spans(self, rule: SpanRule, found: _Found, item: Item | None = None) -> list[Span]:
        """The spans that one end of a target has in a match.

        Where the schema allows only one token, a phrase gives a span for each. An edge's span cannot be in pieces.
        """
        word = found.match[rule.word] if rule.word else None
        if word and word.index != ROOT and not word.stands_on:  # The usual case, which is worth a shortcut.
            return [(found.offset + word.index, found.offset + word.index + 1)]
        runs = word_runs(rule, found.match, found.graph.words)
        spans = [token_span(run, found.offset) for run in runs]
        if self.schema.constraints.max_width == 1:
            return [(token, token + 1) for span in spans for token in range(*span)]
        if self.schema.kind == "vertex" or len(spans) <= 1:
            return spans
        if item:
            item.note("subtrees in several pieces were cut down to the piece that holds their head")
        return [span for span, run in zip(spans, runs) if found.match[rule.names[0]] in run]

    def _is_allowed(self, spans: Spans, item: Item | None = None) -> bool:
        limits = self.schema.constraints
        fits = all(limits.min_width <= end - start <= (limits.max_width or end) for start, end in spans)
        if fits and (limits.self_edges or len(set(spans)) == len(spans)):
            return True
        if item:
            item.note("targets were left out, because the schema allows no such span")
        return False

    def _negatives(self, labels: _Labels) -> list[Target]:
        """Every edge that could be a negative. The build then keeps as many as there are positives like them."""
        wanted = self.definition.negatives
        if not wanted:
            return []
        kept_end = 0 if wanted.keep == "span1" else 1
        free_end = 1 - kept_end
        negatives = Negatives([*labels.rules, *(spans[::-1] for spans in labels.rules)])
        targets = []
        for spans, found in labels.found.items():
            kept = spans[kept_end]
            taken = [kept, *(other[free_end] for other in labels.rules if other[kept_end] == kept)]
            others = [span for span in self._other_ends(found, free_end) if not _overlaps(span, taken)]
            pairs = [(kept, other) if kept_end == 0 else (other, kept) for other in others]
            # A negative has the match's other words, so that it is balanced and held out with its positive.
            named = found.named_words()
            named.pop(found.target.spans[free_end].names[-1], None)
            for first, second in negatives.all(filter(self._is_allowed, pairs)):
                targets.append(Target(first, wanted.label, second, rule=NEGATIVE_RULE, named=named))
        return targets

    def _other_ends(self, found: _Found, end: int) -> Iterator[Span]:
        """The spans that this end of a target would have, if its word were any other."""
        rule = found.target.spans[end]
        for word in found.graph.words:
            if not word.is_punctuation:
                yield from self._spans(rule, found._replace(match=found.match | {rule.names[-1]: word}))

    def _other_tokens(self, labels: _Labels) -> list[Target]:
        if not self.definition.otherwise:
            return []
        covered = {token for (span,) in labels.rules for token in range(*span)}
        free = (token for token in range(sum(map(len, labels.item.sentences))) if token not in covered)
        return [Target((token, token + 1), self.definition.otherwise, rule=OTHERWISE_RULE) for token in free]


def _matches(pattern: Pattern, graph: Graph, rule: Rule, item: Item) -> list[Match]:
    try:
        return pattern.matches(graph)
    except InputError as error:
        raise InputError(f"{item.example.source}: rule {rule.name}: {error}".removeprefix(": ")) from error


def _is_on_an_empty_node(target: TargetRule, match: Match) -> bool:
    return any(match[name].is_empty for span in target.spans for name in span.names)


def _overlaps(span: Span, others: Sequence[Span]) -> bool:
    start, end = span
    return any(start < other_end and other_start < end for other_start, other_end in others)
