"""Training a probe on cached features."""

from dataclasses import dataclass

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from recast.probes.features import Features
from recast.probes.heads import Probe
from recast.probes.settings import Settings

_TEMPERATURES = (0.7, 0.85, 1.0, 1.2, 1.5, 2.0, 3.0, 5.0, 10.0)
_MIN_LOSS_GAIN = 0.01
_MIN_ACCURACY_GAIN = 0.001


@torch.no_grad()
def _logits(probe: Probe, targets: np.ndarray) -> torch.Tensor:
    probe.eval()
    return torch.cat([probe(targets[start : start + 1024]) for start in range(0, len(targets), 1024)])


@dataclass(frozen=True)
class Fitted:
    probe: Probe
    temperature: float
    val_accuracy: float
    val_bits: float
    epochs: int

    def log_probabilities(self, targets: np.ndarray) -> np.ndarray:
        return (_logits(self.probe, targets) / self.temperature).log_softmax(dim=1).numpy()


def fit(
    features: Features,
    labels: np.ndarray,
    classes: int,
    train: np.ndarray,
    val: np.ndarray,
    settings: Settings,
    seed: int,
) -> Fitted:
    """Keep the epoch with the best accuracy on `val`, then calibrate on `val`, so that cross-entropy is fair."""
    gold, rng = torch.from_numpy(labels).long(), np.random.default_rng(seed)
    batch_size = settings.batch_size or int(np.clip(len(train) // 40, 16, 256))
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        probe = Probe(features, train, classes, settings)
        optimizer = torch.optim.Adam(probe.parameters(), lr=settings.learning_rate, fused=True)
        best_accuracy, best_loss, best_state, stale, epochs = -1.0, np.inf, {}, 0, 0
        while epochs < settings.epochs and stale != settings.patience:
            probe.train()
            for batch in np.array_split(rng.permutation(train), -(-len(train) // batch_size)):
                optimizer.zero_grad()
                cross_entropy(probe(batch), gold[batch]).backward()
                optimizer.step()
            logits = _logits(probe, val)
            accuracy, loss = (
                (logits.argmax(1) == gold[val]).float().mean().item(),
                cross_entropy(logits, gold[val]).item(),
            )
            improved = accuracy > best_accuracy + _MIN_ACCURACY_GAIN or loss < best_loss * (1 - _MIN_LOSS_GAIN)
            if accuracy > best_accuracy or (accuracy == best_accuracy and loss < best_loss):
                best_state = {name: value.clone() for name, value in probe.state_dict().items()}
            best_accuracy, best_loss = max(accuracy, best_accuracy), min(loss, best_loss)
            stale, epochs = 0 if improved else stale + 1, epochs + 1
            if not improved and settings.patience:
                optimizer.param_groups[0]["lr"] /= 2
    probe.load_state_dict(best_state)
    logits = _logits(probe, val)
    loss, temperature = min((cross_entropy(logits / t, gold[val]).item(), t) for t in _TEMPERATURES)
    return Fitted(probe, temperature, 100 * best_accuracy, loss / np.log(2), epochs)
