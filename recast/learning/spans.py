"""Finding labelled spans: one CRF for each level at which the reviewed spans nest."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from recast.annotation.spans import Span
from recast.core.config import StrictModel
from recast.learning.crf import NEVER, LinearChainCRF
from recast.learning.evidence import Evidence
from recast.learning.features import word_features
from recast.learning.scorer import Rows, Scorer

LabelledSpan = tuple[Span, str]
MAX_LEVELS = 6
PENALTY = 1.0
TRUST = 2.0  # Added to the score of the rule's tag, so that with few reviews, or none of a label, the rule stands.
OUTSIDE = 0


class Tagging(StrictModel):
    """How spans become one tag for each word. Tag 0 is for a word outside every span.

    wide: a span may have several words, so each label has a tag for its first word and one for the others.
    covers: every word is in a span of the first level.
    sides: for some labels, the side of a pair on which they must stand.
    trigger: a label of few words that other labels gather around, such as the cue of a negation.
    """

    labels: tuple[str, ...]
    wide: bool
    covers: bool = False
    sides: dict[str, int] = {}
    trigger: str | None = None

    @property
    def size(self) -> int:
        """The number of tags."""
        return 1 + len(self.labels) * (2 if self.wide else 1)

    def of_triggers(self) -> "Tagging":
        """The tagging of the trigger alone."""
        return Tagging(labels=(self.trigger or "",), wide=self.wide, sides=self.sides)

    def tags_for(self, label: str) -> tuple[int, int]:
        """A label's tag for the first word of a span, and its tag for the later ones."""
        first = 1 + self.labels.index(label)
        later = first + len(self.labels) if self.wide else first
        return first, later

    def tags_of(self, span: Span, label: str) -> list[int]:
        """The tags of a span's words."""
        first, later = self.tags_for(label)
        start, end = span
        return [first] + [later] * (end - start - 1)

    def tags(self, spans: Iterable[LabelledSpan], length: int) -> np.ndarray:
        """The tags of a whole record, from spans that do not overlap."""
        tags = np.full(length, OUTSIDE)
        for span, label in spans:
            if label in self.labels:
                tags[slice(*span)] = self.tags_of(span, label)
        return tags

    def spans(self, tags: Sequence[int]) -> list[LabelledSpan]:
        """The inverse of `tags`."""
        found: list[LabelledSpan] = []
        for index, tag in enumerate(tags):
            if tag > len(self.labels) and found:
                (start, _), label = found.pop()
                found.append(((start, index + 1), label))
            elif tag != OUTSIDE:
                found.append(((index, index + 1), self.labels[(tag - 1) % len(self.labels)]))
        return found

    def barred_transitions(self) -> np.ndarray:
        """The scores that bar transitions between tags: a span goes on only from a word of the same label."""
        barred = np.zeros((self.size, self.size))
        for later in range(1 + len(self.labels), self.size):
            barred[:, later] = NEVER
            barred[[later - len(self.labels), later], later] = 0
        return barred

    def barred_tags(self, evidence: Evidence, level: int) -> np.ndarray:
        """The scores that bar each word from the tags that the schema rules out for it."""
        sides = np.array([token.side for token in evidence.tokens])
        barred = np.zeros((len(sides), self.size))
        opens_a_side = np.flatnonzero(np.diff(sides, prepend=-1))
        barred[opens_a_side, 1 + len(self.labels) :] = NEVER
        for label, side in self.sides.items():
            if label in self.labels:
                barred[np.ix_(sides != side, self.tags_for(label))] = NEVER
        if self.covers and level == 0:
            barred[:, OUTSIDE] = NEVER
        return barred


def _shortest_first(labelled: LabelledSpan) -> tuple[int, LabelledSpan]:
    (start, end), _ = labelled
    return end - start, labelled


def levels_of(spans: Iterable[LabelledSpan]) -> list[list[LabelledSpan]]:
    """Divide spans into levels within which none overlap. The shortest take the lowest level that has room."""
    levels: list[list[LabelledSpan]] = []
    for span, label in sorted(spans, key=_shortest_first):
        with_room = (
            level for level in levels if not any(start < span[1] and span[0] < end for (start, end), _ in level)
        )
        level = next(with_room, None)
        if level is None:
            levels.append([(span, label)])
        else:
            level.append((span, label))
    return levels


def _level(spans: Iterable[LabelledSpan], number: int) -> list[LabelledSpan]:
    levels = levels_of(spans)
    return levels[number] if number < len(levels) else []


@dataclass(frozen=True)
class SpanCase:
    """One record for a span finder: its evidence, its scaled vectors, and the spans that the rule gave."""

    evidence: Evidence
    vectors: np.ndarray
    ruled: Sequence[LabelledSpan]
    triggers: tuple[int, ...] | None = None

    def with_triggers(self, spans: Iterable[LabelledSpan], trigger: str | None) -> "SpanCase":
        """The same record, once the words with the label `trigger` are known."""
        words = {index for span, label in spans if label == trigger for index in range(*span)}
        return replace(self, triggers=tuple(sorted(words)))


@dataclass(frozen=True)
class FoundSpans:
    """A span finder's answer for one record. `probabilities` has each level's probability of each tag at each word."""

    tagging: Tagging
    spans: list[LabelledSpan]
    probabilities: list[np.ndarray]
    triggers: "FoundSpans | None" = None

    def probability(self, span: Span, label: str) -> float:
        """The probability of any span: that of its least likely tag, or that of its ending where it does, if lower."""
        if label not in self.tagging.labels:
            return 0.0
        if self.triggers and label == self.tagging.trigger:
            return self.triggers.probability(span, label)
        tags = self.tagging.tags_of(span, label)
        _, going_on = self.tagging.tags_for(label)
        best = 0.0
        for level in self.probabilities:
            ends = 1 - level[span[1], going_on] if self.tagging.wide and span[1] < len(level) else 1.0
            best = max(best, min(ends, level[np.arange(*span), tags].min()))
        return float(best)

    @property
    def doubts(self) -> np.ndarray:
        """For each word, the probability that its likeliest tag is wrong, at the level where that is highest."""
        doubts = np.max([1 - level.max(1) for level in self.probabilities], axis=0)
        return np.maximum(doubts, self.triggers.doubts) if self.triggers else doubts


@dataclass(frozen=True)
class SpanFinder:
    """A model that labels spans of any width, nested or not. With `wide` off, it labels single words.

    Where the tagging has a trigger, a first pass finds the triggers, even those that the rule missed. The levels then
    place each word against them.
    """

    tagging: Tagging
    levels: Sequence[Scorer]
    first_pass: "SpanFinder | None" = None

    @classmethod
    def fit(
        cls,
        tagging: Tagging,
        cases: Sequence[SpanCase],
        gold: Sequence[Sequence[LabelledSpan]],
        weights: Sequence[float],
    ) -> "SpanFinder":
        """Learn from each case's right spans.

        Args:
            tagging: how spans are written as tags.
            cases: the records.
            gold, weights: each one's right spans, and how much it counts.
        """
        first_pass = None
        if tagging.trigger:
            triggers = [[(span, label) for span, label in spans if label == tagging.trigger] for spans in gold]
            first_pass = cls.fit(tagging.of_triggers(), cases, triggers, weights)
            cases = [case.with_triggers(spans, tagging.trigger) for case, spans in zip(cases, gold)]
        crf = LinearChainCRF([len(case.evidence) for case in cases], weights)
        depth = max(1, min(MAX_LEVELS, max(len(levels_of(spans)) for spans in gold)))
        return cls(tagging, [_fit_level(tagging, cases, gold, crf, level) for level in range(depth)], first_pass)

    def find(self, cases: Sequence[SpanCase]) -> list[FoundSpans]:
        """The best spans of each case."""
        found = [FoundSpans(self.tagging, [], []) for _ in cases]
        if self.first_pass:
            triggers = self.first_pass.find(cases)
            found = [replace(answer, triggers=first) for answer, first in zip(found, triggers)]
            cases = [case.with_triggers(first.spans, self.tagging.trigger) for case, first in zip(cases, triggers)]
        rows = _rows(cases)
        crf = LinearChainCRF([len(case.evidence) for case in cases])
        for level, scorer in enumerate(self.levels):
            scores = scorer.scores(rows) + _offsets(self.tagging, cases, level)
            transitions = _transitions(self.tagging, scorer.further)
            probabilities = np.split(crf.probabilities(scores, transitions)[1], crf.starts[1:])
            tags = np.split(crf.best(scores, transitions), crf.starts[1:])
            for answer, case_probabilities, case_tags in zip(found, probabilities, tags):
                answer.spans.extend(one for one in self.tagging.spans(case_tags.tolist()) if one not in answer.spans)
                answer.probabilities.append(case_probabilities)
        return found

    def arrays(self, prefix: str) -> dict[str, np.ndarray]:
        """Its weights by name, for a model's file."""
        arrays = self.first_pass.arrays(f"{prefix}.triggers") if self.first_pass else {}
        for level, scorer in enumerate(self.levels):
            arrays |= scorer.arrays(f"{prefix}.{level}")
        return arrays

    @classmethod
    def from_arrays(cls, tagging: Tagging, arrays: Mapping[str, np.ndarray], prefix: str) -> "SpanFinder":
        """The inverse of `arrays`."""
        depth = sum(f"{prefix}.{level}.hashes" in arrays for level in range(MAX_LEVELS))
        levels = [Scorer.from_arrays(arrays, f"{prefix}.{level}") for level in range(max(1, depth))]
        first_pass = cls.from_arrays(tagging.of_triggers(), arrays, f"{prefix}.triggers") if tagging.trigger else None
        return cls(tagging, levels, first_pass)


def _rows(cases: Sequence[SpanCase]) -> Rows:
    vectors = np.concatenate([case.vectors for case in cases])
    return Rows([word_features(case.evidence, case.triggers) for case in cases], vectors, [np.arange(len(vectors))])


def _offsets(tagging: Tagging, cases: Sequence[SpanCase], level: int) -> np.ndarray:
    """The part of the scores that is not learned: the schema's bars, and the trust in the rule."""
    offsets = []
    for case in cases:
        offset = tagging.barred_tags(case.evidence, level)
        ruled = tagging.tags(_level(case.ruled, level), len(offset))
        offset[np.arange(len(offset)), ruled] += TRUST
        offsets.append(offset)
    return np.concatenate(offsets)


def _transitions(tagging: Tagging, learned: np.ndarray) -> np.ndarray:
    return learned.reshape(tagging.size, tagging.size) + tagging.barred_transitions()


def _fit_level(
    tagging: Tagging, cases: Sequence[SpanCase], gold: Sequence[Sequence[LabelledSpan]], crf: LinearChainCRF, level: int
) -> Scorer:
    offsets = _offsets(tagging, cases, level)
    tags = np.concatenate([tagging.tags(_level(spans, level), len(case.evidence)) for case, spans in zip(cases, gold)])
    # A reviewer's span that the tags cannot hold, such as one across a pair's boundary, must not swamp the loss.
    words = np.arange(len(tags))
    offsets[words, tags] = offsets[words, tags].clip(min=0)

    def loss(scores: np.ndarray, learned: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        return crf.loss(scores + offsets, _transitions(tagging, learned), tags)

    return Scorer.fit(_rows(cases), tagging.size, loss, penalty=PENALTY, further=tagging.size**2)
