"""The accuracy of a dataset's automatic labels, estimated from the reviewed random sample."""

from collections import Counter
from collections.abc import Sequence

from recast.annotation.records import ASKED
from recast.core.config import Results
from recast.dataset.folder import Dataset
from recast.dataset.manifest import Manifest
from recast.evaluation.intervals import Interval, accuracy_interval
from recast.evaluation.matching import Counts, counted, marking
from recast.evaluation.measurement import Basis, Measurement
from recast.scoring.gold import GoldSet, Reviewed
from recast.scoring.sampling import Measuring, measuring

AUTOMATIC = "the automatic labels"
_ALL = 100  # percent


class LabelPrecision(Results):
    """How many targets of the sample the annotator gave one label, and the percentage of them that is right."""

    targets: int
    precision: Interval


class LabelAccuracy(Results):
    """What the random sample shows, in percent.

    Attributes:
        sample: its number of records.
        precision: of the annotator's targets, those that are right. None if it gave none.
        recall: of the reviewers' targets, those that the annotator gave. None if they have none.
        given, wanted: how many targets the annotator gave, and how many the reviewers have.
        by_label: the precision of each label that the annotator gave.
        labels: of the targets that either has, those that both have alike.
        records: the records that have no error.
        selected: of the targets that the selection keeps, those that are right. None if it keeps all.
        splits: those that the estimate speaks of, if the sample was confined to some.
        skipped: how many records fall in the sample but have not been reviewed.
        coverage: the share of the records that it speaks for, which is less than all once the dataset has gained some.
        changed: how many sampled records no longer have the automatic labels that the reviewer saw.
        blind: how many were labelled from the bare text.
        anchored: of a model's labels, in how many the reviewer may have seen them.
        without_negatives: whether the sample has negative edges, which only `selected` counts.
    """

    sample: int
    precision: Interval | None = None
    recall: Interval | None = None
    given: int = 0
    wanted: int = 0
    by_label: dict[str, LabelPrecision] = {}
    labels: Interval
    records: Interval
    selected: Interval | None = None
    splits: list[str] = []
    skipped: int = 0
    coverage: float = 100
    changed: int = 0
    blind: int = 0
    anchored: int = 0
    without_negatives: bool = False

    @property
    def _name(self) -> str:
        where = f" of {' and '.join(self.splits)}" if self.splits else ""
        return f"a reviewed random sample of {self.sample:,} records{where}"

    def measurements(self, kind: str = AUTOMATIC) -> list[Measurement]:
        """Precision and recall, where each can be had. `kind` says whose labels they are."""
        shares = {
            "precision": (self.precision, Basis(self._name, self.given, "given targets")),
            "recall": (self.recall, Basis(self._name, self.wanted, "true targets")),
        }
        return [Measurement(kind, measure, share, basis) for measure, (share, basis) in shares.items() if share]

    def describe(self, kind: str = AUTOMATIC) -> str:
        """In sentences for a card or a report. `kind` says whose labels they are."""
        scores = " and ".join(
            f"{one.figure} of {one.basis.items:,} {one.basis.unit}" for one in self.measurements(kind)
        )
        aside = ", not counting negative edges" if self.without_negatives else ""
        sentences = [
            f"In {self._name}, {kind} had {scores}{aside}, "
            f"and {self.records.text(unit='%')} of the records had no error (95% intervals)."
        ]
        if self.selected:
            sentences.append(
                "That is before any target or record was left out. "
                f"Of the sample's targets that the selection keeps, {self.selected.text(unit='%')} were right."
            )
        if self.coverage < _ALL:
            sentences.append(
                f"The annotator or its sources have changed, and {self.skipped} record(s) that nobody reviewed now "
                f"fall in the sample. So the figures speak for only {self.coverage:.0f}% of the records, and their "
                "intervals allow for any error in the rest. The random queue offers those first."
            )
        elif self.skipped:
            sentences.append(
                f"The estimate leaves out {self.skipped} record(s) that the sample drew and nobody reviewed."
            )
        if self.changed:
            sentences.append(
                f"The labels of {self.changed} of these records have changed since the review; "
                "if the annotator was changed with them in view, the estimate flatters it."
            )
        if self.blind:
            sentences.append(f"Of these records, {self.blind:,} were labelled blind, from the bare text.")
        if self.anchored:
            sentences.append(
                f"In {self.anchored:,} of them the reviewer may have seen the model's labels, "
                "which tends to flatter those; a blind sample shows none."
            )
        return " ".join(sentences)


def kind_of_labels(about: Manifest) -> str:
    """What to call the labels that a reviewer corrects. Those of a corpus or of an imported file may be people's."""
    from_source = about.imported is not None or "source" in about.counts.origins
    return "the original labels" if from_source else AUTOMATIC


def _share(usable: Measuring, right: Sequence[int], totals: Sequence[int]) -> Interval | None:
    """From each sampled record's counts. Its interval allows for anything in the records that it cannot speak for."""
    if not any(totals):
        return None
    # A record without any tells nothing.
    weighted = [(part * weight, total * weight) for weight, part, total in zip(usable.weights, right, totals) if total]
    return usable.widened(accuracy_interval(*zip(*weighted)))


def _selected_counts(record: Reviewed, dataset: Dataset) -> Counts:
    """Of the record's targets that the dataset would hold if nobody had reviewed it."""
    if dataset.about.filters.refusal(record.automatic) or dataset.selection.refusal(record.automatic):
        return counted([])
    return counted(one for one in record.matches if one.spans not in record.stored.left_out.targets)


def _selected_share(usable: Measuring, dataset: Dataset) -> Interval | None:
    """Balancing keeps the targets with rare labels, among which errors are often commoner than in the whole."""
    sample = usable.sample
    kept = [_selected_counts(record, dataset) for record in sample]
    if [counts.first for counts in kept] == [counted(record.matches).first for record in sample]:
        return None
    return _share(usable, [counts.agreed for counts in kept], [counts.first for counts in kept])


def _label_precisions(usable: Measuring) -> dict[str, LabelPrecision]:
    given = [Counter(target.label for one in record.matches for target in one.first) for record in usable.sample]
    right = [Counter(target.label for one in record.matches for target in one.agreed) for record in usable.sample]
    precisions = {}
    for label, targets in sum(given, Counter[str]()).most_common():
        if share := _share(usable, [counts[label] for counts in right], [counts[label] for counts in given]):
            precisions[label] = LabelPrecision(targets=targets, precision=share)
    return precisions


def label_accuracy(gold: GoldSet, dataset: Dataset) -> LabelAccuracy | None:
    """From the random queue alone, since the others seek errors out. None if there is no such sample."""
    usable = measuring(gold)
    sample = usable.sample
    if not sample:
        return None
    counts = [counted(marking(record.matches, record.negatives)) for record in sample]
    agreed = [one.agreed for one in counts]
    labels = _share(usable, agreed, [one.judged for one in counts])
    flawless = [int(_is_flawless(record, one)) for record, one in zip(sample, counts)]
    records = _share(usable, flawless, [1] * len(sample))
    if not (labels and records):
        return None
    covered = [split for stratum in usable.strata for split in stratum.splits]
    return LabelAccuracy(
        sample=len(sample),
        precision=_share(usable, agreed, [one.first for one in counts]),
        recall=_share(usable, agreed, [one.second for one in counts]),
        given=sum(one.first for one in counts),
        wanted=sum(one.second for one in counts),
        by_label=_label_precisions(usable),
        labels=labels,
        records=records,
        selected=_selected_share(usable, dataset),
        splits=[] if set(covered) >= gold.draws.keys() else covered,
        skipped=sum(stratum.holes for stratum in usable.strata),
        coverage=100 * usable.coverage,
        changed=sum(bool(record.changes) for record in sample),
        blind=sum(record.decision.blind for record in sample),
        anchored=sum(_may_be_anchored(record, dataset) for record in sample),
        without_negatives=any(one.label in record.negatives for record in sample for one in record.automatic.targets),
    )


def _may_be_anchored(record: Reviewed, dataset: Dataset) -> bool:
    """Whether the measured labels are a model's, and were there to be seen when the person decided."""
    answer = dataset.corrections.decisions.get(record.automatic.info.get(ASKED, {}).get("decision"))
    return bool(answer and answer.time < record.decision.time and not record.decision.blind)


def _is_flawless(record: Reviewed, counts: Counts) -> bool:
    if record.gold is None:
        return record.automatic.is_silent  # The reviewer wanted no record, and the annotator now gives none.
    return counts.agreed == counts.judged


def describe_accuracy(gold: GoldSet, dataset: Dataset, kind: str | None = None) -> str:
    """The estimate in sentences, or why there is none. `kind` says whose labels they are, if not the annotator's."""
    kind = kind or kind_of_labels(dataset.about)
    estimate = label_accuracy(gold, dataset)
    if estimate:
        return estimate.describe(kind)
    unknown = f"so the accuracy of {kind} is not known"
    if any(record.sampled and record.automatic.is_trained_on for record in gold.records):
        return f"The annotator learned from the reviewed random sample, {unknown}."
    if any(record.sampled for record in gold.records):
        return f"The reviewed random sample has none of {kind}, so their accuracy is not known."
    return f"No random sample has been reviewed, {unknown}."
