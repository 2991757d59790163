"""Fitting a linear model that chooses one option of several."""

from array import array
from collections.abc import Sequence
from typing import Any

import numpy as np


def incidence(columns: array, ends: array, width: int) -> Any:
    from scipy.sparse import csr_array

    return csr_array(
        (np.ones(len(columns), np.float32), np.array(columns), np.array(ends)), shape=(len(ends) - 1, width)
    )


def fit_choices(options: Any, golden: np.ndarray, starts: Sequence[int], penalty: float, iterations: int) -> np.ndarray:
    """Maximise the probability of each case's golden options. `options` has a row of features for each; a case's rows
    begin at its entry of `starts`.
    """
    from scipy.optimize import minimize

    case_of = np.repeat(np.arange(len(starts)), np.diff([*starts, len(golden)]))

    def softmax(scores: np.ndarray) -> tuple[np.ndarray, float]:
        peak = np.maximum.reduceat(scores, starts)
        mass = np.exp(scores - peak[case_of])
        total = np.add.reduceat(mass, starts)
        return mass / total[case_of], float((peak + np.log(total)).sum())

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = (options @ weights.astype(np.float32)).astype(np.float64)
        (everywhere, log_all), (on_gold, log_gold) = softmax(scores), softmax(np.where(golden, scores, -np.inf))
        gradient = options.T @ (everywhere - on_gold).astype(np.float32)
        return log_all - log_gold + penalty * weights @ weights / 2, gradient + penalty * weights

    return minimize(loss, np.zeros(options.shape[1]), jac=True, method="L-BFGS-B", options={"maxiter": iterations}).x
