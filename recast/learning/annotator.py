"""The learned annotator: what it learns from, what it answers, and its file."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Self

import numpy as np

from recast.annotation.targets import Labelled
from recast.core.config import Results
from recast.core.json_rows import Json
from recast.core.progress import Progress, silent
from recast.dataset.answering import Answering
from recast.learning.edges import EdgeCase, EdgeFinder, FoundEdges, Linking
from recast.learning.evidence import Evidence
from recast.learning.shapes import linking_for, tagging_for, trigger_among
from recast.learning.spans import FoundSpans, SpanCase, SpanFinder, Tagging
from recast.models.learner import Learner
from recast.models.linear import fit_logistic, logistic
from recast.schemas.task_schema import TaskSchema, parse_schema
from recast.storage.weights import Weights

# The length of a word's vector, against 1 for each other feature. Names want it longer, and negation shorter.
VECTOR_LENGTH = 6.0
PERSONS_WEIGHT = 3  # A record that a person decided counts as so many that a language model did.
_SPREAD_FLOOR = 0.01  # of the mean spread, lest a dimension that hardly varies be blown up
_SUREST = 1e-4
_CALIBRATION_PENALTY = 0.3


def _log_odds(probabilities: np.ndarray) -> np.ndarray:
    bounded = np.clip(probabilities, _SUREST, 1 - _SUREST)
    return np.log(bounded / (1 - bounded))


class Calibration(Results):
    """A line through the log-odds, which turns the model's probabilities into how often it was right (Platt 1999)."""

    slope: float = 1.0
    intercept: float = 0.0

    @classmethod
    def fit(cls, probabilities: Sequence[float], right: Sequence[bool]) -> Self:
        """Fit the line to answers on records that the model had not learned from."""
        if not probabilities:
            return cls()
        rows = np.column_stack([_log_odds(np.array(probabilities)), np.ones(len(probabilities))])
        slope, intercept = fit_logistic(rows, np.array(right, float), _CALIBRATION_PENALTY)
        if slope < 0:  # The probabilities say nothing, so all get the same.
            return cls(slope=0, intercept=float(_log_odds(np.array((sum(right) + 1) / (len(right) + 2)))))
        return cls(slope=round(float(slope), 4), intercept=round(float(intercept), 4))

    def __call__(self, probability: float) -> float:
        """The calibrated probability. It is never quite 0 or 1."""
        calibrated = float(logistic(self.slope * _log_odds(np.array(probability)) + self.intercept))
        return min(0.999, max(0.001, round(calibrated, 3)))


class RuleNote(Results):
    """The task whose labels the annotator reads: its name or its file's, a hash of its code, and its own options.

    `definition` holds the whole of a task that is only patterns.
    """

    name: str
    code: str
    installed: bool
    options: Json = {}
    definition: Json | None = None


class About(Results):
    """What a learned annotator needs besides its weights, and what it achieved.

    encoder, revision: the model whose vectors it reads.
    trees: whether it reads trees, which only English text has.
    keeps_rule: whether it gives the rule's answers, being no better.
    teachers: the language models whose decisions it learned from.
    of_targets, of_records: the calibration of a target's confidence, and of a whole record's.
    """

    rule: RuleNote | None = None
    encoder: str = ""
    revision: str | None = None
    trees: bool = True
    keeps_rule: bool = False
    teachers: list[Answering] | None = None
    of_targets: Calibration = Calibration()
    of_records: Calibration = Calibration()
    report: Json = {}


@dataclass(frozen=True)
class Lessons:
    """Decided records to learn from: each one's evidence, its right targets, and whether a person gave those."""

    schema: TaskSchema
    evidence: Sequence[Evidence]
    gold: Sequence[Sequence[Labelled]]
    by_people: Sequence[bool] = ()

    @property
    def weights(self) -> list[float]:
        """How much each counts. Their mean is 1, so that the penalty means the same whoever the authors are."""
        weights = [PERSONS_WEIGHT if by_person else 1 for by_person in self.by_people] or [1] * len(self.gold)
        mean = sum(weights) / len(weights)
        return [weight / mean for weight in weights]

    def only(self, numbers: Sequence[int]) -> "Lessons":
        """The lessons with these numbers."""
        evidence = [self.evidence[n] for n in numbers]
        by_people = [self.by_people[n] for n in numbers] if self.by_people else ()
        return Lessons(self.schema, evidence, [self.gold[n] for n in numbers], by_people)


@dataclass(frozen=True)
class Answer:
    """The model's targets for one record, before they are made to obey the schema.

    probability: gives the probability of any target, whether it was found or not.
    doubts: for each word, the probability that a decision about it is wrong.
    """

    targets: list[Labelled]
    probability: Callable[[Labelled], float]
    doubts: np.ndarray

    @property
    def flawless_probability(self) -> float:
        """The probability that the whole record is right, if the doubts are independent."""
        return float(np.prod(1 - self.doubts))


def _is_negative(evidence: Evidence, label: str) -> bool:
    """Whether a label is that of a rule's negative edges. They are drawn at random, so they cannot be learned."""
    return evidence.has_rule and label in evidence.background


def _edges(evidence: Evidence, targets: Sequence[Labelled]) -> list[Labelled]:
    return [(spans, label) for spans, label in targets if not _is_negative(evidence, label)]


def _ruled(evidence: Evidence) -> list[Labelled]:
    return [(target.spans, target.label) for target in evidence.ruled]


def _span_answer(found: FoundSpans) -> Answer:
    targets: list[Labelled] = [((span,), label) for span, label in found.spans]
    return Answer(targets, lambda target: found.probability(target[0][0], target[1]), found.doubts)


def _edge_answer(evidence: Evidence, found: FoundEdges) -> Answer:
    def probability(target: Labelled) -> float:
        (first, second), label = target
        return found.probability((first, second), None if _is_negative(evidence, label) else label)

    edges = found.edges
    joined = {spans for spans, _ in edges}
    negatives = [
        (spans, label) for spans, label in _ruled(evidence) if _is_negative(evidence, label) and spans not in joined
    ]
    return Answer(edges + negatives, probability, found.doubts)


@dataclass(frozen=True)
class LearnedAnnotator(Learner[Lessons, Sequence[Evidence], list[Answer]]):
    """A model of any vertex, span or edge task, which starts from the rule's answers.

    `mean` and `scale` standardise the encoder's vectors. `taught` has a hash of each sentence that it learned from.
    """

    name = "learned annotator"

    schema: TaskSchema
    finder: SpanFinder | EdgeFinder
    mean: np.ndarray
    scale: np.ndarray
    about: About = field(default_factory=About)
    taught: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint64))

    @classmethod
    def fit(cls, examples: Lessons, *, progress: Progress = silent) -> Self:
        """Learn from reviewed records."""
        vectors = np.concatenate([one.vectors for one in examples.evidence]).astype(np.float32)
        mean = vectors.mean(0)
        spread = vectors.std(0)
        floored_spread = spread + _SPREAD_FLOOR * spread.mean() + 1e-6
        scale = (VECTOR_LENGTH / np.sqrt(len(mean)) / floored_spread).astype(np.float32)
        fit_finder = _fit_edge_finder if examples.schema.kind == "edge" else _fit_span_finder
        return cls(examples.schema, fit_finder(examples, mean, scale), mean, scale)

    @property
    def labels(self) -> tuple[str, ...]:
        """The labels that it has met in the reviews or in the rule's answers to them."""
        return self.finder.linking.labels if isinstance(self.finder, EdgeFinder) else self.finder.tagging.labels

    def predict(self, inputs: Sequence[Evidence], /) -> list[Answer]:
        """Its answer for each record."""
        if not inputs:
            return []
        if isinstance(self.finder, EdgeFinder):
            return list(map(_edge_answer, inputs, self.finder.find(_edge_cases(inputs, self.mean, self.scale))))
        return list(map(_span_answer, self.finder.find(_span_cases(inputs, self.mean, self.scale))))

    def to_weights(self) -> Weights:
        """Its schema, its shape and its numbers."""
        shape = self.finder.linking if isinstance(self.finder, EdgeFinder) else self.finder.tagging
        described = {"schema": self.schema.to_json(), "shape": shape.model_dump(mode="json"), **self.about.to_json()}
        return Weights(
            described, {"mean": self.mean, "scale": self.scale, "taught": self.taught} | self.finder.arrays("finder")
        )

    @classmethod
    def from_weights(cls, weights: Weights) -> Self:
        """The inverse of `to_weights`."""
        schema = parse_schema(weights.about["schema"], "the model")
        shape = weights.about["shape"]
        arrays = weights.arrays
        finder: SpanFinder | EdgeFinder
        if schema.kind == "edge":
            finder = EdgeFinder.from_arrays(Linking.model_validate(shape), arrays, "finder")
        else:
            finder = SpanFinder.from_arrays(Tagging.model_validate(shape), arrays, "finder")
        return cls(
            schema, finder, arrays["mean"], arrays["scale"], About.model_validate(weights.about), arrays["taught"]
        )


def _span_cases(evidence: Sequence[Evidence], mean: np.ndarray, scale: np.ndarray) -> list[SpanCase]:
    return [SpanCase(one, (one.vectors - mean) * scale, [(t.span1, t.label) for t in one.ruled]) for one in evidence]


def _edge_cases(evidence: Sequence[Evidence], mean: np.ndarray, scale: np.ndarray) -> list[EdgeCase]:
    return [EdgeCase(one, (one.vectors - mean) * scale, _edges(one, _ruled(one))) for one in evidence]


def _fit_span_finder(lessons: Lessons, mean: np.ndarray, scale: np.ndarray) -> SpanFinder:
    met = list(chain(*lessons.gold, *map(_ruled, lessons.evidence)))
    trigger = trigger_among(lessons.gold, lessons.evidence[0].background)
    gold = [[(spans[0], label) for spans, label in targets] for targets in lessons.gold]
    cases = _span_cases(lessons.evidence, mean, scale)
    return SpanFinder.fit(tagging_for(lessons.schema, met, trigger), cases, gold, lessons.weights)


def _fit_edge_finder(lessons: Lessons, mean: np.ndarray, scale: np.ndarray) -> EdgeFinder:
    cases = _edge_cases(lessons.evidence, mean, scale)
    gold = [_edges(one, targets) for one, targets in zip(lessons.evidence, lessons.gold)]
    met = list(chain(*gold, *(case.ruled for case in cases)))
    return EdgeFinder.fit(linking_for(lessons.schema, met), cases, gold, lessons.weights)
