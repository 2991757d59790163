"""A linear score of each class for each word or edge, from hashed features and an encoder's vectors."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from recast.learning.features import Hashed
from recast.models.linear import solve

ITERATIONS = 60
# From the scores of all rows and any further parameters, the loss and its gradients by both.
Loss = Callable[[np.ndarray, np.ndarray], tuple[float, np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class Rows:
    """The things to score. Each has hashed features, and for each of `places` reads one row of `vectors`.

    A word has one place, its own. An edge has two, the heads of its spans.
    """

    features: Sequence[Hashed]
    vectors: np.ndarray
    places: Sequence[np.ndarray]


def _sparse(features: Sequence[Hashed], known: np.ndarray) -> Any:
    """A matrix with a column for each of the `known` hashes, which are sorted."""
    from scipy.sparse import csr_array

    hashes = np.concatenate([part.hashes for part in features])
    ends = np.cumsum([0, *np.concatenate([part.counts for part in features])])
    columns = np.searchsorted(known, hashes).clip(max=len(known) - 1)
    matrix = csr_array(((known[columns] == hashes).astype(np.float32), columns, ends), (len(ends) - 1, len(known)))
    matrix.eliminate_zeros()
    return matrix


class _Design:
    """The scores as a linear function of one flat array of weights, in the form that the solver takes.

    The weights are those of the features, those of the vectors, and the further parameters. The output is all the
    scores, `score_count` of them, and then the further parameters unchanged.
    """

    def __init__(self, rows: Rows, known: np.ndarray, classes: int, further: int) -> None:
        from scipy.sparse import csr_array

        self._sparse = _sparse(rows.features, known)
        self._vectors = rows.vectors
        self._places = rows.places
        self._classes = classes
        count = self._sparse.shape[0]
        # For each place, a matrix that sums the rows' gradients onto the vectors that they read.
        ones = np.ones(count, np.float32)
        shape = (len(rows.vectors), count)
        self._gathering = [csr_array((ones, (place, np.arange(count))), shape) for place in rows.places]
        feature_weights = len(known) * classes
        vector_weights = len(rows.places) * rows.vectors.shape[1] * classes
        self._cuts = [feature_weights, feature_weights + vector_weights]
        self.score_count = count * classes
        self.shape = (self.score_count + further, feature_weights + vector_weights + further)

    def parts(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        of_features, of_vectors, further = np.split(weights, self._cuts)
        shape = (len(self._places), self._vectors.shape[1], self._classes)
        return of_features.reshape(-1, self._classes), of_vectors.reshape(shape), further

    def forward(self, weights: np.ndarray) -> np.ndarray:
        of_features, of_vectors, further = self.parts(weights)
        scores = self._sparse @ of_features
        for place, matrix in zip(self._places, of_vectors):
            scores += (self._vectors @ matrix)[place]
        return np.concatenate([scores.ravel(), further])

    def backward(self, gradient: np.ndarray) -> np.ndarray:
        by_score = gradient[: self.score_count].reshape(-1, self._classes)
        by_vector = [(self._vectors.T @ (gathering @ by_score)).ravel() for gathering in self._gathering]
        return np.concatenate([(self._sparse.T @ by_score).ravel(), *by_vector, gradient[self.score_count :]])


@dataclass(frozen=True)
class Scorer:
    """The weights of a linear score. `further` holds any parameters that belong to no row, such as transitions."""

    hashes: np.ndarray
    of_features: np.ndarray
    of_vectors: np.ndarray
    further: np.ndarray

    @classmethod
    def fit(cls, rows: Rows, classes: int, loss: Loss, *, penalty: float, further: int = 0, least: int = 1) -> "Scorer":
        """Find the weights that minimise the loss.

        Args:
            rows: the features of each decision.
            classes: how many scores a row gets.
            loss: from the scores and the further weights, gives the loss and its gradient in each.
            penalty: on the squared size of the weights.
            further: how many weights the loss has of its own, such as a CRF's transitions.
            least: how often a feature must occur to get weights.
        """
        from scipy.sparse.linalg import LinearOperator

        hashes, counts = np.unique(np.concatenate([part.hashes for part in rows.features]), return_counts=True)
        known = hashes[counts >= min(least, counts.max())]
        design = _Design(rows, known, classes, further)

        def flat_loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
            value, by_score, by_further = loss(
                flat[: design.score_count].reshape(-1, classes), flat[design.score_count :]
            )
            return value, np.concatenate([by_score.ravel(), by_further.ravel()])

        operator = LinearOperator(design.shape, design.forward, design.backward, dtype=np.float32)
        weights = solve(operator, flat_loss, penalty, ITERATIONS).astype(np.float32)
        return cls(known, *design.parts(weights))

    def scores(self, rows: Rows) -> np.ndarray:
        """A row of scores for each thing."""
        scores = _sparse(rows.features, self.hashes) @ self.of_features
        for place, matrix in zip(rows.places, self.of_vectors):
            scores += (rows.vectors @ matrix)[place]
        return scores.astype(np.float64)

    def arrays(self, prefix: str) -> dict[str, np.ndarray]:
        """Its weights by name, for a model's file."""
        return {f"{prefix}.{name}": array for name, array in vars(self).items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], prefix: str) -> "Scorer":
        """The inverse of `arrays`."""
        return cls(*(arrays[f"{prefix}.{name}"] for name in ("hashes", "of_features", "of_vectors", "further")))
