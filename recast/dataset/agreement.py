"""What a log of corrections says about the labels' accuracy, and about the reviewers' agreement."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import combinations

from recast.core.config import Figures
from recast.core.records import Span
from recast.dataset.corrections import Corrections
from recast.dataset.decisions import Decision, Mark
from recast.stats.agreement import Marked, krippendorff_alpha, span_f1
from recast.stats.intervals import MIN_GROUPS, Interval, accuracy_interval, wilson_interval

RANDOM_QUEUE = "random"


class LabelAccuracy(Figures):
    sample: int
    records: Interval
    labels: Interval


def accuracy_estimate(corrections: Corrections) -> LabelAccuracy | None:
    """Of the automatic labels, from the random queue alone: the other queues seek errors out."""
    right, total = [], []
    for key in corrections.keys:
        if sampled := [d for d in corrections.standing(key) if d.queue == RANDOM_QUEUE and d.is_final]:
            automatic = set(sampled[-1].in_source(sampled[-1].automatic))
            final = corrections.current(key)[-1].outcome or frozenset()
            right.append(len(automatic & final))
            # A relabelled target counts once, and so does one that the annotator missed.
            total.append(max(len(automatic), len(final), len({mark.spans for mark in automatic | final}), 1))
    if not total:
        return None
    flawless = sum(a == b for a, b in zip(right, total))
    return LabelAccuracy(
        sample=len(total), records=wilson_interval(flawless, len(total)), labels=accuracy_interval(right, total)
    )


def describe_accuracy(corrections: Corrections) -> str:
    if not (estimate := accuracy_estimate(corrections)):
        return "No random sample has been reviewed, so the labels' accuracy is not known."
    labels, records = (f"{e.value:.1f}% ({e.low:.1f} to {e.high:.1f})" for e in (estimate.labels, estimate.records))
    return (
        f"In a reviewed random sample of {estimate.sample} records, {labels} of the automatic labels were right, "
        f"and {records} of the records had no error (95% intervals)."
    )


class PairAgreement(Figures):
    """`agreement` is the percentage of records that the two left exactly alike."""

    reviewers: list[str]
    records: int
    agreement: Interval


class Conflict(Figures):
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

    def describe(self) -> str:
        if not self.pairs:
            return ""
        named = {
            "Krippendorff's alpha for labels": (self.alpha, 2),
            "exact F1 of spans": (self.exact_f1, 1),
            "overlap F1": (self.overlap_f1, 1),
        }
        figures = [f"{name} {own.text(digits)}" for name, (own, digits) in named.items() if own]
        few = ", too few for the intervals to hold" if self.records < MIN_GROUPS else ""
        return (
            f"Reviewers decided {self.records} record(s) independently{few}: "
            f"{'; '.join(figures) or 'none has labels to compare'}. "
            "They began from the same automatic labels, which raises agreement."
        )


def _first_independent(corrections: Corrections, key: str) -> dict[str, Decision]:
    """Each reviewer's first accept or reject that built on no one else's decision, or else their last such edit."""
    firsts: dict[str, Decision] = {}
    for decision in corrections.standing(key):
        seen = (corrections.decisions.get(earlier) for earlier in decision.replaces)
        alone = all(earlier and earlier.reviewer == decision.reviewer for earlier in seen)
        if alone and not (decision.reviewer in firsts and firsts[decision.reviewer].is_final):
            firsts[decision.reviewer] = decision
    return firsts


def _phrases(marks: Iterable[Mark], background: Collection[str], by_token: bool) -> Marked:
    """Where each token has its own label, a run of one label is one span."""
    found: list[tuple[tuple[Span, ...], str]] = []
    for spans, label in sorted((mark.spans, mark.label) for mark in marks if mark.label not in background):
        if by_token and found and found[-1][1] == label and found[-1][0][0][1] == spans[0][0]:
            spans = ((found.pop()[0][0][0], spans[0][1]),)
        found.append((spans, label))
    return found


def reviewer_agreement(corrections: Corrections, background: Collection[str] = ()) -> Agreement:
    """`background` names the labels that mark no span."""
    same: dict[tuple[str, str], list[bool]] = defaultdict(list)
    marked: list[tuple[Marked, Marked]] = []
    conflicts, labelled, shared = [], [], 0
    for key in corrections.keys:
        firsts = _first_independent(corrections, key)
        shared += len(firsts) > 1
        for one, other in combinations(sorted(firsts), 2):
            same[one, other].append(firsts[one].outcome == firsts[other].outcome)
        if len(outcomes := [own.outcome for own in firsts.values() if own.outcome is not None]) > 1:
            labelled.append(
                [{mark.spans: mark.label for mark in sorted(own, key=lambda m: m.label)} for own in outcomes]
            )
            marked += combinations(
                [_phrases(own, background, corrections.schema.constraints.every_token) for own in outcomes], 2
            )
        if corrections.in_conflict(key):
            current = corrections.current(key)
            conflicts.append(
                Conflict(
                    id=current[-1].record_id, text=current[-1].text, decisions={d.reviewer: d.action for d in current}
                )
            )
    return Agreement(
        pairs=[
            PairAgreement(reviewers=list(names), records=len(own), agreement=wilson_interval(sum(own), len(own)))
            for names, own in same.items()
        ],
        conflicts=conflicts,
        records=shared,
        alpha=krippendorff_alpha(labelled) if labelled else None,  # type: ignore[arg-type]
        exact_f1=span_f1(marked, overlap=False),
        overlap_f1=span_f1(marked, overlap=True),
    )


def describe_review(corrections: Corrections, background: Collection[str]) -> str:
    return f"{describe_accuracy(corrections)} {reviewer_agreement(corrections, background).describe()}".strip()
