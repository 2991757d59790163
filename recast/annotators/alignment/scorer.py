"""The aligner's learner: the probability that two words correspond."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from recast.core.progress import Progress, silent
from recast.models.learner import Learner
from recast.models.linear import fit_logistic, logistic
from recast.storage.weights import Weights, named_weights, weights_by_name

WITH_ATTENTION = Path(__file__).with_name("links-attention.safetensors")
WITHOUT_ATTENTION = Path(__file__).with_name("links.safetensors")
PENALTY = 10  # on the weights of standardised columns
PENALTY_WITH_ATTENTION = 300  # The heads are many, and much alike.
_FREE_COLUMN = 100  # The bias's column is so large that its weight is as good as unpenalised.
Evidence = Mapping[str, np.ndarray]  # for each kind, a number for each pair of words


class LinkExamples(NamedTuple):
    """Pairs of words, and whether each is linked.

    Attributes:
        heads: pairs by the `link_columns`. It has no columns where no attention is read.
        importance: how much each pair counts.
        is_loose: marks the pairs of a corpus that links more freely than we want to. They get a bias of their own.
    """

    evidence: Evidence
    heads: np.ndarray
    is_linked: np.ndarray
    importance: np.ndarray
    is_loose: np.ndarray


@dataclass(frozen=True)
class LinkScorer(Learner[LinkExamples, Evidence, np.ndarray]):
    """A logistic regression over evidence and attention heads.

    Attributes:
        weights: of each kind of evidence, and the `bias`.
        heads: the weight of each head, and then that of each layer's cosine.
    """

    name = "word aligner"

    weights: dict[str, float]
    heads: np.ndarray

    @classmethod
    def fit(cls, examples: LinkExamples, *, progress: Progress = silent) -> Self:
        """Learn the probability of a link."""
        columns = np.column_stack([*examples.evidence.values(), examples.heads]).astype(float)
        mean = columns.mean(0)
        spread = columns.std(0).clip(min=1e-6)
        biases = _FREE_COLUMN * np.column_stack([np.ones(len(columns)), examples.is_loose])
        rows = np.hstack([biases, (columns - mean) / spread])
        penalty = PENALTY_WITH_ATTENTION if examples.heads.size else PENALTY
        bias, _, *standard = fit_logistic(rows, examples.is_linked, penalty, importance=examples.importance)
        weights = (standard / spread).round(3)
        by_name = dict(zip(examples.evidence, weights.tolist()))
        by_name["bias"] = round(float(bias * _FREE_COLUMN - weights @ mean), 3)
        return cls(by_name, weights[len(examples.evidence) :])

    def attention_odds(self, heads: np.ndarray) -> np.ndarray:
        """Attention's part in the log-odds. The heads are the last dimension."""
        return heads @ self.heads

    def predict(self, evidence: Evidence, attention_odds: np.ndarray | float = 0.0) -> np.ndarray:
        """The probability of each pair's link."""
        odds = sum(self.weights[name] * values for name, values in evidence.items())
        return logistic(np.asarray(self.weights["bias"] + odds + attention_odds))

    def to_weights(self) -> Weights:
        """A weight for each kind of evidence, and for each head."""
        named = named_weights(self.weights)
        return Weights(named.about, {**named.arrays, "heads": self.heads})

    @classmethod
    def from_weights(cls, weights: Weights) -> Self:
        """The scorer that gave these weights."""
        return cls(weights_by_name(weights), weights.arrays["heads"])


@cache
def shipped_scorer(*, with_attention: bool) -> LinkScorer:
    """One of the two that ship with recast."""
    return LinkScorer.load(WITH_ATTENTION if with_attention else WITHOUT_ATTENTION)
