"""Linear-chain CRFs (Lafferty et al. 2001): tags' probabilities along many sequences at once, and the best tags."""

from collections.abc import Sequence

import numpy as np

NEVER = -60.0  # A score that rules a tag out, and whose exponential is still a number.


class LinearChainCRF:
    """Sequences whose words are the rows of one matrix, one sequence after another.

    Args:
        lengths: of the sequences.
        weights: how much each counts in the loss. By default 1.

    Attributes:
        starts: the row of each sequence's first word.
        followers: the rows of all the other words.
    """

    def __init__(self, lengths: Sequence[int], weights: Sequence[float] | None = None) -> None:
        sizes = np.array(lengths)
        self._weights = np.repeat(weights or np.ones(len(sizes)), sizes)[:, None]
        self.starts = np.cumsum(sizes) - sizes
        longest_first = np.argsort(-sizes, kind="stable")
        # Step n holds the nth word of every sequence that has one, so each step's sequences begin the one before's.
        self._steps = [self.starts[longest_first[: np.count_nonzero(sizes > n)]] + n for n in range(sizes.max())]
        self.followers = np.setdiff1d(np.arange(sizes.sum()), self.starts)

    def probabilities(self, scores: np.ndarray, transitions: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """The log of the normaliser, each word's probability of each tag, and the expected count of each transition.

        The first and the last are sums over the sequences, by their weights.
        """
        peaks = scores.max(1, keepdims=True)
        emitted = np.exp(scores - peaks)
        moves = np.exp(transitions)
        # The forward-backward algorithm. Each row of `forward` is scaled to sum to 1, lest it underflow.
        forward = emitted.copy()
        scale = np.empty((len(scores), 1))
        for number, rows in enumerate(self._steps):
            mass = emitted[rows] * (forward[rows - 1] @ moves) if number else emitted[rows]
            scale[rows] = mass.sum(1, keepdims=True)
            forward[rows] = mass / scale[rows]
        backward = np.ones_like(scores)
        arriving = emitted / scale
        for rows in reversed(self._steps[1:]):
            arriving[rows] *= backward[rows]
            backward[rows - 1] = arriving[rows] @ moves.T
        counts = moves * (forward[self.followers - 1].T @ (self._weights * arriving)[self.followers])
        return float((self._weights * (np.log(scale) + peaks)).sum()), forward * backward, counts

    def best(self, scores: np.ndarray, transitions: np.ndarray) -> np.ndarray:
        """Each word's tag in the sequence with the highest score (Viterbi)."""
        totals = scores.copy()
        came_from = np.zeros(scores.shape, int)
        for rows in self._steps[1:]:
            options = totals[rows - 1][:, :, None] + transitions
            came_from[rows] = options.argmax(1)
            totals[rows] += options.max(1)
        tags = totals.argmax(1)
        for rows in reversed(self._steps[1:]):
            tags[rows - 1] = came_from[rows, tags[rows]]
        return tags

    def loss(
        self, scores: np.ndarray, transitions: np.ndarray, tags: np.ndarray
    ) -> tuple[float, np.ndarray, np.ndarray]:
        """The negative log-likelihood of the right tags, and its gradients by the scores and by the transitions."""
        log_normaliser, by_score, by_transition = self.probabilities(scores, transitions)
        words = np.arange(len(tags))
        moves = (tags[self.followers - 1], tags[self.followers])
        by_score[words, tags] -= 1
        weights = self._weights[:, 0]
        np.subtract.at(by_transition, moves, weights[self.followers])
        value = log_normaliser - weights @ scores[words, tags] - weights[self.followers] @ transitions[moves]
        return value, self._weights * by_score, by_transition
