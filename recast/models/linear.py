"""The one solver of recast's linear models, which choose among options or give the probability of a yes."""

from array import array
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

Loss = Callable[[np.ndarray], tuple[float, np.ndarray]]  # from the scores, the loss and its gradient by them


def incidence(columns: array, ends: array, width: int) -> Any:
    """A sparse matrix whose row n has ones in `columns[ends[n] : ends[n + 1]]`."""
    from scipy.sparse import csr_array

    ones = np.ones(len(columns), np.float32)
    return csr_array((ones, np.array(columns), np.array(ends)), shape=(len(ends) - 1, width))


def solve(rows: Any, loss: Loss, penalty: float, iterations: int) -> np.ndarray:
    """The weights with the least loss plus squared size, by L-BFGS.

    Args:
        rows: a matrix or a linear operator, which turns weights into scores.
        loss: from the scores, gives the loss and its gradient in them.
        penalty: what the squared size counts for.
        iterations: the most steps.
    """
    from scipy.optimize import minimize
    from threadpoolctl import threadpool_limits

    def penalised(weights: np.ndarray) -> tuple[float, np.ndarray]:
        value, by_score = loss((rows @ weights.astype(rows.dtype)).astype(np.float64))
        gradient = rows.T @ by_score.astype(rows.dtype)
        return value + penalty * weights @ weights / 2, gradient + penalty * weights

    with threadpool_limits(1):  # The order of a sum, and so the result, would depend on the number of threads.
        start = np.zeros(rows.shape[1])
        return minimize(penalised, start, jac=True, method="L-BFGS-B", options={"maxiter": iterations}).x


def fit_choices(options: Any, golden: np.ndarray, starts: Sequence[int], penalty: float, iterations: int) -> np.ndarray:
    """The weights that give the right options of each case the most probability.

    Args:
        options: a row of features for each option, as a matrix, a sparse matrix or a linear operator.
        golden: which rows are right. Each case needs at least one.
        starts: the first row of each case.
    """
    case_of = np.repeat(np.arange(len(starts)), np.diff([*starts, len(golden)]))

    def softmax(scores: np.ndarray) -> tuple[np.ndarray, float]:
        peak = np.maximum.reduceat(scores, starts)
        mass = np.exp(scores - peak[case_of])
        total = np.add.reduceat(mass, starts)
        return mass / total[case_of], float((peak + np.log(total)).sum())

    def loss(scores: np.ndarray) -> tuple[float, np.ndarray]:
        among_all, log_all = softmax(scores)
        among_golden, log_golden = softmax(np.where(golden, scores, -np.inf))
        return log_all - log_golden, among_all - among_golden

    return solve(options, loss, penalty, iterations)


def logistic(log_odds: np.ndarray) -> np.ndarray:
    """The probabilities that these log-odds stand for."""
    return (1 + np.tanh(log_odds / 2)) / 2


def fit_logistic(
    rows: Any, shares: np.ndarray, penalty: float, iterations: int = 1000, *, importance: np.ndarray | float = 1.0
) -> np.ndarray:
    """The weights of a logistic regression.

    Args:
        rows: a matrix with the features of each example.
        shares: each row's probability of a yes.
        penalty: on the squared size of the weights.
        iterations: the most steps of L-BFGS.
        importance: how much each row counts.
    """

    def loss(scores: np.ndarray) -> tuple[float, np.ndarray]:
        losses = np.logaddexp(0, scores) - shares * scores
        return float((importance * losses).sum()), importance * (logistic(scores) - shares)

    return solve(rows, loss, penalty, iterations)
