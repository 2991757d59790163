"""`score`: the present annotator against the reviewed labels."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from recast.annotation.spans import Span
from recast.annotation.targets import Target
from recast.core.config import Results
from recast.core.display import Drawn
from recast.core.json_rows import Json
from recast.dataset.folder import Dataset, open_dataset
from recast.evaluation.intervals import Interval
from recast.evaluation.matching import Match, marking
from recast.evaluation.precision import confirmed, found
from recast.scoring.accuracy import LabelAccuracy, describe_accuracy, label_accuracy
from recast.scoring.agreement import reviewer_agreement
from recast.scoring.gold import GoldSet, Reviewed, gold_set, rule_of
from recast.scoring.models import ANNOTATOR, Difference, differences, labellings, model_golds
from recast.scoring.sampling import measuring
from recast.scoring.soundness import Soundness, pair_soundness


class LabelAgreement(Results):
    """One label's precision and recall, and how many targets the annotator and the reviewers gave it."""

    precision: Interval | None
    recall: Interval | None
    automatic: int
    gold: int


class RuleScore(Results):
    """One rule's `targets` in the whole dataset, and their share (`coverage`); and its precision on the `reviewed`."""

    targets: int
    coverage: float
    reviewed: int
    precision: Interval | None


class Change(Results):
    """A target whose automatic label has changed since its review. An empty list stands for no target."""

    id: str
    spans: list[Span]
    words: list[str]
    before: list[str]
    now: list[str]
    gold: list[str]
    note: str = ""


class Score(Results, Drawn):
    """How the present annotator does on the reviewed records.

    accuracy: of the random sample's targets that the annotator or a reviewer has, the percentage that both have alike.
        A wrong target and a missed one both lower it. None if there is no such sample.
    sample: precision and recall in that sample, and more about it.
    models: the same for the labels of each model that has made decisions. NAME@VERSION tells its guidelines apart.
    differences: each two of the annotator and the models, on the sampled records that both have labelled.
    reviewed: the records behind `labels`, `rules`, `fixed` and `broken`, from every queue.
    fixed, broken: how many targets have become right, and wrong, since the reviewers saw them.
    left_out: settled records that count nowhere, by reason.
    renamed: the labels that decisions know by an earlier name.
    pairs: how many of the dataset's pairs are sound, as the reviewers and each model judged them.
    """

    task: str
    summary: str
    accuracy: Interval | None
    sample: LabelAccuracy | None
    models: dict[str, LabelAccuracy | None] = {}
    differences: list[Difference] = []
    reviewed: int
    labels: dict[str, LabelAgreement]
    rules: dict[str, RuleScore]
    fixed: int
    broken: int
    fixed_targets: list[Change]
    broken_targets: list[Change]
    left_out: dict[str, int]
    renamed: dict[str, str]
    pairs: list[Soundness] = []

    def to_json(self) -> Json:
        """As `score --json` prints it, with null for a figure that cannot be had."""
        return self.model_dump(mode="json")


def _label_scores(records: Sequence[Reviewed], labels: Collection[str]) -> dict[str, LabelAgreement]:
    matches = [record.matches for record in records]
    given, wanted = confirmed(matches), found(matches)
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
    shares = confirmed((record.matches for record in records), rule_of)
    everything = sum(gold.rule_targets.values())
    return {
        rule: RuleScore(
            targets=count, coverage=100 * count / everything, reviewed=shares.total(rule), precision=shares.share(rule)
        )
        for rule, count in Counter(gold.rule_targets).most_common()
    }


def _labels(targets: Iterable[Target]) -> list[str]:
    return sorted(target.label for target in targets)


def _changes(record: Reviewed) -> Iterator[tuple[Change, bool, bool]]:
    """Every place where the annotator no longer says what the reviewer saw; whether it was right, and whether it is."""
    if record.gold is None:
        return
    tokens = record.automatic.tokens
    gold_at: dict[object, list[Target]] = {}
    for target in record.gold.targets:
        gold_at.setdefault(target.parts, []).append(target)
    for changed in record.changes:
        gold = tuple(gold_at.get((changed.first or changed.second)[0].parts, ()))
        change = Change(
            id=record.automatic.id,
            spans=list(changed.spans),
            words=[" ".join(tokens[start:end]) for start, end in changed.spans],
            before=_labels(changed.second),
            now=_labels(changed.first),
            gold=_labels(gold),
            note=record.decision.note,
        )
        judged = [
            marking([Match(changed.spans, said, gold)], record.negatives) for said in (changed.second, changed.first)
        ]
        was_right, is_right = (all(one.is_same for one in matches) for matches in judged)
        yield change, was_right, is_right


def _describe_annotator(gold: GoldSet, dataset: Dataset, *, beside_models: bool) -> str:
    """Once a model has labelled records, the annotator's labels are no longer all the automatic ones."""
    if beside_models and not gold.rule_targets:
        return "The dataset has no labels of an annotator."
    return describe_accuracy(gold, dataset, "the annotator's own labels" if beside_models else None)


def score(dataset: str | Path | Dataset) -> Score:
    """Compare a dataset's automatic labels, as the last build made them, with the labels that reviewers left.

    Args:
        dataset: a dataset folder with decisions, from `review` or from a merged sample.

    Returns:
        The accuracy on the random sample, each label's and each rule's figures, and what has changed.
    """
    dataset = open_dataset(dataset)
    gold = gold_set(dataset)
    records = measuring(gold).records
    estimate = label_accuracy(gold, dataset)
    of_models = model_golds(gold, dataset.corrections)
    changes = [change for record in records for change in _changes(record)]
    fixed = [change for change, _, is_right in changes if is_right]
    broken = [change for change, was_right, _ in changes if was_right]
    left_out = {
        "learned from, shown to a model, decided in bulk, or without automatic labels": len(gold.records)
        - len(records),
        "decision no longer fits": gold.unfit,
        "not in this dataset": gold.absent,
    }
    return Score(
        task=dataset.schema.name,
        summary=_describe_annotator(gold, dataset, beside_models=bool(of_models)),
        accuracy=estimate.labels if estimate else None,
        sample=estimate,
        models={name: label_accuracy(its_gold, dataset) for name, its_gold in of_models.items()},
        differences=differences({ANNOTATOR: gold, **of_models}, dataset),
        reviewed=len(records),
        labels=_label_scores(records, dataset.schema.labels),
        rules=_rule_scores(records, gold),
        fixed=len(fixed),
        broken=len(broken),
        fixed_targets=fixed,
        broken_targets=broken,
        left_out={reason: count for reason, count in left_out.items() if count},
        renamed=dataset.corrections.new_names,
        pairs=pair_soundness(dataset),
    )


def _gold_if_any(dataset: Dataset) -> GoldSet:
    """The gold set, found without reading the records if nobody has decided any."""
    return gold_set(dataset) if dataset.corrections.decisions else GoldSet([], {}, "", {})


def sample_accuracy(dataset: Dataset) -> LabelAccuracy | None:
    """What the reviewed random sample shows of the labels, if there is one and no model's have taken their place."""
    return None if labellings(dataset.corrections) else label_accuracy(_gold_if_any(dataset), dataset)


def describe_labels(dataset: Dataset) -> str:
    """The labels' accuracy and the inter-annotator agreement, in sentences for a card or a report."""
    gold = _gold_if_any(dataset)
    of_models = model_golds(gold, dataset.corrections)
    sentences = [_describe_annotator(gold, dataset, beside_models=bool(of_models))]
    for name, its_gold in of_models.items():
        sentences.append(describe_accuracy(its_gold, dataset, f"the labels of the model {name}"))
    agreement = reviewer_agreement(dataset.corrections, keys=[record.key for record in gold.records])
    return " ".join([*sentences, agreement.describe()]).strip()
