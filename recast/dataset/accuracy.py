"""The accuracy of a dataset's automatic labels, estimated from the reviewed random sample."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence

from recast.annotation.targets import Labelled
from recast.core.config import Figures
from recast.dataset.gold import GoldSet, Reviewed, draw_of
from recast.dataset.manifest import Manifest
from recast.evaluation.intervals import MIN_GROUPS, Interval, accuracy_interval

AUTOMATIC = "automatic"


class LabelAccuracy(Figures):
    """What the random sample shows. `labels` is the percentage of right targets, and `records` of flawless records.

    splits: those that the estimate speaks of, if the sample was confined to some.
    skipped: records that fall in the sample but have not been reviewed.
    changed: sampled records whose automatic labels are no longer those that the reviewer saw.
    """

    sample: int
    labels: Interval
    records: Interval
    splits: list[str] = []
    skipped: int = 0
    changed: int = 0

    def describe(self, kind: str = AUTOMATIC) -> str:
        """In sentences for a card or a report. `kind` says whose labels they are."""
        labels, records = (f"{one.value:.1f}% ({one.low:.1f} to {one.high:.1f})" for one in (self.labels, self.records))
        where = f" of {' and '.join(self.splits)}" if self.splits else ""
        sentences = [
            f"In a reviewed random sample of {self.sample} records{where}, {labels} of the {kind} labels were "
            f"right, and {records} of the records had no error (95% intervals)."
        ]
        if self.sample < MIN_GROUPS:
            sentences.append("The sample is too small for the intervals to hold.")
        if self.skipped:
            sentences.append(
                f"The estimate leaves out {self.skipped} record(s) that the sample drew and nobody reviewed."
            )
        if self.changed:
            sentences.append(
                f"The labels of {self.changed} of these records have changed since the review; "
                "if the annotator was changed with them in view, the estimate flatters it."
            )
        return " ".join(sentences)


def count_right(automatic: set[Labelled], gold: set[Labelled]) -> tuple[int, int]:
    """The right targets of a record, and all. A relabelled target counts once, and so does a missed one."""
    places = {spans for spans, _ in automatic | gold}
    return len(automatic & gold), max(len(automatic), len(gold), len(places))


def kind_of_labels(about: Manifest) -> str:
    """What to call the labels that a reviewer corrects. Those of a corpus or of an imported file may be people's."""
    from_source = about.imported is not None or "source" in about.counts.origins
    return "original" if from_source else AUTOMATIC


def _by_split(sample: Sequence[Reviewed]) -> dict[str, list[Reviewed]]:
    by_split = defaultdict(list)
    for record in sample:
        by_split[record.split].append(record)
    return by_split


def _is_confined(record: Reviewed) -> bool:
    return bool(record.sampled and record.sampled.within)


def _strata(sample: Sequence[Reviewed], gold: GoldSet) -> dict[tuple[str, ...], Sequence[Reviewed]]:
    """The parts of the dataset that were sampled at one rate, each named by its splits, and each one's sample."""
    confined = {record.split for record in sample if _is_confined(record)}
    strata: dict[tuple[str, ...], Sequence[Reviewed]] = {
        (split,): records for split, records in _by_split(sample).items() if split in confined
    }
    rest = [record for record in sample if record.split not in confined]
    # Beside a confined sample, a handful of records must not stand for all the other splits.
    if len(rest) >= (MIN_GROUPS if confined else 1):
        strata[tuple(split for split in gold.draws if split not in confined)] = rest
    return strata


def _skipped(splits: Sequence[str], records: Sequence[Reviewed], draws: Mapping[str, Sequence[float]]) -> int:
    """The queue is a fixed order, so every record before the last one reviewed belongs to the sample."""
    last = max(draw_of(record.key) for record in records)
    return max(0, sum(bisect_right(draws[split], last) for split in splits) - len(records))


def label_accuracy(gold: GoldSet) -> LabelAccuracy | None:
    """From the random queue alone, since the others seek errors out. None if nothing was sampled."""
    strata = _strata([record for record in gold.records if record.sampled and record.counts_for_score], gold)
    sample = [record for records in strata.values() for record in records]
    if not sample:
        return None
    weights = [
        sum(len(gold.draws[split]) for split in splits) / len(records)
        for splits, records in strata.items()
        for _ in records
    ]
    weights = [weight * len(weights) / sum(weights) for weight in weights]
    counts = [count_right(record.automatic_targets, record.gold_targets) for record in sample]
    flawless = [record.gold is not None and right == total for record, (right, total) in zip(sample, counts)]
    if not any(total for _, total in counts):
        return None
    covered = [split for splits in strata for split in splits]
    return LabelAccuracy(
        sample=len(sample),
        labels=accuracy_interval(
            [weight * right for weight, (right, _) in zip(weights, counts)],
            [weight * total for weight, (_, total) in zip(weights, counts)],
        ),
        records=accuracy_interval([weight * is_right for weight, is_right in zip(weights, flawless)], weights),
        splits=[] if set(covered) >= gold.draws.keys() else covered,
        skipped=sum(_skipped(splits, records, gold.draws) for splits, records in strata.items()),
        changed=sum(record.seen_targets != record.automatic_targets for record in sample),
    )


def describe_accuracy(gold: GoldSet, kind: str = AUTOMATIC) -> str:
    """The estimate in sentences, or that there is none."""
    estimate = label_accuracy(gold)
    if estimate:
        return estimate.describe(kind)
    if any(record.sampled for record in gold.records):
        return (
            "The reviewed random sample has no automatic labels but those of records that the annotator learned from, "
            "so the labels' accuracy is not known."
        )
    return "No random sample has been reviewed, so the labels' accuracy is not known."
