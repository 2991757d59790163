"""How far people agree: reviewers, by a log of corrections, or annotators, by their versions of the same texts."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import combinations

from recast.annotation.spans import Span
from recast.core.config import Figures
from recast.dataset.corrections import Corrections
from recast.dataset.decisions import Decision, Mark
from recast.dataset.manifest import Manifest
from recast.evaluation.agreement import Labelled, Marked, krippendorff_alpha, span_f1
from recast.evaluation.intervals import MIN_GROUPS, Interval, wilson_interval

VERSIONS = "versions"  # In an imported record's info: each annotator's targets, by their name.
Outcomes = Mapping[str, frozenset[Mark] | None]  # What each person left of one record; None if they rejected it.


class PairAgreement(Figures):
    """Of two people. `agreement` is the percentage of records that they left exactly alike."""

    reviewers: list[str]
    records: int
    agreement: Interval


class Conflict(Figures):
    """A record on which reviewers disagree, and each one's action."""

    id: str
    text: str
    decisions: dict[str, str]


class Agreement(Figures):
    """From first, independent decisions only. The measures leave out the records that someone rejected."""

    pairs: list[PairAgreement]
    conflicts: list[Conflict]
    records: int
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
        few = ", too few for the intervals to hold" if self.records < MIN_GROUPS else ""
        return f"{few}: {'; '.join(figures) or 'none has labels to compare'}."

    def pair_lines(self) -> list[str]:
        """A line for each two people, with their names."""
        return [
            f"{' and '.join(pair.reviewers)} agree on {pair.agreement.text()}% of {pair.records} records"
            for pair in self.pairs
        ]

    def describe(self) -> str:
        """A sentence or two about reviewers, or nothing if no two decided the same record."""
        if not self.pairs:
            return ""
        caution = "They began from the same labels, which raises agreement."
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


def _phrases(marks: Iterable[Mark], background: Collection[str], by_token: bool) -> Marked:
    """Where each token has its own label, a run of one label is one span."""
    found: list[tuple[tuple[Span, ...], str]] = []
    for spans, label in sorted((mark.spans, mark.label) for mark in marks if mark.label not in background):
        if by_token and found:
            ((run_start, run_end), *_), run_label = found[-1]
            start, end = spans[0]
            if run_label == label and run_end == start:
                found[-1] = (((run_start, end),), label)
                continue
        found.append((spans, label))
    return found


def _labels_by_spans(marks: Iterable[Mark]) -> Labelled:
    return {mark.spans: mark.label for mark in sorted(marks, key=lambda mark: mark.label)}


def agreement_of(records: Iterable[Outcomes], background: Collection[str], *, by_token: bool) -> Agreement:
    """Of what people left of some records, with spans counted in letters. `background` labels mark no span."""
    alike: dict[tuple[str, str], list[bool]] = defaultdict(list)
    marked: list[tuple[Marked, Marked]] = []
    labelled = []
    shared = 0
    for outcomes in records:
        shared += len(outcomes) > 1
        for one, other in combinations(sorted(outcomes), 2):
            alike[one, other].append(outcomes[one] == outcomes[other])
        kept = [marks for marks in outcomes.values() if marks is not None]
        if len(kept) > 1:
            labelled.append(list(map(_labels_by_spans, kept)))
            marked += combinations([_phrases(marks, background, by_token) for marks in kept], 2)
    pairs = [
        PairAgreement(reviewers=list(names), records=len(same), agreement=wilson_interval(sum(same), len(same)))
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


def reviewer_agreement(
    corrections: Corrections, background: Collection[str] = (), keys: Iterable[str] | None = None
) -> Agreement:
    """How far the reviewers agree, on all records or on those with `keys`. `background` labels mark no span."""
    keys = list(corrections.keys if keys is None else keys)
    outcomes = (
        {reviewer: decision.outcome for reviewer, decision in _first_independent(corrections, key).items()}
        for key in keys
    )
    agreement = agreement_of(outcomes, background, by_token=corrections.schema.constraints.every_token)
    conflicts = [_conflict(corrections.current(key)) for key in keys if corrections.in_conflict(key)]
    return agreement.model_copy(update={"conflicts": conflicts})


def annotator_agreement(about: Manifest) -> Agreement | None:
    """That of the files from which a dataset was imported, if they held several versions of a text."""
    return Agreement.model_validate(about.agreement) if about.agreement else None
