"""Inter-annotator agreement: of reviewers, by a log of decisions, or of annotators, by their versions of a text."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from itertools import combinations

from recast.annotation.records import Record
from recast.annotation.targets import Target, in_order
from recast.core.config import Results
from recast.dataset.manifest import Manifest
from recast.decisions.decision import Decision, comparable
from recast.decisions.log import Corrections, are_alike
from recast.evaluation.agreement import UnitLabels, krippendorff_alpha, span_f1
from recast.evaluation.intervals import Interval, accuracy_interval
from recast.evaluation.matching import Match, match
from recast.schemas.task_schema import TaskSchema

Outcomes = Mapping[str, Record | None]  # What each person left of one record; None if they rejected it.


class PairAgreement(Results):
    """Of two people. `agreement` is the percentage of records that they left exactly alike."""

    reviewers: list[str]
    records: int
    agreement: Interval


class Conflict(Results):
    """A record on which reviewers disagree, and each one's action."""

    id: str
    text: str
    decisions: dict[str, str]


class Agreement(Results):
    """From first, independent decisions only. The measures leave out the records that someone rejected.

    blind: on how many of the `records` someone began from the bare text.
    """

    pairs: list[PairAgreement]
    conflicts: list[Conflict]
    records: int
    blind: int | None = None
    alpha: Interval | None = None
    exact_f1: Interval | None = None
    overlap_f1: Interval | None = None

    def _figures(self) -> str:
        figures = []
        if self.alpha:
            figures.append(f"Krippendorff's alpha for labels {self.alpha.text(2)}")
        if self.exact_f1:
            figures.append(f"exact F1 of spans {self.exact_f1.text(1)}")
        if self.overlap_f1:
            figures.append(f"overlap F1 {self.overlap_f1.text(1)}")
        return f": {'; '.join(figures) or 'none has labels to compare'}."

    def pair_lines(self) -> list[str]:
        """A line for each two people, with their names."""
        return [
            f"{' and '.join(pair.reviewers)} agree on {pair.agreement.text(unit='%')} of {pair.records} records"
            for pair in self.pairs
        ]

    def describe(self) -> str:
        """A sentence or two about reviewers, or nothing if no two decided the same record."""
        if not self.pairs:
            return ""
        caution = "They began from the same labels, which raises agreement."
        if self.blind:
            caution = f"On {self.blind} of them, one or more began from the bare text."
            caution += " On the rest they began from the same labels." if self.blind < self.records else ""
        return f"Reviewers decided {self.records} record(s) independently{self._figures()} {caution}"

    def describe_annotators(self) -> str:
        """A sentence about the annotators of imported files."""
        people = len({name for pair in self.pairs for name in pair.reviewers})
        return f"The files hold several versions of {self.records:,} record(s), by {people} annotators{self._figures()}"


def _first_independent(corrections: Corrections, key: str) -> dict[str, Decision]:
    """Each reviewer's first accept or reject that built on no one else's decision, or else their last such edit."""
    firsts: dict[str, Decision] = {}
    for decision in corrections.standing(key):
        seen = (corrections.decisions.get(earlier) for earlier in decision.replaces)
        alone = all(earlier and earlier.reviewer == decision.reviewer for earlier in seen)
        is_settled = decision.reviewer in firsts and firsts[decision.reviewer].is_final
        if alone and not decision.batch and not is_settled:
            firsts[decision.reviewer] = decision
    return firsts


def _phrases(record: Record, background: Collection[str], *, every_token: bool) -> Record:
    """The record's spans that mark something. Where each token has a label, a run of one label is one span."""
    phrases: list[Target] = []
    for target in in_order(one for one in record.targets if one.label not in background):
        last = phrases[-1] if phrases and every_token else None
        if last and last.label == target.label and last.span1[1] == target.span1[0]:
            phrases[-1] = Target((last.span1[0], target.span1[1]), target.label)
        else:
            phrases.append(target)
    return record.with_targets(phrases)


def _unit_labels(versions: Sequence[Record], schema: TaskSchema) -> list[UnitLabels]:
    """Each version's label at each place, which is counted in the tokens of the first."""
    labels: list[UnitLabels] = []
    for version in versions:
        matches = match(versions[0], version, by_token=schema.is_by_token)
        by_spans: dict[Hashable, str] = {}
        for one in matches:
            if one.second:
                by_spans[one.spans] = "+".join(sorted(target.label for target in one.second))
        labels.append(by_spans)
    return labels


def agreement_of(records: Iterable[Outcomes], schema: TaskSchema, background: Collection[str]) -> Agreement:
    """Of what people left of some records. `background` labels mark no span."""
    alike: dict[tuple[str, str], list[bool]] = defaultdict(list)
    marked: list[list[Match]] = []
    labelled = []
    shared = 0
    for outcomes in records:
        shared += len(outcomes) > 1
        for one, other in combinations(sorted(outcomes), 2):
            alike[one, other].append(are_alike(outcomes[one], outcomes[other], schema, background))
        kept = [record for record in outcomes.values() if record is not None]
        if len(kept) > 1:
            labelled.append(_unit_labels(kept, schema))
            phrases = [_phrases(record, background, every_token=schema.constraints.every_token) for record in kept]
            marked += [match(first, second) for first, second in combinations(phrases, 2)]
    pairs = [
        PairAgreement(reviewers=list(names), records=len(same), agreement=accuracy_interval(same))
        for names, same in alike.items()
    ]
    return Agreement(
        pairs=pairs,
        conflicts=[],
        records=shared,
        alpha=krippendorff_alpha(labelled) if labelled else None,
        exact_f1=span_f1(marked, overlap=False),
        overlap_f1=span_f1(marked, overlap=True),
    )


def _conflict(current: list[Decision]) -> Conflict:
    actions = {decision.reviewer: decision.action for decision in current}
    return Conflict(id=current[-1].record_id, text=current[-1].text, decisions=dict(actions))


def reviewer_agreement(corrections: Corrections, keys: Iterable[str] | None = None) -> Agreement:
    """How far the people who reviewed agree, on all records or on those with `keys`."""
    keys = list(corrections.keys if keys is None else keys)
    outcomes = []
    blind = 0
    for key in keys:
        firsts = _first_independent(corrections, key)
        if len(firsts) > 1:
            blind += any(decision.blind for decision in firsts.values())
            outcomes.append(dict(zip(firsts, comparable(list(firsts.values())))))
    agreement = agreement_of(outcomes, corrections.schema, corrections.background)
    conflicts = [_conflict(corrections.current(key)) for key in keys if corrections.in_conflict(key)]
    return agreement.model_copy(update={"conflicts": conflicts, "blind": blind or None})


def annotator_agreement(about: Manifest) -> Agreement | None:
    """That of the files from which a dataset was imported, if they held several versions of a text."""
    return Agreement.model_validate(about.agreement) if about.agreement else None
