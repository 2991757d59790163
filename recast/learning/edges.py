"""Finding labelled edges: first the spans at their ends, and then a label, or none, for each pair of those."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from recast.annotation.spans import Span
from recast.annotation.targets import Labelled
from recast.core.config import StrictModel
from recast.learning.evidence import Evidence
from recast.learning.features import edge_features
from recast.learning.scorer import Rows, Scorer
from recast.learning.spans import PENALTY, TRUST, FoundSpans, SpanCase, SpanFinder, Tagging

END = "end"  # The one label of the span finders.
NO_EDGE = 0
FARTHEST = 80  # words from an edge's first span, unless the rule or a pair's other side reaches farther
Pair = tuple[Span, Span]


class Linking(StrictModel):
    """The shape of a task's edges.

    first, second: how the spans at each end are tagged. Without `second`, any single word can be the second end.
    second_side: the side of a pair on which the second end must stand.
    """

    labels: tuple[str, ...]
    first: Tagging
    second: Tagging | None
    second_side: int | None = None
    self_edges: bool = False


def _end_spans(edges: Sequence[Labelled], which: int) -> list[Span]:
    """The distinct first (0) or second (1) spans of some edges."""
    return sorted({spans[which] for spans, _ in edges})


def _ends(edges: Sequence[Labelled], which: int) -> list[tuple[Span, str]]:
    return [(span, END) for span in _end_spans(edges, which)]


@dataclass(frozen=True)
class EdgeCase:
    """One record for an edge finder: its evidence, its scaled vectors, and the edges that the rule gave."""

    evidence: Evidence
    vectors: np.ndarray
    ruled: Sequence[Labelled]

    def for_end(self, which: int) -> SpanCase:
        """The same record, for the finder of first (0) or second (1) ends."""
        return SpanCase(self.evidence, self.vectors, _ends(self.ruled, which))


@dataclass(frozen=True)
class FoundEdges:
    """An edge finder's answer for one record.

    `probabilities` has, for each pair, that of no edge and then of each label.
    """

    labels: tuple[str, ...]
    ends: Sequence[FoundSpans]
    probabilities: Mapping[Pair, np.ndarray]

    @property
    def end_spans(self) -> tuple[list[Span], list[Span] | None]:
        """The spans that were found as first ends, and as second ends. None if any word can be a second end."""
        firsts, *seconds = ([span for span, _ in found.spans] for found in self.ends)
        return firsts, seconds[0] if seconds else None

    @property
    def edges(self) -> list[Labelled]:
        """The pairs whose likeliest class is a label."""
        best = {pair: int(probabilities.argmax()) for pair, probabilities in self.probabilities.items()}
        return [(pair, self.labels[number - 1]) for pair, number in best.items() if number != NO_EDGE]

    def probability(self, pair: Pair, label: str | None) -> float:
        """The probability of an edge together with its ends. With no `label`, that of there being no such edge."""
        ends = float(np.prod([found.probability(span, END) for found, span in zip(self.ends, pair)]))
        probabilities = self.probabilities.get(pair)
        if label is None:
            return 1.0 if probabilities is None else 1 - ends * (1 - float(probabilities[NO_EDGE]))
        if label not in self.labels:
            return 0.0
        return ends / 2 if probabilities is None else ends * float(probabilities[1 + self.labels.index(label)])

    @property
    def doubts(self) -> np.ndarray:
        """For each word, the highest probability that a decision about it is wrong."""
        doubts = np.max([found.doubts for found in self.ends], axis=0)
        for (_, second), probabilities in self.probabilities.items():
            doubts[second[0]] = max(doubts[second[0]], 1 - probabilities.max())
        return doubts


def _seconds(linking: Linking, case: EdgeCase, first: Span, found: Sequence[Span] | None) -> list[Span]:
    """The spans that an edge from `first` could reach."""
    tokens = case.evidence.tokens
    if found is None:
        ruled = {spans[1][0] for spans, _ in case.ruled if spans[0] == first}
        side = tokens[first[0]].side
        found = [
            (index, index + 1)
            for index, token in enumerate(tokens)
            if abs(index - first[0]) <= FARTHEST or index in ruled or token.side != side
        ]
    on_side = (span for span in found if linking.second_side in (None, tokens[span[0]].side))
    return [span for span in on_side if span != first or linking.self_edges]


class _Candidates:
    """Every pair of ends in some records, as rows to score."""

    def __init__(
        self, linking: Linking, cases: Sequence[EdgeCase], ends: Sequence[tuple[list[Span], list[Span] | None]]
    ) -> None:
        self.pairs: list[list[Pair]] = []
        features = []
        places = []
        offset = 0
        for case, (firsts, found_seconds) in zip(cases, ends):
            self.pairs.append([])
            for first in firsts:
                seconds = _seconds(linking, case, first, found_seconds)
                features.append(edge_features(case.evidence, first, seconds))
                self.pairs[-1] += [(first, second) for second in seconds]
            places += [[offset + case.evidence.head_of(span) for span in pair] for pair in self.pairs[-1]]
            offset += len(case.evidence)
        self.count = len(places)
        vectors = np.concatenate([case.vectors for case in cases])
        self.rows = Rows(features, vectors, list(np.array(places, int).reshape(-1, 2).T))
        self._labels = linking.labels
        self.trust = TRUST * np.eye(1 + len(linking.labels))[self.classes([case.ruled for case in cases])]

    def classes(self, edges: Sequence[Sequence[Labelled]]) -> np.ndarray:
        """Each row's class, by each record's edges."""
        classes = []
        for pairs, labelled in zip(self.pairs, edges):
            numbers = {spans: 1 + self._labels.index(label) for spans, label in labelled if label in self._labels}
            classes += [numbers.get(pair, NO_EDGE) for pair in pairs]
        return np.array(classes, int)


def _softmax(scores: np.ndarray) -> np.ndarray:
    mass = np.exp(scores - scores.max(1, keepdims=True))
    return mass / mass.sum(1, keepdims=True)


@dataclass(frozen=True)
class EdgeFinder:
    """A model that labels edges between words or spans. `pairs` is None if the reviews held no edge."""

    linking: Linking
    ends: Sequence[SpanFinder]
    pairs: Scorer | None

    @classmethod
    def fit(
        cls, linking: Linking, cases: Sequence[EdgeCase], gold: Sequence[Sequence[Labelled]], weights: Sequence[float]
    ) -> "EdgeFinder":
        """Learn from each case's right edges.

        Args:
            linking: the labels, and how the ends are found.
            cases: the records.
            gold, weights: each one's right edges, and how much it counts.
        """
        finders = []
        for which, tagging in enumerate((linking.first, linking.second)):
            if tagging:
                cases_of_end = [case.for_end(which) for case in cases]
                finders.append(SpanFinder.fit(tagging, cases_of_end, [_ends(edges, which) for edges in gold], weights))
        right_ends = [(_end_spans(edges, 0), _end_spans(edges, 1) if linking.second else None) for edges in gold]
        candidates = _Candidates(linking, cases, right_ends)
        if not candidates.count:
            return cls(linking, finders, None)
        right = np.arange(candidates.count), candidates.classes(gold)
        row_weights = np.repeat(weights, list(map(len, candidates.pairs)))

        def loss(scores: np.ndarray, further: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
            by_score = _softmax(scores + candidates.trust)
            value = -row_weights @ np.log(by_score[right].clip(min=1e-300))
            by_score[right] -= 1
            return value, row_weights[:, None] * by_score, further

        # The many features that occur once would only slow the solver.
        pairs = Scorer.fit(candidates.rows, 1 + len(linking.labels), loss, penalty=PENALTY, least=2)
        return cls(linking, finders, pairs)

    def find(self, cases: Sequence[EdgeCase]) -> list[FoundEdges]:
        """The edges of each case."""
        by_end = [finder.find([case.for_end(which) for case in cases]) for which, finder in enumerate(self.ends)]
        answers = [FoundEdges(self.linking.labels, found, {}) for found in zip(*by_end)]
        candidates = _Candidates(self.linking, cases, [answer.end_spans for answer in answers])
        if not candidates.count:
            return answers
        learned = self.pairs.scores(candidates.rows) if self.pairs else 0
        probabilities = iter(_softmax(learned + candidates.trust))
        return [
            replace(answer, probabilities={pair: next(probabilities) for pair in pairs})
            for answer, pairs in zip(answers, candidates.pairs)
        ]

    def arrays(self, prefix: str) -> dict[str, np.ndarray]:
        """Its weights by name, for a model's file."""
        arrays = self.pairs.arrays(f"{prefix}.pairs") if self.pairs else {}
        for which, finder in enumerate(self.ends):
            arrays |= finder.arrays(f"{prefix}.end{which}")
        return arrays

    @classmethod
    def from_arrays(cls, linking: Linking, arrays: Mapping[str, np.ndarray], prefix: str) -> "EdgeFinder":
        """The inverse of `arrays`."""
        taggings = enumerate((linking.first, linking.second))
        finders = [
            SpanFinder.from_arrays(tagging, arrays, f"{prefix}.end{which}") for which, tagging in taggings if tagging
        ]
        has_pairs = f"{prefix}.pairs.hashes" in arrays
        return cls(linking, finders, Scorer.from_arrays(arrays, f"{prefix}.pairs") if has_pairs else None)
