"""The probe: span pooling, a projection, and a classifier (after Tenney et al. 2019)."""

import numpy as np
import torch
from torch import Tensor, nn

from recast.probes.features import Features
from recast.probes.settings import Settings

_NORMALISING_TARGETS = 2000


class Probe(nn.Module):
    def __init__(self, features: Features, train: np.ndarray, classes: int, settings: Settings) -> None:
        super().__init__()
        self.features, self.settings = features, settings
        arity, width, size = features.spans.shape[1], features.matrix.shape[1], settings.projection
        # A few dimensions of most encoders dwarf the rest, which slows training badly.
        sample = np.asarray(
            features.matrix[features.spans[train[:: len(train) // _NORMALISING_TARGETS + 1], :, 0].ravel()], np.float32
        )
        self.mean, self.scale = (
            torch.from_numpy(sample.mean(0)),
            torch.from_numpy(1 / (sample.std(0) + 0.1 * sample.std() + 1e-6)),
        )
        self.attention = nn.Parameter(torch.zeros(arity, width))
        self.projections = nn.ModuleList(nn.Linear(width, size) for _ in range(arity))
        self.comparison = nn.Linear(width, size, bias=False) if settings.head == "match" and arity == 2 else None
        inputs = size * (arity + 2 * (self.comparison is not None))
        self.classifier: nn.Module = nn.Linear(inputs, classes)
        if settings.head in ("mlp", "match"):
            self.classifier = nn.Sequential(
                nn.Linear(inputs, size),
                nn.Tanh(),
                nn.LayerNorm(size),
                nn.Dropout(settings.dropout),
                nn.Linear(size, classes),
            )
        self.bilinear = nn.Parameter(torch.zeros(size, classes * size)) if settings.head == "bilinear" else None

    def _pool(self, targets: np.ndarray, which: int) -> Tensor:
        """Pooling before projecting gives the same family of functions as after it, for a fraction of the work."""
        starts, ends = self.features.spans[targets, which].T
        owner = np.repeat(np.arange(len(targets)), ends - starts)
        rows = np.arange(len(owner)) + (ends - np.cumsum(ends - starts))[owner]
        vectors = torch.from_numpy(np.asarray(self.features.matrix)[rows]).float().sub_(self.mean).mul_(self.scale)
        if len(owner) == len(targets):
            return vectors
        index = torch.from_numpy(owner)
        attentive = self.settings.pooling == "attention"
        weights = (vectors @ self.attention[which]).clamp(-20, 20).exp() if attentive else torch.ones(len(owner))
        weights = weights / torch.zeros(len(targets)).index_add(0, index, weights)[index]
        return torch.zeros(len(targets), vectors.shape[1]).index_add(0, index, vectors * weights[:, None])

    def forward(self, targets: np.ndarray) -> Tensor:
        pooled = [self._pool(targets, which) for which in range(len(self.projections))]
        spans = [projection(vectors) for projection, vectors in zip(self.projections, pooled)]
        if self.comparison is not None:
            first, second = map(self.comparison, pooled)
            spans += [first * second, (first - second).abs()]
        logits = self.classifier(torch.cat(spans, dim=1))
        if self.bilinear is not None:
            size = self.settings.projection
            logits = (
                logits
                + torch.einsum("bcd,bd->bc", (spans[0] @ self.bilinear).view(len(targets), -1, size), spans[1])
                / size**0.5
            )
        return logits
