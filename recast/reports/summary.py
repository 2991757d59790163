"""What a report found, in sentences."""

from collections.abc import Iterable, Sequence

from recast.dataset.figures import Erasure, ProbeResult
from recast.reports.gathering import Gathered, columns_of
from recast.reports.tables import ModelNames
from recast.stats.intervals import MIN_GROUPS

_ADVICE = {
    "learnable": "May be used for probing, since a probe beats the prior and the lookups of words and position",
    "shortcut": (
        "Use with care, since a lookup does nearly as well as a probe, so a high score says little of an encoder"
    ),
    "not-learnable": "Do not use, since nothing beats the prior",
    "inconclusive": "Too little independent data to tell",
    "disputed": "The verdict depends on the check's encoder or settings",
    "not checked": "Not checked, so run recast check before you use them",
}


def standing(gathered: Sequence[Gathered]) -> list[tuple[str, str, list[int]]]:
    """Each verdict, what it means for a user, and the datasets that have it."""
    verdicts = [{check.verdict for check in one.checks} or {"not checked"} for one in gathered]
    named = [next(iter(own)) if len(own) == 1 else "disputed" for own in verdicts]
    return [(v, advice, [n for n, own in enumerate(named) if own == v]) for v, advice in _ADVICE.items() if v in named]


def best_probe(rows: Iterable[ProbeResult]) -> ProbeResult | None:
    """By validation accuracy, so that naming it does not flatter its test score."""
    return max((row for row in rows if not row.baseline), key=lambda row: max(row.layer_curve.values()), default=None)


def crossing_sentences(erasure: Erasure, model: str = "The model") -> list[str]:
    if not (own := erasure.crossing) or not (own.model_when_right and own.model_when_wrong):
        return []
    return [
        f"{model} is right on {own.model_when_right.text()}% of the "
        f"{own.probe_right:,} held-out pairs that a probe labels "
        f"wholly right, and on {own.model_when_wrong.text()}% of the other "
        f"{own.probe_wrong:,} (Fisher's p = {own.p:.2g})."
    ]


def findings(one: Gathered, names: ModelNames) -> list[str]:
    sentences = []
    for column in columns_of(one):
        if not (best := best_probe(column.rows)):
            continue
        study = next(study for study in column.studies if best in study.results)
        lookup = max(study.lookups, key=lambda name: study.lookups[name].value)
        text = (
            f"{names[best.encoder]} ({best.head}, layer {best.layer}) gets {best.accuracy.value:.1f}%, against "
            f"{study.lookups[lookup].value:.1f}% for the best lookup ({lookup})"
        )
        text += f", on only {study.test_groups} test group(s)" if study.test_groups < MIN_GROUPS else ""
        further = [
            (own.accuracy.value, part.split)
            for part in study.splits[1:]
            for own in part.systems
            if (own.encoder, own.head) == (best.encoder, best.head)
        ]
        text += (
            f"; its lowest score on a further split is {min(further)[0]:.1f}%, on {min(further)[1]}" if further else ""
        )
        sentences.append(f"{text}.")
    return sentences + [f"erased from {names[own.model]}, {own.verdict}: {own.reason}." for own in one.erasures]
