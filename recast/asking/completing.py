"""From the targets that a model listed to a whole record: all that follows from them, and the schema's check."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import combinations

from recast.annotation.records import END_SPANS, SILENT, UNKNOWN, WAITING, Record
from recast.annotation.sentence import Word
from recast.annotation.spans import Span, Spans, overlap
from recast.annotation.targets import Target, in_order
from recast.asking.answers import Faulty
from recast.asking.question import Question
from recast.core.errors import DataError
from recast.core.findings import ERRORS
from recast.parsing.given_roles import phrase_head
from recast.parsing.token_parser import TokenParser
from recast.schemas.rules import in_words, record_problems
from recast.tasks.abilities import NegativeEdges
from recast.tasks.task import Task

_BROKE_SCHEMA = "the answer broke the schema"


def _each_once(targets: Iterable[Target]) -> list[Target]:
    return list({(target.parts, target.label): target for target in targets}.values())


def _on_each_word(target: Target) -> Iterator[Target]:
    """The target once for each word of its last span."""
    for start, end in target.parts[-1]:
        for token in range(start, end):
            yield Target.on([*target.spans[:-1], (token, token + 1)], target.label, target.info, parts=None)


def _closure(edges: list[Target]) -> list[Target]:
    """An edge from each span to each earlier one that a path of edges with one label leads to."""
    chains: dict[tuple[Span, str], set[Span]] = {}
    for edge in edges:
        chain = set(edge.spans).union(*(chains.get((span, edge.label), ()) for span in edge.spans))
        chains.update({(span, edge.label): chain for span in chain})
    distinct = {(frozenset(chain), label) for (_, label), chain in chains.items()}
    pairs = ((pair, label) for chain, label in distinct for pair in combinations(sorted(chain), 2))
    return [Target(later, label, earlier) for (earlier, later), label in pairs]


class Completion:
    """One answer about one record, on its way to being a record.

    Args:
        question: what was asked.
        automatic: the record as its annotator made it.
        task: has rules of its own, if it is at hand.
        parser: is used only for a head, or a negative, that the annotator has not found already.
    """

    def __init__(self, question: Question, automatic: Record, task: Task | None, parser: TokenParser) -> None:
        self._question = question
        self._schema = question.schema
        self._automatic = automatic
        self._task = task
        self._parser = parser
        self._places = {target.spans for target in automatic.targets}

    @cached_property
    def _words(self) -> list[Word]:
        texts = list(map(" ".join, self._automatic.sides))
        trees = self._parser.parse(texts)
        return [word for text in texts for word in trees[text]]

    def _on_its_head(self, target: Target) -> Target:
        start, end = phrase = target.spans[-1]
        known = (one.spans[-1][0] for one in self._automatic.targets if one.phrase == phrase)
        head = start if end - start == 1 else next(known, None)
        if head is None:
            words = self._words[start:end]
            head = start + phrase_head(words).index - words[0].index
        return Target(target.span1, target.label, (head, head + 1), target.info, phrase=phrase)

    def _word_by_word(self, target: Target) -> Iterable[Target]:
        """A word that the annotator has as several tokens, as a treebank has "3 500", stays whole."""
        return [target] if self._schema.constraints.by_word and target.spans in self._places else _on_each_word(target)

    def _as_the_schema_has_them(self, targets: list[Target]) -> list[Target]:
        question = self._question
        if question.phrases == "heads":
            targets = list(map(self._on_its_head, targets))
        elif question.labels_words or question.phrases == "words":
            targets = [word for target in targets for word in self._word_by_word(target)]
        if self._schema.asking.transitive:
            targets = _closure(targets)
        if self._question.given and self._places:
            targets = self._on_given_places(targets)
        # An edge from a known span takes what the annotator knows of that, such as a predicate's roleset.
        known = {one.span1: one.details_of_first_span for one in self._automatic.targets if one.details_of_first_span}
        targets = [Target.on(one.spans, one.label, known.get(one.span1, {}) | one.info) for one in targets]
        return self._with_inverses(targets)

    def _in_words(self, spans: Spans, what: str) -> str:
        return in_words(f"{' -> '.join(str(list(span)) for span in spans)} {what}", self._automatic.tokens)

    def _on_given_places(self, targets: list[Target]) -> list[Target]:
        """A quote of several words, or a chain, may cover places that were not asked about. Any other is a fault."""
        strays: list[Spans]
        if self._schema.asking.transitive:
            given = {span for spans in self._places for span in spans}
            strays = [(span,) for target in targets for span in target.spans if span not in given]
        else:
            strays = [target.spans for target in targets if target.spans not in self._places]
        if strays and not self._question.labels_words:
            raise Faulty(_BROKE_SCHEMA, *(self._in_words(spans, "is not among those given") for spans in strays))
        kept = [target for target in targets if target.spans in self._places]
        missing = sorted(self._places - {target.spans for target in kept})
        if missing and not self._question.otherwise:
            raise Faulty(_BROKE_SCHEMA, *(self._in_words(spans, "needs a label") for spans in missing))
        return kept

    def _with_inverses(self, targets: list[Target]) -> list[Target]:
        listed = {target.spans for target in targets}
        inverses = []
        for target in targets:
            inverse = self._schema.labels[target.label].inverse
            if inverse and target.spans[::-1] not in listed:
                inverses.append(Target.on_parts(target.parts[::-1], inverse))
        return _each_once([*targets, *inverses])

    def _end_spans(self, edges: list[Target], listed: list[Target]) -> list[Target]:
        """The labelled spans, and the label of each other end that the schema leaves no choice about."""
        spans = list(listed)
        labelled = {span.parts[0] for span in listed}
        for edge in edges:
            label = self._schema.labels[edge.label]
            for parts, allowed in zip(edge.parts, (label.span1_labels, label.span2_labels)):
                if len(allowed) == 1 and parts not in labelled:
                    spans.append(Target.on_parts([parts], allowed[0]))
        return in_order(_each_once(spans))

    def _may_be_negative(self, spans: Spans, edges: list[Target]) -> bool:
        """Not if it is nearly one of the model's edges, joins a word to its copy, or is not what the task means."""
        tokens = self._automatic.tokens
        first, second = (" ".join(tokens[slice(*span)]).lower() for span in spans)
        if overlap(*spans) or first == second or not any(map(str.isalnum, second)) or _is_near(spans, edges):
            return False
        negatives = self._task and self._task.ability(NegativeEdges)
        return not negatives or negatives.allows(self._automatic, spans, lambda: self._words)

    def _drawn_negative(self, edge: Target, record: Record, taken: set[Spans]) -> Spans | None:
        """A negative that starts where the edge does, and ends as nearly as it can at the same distance."""
        start, end = edge.spans
        boundary = record.boundary or 0
        ends = [span.span1 for span in record.end_spans] or [(n, n + 1) for n in range(len(record.tokens))]
        alike = [span for span in ends if (span[0] >= boundary) == (end[0] >= boundary)]
        alike.sort(key=lambda span: abs(abs(span[0] - start[0]) - abs(end[0] - start[0])))
        free = ((start, span) for span in alike if (start, span) not in taken and (span, start) not in taken)
        return next((spans for spans in free if self._may_be_negative(spans, record.targets)), None)

    def _negatives(self, record: Record) -> list[Spans]:
        """The annotator's own negatives, its edges that the model did not confirm, and one for each new edge."""
        edges = record.targets
        otherwise = self._question.otherwise
        starts = {edge.span1 for edge in edges}
        # Where the model denies that a span starts any edge, as at a word that is no cue, its negatives go too.
        denied = {one.span1 for one in self._automatic.targets if one.label != otherwise} - starts
        negatives = []
        for one in self._automatic.targets:
            if one.span1 in denied:
                continue
            if not _is_near(one.spans, edges) if one.label == otherwise else self._may_be_negative(one.spans, edges):
                negatives.append(one.spans)
        taken = set(negatives)
        for edge in edges:
            is_reverse = self._schema.labels[edge.label].inverse and edge.spans[::-1] < edge.spans
            if (
                edge.spans not in self._places
                and not is_reverse
                and (drawn := self._drawn_negative(edge, record, taken))
            ):
                negatives.append(drawn)
                taken.add(drawn)
        return negatives

    def _unlisted(self, record: Record) -> list[Spans]:
        """The places that get the label which the model never gives."""
        if self._question.given and self._places:
            return sorted(self._places - {target.spans for target in record.targets})
        if self._schema.kind == "edge":
            return self._negatives(record)
        covered = {token for target in record.targets for part in target.parts[0] for token in range(*part)}
        return [((token, token + 1),) for token in range(len(record.tokens)) if token not in covered]

    def _problems(self, record: Record) -> list[str]:
        problems = record_problems(record.to_json(), self._schema)
        return [in_words(message, record.tokens) for code, message in problems if code in ERRORS]

    def _with_unlisted(self, record: Record, places: Iterable[Spans]) -> Record:
        added = self._with_inverses([Target.on(spans, str(self._question.otherwise)) for spans in places])
        return record.with_targets(in_order(_each_once([*record.targets, *added])))

    def _checked(self, record: Record) -> Record:
        unlisted = self._unlisted(record) if self._question.otherwise else []
        whole = self._with_unlisted(record, unlisted)
        problems = self._problems(whole)
        if problems and self._schema.kind == "edge" and not self._problems(record):
            # The fault lies in a negative, which is our choice and not the model's. So keep only those that fit.
            for spans in unlisted:
                more = self._with_unlisted(record, [spans])
                record = record if self._problems(more) else more
            return record
        if problems:
            raise Faulty(_BROKE_SCHEMA, *problems)
        return whole

    def record(self, listed: list[Target]) -> Record | None:
        """The record with these targets. None if there are none, and its task has no such record. Raises Faulty."""
        schema = self._schema
        asked = [target for target in listed if target.label != self._question.otherwise]
        targets = self._as_the_schema_has_them([target for target in asked if target.label in schema.labels])
        record = self._automatic.with_targets(targets).without_info(WAITING, SILENT, UNKNOWN)
        if schema.span_labels:
            spans = self._end_spans(targets, [target for target in asked if target.label in schema.span_labels])
            record = record.with_info({END_SPANS: [span.to_json() for span in spans]})
        record = self._checked(record)
        try:
            return record.with_info(self._task.revised_info(record)) if self._task else record
        except DataError as error:
            if listed:
                raise Faulty(_BROKE_SCHEMA, str(error)) from error
        return None


def _is_near(spans: Spans, edges: list[Target]) -> bool:
    """Whether both ends overlap those of one of the edges, in either direction."""
    return any(all(map(overlap, ends, edge.spans)) for edge in edges for ends in (spans, spans[::-1]))
