"""Does the model fail where its probe fails? The two, crossed item by item."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recast.annotation.spans import Span
from recast.behaviour.items import Item
from recast.behaviour.results import ProbeAgainstBehaviour
from recast.dataset.folder import Dataset
from recast.dataset.probe_results import StudyResult
from recast.dataset.saved_results import load_results
from recast.evaluation.intervals import Measure, ratio
from recast.evaluation.scores import grouped_accuracy
from recast.probes.kept import kept_answers


@dataclass(frozen=True)
class SavedProbe:
    """The best saved probe of a model on a dataset: its study's identity, its name, and how it did on each target."""

    study: str
    name: str
    hits: dict[str, dict[Span, list[bool]]]  # by record, and by first span

    def judged(self, item: Item) -> bool | None:
        """Whether it was right on the item's target, or else on all its record's. None if it was not tested there."""
        by_span = self.hits.get(item.record or "", {})
        hits = by_span.get(item.span, []) if item.span else [hit for hits in by_span.values() for hit in hits]
        return all(hits) if hits else None


def saved_probe(dataset: Dataset, revision: str) -> SavedProbe | None:
    """Of the probes of the model with this revision whose answers were kept, the best on validation data."""
    candidates = []
    for identity, study in load_results(dataset, "probe", StudyResult).items():
        for row in study.results:
            if row.identity.get("revision") == revision and not row.identity.get("untrained"):
                candidates.append((identity, row))
    for identity, row in sorted(candidates, key=lambda candidate: -max(candidate[1].layer_curve.values())):
        hits: dict[str, dict[Span, list[bool]]] = defaultdict(lambda: defaultdict(list))
        for split, answers in kept_answers(dataset, identity).get((row.encoder, row.head), {}).items():
            if split in dataset.files:  # Any other split is another dataset's, whose ids may be the same.
                for record, spans, hit in zip(answers.ids, answers.spans.tolist(), answers.hits.tolist()):
                    hits[record][tuple(spans[0])].append(hit)
        if hits:
            return SavedProbe(identity, f"its {row.head} probe of layer {row.layer}", hits)
    return None


def probe_against_behaviour(
    model_hits: np.ndarray, probe_hits: Sequence[bool | None], groups: np.ndarray, probe: str
) -> ProbeAgainstBehaviour | None:
    """The model's accuracy where the probe is right, and where it is wrong. None if the probe saw no item.

    Args:
        model_hits: for each item, whether the model was right, or under what share of its prompts.
        probe_hits: whether the probe was right, or None for an item that it never saw.
        groups: each item's group.
        probe: what to call the probe.
    """
    tested = np.array([hit is not None for hit in probe_hits], bool)
    if not tested.any():
        return None
    probe_right = np.array([hit for hit in probe_hits if hit is not None], bool)
    model_hits = np.asarray(model_hits, float)[tested]
    groups = np.unique(groups[tested], return_inverse=True)[1]
    sides = (probe_right, ~probe_right)
    when_right, when_wrong = (
        grouped_accuracy(model_hits[side], groups[side]) if side.any() else None for side in sides
    )
    crossing = ProbeAgainstBehaviour(
        probe_right=probe_right.sum(),
        probe_wrong=(~probe_right).sum(),
        model_when_right=when_right,
        model_when_wrong=when_wrong,
        probe=probe,
    )
    if not (when_right and when_right.ends and when_wrong and when_wrong.ends):
        return crossing

    def accuracy_on(side: np.ndarray) -> Measure:
        sums = np.column_stack([np.bincount(groups, 100 * model_hits * side), np.bincount(groups, side)])
        return Measure.of(sums[None], ratio)

    estimate = (accuracy_on(probe_right) - accuracy_on(~probe_right)).estimate()
    return crossing.model_copy(update={"difference": estimate.interval(), "p": estimate.p})
