"""How strongly probes that never saw a record disagree with its labels."""

from math import ceil

import numpy as np

from recast.probes.baselines import load_encoder
from recast.probes.features import extract, middle_layer
from recast.probes.settings import DEFAULT_ENCODER, Settings
from recast.probes.table import load_table
from recast.probes.training import fit
from recast.schemas.dataset import Dataset
from recast.storage.progress import Progress, silent
from recast.storage.results import load_result, save_result

FOLDS = 4
MAX_TRAINING_TARGETS = 60_000


def disagreements(dataset: Dataset, *, encoder: str = DEFAULT_ENCODER, progress: Progress = silent) -> dict[str, float]:
    """For each record's id, one minus the probability of its least probable label."""
    # Reviewing changes the corrections all the time; the scores stay good until the records change.
    fingerprint = f"{dataset.fingerprint(corrections=False)} {encoder}"
    if (saved := load_result(dataset, "doubts", fingerprint=fingerprint)) is not None:
        return saved
    table, model = load_table(dataset), load_encoder(encoder)
    layers = sorted({ceil(model.last_layer / 3), middle_layer(model), model.last_layer})
    by_layer = extract(model, table, layers, progress).by_layer
    # One probe is often sure and wrong; probes on other layers and other folds are seldom so at the same place.
    trials = [(by_layer[layer], fold) for seed, layer in enumerate(layers) for fold in table.folds(FOLDS, seed)]
    disbelief = np.zeros(len(table.label))
    for done, (features, (train, stop, test)) in enumerate(trials):
        progress("Training probes on other folds", done, len(trials))
        train, stop = (np.random.default_rng(0).permutation(part)[:MAX_TRAINING_TARGETS] for part in (train, stop))
        probe = fit(features, table.label, len(table.label_names), train, stop, Settings(head="match"), done)
        disbelief[test] += 1 - np.exp(probe.log_probabilities(test)[np.arange(len(test)), table.label[test]])
    doubt = np.zeros(len(table.ids))
    np.maximum.at(doubt, table.record, disbelief / len(layers))
    result = dict(zip(table.ids, doubt.round(6).tolist()))
    save_result(dataset, "doubts", result, fingerprint=fingerprint)
    return result
