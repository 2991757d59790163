"""What a log of corrections says about the labels' accuracy, and about the reviewers' agreement."""

from itertools import combinations

from recast.core.config import Figures
from recast.core.records import Json
from recast.dataset.corrections import Corrections
from recast.stats.intervals import Interval, accuracy_interval, wilson_interval

RANDOM_QUEUE = "random"


class LabelAccuracy(Figures):
    sample: int
    records: Interval
    labels: Interval


def accuracy_estimate(corrections: Corrections) -> LabelAccuracy | None:
    """Of the automatic labels, from the random queue alone: the other queues seek errors out."""
    right, total = [], []
    for key in corrections.keys:
        if sampled := [decision for decision in corrections.standing(key) if decision.queue == RANDOM_QUEUE]:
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


def reviewer_agreement(corrections: Corrections) -> Json:
    """Over the records that two reviewers decided without seeing each other's decision."""
    pairs: dict[tuple[str, str], list[bool]] = {}
    conflicts = []
    for key in corrections.keys:
        latest = {decision.reviewer: decision for decision in corrections.standing(key)}
        for first, second in combinations(sorted(latest), 2):
            one, other = latest[first], latest[second]
            if one.id not in other.replaces and other.id not in one.replaces:
                pairs.setdefault((first, second), []).append(one.outcome == other.outcome)
        if corrections.in_conflict(key):
            current = corrections.current(key)
            actions = {decision.reviewer: decision.action for decision in current}
            conflicts.append({"id": current[-1].record_id, "text": current[-1].text, "decisions": actions})
    agreement = [
        {"reviewers": list(names), "records": len(same), "agreement": wilson_interval(sum(same), len(same)).to_json()}
        for names, same in pairs.items()
    ]
    return {"pairs": agreement, "conflicts": conflicts}
