"""The probe as a learner: training it on cached features, and its weights."""

from dataclasses import asdict, dataclass
from math import ceil
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from recast.core.progress import Progress, silent
from recast.evaluation.label_sets import likely_labels
from recast.models.learner import Learner
from recast.models.threads import one_thread
from recast.models.training import Plan, Verdict, seeded, train
from recast.probes.features import Features
from recast.probes.heads import ProbeNetwork
from recast.probes.settings import PRESETS, Settings
from recast.storage.weights import Weights

_TEMPERATURES = (0.7, 0.85, 1.0, 1.2, 1.5, 2.0, 3.0, 5.0, 10.0)
_STEPS_AN_EPOCH = 40
_SMALLEST_BATCH = 16
_LARGEST_BATCH = 256
_PREDICTED_AT_ONCE = 1024


@torch.no_grad()
def _logits(network: ProbeNetwork, features: Features, targets: np.ndarray) -> Tensor:
    network.eval()
    starts = range(0, len(targets), _PREDICTED_AT_ONCE)
    with one_thread():
        return torch.cat([network(features, targets[start : start + _PREDICTED_AT_ONCE]) for start in starts])


def _loss(logits: Tensor, gold: Tensor) -> Tensor:
    """The mean cross-entropy of a target, in nats.

    Where `gold` is a matrix, each label is a yes or a no by itself, as in Tenney et al. 2019.
    """
    if gold.ndim == 1:
        return cross_entropy(logits, gold)
    return binary_cross_entropy_with_logits(logits, gold.float(), reduction="sum") / len(gold)


def _accuracy(logits: Tensor, gold: Tensor) -> float:
    if gold.ndim == 1:
        return (logits.argmax(1) == gold).float().mean().item()
    return float((likely_labels(logits.sigmoid().numpy()) == gold.numpy()).all(1).mean())


@dataclass(frozen=True)
class ProbeExamples:
    """Every target's features and label, and the numbers of the targets to train on and to judge by.

    Where targets may have several labels, `labels` has a column for each.
    """

    features: Features
    labels: np.ndarray
    classes: int
    train: np.ndarray
    val: np.ndarray


@dataclass(frozen=True)
class Fitted(Learner[ProbeExamples, tuple[Features, np.ndarray], np.ndarray]):
    """A trained probe, without its encoder. Its logits are divided by `temperature`."""

    name = "saved probe"

    network: ProbeNetwork
    temperature: float
    val_accuracy: float = 0.0
    val_bits: float = 0.0
    epochs: int = 0
    has_label_sets: bool = False

    @classmethod
    def fit(
        cls,
        examples: ProbeExamples,
        *,
        settings: Settings = PRESETS["default"],
        seed: int = 0,
        progress: Progress = silent,
    ) -> Self:
        """Train a probe, and keep the epoch with the best accuracy on `val`.

        Its temperature is then chosen on `val` too, so that its cross-entropy does not suffer from overconfidence.

        Args:
            examples: the features and labels, and which targets are for training and for `val`.
            settings: its head, and how it is trained.
            seed: of its first weights and the order of its batches.
            progress: is told how far the training is.
        """
        features = examples.features
        val = examples.val
        gold = torch.from_numpy(examples.labels).long()
        shuffler = np.random.default_rng(seed)
        suited = int(np.clip(len(examples.train) // _STEPS_AN_EPOCH, _SMALLEST_BATCH, _LARGEST_BATCH))
        batch_count = ceil(len(examples.train) / (settings.batch_size or suited))
        slowing = 0.5 if settings.patience else 1.0
        plan = Plan(epochs=settings.epochs, rate=settings.learning_rate, patience=settings.patience, slowing=slowing)

        def batches() -> list[np.ndarray]:
            return np.array_split(shuffler.permutation(examples.train), batch_count)

        def loss(batch: np.ndarray) -> Tensor:
            return _loss(network(features, batch), gold[batch])

        def judge() -> Verdict:
            logits = _logits(network, features, val)
            return Verdict(_accuracy(logits, gold[val]), _loss(logits, gold[val]).item())

        with seeded(seed):
            network = ProbeNetwork(features.spans.shape[1], features.matrix.shape[1], examples.classes, settings)
            network.normalise_for(features, examples.train)
            history = train(network, batches, loss, plan, judge=judge, progress=progress)
            logits = _logits(network, features, val)
            nats_at = {temperature: _loss(logits / temperature, gold[val]).item() for temperature in _TEMPERATURES}
        temperature = min(_TEMPERATURES, key=nats_at.__getitem__)
        return cls(
            network,
            temperature,
            val_accuracy=100 * history.best_accuracy,
            val_bits=nats_at[temperature] / np.log(2),
            epochs=history.epochs,
            has_label_sets=gold.ndim > 1,
        )

    def probabilities(self, features: Features, targets: np.ndarray) -> np.ndarray:
        """For each target, the probability of each label."""
        logits = _logits(self.network, features, targets) / self.temperature
        return (logits.sigmoid() if self.has_label_sets else logits.softmax(dim=1)).numpy()

    def predict(self, inputs: tuple[Features, np.ndarray]) -> np.ndarray:
        """The `probabilities` of features and targets."""
        return self.probabilities(*inputs)

    def to_weights(self) -> Weights:
        """Its shape, settings and temperature, and the network's weights."""
        network = self.network
        about = {"shape": network.shape, "settings": asdict(network.settings), "temperature": self.temperature}
        if self.has_label_sets:
            about["has_label_sets"] = True
        return Weights(about, {name: value.numpy() for name, value in network.state_dict().items()})

    @classmethod
    def from_weights(cls, weights: Weights) -> Self:
        """The probe that gave these weights."""
        arity, width, classes = weights.about["shape"]
        with seeded(0):
            network = ProbeNetwork(arity, width, classes, Settings(**weights.about["settings"]))
        network.load_state_dict({name: torch.tensor(array) for name, array in weights.arrays.items()})
        return cls(network, weights.about["temperature"], has_label_sets=bool(weights.about.get("has_label_sets")))


def fit(
    features: Features,
    labels: np.ndarray,
    classes: int,
    train: np.ndarray,
    val: np.ndarray,
    settings: Settings,
    seed: int,
) -> Fitted:
    """A trained probe.

    Args:
        features: of every target.
        labels: of every target, with a column for each label if a target may have several.
        classes: how many outputs the probe has.
        train: the numbers of the targets to train on.
        val: those of the targets by which it is stopped and calibrated.
        settings: its head, and how it is trained.
        seed: of its first weights and the order of its batches.
    """
    return Fitted.fit(ProbeExamples(features, labels, classes, train, val), settings=settings, seed=seed)
