"""Language models' labels against people's: each model by itself, and beside the annotator and the other models."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations

from recast.annotation.offsets import Misfit
from recast.annotation.records import SILENT, TRAINED_ON, WAITING
from recast.core.config import Results
from recast.dataset.folder import Dataset
from recast.decisions.decision import Decision
from recast.decisions.log import Corrections
from recast.evaluation.intervals import Interval, Measure, ratio
from recast.evaluation.matching import counted, marking
from recast.scoring.gold import GoldSet, Reviewed, draw_of, gold_record
from recast.scoring.sampling import Measuring, measuring

ANNOTATOR = "the annotator"


def labellings(corrections: Corrections) -> dict[str, dict[str, Decision]]:
    """Each model's latest decision on each record. One that was asked in several ways is NAME@VERSION for each."""
    by_version: dict[tuple[str, str], dict[str, Decision]] = defaultdict(dict)
    for key in corrections.keys:
        for decision in corrections.standing(key, "model"):
            by_version[decision.reviewer, decision.asked.version if decision.asked else ""][key] = decision
    versions = Counter(name for name, _ in by_version)
    in_turn = sorted(by_version.items(), key=lambda item: min(decision.time for decision in item[1].values()))
    return {f"{name}@{version}" if version and versions[name] > 1 else name: made for (name, version), made in in_turn}


def _model_gold(gold: GoldSet, decisions: Mapping[str, Decision], corrections: Corrections) -> GoldSet:
    """It holds only the records that the model has labelled."""
    places = set(map(draw_of, decisions))
    part = gold.only(places.__contains__)
    records = []
    for record in part.records:
        with suppress(Misfit):
            labelled = gold_record(corrections, record.stored, decisions[record.key])
            if labelled:
                labelled = labelled.without_info(WAITING, TRAINED_ON, SILENT)
            else:  # It rejected the record, as an annotator may.
                labelled = (
                    record.automatic.with_targets([]).without_info(WAITING, TRAINED_ON).with_info({SILENT: "model"})
                )
            records.append(replace(record, automatic=labelled, seen=None))
    return replace(part, records=records)


def model_golds(gold: GoldSet, corrections: Corrections) -> dict[str, GoldSet]:
    """For each of the `labellings`, the gold set in which its labels are the measured ones."""
    return {name: _model_gold(gold, made, corrections) for name, made in labellings(corrections).items()}


class Difference(Results):
    """Two systems on the records of people's random sample that both have labelled.

    Attributes:
        first, second: "the annotator", or a model's name.
        records: how many those are.
        first_f1, second_f1: on the targets that mark something.
        second_minus_first: paired by record.
    """

    first: str
    second: str
    records: int
    first_f1: Interval
    second_f1: Interval
    second_minus_first: Interval

    def describe(self) -> str:
        """In a sentence."""
        first, second = (name if name == ANNOTATOR else f"the model {name}" for name in (self.first, self.second))
        gap = self.second_minus_first
        doubt = ", which may be chance" if gap.low <= 0 <= gap.high else ""
        return (
            f"On the same {self.records:,} sampled records, {second} had F1 {self.second_f1.text()} and {first} "
            f"{self.first_f1.text()}: a paired difference of {gap.text()}{doubt}."
        )


@dataclass(frozen=True)
class _Paired:
    """A sample, and the labels that mark nothing."""

    usable: Measuring
    background: Collection[str]

    def f1(self, labelled: Mapping[str, Reviewed]) -> Measure:
        """Of one system, whose version of each record is given by its key."""
        import numpy as np

        weights = self.usable.weights
        rows = []
        for record, weight in zip(self.usable.sample, weights):
            counts = counted(marking(labelled[record.key].matches, self.background))
            rows.append((200 * weight * counts.agreed, weight * (counts.first + counts.second)))
        sums = np.array(rows, float)
        return Measure.of(sums[None], ratio, sums[:, 1] / 2)


def differences(golds: Mapping[str, GoldSet], dataset: Dataset) -> list[Difference]:
    """Each two systems, side by side. The annotator comes first, since it may have learned from part of the sample."""
    found = []
    for (first, ours), (second, theirs) in combinations(golds.items(), 2):
        shared = {draw_of(record.key) for record in theirs.records}.union(*theirs.draws.values())
        shared -= {draw_of(record.key) for record in ours.records} - {draw_of(record.key) for record in theirs.records}
        paired = _Paired(measuring(ours.only(shared.__contains__)), dataset.about.background)
        if not paired.usable.sample:
            continue
        one, other = (paired.f1({record.key: record for record in gold.records}) for gold in (ours, theirs))
        widened = paired.usable.widened
        found.append(
            Difference(
                first=first,
                second=second,
                records=len(paired.usable.sample),
                first_f1=widened(one.share()),
                second_f1=widened(other.share()),
                second_minus_first=widened((other - one).estimate().interval(), lowest=-100),
            )
        )
    return found
