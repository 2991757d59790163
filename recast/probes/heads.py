"""The probe: span pooling, a projection, and a classifier (after Tenney et al. 2019)."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from recast.probes.features import Features
from recast.probes.settings import Settings

_NORMALISING_TARGETS = 2000
_SCALE_FLOOR = 0.1  # of the mean spread, lest a dimension that hardly varies be blown up
_ATTENTION_LIMIT = 20


class ProbeNetwork(nn.Module):
    mean: Tensor
    scale: Tensor

    def __init__(self, arity: int, width: int, classes: int, settings: Settings) -> None:
        super().__init__()
        self.settings, self.shape, size = settings, (arity, width, classes), settings.projection
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("scale", torch.ones(width))
        self.attention = nn.Parameter(torch.zeros(arity, width))
        self.projections: Any = nn.ModuleList(nn.Linear(width, size) for _ in range(arity))
        self.comparison = nn.Linear(width, size, bias=False) if settings.head == "match" and arity == 2 else None
        inputs = size * (arity if self.comparison is None else arity + 2)
        self.classifier: Any = nn.Linear(inputs, classes)
        if settings.head in ("mlp", "match"):
            hidden = nn.Linear(inputs, size), nn.Tanh(), nn.LayerNorm(size), nn.Dropout(settings.dropout)
            self.classifier = nn.Sequential(*hidden, nn.Linear(size, classes))
        self.bilinear = nn.Parameter(torch.zeros(size, classes * size)) if settings.head == "bilinear" else None

    def normalise_for(self, features: Features, train: np.ndarray) -> None:
        """A few dimensions of most encoders dwarf the rest, which slows training badly."""
        some = train[:: len(train) // _NORMALISING_TARGETS + 1]
        sample = np.asarray(features.matrix[features.spans[some, :, 0].ravel()], np.float32)
        self.mean = torch.from_numpy(sample.mean(0))
        self.scale = torch.from_numpy(1 / (sample.std(0) + _SCALE_FLOOR * sample.std() + 1e-6))

    def _pool(self, features: Features, targets: np.ndarray, which: int, reduce: Tensor | None = None) -> Tensor:
        """Pooling before projecting gives the same family of functions as after it, for a fraction of the work.

        `reduce` is a linear map to apply, which is cheaper still to take before the pooling.
        """
        rows, owner = features.subwords(targets, which)
        vectors, index = torch.from_numpy(np.asarray(features.matrix)[rows]).float(), torch.from_numpy(owner)
        if reduce is None:
            vectors = vectors.sub_(self.mean).mul_(self.scale)
        else:
            both = torch.cat([reduce, self.attention[which, None]]) * self.scale
            vectors = vectors.sub_(self.mean) @ both.T
        if len(owner) == len(targets):
            return vectors if reduce is None else vectors[:, :-1]
        vectors, scores = (
            (vectors, vectors @ self.attention[which]) if reduce is None else (vectors[:, :-1], vectors[:, -1])
        )
        attentive = self.settings.pooling == "attention"
        weights = scores.clamp(-_ATTENTION_LIMIT, _ATTENTION_LIMIT).exp() if attentive else torch.ones(len(owner))
        weights = weights / torch.zeros(len(targets)).index_add(0, index, weights)[index]
        return torch.zeros(len(targets), vectors.shape[1]).index_add(0, index, vectors * weights[:, None])

    def _linear(self, features: Features, targets: np.ndarray) -> Tensor:
        """The projection and the classifier multiplied out first: the same function and the same gradients."""
        logits = self.classifier.bias
        for which, (projection, part) in enumerate(
            zip(self.projections, self.classifier.weight.chunk(self.shape[0], 1))
        ):
            logits = logits + part @ projection.bias + self._pool(features, targets, which, part @ projection.weight)
        return logits

    def forward(self, features: Features, targets: np.ndarray) -> Tensor:
        if self.settings.head == "linear":
            return self._linear(features, targets)
        pooled = [self._pool(features, targets, which) for which in range(len(self.projections))]
        spans = [projection(vectors) for projection, vectors in zip(self.projections, pooled)]
        if self.comparison is not None:
            first, second = map(self.comparison, pooled)
            spans += [first * second, (first - second).abs()]
        logits = self.classifier(torch.cat(spans, dim=1))
        if self.bilinear is None:
            return logits
        size = self.settings.projection
        by_class = (spans[0] @ self.bilinear).view(len(targets), -1, size)
        return logits + torch.einsum("bcd,bd->bc", by_class, spans[1]) / size**0.5
