"""The measurements in what `check` and `probe` saved, and what their words mean."""

from collections.abc import Mapping

from recast.dataset.probe_results import CheckResult, PairCheck, Part, ProbeResult, StudyResult
from recast.evaluation.intervals import Interval
from recast.evaluation.measurement import Basis, Measurement

TERMS = {
    "probe": "A small classifier on a frozen encoder's vectors.",
    "prior": "Knows only the labels' shares in training, for each side of a pair.",
    "words": "A lookup table from a target's own words to their labels in training.",
    "position": "A lookup table from a target's place in its sentence.",
    "context": "A lookup table from up to three words on either side of a target, as chosen on the training part.",
    "named": "A lookup table from the lemmas of the words that a target's rule named, such as a trigger.",
    "accuracy": "The share of the targets that are labelled rightly. Each system answers its likeliest label.",
    "balanced accuracy": (
        "The mean recall of the labels that have at least 1% of the targets; it decides the verdict where one label "
        "has three quarters of them. For this measure each system, the prior too, answers the label whose probability "
        "is highest in proportion to that label's share. So where the two sides of a pair have different labels, "
        "the prior scores above chance. Where targets have several labels, each one's presence and its absence count."
    ),
}
OWN_LOOKUP = "A lookup table from a cue that the task defines."


def _with_best_lookup(measurement: Measurement, lookups: Mapping[str, Interval]) -> Measurement:
    best = max(lookups, key=lambda name: lookups[name].value)
    name = "the prior, which no lookup beats" if best == "prior" else f"the best lookup ({best})"
    return measurement.against(name, lookups[best])


def check_basis(check: CheckResult) -> Basis:
    """The targets that a verdict was reached on."""
    part = f"{'the' if check.method == 'held-out splits' else 'a'} {check.method}"
    if check.records_used < check.records:
        part += f", within {check.records_used:,} of {check.records:,} records"
    if not check.tested:
        return Basis(part, None)
    return Basis(part, check.tested.targets, records=check.tested.records, groups=check.tested.groups)


def check_measurement(check: CheckResult, encoder: str) -> Measurement | None:
    """The probe against the best lookup, in the measure that decided the verdict. None if nothing was trained.

    Args:
        check: the saved result.
        encoder: what to call its encoder.
    """
    if not check.judged:
        return None
    lookups = dict(check.judged.scores)
    system = f"A probe on layer {check.layer} of {encoder}"
    probe = Measurement(system, check.judged.measure, lookups.pop("probe"), check_basis(check))
    return _with_best_lookup(probe, lookups)


def verdict_text(check: CheckResult, encoder: str) -> str:
    """What follows the word of a verdict: its reason, and the figures that it rests on."""
    measurement = check_measurement(check, encoder)
    return f"{check.reason}. {measurement.text()}." if measurement else f"{check.reason}."


def pair_verdict_text(check: PairCheck) -> str:
    """What follows the word of a verdict on pairs: its reason, and the best baseline's figure."""
    if not check.gains:
        return f"{check.reason}."
    guess = next(iter(check.accuracy))
    best = max(check.gains, key=lambda name: check.accuracy[name].value)
    basis = Basis("every split", check.pairs, "pairs", groups=check.groups)
    measurement = Measurement(f"The best baseline ({best})", "accuracy", check.accuracy[best], basis)
    return f"{check.reason}. {measurement.against(guess, check.accuracy[guess]).text()}."


def probe_measurement(study: StudyResult, row: ProbeResult, encoder: str, part: Part | None = None) -> Measurement:
    """A probe's accuracy against the best lookup's.

    Args:
        study: the saved result.
        row: one of its probes.
        encoder: what to call that probe's encoder.
        part: one of the study's `splits`; by default the main test part.
    """
    system = f"{encoder} ({row.head}, layer {row.layer})"
    part = part or next(iter(study.splits), None)
    if not part:
        basis = Basis("the test part", study.targets["test"], groups=study.test_groups)
        return _with_best_lookup(Measurement(system, "accuracy", row.accuracy, basis), study.lookups)
    accuracy = {(one.encoder, one.head): one.accuracy for one in part.systems}
    basis = Basis(f"the {part.split} part", part.targets, records=part.records, groups=part.groups)
    lookups = {name: accuracy[name, "lookup"] for name in study.lookups}
    return _with_best_lookup(Measurement(system, "accuracy", accuracy[row.encoder, row.head], basis), lookups)
