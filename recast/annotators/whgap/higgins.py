"""The classifier of Higgins 2003: one-hot features, one hidden layer of 10, and greedy descent."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import model_validator

from recast.annotators.whgap.corpus import GapLearner, Treebank
from recast.annotators.whgap.dependencies import Site, step_row
from recast.annotators.whgap.phrases import Phrase
from recast.core.errors import DataError
from recast.core.progress import Progress, silent
from recast.storage.weights import Weights

DAUGHTERS = 7
HIDDEN_UNITS = 10
VALIDATION_SHARE = 0.25
RATE = 0.01
WEIGHT_DECAY = 0.05
BATCH_STEPS = 200
PATIENCE = 15
MAX_EPOCHS = 300
_LEAST_ACTIONS = 3


class _Step(NamedTuple):
    features: list[str]
    action: str
    is_held_out: bool


def _features(site: Site, node: Phrase) -> list[str]:
    row = step_row(site, site.clause, node, len(node.lineage()) - len(site.clause.lineage()))
    daughters = (row.pop("daughter_cats") + ["UNDEFINED"] * DAUGHTERS)[:DAUGHTERS]
    features = [f"{name}={value}" for name, value in row.items()]
    return features + [f"daughter{number}={cat}" for number, cat in enumerate(daughters, 1)]


def _trained(steps: Sequence[_Step], features: list[str], actions: list[str], seed: int) -> list[np.ndarray]:
    """The weights and the bias of each layer. Adam stands in for quickprop."""
    import torch
    from torch import nn

    from recast.models.training import Plan, Verdict, seeded, train

    column = {name: number for number, name in enumerate(features)}
    inputs = torch.zeros(len(steps), len(features))
    inputs.scatter_(1, torch.tensor([[column[name] for name in step.features] for step in steps]), 1)
    right = torch.tensor([actions.index(step.action) for step in steps])
    held_out = torch.tensor([step.is_held_out for step in steps])

    def run(rows: torch.Tensor, epochs: int, *, is_judged: bool) -> tuple[nn.Module, int]:
        def batches() -> Sequence[torch.Tensor]:
            return rows[torch.randperm(len(rows))].split(BATCH_STEPS)

        def loss(batch: torch.Tensor) -> torch.Tensor:
            return nn.functional.cross_entropy(network(inputs[batch]), right[batch])

        def judge() -> Verdict:
            hits = network(inputs[held_out]).argmax(1) == right[held_out]
            return Verdict(hits.float().mean().item(), loss(held_out).item())

        with seeded(seed):
            layers = nn.Linear(len(features), HIDDEN_UNITS), nn.Tanh(), nn.Linear(HIDDEN_UNITS, len(actions))
            network = nn.Sequential(*layers)
            plan = Plan(epochs=epochs, rate=RATE, weight_decay=WEIGHT_DECAY, patience=PATIENCE)
            return network, train(network, batches, loss, plan, judge=judge if is_judged else None).best_epoch

    everything = torch.arange(len(steps))
    _, best_epoch = run(everything[~held_out], MAX_EPOCHS, is_judged=True)
    # Free treebanks are too small to spare that quarter, so the final network sees everything for as many epochs.
    network, _ = run(everything, best_epoch, is_judged=False)
    return [weights.detach().numpy() for weights in network.parameters()]


def _rows(names: Sequence[str], matrix: np.ndarray) -> dict[str, Any]:
    return dict(zip(names, matrix.tolist(), strict=True))


class HigginsModel(GapLearner):
    """Chooses one action at a time.

    Attributes:
        input_weights: for each feature, its weight in each hidden unit.
        output_weights: for each action, the weights of the hidden units and then its bias.
    """

    kind: Literal["higgins"] = "higgins"
    input_weights: dict[str, list[float]]
    hidden_bias: list[float]
    output_weights: dict[str, list[float]]

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        widths = {*map(len, self.input_weights.values()), *(len(row) - 1 for row in self.output_weights.values())}
        if widths != {len(self.hidden_bias)}:
            raise ValueError("the weights do not fit the hidden layer")
        return self

    @classmethod
    def fit(cls, treebank: Treebank, *, seed: int = 0, progress: Progress = silent) -> Self:
        """As in the paper, a quarter of the sentences decide when to stop."""
        cases = treebank.cases
        held_out = np.random.default_rng(seed).permutation(len(cases)) < VALIDATION_SHARE * len(cases)
        gaps = [(gap, bool(is_held_out)) for case, is_held_out in zip(cases, held_out) for gap in case.reachable]
        steps = [
            _Step(_features(gap.site, node), action, is_held_out)
            for gap, is_held_out in gaps
            for node, action in zip(gap.nodes, gap.actions)
        ]
        features = sorted({name for step in steps for name in step.features})
        actions = sorted({step.action for step in steps})
        if len(actions) < _LEAST_ACTIONS or {step.is_held_out for step in steps} != {True, False}:
            raise DataError("too few WH dependencies to train on")
        first, hidden_bias, second, output_bias = _trained(steps, features, actions, seed)
        return cls(
            input_weights=_rows(features, first.T),
            hidden_bias=hidden_bias.tolist(),
            output_weights=_rows(actions, np.column_stack([second, output_bias])),
        )

    def predict(self, site: Site, start: Phrase | None = None) -> list[str]:
        """The best legal action at each node, down to a gap."""
        node = start or site.clause
        actions = []
        while True:
            active = [self.input_weights[name] for name in _features(site, node) if name in self.input_weights]
            hidden = np.append(np.tanh(np.sum([self.hidden_bias, *active], axis=0)), 1)
            scores = {
                move: hidden @ self.output_weights[move] if move in self.output_weights else -np.inf
                for move in site.moves(node)
            }
            actions.append(max(scores, key=scores.__getitem__))
            if actions[-1].startswith("GAP"):
                return actions
            node = node.children[int(actions[-1].removeprefix("RECURSE-")) - 1]

    def to_weights(self) -> Weights:
        """Its two matrices, and the names of their rows."""
        about = {"kind": self.kind, "features": list(self.input_weights), "actions": list(self.output_weights)}
        arrays = {
            "input": np.array(list(self.input_weights.values())),
            "hidden_bias": np.array(self.hidden_bias),
            "output": np.array(list(self.output_weights.values())),
        }
        return Weights(about, arrays)

    @classmethod
    def from_weights(cls, weights: Weights) -> Self:
        """The model that gave these weights."""
        return cls(
            kind=weights.about["kind"],
            input_weights=_rows(weights.about["features"], weights.arrays["input"]),
            hidden_bias=weights.arrays["hidden_bias"].tolist(),
            output_weights=_rows(weights.about["actions"], weights.arrays["output"]),
        )
