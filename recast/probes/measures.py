"""All that the study measures of one encoder and one head."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from recast.probes.features import Features
from recast.probes.lookups import numbered
from recast.probes.settings import Settings
from recast.probes.statistics import grouped_accuracy, grouped_mean, label_scores
from recast.probes.table import Parts, Table
from recast.probes.training import Fitted, fit
from recast.schemas.records import Json

MDL_BLOCKS = 7  # The first holds 1/64 of the training targets, and each next one doubles what has been seen.
CONFIDENT_ERRORS = 5


@dataclass
class Trial:
    """One head on one encoder. The layer is chosen on the validation part, with the first seed."""

    table: Table
    parts: Parts
    layers: dict[int, Features]
    settings: Settings
    seeds: range

    def _fit(self, layer: int, labels: np.ndarray, seed: int, train: np.ndarray | None = None) -> Fitted:
        train = self.parts[0] if train is None else train
        return fit(self.layers[layer], labels, len(self.table.label_names), train, self.parts[1], self.settings, seed)

    @cached_property
    def sweep(self) -> dict[int, Fitted]:
        return {layer: self._fit(layer, self.table.label, self.seeds[0]) for layer in self.layers}

    @cached_property
    def layer(self) -> int:
        return max(self.sweep, key=lambda layer: self.sweep[layer].val_accuracy)

    @cached_property
    def probes(self) -> list[Fitted]:
        return [self.sweep[self.layer], *(self._fit(self.layer, self.table.label, seed) for seed in self.seeds[1:])]

    @cached_property
    def _log_probabilities(self) -> np.ndarray:
        return np.stack([probe.log_probabilities(self.parts[2]) for probe in self.probes])

    @property
    def _gold(self) -> np.ndarray:
        return self.table.label[self.parts[2]]

    @property
    def groups(self) -> np.ndarray:
        return self.table.group[self.parts[2]]

    @property
    def hits(self) -> np.ndarray:
        """For each test target, the share of seeds that got it right."""
        return (self._log_probabilities.argmax(2) == self._gold).mean(0)

    @property
    def bits(self) -> np.ndarray:
        """For each test target, its cross-entropy."""
        return -self._log_probabilities[:, np.arange(len(self._gold)), self._gold].mean(0).astype(float) / np.log(2)

    def scores(self) -> Json:
        train, _, test = self.parts
        predictions = self._log_probabilities.argmax(2)
        unseen = ~np.isin(self.table.words[test], self.table.words[train]).all(1)
        return {
            "layer": self.layer,
            "layer_curve": {str(layer): probe.val_accuracy for layer, probe in self.sweep.items()},
            "epochs": [probe.epochs for probe in self.probes],
            "accuracy": grouped_accuracy(self.hits, self.groups),
            "accuracy_by_seed": (100 * (predictions == self._gold).mean(1)).tolist(),
            "unseen_word_accuracy": grouped_accuracy(self.hits[unseen], self.groups[unseen]) if unseen.any() else None,
            "unseen_word_targets": int(unseen.sum()),
            "cross_entropy_bits": float(self.bits.mean()),
            **label_scores(self._gold, predictions, self.table.label_names),
            "confident_errors": self._confident_errors(),
        }

    def _confident_errors(self) -> list[Json]:
        probabilities = np.exp(self._log_probabilities).mean(0)
        confidence = probabilities.max(1) * (probabilities.argmax(1) != self._gold)
        table, errors = self.table, {}  # type: ignore[var-annotated]
        for i in np.argsort(-confidence)[: min(50, np.count_nonzero(confidence))]:
            target = self.parts[2][i]
            error = {
                "id": table.ids[table.record[target]],
                "spans": table.spans[target].tolist(),
                "label": table.label_names[self._gold[i]],
                "predicted": table.label_names[probabilities[i].argmax()],
                "confidence": float(confidence[i]),
            }
            errors.setdefault(error["id"], error)
        return list(errors.values())[:CONFIDENT_ERRORS]

    def selectivity(self, control: str) -> Json:
        """Against a fresh probe trained on random labels: one for each word type, or one for each target."""
        keys = numbered(self.table.words) if control == "type" else np.arange(len(self.table.label))
        hits = []
        for seed in self.seeds:
            labels = np.random.default_rng([seed, 1]).choice(self.table.label[self.parts[0]], keys.max() + 1)[keys]
            predicted = self._fit(self.layer, labels, seed).log_probabilities(self.parts[2]).argmax(1)
            hits.append(predicted == labels[self.parts[2]])
        control_hits = np.mean(hits, axis=0)
        return {
            "control_accuracy": grouped_accuracy(control_hits, self.groups),
            "selectivity": grouped_mean(self.hits - control_hits, self.groups),
        }

    def code_length(self) -> Json:
        """Online code of the training labels (Voita & Titov 2020), sent group by group, lest blocks overlap."""
        train, labels, seed = self.parts[0], self.table.label, self.seeds[0]
        rank = np.random.default_rng(seed).permutation(self.table.group.max() + 1)
        order = train[np.argsort(rank[self.table.group[train]], kind="stable")]
        cuts = sorted({max(1, len(order) >> n) for n in range(MDL_BLOCKS)})
        uniform = np.log2(len(self.table.label_names))
        bits = cuts[0] * uniform
        for seen, end in pairwise(cuts):
            block = order[seen:end]
            scores = self._fit(self.layer, labels, seed, order[:seen]).log_probabilities(block)
            bits -= scores[np.arange(len(block)), labels[block]].sum() / np.log(2)
        return {
            "mdl_kilobits": float(bits / 1000),
            "mdl_compression": float(len(order) * uniform / bits) if bits else 1.0,
        }
