"""Finding probable label errors: how strongly probes that never saw a record disagree with its labels."""

from collections.abc import Sequence
from math import ceil

import numpy as np

from recast.annotation.spans import Span
from recast.core.config import Results
from recast.core.identity import identity_of
from recast.core.progress import Progress, silent
from recast.dataset.folder import Dataset
from recast.dataset.saved_results import load_results, save_result
from recast.models.encoder import DEFAULT_ENCODER, load_encoder
from recast.probes import LABEL_ERRORS
from recast.probes.answers import LEAST_PROBABILITY
from recast.probes.features import Features, extract, middle_layer
from recast.probes.settings import Settings
from recast.probes.table import Table, load_table
from recast.probes.training import fit

FOLDS = 4
MAX_TRAINING_TARGETS = 60_000


class LabelErrors(Results):
    """The saved result of `disagreements`."""

    by_id: dict[str, tuple[float, list[Span]]]


def _sample(targets: np.ndarray) -> np.ndarray:
    return np.random.default_rng(0).permutation(targets)[:MAX_TRAINING_TARGETS]


def _one_hot_labels(table: Table) -> np.ndarray:
    return np.eye(table.classes, dtype=np.float32)[table.label]


def _belief_among_neighbours(table: Table, by_layer: np.ndarray) -> np.ndarray:
    """The probability of each target's label, once the labels on either side of it are known too.

    A probe often errs on a whole phrase, and then it errs on the neighbours in the same way.
    """
    from sklearn.linear_model import LogisticRegression

    targets = np.arange(len(table.label))
    label_and_probabilities = np.hstack([_one_hot_labels(table), by_layer.mean(0)])
    columns = [np.log(by_layer.clip(min=LEAST_PROBABILITY)).mean(0)]
    for step in (-1, 1):
        other = (targets + step).clip(0, targets[-1])
        same_sentence = (table.record[other] == table.record) & (table.sides[other] == table.sides).all(1)
        is_neighbour = (other != targets) & same_sentence
        columns.append(label_and_probabilities[other] * is_neighbour[:, None])
    inputs = np.hstack(columns)
    sample = _sample(targets)
    if len(set(table.label[sample])) == 1:
        return by_layer.mean(0)[targets, table.label]
    model = LogisticRegression(max_iter=1000).fit(inputs[sample], table.label[sample])
    is_given_label = model.classes_ == table.label[:, None]
    return (model.predict_proba(inputs) * is_given_label).sum(1)


def _held_out_probabilities(table: Table, layers: Sequence[Features], progress: Progress) -> np.ndarray | None:
    """Layers by targets by labels: probabilities from probes that never saw the target's group. None without folds."""
    # One probe is often sure and wrong; probes on other layers and other folds are seldom so at the same place.
    trials = [(number, fold) for number in range(len(layers)) for fold in table.folds(FOLDS, number, *table.splits)]
    if not trials:
        return None
    # A target that no fold can test keeps its label, and so is not doubted.
    probabilities = np.tile(_one_hot_labels(table), (len(layers), 1, 1))
    settings = Settings(head="match")
    for done, (number, (train, stop, test)) in enumerate(trials):
        progress("Training probes on other folds", done, len(trials))
        probe = fit(layers[number], table.label, table.classes, _sample(train), _sample(stop), settings, seed=done)
        probabilities[number, test] = probe.probabilities(layers[number], test)
    return probabilities


def _worst_of_each_record(table: Table, disbelief: list[float]) -> LabelErrors:
    by_id = {}
    for target in np.argsort(disbelief, kind="stable"):  # A later, more doubtful target replaces an earlier one.
        by_id[table.ids[table.record[target]]] = (round(disbelief[target], 6), table.spans[target].tolist())
    return LabelErrors(by_id=by_id)


def disagreements(
    dataset: Dataset, *, encoder: str = DEFAULT_ENCODER, progress: Progress = silent
) -> dict[str, tuple[float, list[Span]]]:
    """For each record's id, its most doubtful target: the mean probability of other labels, and its spans."""
    model = load_encoder(encoder)
    # Reviewing changes the corrections all the time; the scores stay good until the records change.
    fingerprint = dataset.fingerprint(corrections=False)
    identity = identity_of(model.identity(), LABEL_ERRORS)
    if saved := load_results(dataset, "suspects", LabelErrors, fingerprint=fingerprint).get(identity):
        return saved.by_id
    table = load_table(dataset)
    layers = sorted({ceil(model.last_layer / 3), middle_layer(model), model.last_layer})
    features = extract(model, table, layers, progress).by_layer
    probabilities = _held_out_probabilities(table, [features[layer] for layer in layers], progress)
    if probabilities is None:
        return {}
    belief = probabilities.mean(0)[np.arange(len(table.label)), table.label]
    if dataset.schema.kind == "vertex":
        belief = (belief + _belief_among_neighbours(table, probabilities)) / 2
    result = _worst_of_each_record(table, (1 - belief).tolist())
    save_result(dataset, "suspects", identity, result, fingerprint=fingerprint)
    return result.by_id
