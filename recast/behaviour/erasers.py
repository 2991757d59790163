"""Erasers of a label from word vectors, and their controls."""

from dataclasses import dataclass

import numpy as np
import torch
from concept_erasure import LeaceEraser
from torch import Tensor, nn

# The library's default drops weak directions, which would leave an eraser of shuffled labels with none.
_SVD_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Eraser:
    """A linear eraser. It subtracts `left @ right @ (vector - centre)` from each vector, on the vector's device.

    Attributes:
        left: width by rank, in the space of the model's hidden states.
        right: rank by width.
        centre: the mean vector.
    """

    left: Tensor
    right: Tensor
    centre: Tensor

    def __call__(self, vectors: Tensor) -> Tensor:
        """The vectors, erased."""
        left, right, centre = (part.to(vectors.device) for part in (self.left, self.right, self.centre))
        return vectors - (vectors - centre) @ right.T @ left.T


def leace(vectors: Tensor, rows: np.ndarray, labels: np.ndarray) -> Eraser:
    """The least change to the vectors after which no linear classifier beats a constant (Belrose et al. 2023).

    `labels` are those of `rows`. The eraser will meet the other vectors too, so they count for what is least.
    """
    # The first class follows from the others.
    classes = nn.functional.one_hot(torch.from_numpy(np.unique(labels, return_inverse=True)[1]))[:, 1:].double()
    # With the mean label, a vector adds nothing to the directions that tell the labels apart.
    every_label = classes.mean(0).repeat(len(vectors), 1)
    every_label[rows] = classes
    fitted = LeaceEraser.fit(vectors.double(), every_label, svd_tol=_SVD_TOLERANCE)
    return Eraser(fitted.proj_left.float(), fitted.proj_right.float(), fitted.bias.float())


def shuffled(
    vectors: Tensor, rows: np.ndarray, labels: np.ndarray, sides: np.ndarray, rng: np.random.Generator
) -> Eraser:
    """LEACE, fitted to labels that have changed places within each side of a pair.

    Where a label gives its side away, the real eraser also removes the side, and so does this one.

    Args:
        vectors: a row for each subword.
        rows: which of those have a label.
        labels: the label of each of `rows`.
        sides: for each of `rows`, which sentence of the pair it is in.
        rng: shuffles the labels.
    """
    mixed = labels.copy()
    for side in np.unique(sides):
        mixed[sides == side] = rng.permutation(labels[sides == side])
    return leace(vectors, rows, mixed)


def random_directions(vectors: Tensor, rank: int, rng: np.random.Generator) -> Eraser:
    """An eraser of so many directions, drawn at random."""
    basis = torch.from_numpy(np.linalg.qr(rng.standard_normal((vectors.shape[1], rank)))[0]).float()
    return Eraser(basis, basis.T, vectors.mean(0))
