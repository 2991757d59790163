"""How strongly probes that never saw a record disagree with its labels."""

from math import ceil

import numpy as np

from recast.core.config import Figures
from recast.core.identity import identity_of
from recast.core.progress import Progress, silent
from recast.core.records import Span
from recast.dataset.folder import Dataset
from recast.dataset.results import load_results, save_result
from recast.encoders.encoder import DEFAULT_ENCODER, load_encoder
from recast.probes.features import extract, middle_layer
from recast.probes.settings import Settings
from recast.probes.table import load_table
from recast.probes.training import fit
from recast.storage.hashes import code_hash

FOLDS = 4
MAX_TRAINING_TARGETS = 60_000


class Doubts(Figures):
    by_id: dict[str, tuple[float, list[Span]]]


def disagreements(
    dataset: Dataset, *, encoder: str = DEFAULT_ENCODER, progress: Progress = silent
) -> dict[str, tuple[float, list[Span]]]:
    """For each record's id, its most doubtful target: the mean probability of other labels, and its spans."""
    # Reviewing changes the corrections all the time; the scores stay good until the records change.
    model, fingerprint = load_encoder(encoder), dataset.fingerprint(corrections=False)
    identity = identity_of(model.identity(), code_hash("probes"))
    if saved := load_results(dataset, "suspects", Doubts, fingerprint=fingerprint).get(identity):
        return saved.by_id
    table = load_table(dataset)
    layers = sorted({ceil(model.last_layer / 3), middle_layer(model), model.last_layer})
    by_layer = extract(model, table, layers, progress).by_layer
    # One probe is often sure and wrong; probes on other layers and other folds are seldom so at the same place.
    trials = [
        (by_layer[layer], fold) for seed, layer in enumerate(layers) for fold in table.folds(FOLDS, seed, *table.splits)
    ]
    disbelief = np.zeros(len(table.label))
    for done, (features, (train, stop, test)) in enumerate(trials):
        progress("Training probes on other folds", done, len(trials))
        train, stop = (np.random.default_rng(0).permutation(part)[:MAX_TRAINING_TARGETS] for part in (train, stop))
        probe = fit(features, table.label, table.classes, train, stop, Settings(head="match"), done)
        disbelief[test] += 1 - probe.chances(features, test)[np.arange(len(test)), table.label[test]]
    worst = {table.record[target]: target for target in np.argsort(disbelief, kind="stable")}
    result = Doubts(
        by_id={table.ids[n]: (round(disbelief[t] / len(layers), 6), table.spans[t].tolist()) for n, t in worst.items()}
    )
    save_result(dataset, "suspects", identity, result, fingerprint=fingerprint)
    return result.by_id
