"""The classifier of Higgins 2003: one-hot features, one hidden layer of 10, and greedy descent."""

import warnings
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from recast.annotators.whgap.corpus import Case
from recast.annotators.whgap.dependencies import Site, step_row
from recast.annotators.whgap.phrases import Phrase
from recast.core.config import StrictModel
from recast.core.errors import DataError

DAUGHTERS = 7
HIDDEN_UNITS = 10
VALIDATION_SHARE = 0.25
PENALTY = 0.01
PATIENCE = 15
MAX_EPOCHS = 300


def _features(site: Site, node: Phrase) -> list[str]:
    row = step_row(site, site.clause, node, len(node.lineage()) - len(site.clause.lineage()))
    daughters = (row.pop("daughter_cats") + ["UNDEFINED"] * DAUGHTERS)[:DAUGHTERS]
    return [f"{name}={value}" for name, value in row.items()] + [
        f"daughter{n}={cat}" for n, cat in enumerate(daughters, 1)
    ]


class HigginsModel(StrictModel):
    kind: Literal["higgins"] = "higgins"
    input_weights: dict[str, list[float]]
    hidden_bias: list[float]
    output_weights: dict[str, list[float]]  # for each action, the weights of the hidden units and then its bias

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        widths = {*map(len, self.input_weights.values()), *(len(row) - 1 for row in self.output_weights.values())}
        if widths != {len(self.hidden_bias)}:
            raise ValueError("the weights do not fit the hidden layer")
        return self

    def predict(self, site: Site, start: Phrase | None = None) -> list[str]:
        node, actions = start or site.clause, []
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


def train_higgins(cases: Sequence[Case], seed: int) -> HigginsModel:
    """Adam stands in for quickprop. As in the paper, a quarter of the sentences decide when to stop."""
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.neural_network import MLPClassifier

    held = np.random.default_rng(seed).permutation(len(cases)) < VALIDATION_SHARE * len(cases)
    steps = [
        (dict.fromkeys(_features(case.site, node), 1), action, out)
        for case, out in zip(cases, held)
        for gap in case.reachable
        for node, action in zip(gap.nodes, gap.actions)
    ]
    actions, validation = np.array([step[1] for step in steps]), np.array([step[2] for step in steps])
    if len(set(actions)) < 3 or validation.all():
        raise DataError("too few WH dependencies to train on")
    vectorizer = DictVectorizer(sparse=False, dtype=np.float32)
    inputs = vectorizer.fit_transform([step[0] for step in steps])

    def after_each_epoch(rows: np.ndarray) -> Iterator[MLPClassifier]:
        network = MLPClassifier(
            (HIDDEN_UNITS,), activation="tanh", alpha=PENALTY, learning_rate_init=0.01, random_state=seed
        )
        for _ in range(MAX_EPOCHS):
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # About batches larger than the data.
                network.partial_fit(inputs[rows], actions[rows], classes=np.unique(actions))
            yield network

    best_score, best_epoch = -1.0, 0
    for epoch, network in enumerate(after_each_epoch(~validation)):
        if (score := network.score(inputs[validation], actions[validation])) > best_score:
            best_score, best_epoch = score, epoch
        elif epoch - best_epoch >= PATIENCE:
            break
    # Free treebanks are too small to spare that quarter, so the final network sees everything for as many epochs.
    network = next(islice(after_each_epoch(np.ones_like(validation)), best_epoch, None))
    (first, second), (hidden_bias, output_bias) = network.coefs_, network.intercepts_
    return HigginsModel(
        input_weights=dict(zip(vectorizer.feature_names_, first.tolist())),
        hidden_bias=hidden_bias.tolist(),
        output_weights=dict(zip(map(str, network.classes_), np.vstack([second, output_bias]).T.tolist())),
    )
