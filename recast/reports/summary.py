"""What a report found, in sentences."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from recast.behaviour.results import BehaviourResult, ModelBehaviour, ProbeAgainstBehaviour
from recast.dataset.probe_results import Contrast, ProbeResult, StudyResult
from recast.evaluation.intervals import MIN_GROUPS, Interval
from recast.reports.behaviour_tables import describe_items
from recast.reports.gathering import Column, Gathered, ModelNames
from recast.reports.pairing import comparisons
from recast.reports.table import p_text

_ADVICE = {
    "learnable": "May be used for probing, since a probe beats the prior and every lookup",
    "outdated": "Checked without the lookups that see context, so run recast check again before you use them",
    "shortcut": (
        "Use with care, since a lookup does nearly as well as a probe, so a high score says little of an encoder"
    ),
    "not-learnable": "Do not use, since nothing beats the prior",
    "inconclusive": "Too little independent data to tell",
    "disputed": "The verdict depends on the check's encoder or settings",
    "not checked": "Not checked, so run recast check before you use them",
}


class Standing(NamedTuple):
    """A verdict, what it means for a user, and the numbers of the datasets that have it."""

    verdict: str
    advice: str
    datasets: list[int]


def _overall_verdict(one: Gathered) -> str:
    # A probe that never met the lookup of context has not been shown to beat it.
    valid = [check for check in one.checks if check.verdict != "learnable" or "context" in (check.accuracy or ())]
    verdicts = {check.verdict for check in valid} or {"outdated" if one.checks else "not checked"}
    return verdicts.pop() if len(verdicts) == 1 else "disputed"


def standing(gathered: Sequence[Gathered]) -> list[Standing]:
    """The datasets, grouped by their verdicts."""
    verdicts = list(map(_overall_verdict, gathered))
    standings = []
    for verdict, advice in _ADVICE.items():
        if datasets := [number for number, found in enumerate(verdicts) if found == verdict]:
            standings.append(Standing(verdict, advice, datasets))
    return standings


def best_probe(rows: Iterable[ProbeResult]) -> ProbeResult | None:
    """The best probe that is no baseline.

    It is chosen on validation data, so naming it does not flatter its test score.
    """
    return max((row for row in rows if not row.baseline), key=lambda row: max(row.layer_curve.values()), default=None)


def _percent(share: Interval) -> str:
    return share.text(unit="%")


def _p_clause(p: float) -> str:
    text = p_text(p)
    return f"p < {text[1:]}" if text.startswith("<") else f"p = {text}"


def _comparison(second: str, first: str, contrast: Contrast) -> str:
    """A contrast of the second's accuracy minus the first's, as a clause that names the better one first."""
    lead = contrast.difference
    better, worse = (first, second) if lead.value < 0 else (second, first)
    if lead.value < 0:
        lead = -lead
    evidence = f"{lead.text()} points" + (f", corrected {_p_clause(contrast.p)}" if lead.ends else "")
    if contrast.significant:
        return f"{better} beats {worse} by {evidence}"
    return f"{better} does not measurably beat {worse}: its lead is {evidence}"


def probe_against_behaviour_sentences(
    crossing: ProbeAgainstBehaviour | None, model: str, items: str = "items"
) -> list[str]:
    """A sentence on whether the model fails where the probe fails, or none if the two were not crossed."""
    if not crossing:
        return []
    if not (crossing.model_when_right and crossing.model_when_wrong):
        outcome = "right" if crossing.probe_right else "wrong"
        count = crossing.probe_right + crossing.probe_wrong
        return [f"For {model}, {crossing.probe} is {outcome} on all {count:,} {items}, so the two cannot be crossed."]
    sentence = (
        f"{model} is right on {_percent(crossing.model_when_right)} of the {crossing.probe_right:,} {items} that "
        f"{crossing.probe} gets right, and on {_percent(crossing.model_when_wrong)} "
        f"of the other {crossing.probe_wrong:,}"
    )
    if crossing.p is None:
        return [f"{sentence}."]
    test = f"a difference of {crossing.difference.text()}, " if crossing.difference else f"{crossing.test} "
    return [f"{sentence} ({test}{_p_clause(crossing.p)})."]


def _probe_sentence(best: ProbeResult, study: StudyResult, names: ModelNames) -> str:
    lookup = max(study.lookups, key=lambda name: study.lookups[name].value)
    sentence = (
        f"{names[best.encoder]} ({best.head}, layer {best.layer}) gets {best.accuracy.value:.1f}%, against "
        f"{study.lookups[lookup].value:.1f}% for the best lookup ({lookup})"
    )
    if study.test_groups < MIN_GROUPS:
        sentence += f", on only {study.test_groups} test group(s)"
    if best.against_people:
        sentence += f"; on people's labels it would get an estimated {_percent(best.against_people)}"
    further = []
    for part in study.splits[1:]:
        for system in part.systems:
            if (system.encoder, system.head) == (best.encoder, best.head):
                further.append((system.accuracy.value, part.split))
    if further:
        accuracy, split = min(further)
        sentence += f"; its lowest score on a further split is {accuracy:.1f}%, on {split}"
    return f"{sentence}."


def _comparison_on_peoples_labels(second: str, first: str, lead: Interval, own_lead: Interval) -> str:
    """The second's lead where a sample was reviewed. What people's labels show decides who is said to win."""
    better, worse = (first, second) if lead.value < 0 else (second, first)
    if lead.value < 0:
        lead, own_lead = -lead, -own_lead
    outcome = "beats" if lead.low > 0 else "does not measurably beat"
    return (
        f"{better} {outcome} {worse} on people's labels: its lead is an estimated {lead.text()} points, "
        f"and {own_lead.text()} on the dataset's own labels"
    )


def _column_findings(column: Column, names: ModelNames) -> Iterator[str]:
    """The best probe, and how its encoder compares with each other one under the same head."""
    best = best_probe(column.rows)
    if not best:
        return
    yield _probe_sentence(best, next(study for study in column.studies if best in study.results), names)
    compared = comparisons(column)
    for one in compared.differences:
        is_of_best = one.head == best.head and best.encoder in (one.first, one.second)
        if is_of_best and one.split == "test" and "accuracy" in one.measures:
            second, first = names[one.second], names[one.first]
            if one.against_people:
                comparison = _comparison_on_peoples_labels(second, first, one.against_people, one.second_minus_first)
            elif any(study.against_people for study in column.studies):
                comparison = _comparison(second, first, one.measures["accuracy"])
                comparison += (
                    ", but only on the dataset's own labels; probe both in one run to compare them on people's"
                )
            else:
                comparison = _comparison(second, first, one.measures["accuracy"])
            yield f"With {one.head} probes, {comparison}."
    unpaired = [(names[first.encoder], names[second.encoder]) for first, second in compared.unpaired]
    for first, second in dict.fromkeys(unpaired):
        yield (
            f"{first} and {second} have no paired test, because they were probed in separate runs whose answers were "
            "not kept. Probe them again to get one."
        )


def _model_sentence(model: ModelBehaviour, result: BehaviourResult, names: ModelNames) -> str:
    baseline = max(result.baselines, key=lambda name: result.baselines[name].value)
    sentence = (
        f"{names[model.model]} is right on {_percent(model.accuracy)} of {describe_items(result)}, against "
        f"{result.baselines[baseline].value:.1f}% for the best baseline ({baseline})"
    )
    if len(model.prompts) > 1:
        scores = [prompt.accuracy.value for prompt in model.prompts]
        sentence += f"; its {len(scores)} prompts range from {min(scores):.1f}% to {max(scores):.1f}%"
    return f"{sentence}."


def behaviour_findings(result: BehaviourResult, names: ModelNames) -> list[str]:
    """Each model's score, whether it fails where its probe does, and how the models compare."""
    sentences = []
    for model in result.results:
        sentences.append(_model_sentence(model, result, names))
        sentences += probe_against_behaviour_sentences(model.crossing, names[model.model])
    for one in result.differences:
        if not one.key:
            sentences.append(f"{_comparison(names[one.second], names[one.first], one.contrast)}.")
    return sentences


def findings(one: Gathered, names: ModelNames) -> list[str]:
    """What the probes, the test items and the erasures of one dataset show."""
    sentences = []
    for column in one.columns:
        whose = f"In {column.name}: " if len(one.columns) > 1 else ""
        sentences += [whose + sentence for sentence in _column_findings(column, names)]
    for result in one.behaviours:
        sentences += behaviour_findings(result, names)
    for erasure in one.erasures:
        what = f"erased from {names[erasure.model]} and scored on {erasure.source}"
        sentences.append(f"{what}, {erasure.verdict}: {erasure.reason}.")
    return sentences
