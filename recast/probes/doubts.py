"""How strongly a probe that never saw a record disagrees with its labels."""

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
    features = extract(model, table, [middle_layer(model)], progress).by_layer[middle_layer(model)]
    doubt, folds = np.zeros(len(table.ids)), table.folds(FOLDS, seed=0)
    for done, (train, stop, test) in enumerate(folds):
        progress("Training probes on other folds", done, len(folds))
        train, stop = (np.random.default_rng(0).permutation(part)[:MAX_TRAINING_TARGETS] for part in (train, stop))
        scores = fit(
            features, table.label, len(table.label_names), train, stop, Settings(head="match"), 0
        ).log_probabilities(test)
        np.maximum.at(doubt, table.record[test], 1 - np.exp(scores[np.arange(len(test)), table.label[test]]))
    result = dict(zip(table.ids, doubt.round(6).tolist()))
    save_result(dataset, "doubts", result, fingerprint=fingerprint)
    return result
