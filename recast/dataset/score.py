"""`score`: the present annotator against the reviewed labels."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from recast.annotation.spans import Span
from recast.annotation.targets import Labelled
from recast.core.config import Figures
from recast.core.display import Drawn
from recast.core.json_rows import Json
from recast.dataset.accuracy import LabelAccuracy, describe_accuracy, kind_of_labels, label_accuracy
from recast.dataset.agreement import reviewer_agreement
from recast.dataset.folder import Dataset, open_dataset
from recast.dataset.gold import GoldSet, Reviewed, gold_set, rules_of
from recast.evaluation.intervals import Interval, accuracy_interval


class LabelAgreement(Figures):
    """One label's precision and recall, and how many targets the annotator and the reviewers gave it."""

    precision: Interval | None
    recall: Interval | None
    automatic: int
    gold: int


class RuleScore(Figures):
    """One rule's `targets` in the whole dataset, and their share (`coverage`); and its precision on the `reviewed`."""

    targets: int
    coverage: float
    reviewed: int
    precision: Interval | None


class Change(Figures):
    """A target whose automatic label has changed since its review. An empty list stands for no target."""

    id: str
    spans: list[Span]
    words: list[str]
    before: list[str]
    now: list[str]
    gold: list[str]
    note: str = ""


class Score(Figures, Drawn):
    """How the present annotator does on the reviewed records.

    accuracy: the percentage of right targets in the random sample; None if there is no such sample.
    sample: more about that sample.
    reviewed: the records behind `labels`, `rules`, `fixed` and `broken`, from every queue.
    fixed, broken: how many targets have become right, and wrong, since the reviewers saw them.
    left_out: settled records that count nowhere, by reason.
    renamed: the labels that decisions know by an earlier name.
    """

    task: str
    summary: str
    accuracy: Interval | None
    sample: LabelAccuracy | None
    reviewed: int
    labels: dict[str, LabelAgreement]
    rules: dict[str, RuleScore]
    fixed: int
    broken: int
    fixed_targets: list[Change]
    broken_targets: list[Change]
    left_out: dict[str, int]
    renamed: dict[str, str]

    def to_json(self) -> Json:
        """As `score --json` prints it, with null for a figure that cannot be had."""
        return self.model_dump(mode="json")


class _Shares:
    """For each name, how many of its targets were right in each record, and how many it had there."""

    def __init__(self) -> None:
        self._counts: dict[str, list[tuple[int, int]]] = defaultdict(list)

    def add(self, judged: Sequence[tuple[str, bool]]) -> None:
        """Take in one record: each target's name, and whether it is right."""
        right = Counter(name for name, is_right in judged if is_right)
        for name, total in Counter(name for name, _ in judged).items():
            self._counts[name].append((right[name], total))

    def total(self, name: str) -> int:
        return sum(total for _, total in self._counts[name])

    def share(self, name: str) -> Interval | None:
        return accuracy_interval(*zip(*self._counts[name])) if self._counts[name] else None


def _label_scores(records: Sequence[Reviewed], labels: Collection[str]) -> dict[str, LabelAgreement]:
    given = _Shares()
    wanted = _Shares()
    for record in records:
        given.add([(target[1], target in record.gold_targets) for target in record.automatic_targets])
        wanted.add([(target[1], target in record.automatic_targets) for target in record.gold_targets])
    return {
        label: LabelAgreement(
            precision=given.share(label),
            recall=wanted.share(label),
            automatic=given.total(label),
            gold=wanted.total(label),
        )
        for label in labels
        if given.total(label) or wanted.total(label)
    }


def _rule_scores(records: Sequence[Reviewed], gold: GoldSet) -> dict[str, RuleScore]:
    shares = _Shares()
    for record in records:
        targets = [(target.spans, target.label) for target in record.automatic.targets]
        ruled = zip(rules_of(record.automatic), targets)
        shares.add(
            [(rule, target in record.gold_targets) for rule, target in ruled if target in record.automatic_targets]
        )
    everything = sum(gold.rule_targets.values())
    return {
        rule: RuleScore(
            targets=count, coverage=100 * count / everything, reviewed=shares.total(rule), precision=shares.share(rule)
        )
        for rule, count in Counter(gold.rule_targets).most_common()
    }


def _labels_by_spans(targets: set[Labelled]) -> dict[tuple[Span, ...], list[str]]:
    labels = defaultdict(list)
    for spans, label in sorted(targets):
        labels[spans].append(label)
    return labels


def _changes(record: Reviewed) -> Iterator[Change]:
    """Every place where the annotator no longer says what the reviewer saw."""
    if record.gold is None or record.seen_targets is None:
        return
    before, now, gold = map(_labels_by_spans, (record.seen_targets, record.automatic_targets, record.gold_targets))
    for spans in sorted(before.keys() | now.keys()):
        if before[spans] != now[spans]:
            yield Change(
                id=record.automatic.id,
                spans=list(spans),
                words=[" ".join(record.automatic.tokens[start:end]) for start, end in spans],
                before=before[spans],
                now=now[spans],
                gold=gold[spans],
                note=record.decision.note,
            )


def score(dataset: str | Path | Dataset) -> Score:
    """Compare a dataset's automatic labels, as the last build made them, with the labels that reviewers left.

    Args:
        dataset: a dataset folder with decisions, from `review` or from a merged sample.

    Returns:
        The accuracy on the random sample, each label's and each rule's figures, and what has changed.
    """
    dataset = open_dataset(dataset)
    gold = gold_set(dataset)
    records = [record for record in gold.records if record.counts_for_score]
    estimate = label_accuracy(gold)
    changes = [change for record in records for change in _changes(record)]
    fixed = [change for change in changes if change.now == change.gold]
    broken = [change for change in changes if change.before == change.gold]
    left_out = {
        "learned from, decided in bulk, or without automatic labels": len(gold.records) - len(records),
        "decision no longer fits": gold.unfit,
        "not in this dataset": gold.absent,
    }
    return Score(
        task=dataset.schema.name,
        summary=describe_accuracy(gold, kind_of_labels(dataset.about)),
        accuracy=estimate.labels if estimate else None,
        sample=estimate,
        reviewed=len(records),
        labels=_label_scores(records, dataset.schema.labels),
        rules=_rule_scores(records, gold),
        fixed=len(fixed),
        broken=len(broken),
        fixed_targets=fixed,
        broken_targets=broken,
        left_out={reason: count for reason, count in left_out.items() if count},
        renamed=dataset.corrections.new_names,
    )


def describe_labels(dataset: Dataset, background: Collection[str]) -> str:
    """The labels' accuracy and the reviewers' agreement, in sentences for a card or a report.

    `background` names the labels that mark no span.
    """
    gold = gold_set(dataset) if dataset.corrections.decisions else GoldSet([], {}, {})
    agreement = reviewer_agreement(dataset.corrections, background, keys=[record.key for record in gold.records])
    return f"{describe_accuracy(gold, kind_of_labels(dataset.about))} {agreement.describe()}".strip()
