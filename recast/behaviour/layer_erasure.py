"""Fitting erasers to a model's layers, and probing what they leave.

A *chain* has one eraser for each layer. Each is fitted to the vectors that the chain's earlier erasers leave, since
those are the vectors that it will meet.
"""

from collections.abc import Sequence

import numpy as np
from torch import Tensor

from recast.behaviour.concept import Concept, Probed, Vectors
from recast.behaviour.erasers import Eraser, leace, random_directions, shuffled
from recast.behaviour.judging import Yardstick
from recast.behaviour.results import ERASURE_CONTROLS, Remainder
from recast.core.progress import Progress

# Erasure has failed if a linear probe keeps more than these shares of its saved bits, or of its lead in accuracy.
BITS_LEFT = 0.2
LEAD_LEFT = 0.5
NOTABLE_LEAD = 5.0  # points
Chain = dict[int, Eraser]  # by layer
REAL = "erased"


class EraserChains:
    """The erasers of one concept. Call `probe_intact`, then `fit_real`, and then `control` for each draw.

    Attributes:
        real: the chain that erases the concept.
        alone: for each layer, the real eraser and one of each control, all fitted to the intact model.
        probed: for each layer, the linear probe `before` erasure, and the `linear` and `mlp` ones after.
    """

    def __init__(self, concept: Concept, layers: Sequence[int], seed: int, progress: Progress) -> None:
        self._concept = concept
        self._layers = layers
        self._seed = seed
        self._progress = progress
        self._yardstick = Yardstick(concept.test.group, concept.test.label)
        self._first_vectors: Vectors  # No eraser comes before the first layer, so every chain starts from these.
        self.real: Chain = {}
        self.alone: dict[int, dict[str, Eraser]] = {}
        self.probed: dict[int, dict[str, Probed]] = {}

    def _eraser(self, kind: str, vectors: Tensor, layer: int, draw: int = 0) -> Eraser:
        train = self._concept.train
        if kind == REAL:
            return leace(vectors, train.row, train.label)
        rng = np.random.default_rng([self._seed, ERASURE_CONTROLS.index(kind), layer, draw])
        if kind == "random":
            return random_directions(vectors, self._concept.rank, rng)
        return shuffled(vectors, train.row, train.label, train.side, rng)

    def probe_intact(self, *, fit_alone: bool) -> str | None:
        """Probe each layer of the intact model. Returns why there is nothing to erase, if so."""
        for done, layer in enumerate(self._layers):
            self._progress("Probing the intact model", done, len(self._layers))
            vectors = self._concept.vectors(layer, {})
            self.probed[layer] = {"before": self._concept.probe(vectors, "linear")}
            if layer == self._layers[0]:
                self._first_vectors = vectors
            if fit_alone:
                self.alone[layer] = {
                    kind: self._eraser(kind, vectors.train, layer) for kind in (REAL, *ERASURE_CONTROLS)
                }
        if len(set(self._concept.test.label)) == 1:
            return "the dataset's test part has only one label, so no probe can be judged; fit on more records"
        leads = [self._yardstick.gap(found["before"].hits, self._concept.prior_hits) for found in self.probed.values()]
        if all(lead.low <= 0 for lead in leads):
            return "no linear probe measurably beats the prior at these layers, so there may be nothing to erase"
        return None

    def fit_real(self) -> str | None:
        """Fit the real chain, and probe what it leaves at each layer. Returns why the erasure has failed, if so."""
        for done, layer in enumerate(self._layers):
            self._progress("Fitting erasers", done, len(self._layers))
            vectors = self._concept.vectors(layer, self.real) if self.real else self._first_vectors
            self.real[layer] = self._eraser(REAL, vectors.train, layer)
            erased = Vectors(*map(self.real[layer], vectors))
            self.probed[layer] |= {head: self._concept.probe(erased, head) for head in ("linear", "mlp")}
        failed = [layer for layer in self._layers if self._is_left_over(layer)]
        return f"a linear probe still finds the labels at layer {failed[0]}; fit on more records" if failed else None

    def _is_left_over(self, layer: int) -> bool:
        """Whether a linear probe still finds the labels at a layer after erasure, by its bits or by its accuracy.

        LEACE guarantees only the bits, so some accuracy may stay. The words of one label may lie close together, right
        at the mean of all the others. A threshold then gets many of them right, and is too unsure to save any bits.
        """
        probes = [self.probed[layer][name] for name in ("before", "linear")]
        before, after = (self._yardstick.measure(probe.told).estimate().interval() for probe in probes)
        if after.low > 0 and after.value > BITS_LEFT * before.value:
            return True
        before, after = (self._yardstick.gap(probe.hits, self._concept.prior_hits) for probe in probes)
        # At a layer that never held the labels, both leads are noise.
        is_more_than_noise = before.low > 0 or after.low > 0 or after.value >= NOTABLE_LEAD
        return is_more_than_noise and after.value > LEAD_LEFT * before.value

    def control(self, kind: str, draw: int) -> Chain:
        """One draw of a control, as a chain of its own."""
        concept = self._concept
        chain: Chain = {}
        for layer in self._layers:
            vectors = concept.part_vectors(concept.train, layer, chain) if chain else self._first_vectors.train
            chain[layer] = self._eraser(kind, vectors, layer, draw)
        return chain

    @property
    def probe_measure(self) -> str:
        """What the probes are scored by."""
        return self._yardstick.name

    def remainders(self) -> list[Remainder]:
        """The scores of the probes that have been run."""
        prior = self._yardstick.score(self._concept.prior_hits)
        remainders = []
        for layer, by_probe in self.probed.items():
            scores = {name: self._yardstick.score(found.hits) for name, found in by_probe.items()}
            remainders.append(Remainder(layer=layer, prior=prior, **scores))
        return remainders
