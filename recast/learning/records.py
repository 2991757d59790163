"""From the model's answer to a record that obeys its schema, and from such a record back to the rule's."""

from collections.abc import Iterable, Sequence

from recast.annotation.records import TRAINED_ON, WAITING, Record
from recast.annotation.spans import Spans
from recast.annotation.targets import Labelled, Target
from recast.core.findings import ERRORS
from recast.core.identity import digest
from recast.core.json_rows import Json
from recast.core.text import letters
from recast.learning.annotator import Answer, LearnedAnnotator
from recast.learning.evidence import Evidence
from recast.schemas.marks import with_fitting_attributes
from recast.schemas.rules import ONLY_OF_THE_WHOLE, record_problems
from recast.schemas.task_schema import TaskSchema

LEARNED_RULE = "learned-from-reviews"
OVERRULED = "overruled"  # In a learned record's info: the rule's targets that it lacks.
BROKE_SCHEMA = "learned-broke-schema"


def sentence_hashes(record: Record) -> list[int]:
    """A number for each side of a record, whatever its case, tokens and punctuation."""
    return [int.from_bytes(digest(letters("".join(side)))[:8]) for side in record.sides]


def _errors(record: Record, targets: Iterable[Labelled], schema: TaskSchema) -> set[str]:
    said = {target.spans: target.info for target in record.targets} if schema.has_guidelines else {}
    made = [with_fitting_attributes(Target.on(spans, label, said.get(spans)), schema) for spans, label in targets]
    row = record.with_targets(made).without_info(WAITING).to_json()
    return {code for code, _ in record_problems(row, schema) if code in ERRORS}


def _with_inverse(target: Labelled, schema: TaskSchema) -> list[Labelled]:
    spans, label = target
    inverse = schema.labels[label].inverse if label in schema.labels else None
    return [target, (spans[::-1], inverse)] if inverse else [target]


def _surest_that_fit(record: Record, surest_first: Sequence[Labelled], schema: TaskSchema) -> list[Labelled]:
    kept: dict[Labelled, None] = {}
    for target in surest_first:
        more = kept | dict.fromkeys(_with_inverse(target, schema))
        if len(more) > len(kept) and _errors(record, more, schema).issubset(ONLY_OF_THE_WHOLE):
            kept = more
    return list(kept)


def _required(record: Record, answer: Answer, schema: TaskSchema) -> list[Labelled]:
    """For each label that another requires and the answer lacks, the word that is likeliest to have it."""
    given = {label for _, label in answer.targets}
    missing = set()
    for label in given & schema.labels.keys():
        missing |= set(schema.labels[label].requires) - given
    words = [((index, index + 1),) for index in range(len(record.tokens))]
    if schema.kind == "edge":
        return []
    return [max(((spans, label) for spans in words), key=answer.probability) for label in sorted(missing)]


def obeying(model: LearnedAnnotator, ruled: Record, evidence: Evidence, answer: Answer) -> list[Labelled] | None:
    """The answer's targets, less the least likely of any that clash. None if no such choice obeys the schema.

    Args:
        model: has the schema, and the labels that it has met.
        ruled: the record as the rule labelled it.
        evidence: what the model read of it.
        answer: what the model made of that.
    """
    schema = model.schema
    # The reviews say nothing of a label that they never met, so there the rule stands.
    unmet = [(one.spans, one.label) for one in evidence.ruled if one.label not in (*model.labels, *evidence.background)]
    first = [*unmet, *_required(ruled, answer, schema)]
    targets = list(
        dict.fromkeys([*first, *sorted(answer.targets, key=lambda target: (-answer.probability(target), target))])
    )
    if _errors(ruled, targets, schema):
        targets = _surest_that_fit(ruled, targets, schema)
    if _errors(ruled, targets, schema):
        return None
    return sorted(targets)


def _new_target(spans: Spans, label: str, evidence: Evidence) -> Target:
    """A target that the rule did not give, with what the rule would have said of it besides its label."""
    info: Json = {}
    for sibling in evidence.ruled:
        if sibling.span2 and sibling.span1 == spans[0]:
            info |= sibling.details_of_first_span
    target = Target.on(spans, label, info, rule=LEARNED_RULE)
    if len(spans) > 1 and any(one.phrase for one in evidence.ruled):
        start, end = evidence.phrase_of(spans[1][0], avoiding=spans[0])
        target = target.but(phrase=(start, max(end, spans[1][1])))
    same_place = next((one for one in evidence.ruled if one.spans == spans), None)
    return Target.on(spans, label, target.info | same_place.details, named=same_place.named) if same_place else target


def whole_targets(found: Iterable[Labelled], evidence: Evidence, schema: TaskSchema) -> list[Target]:
    """The model's answers with their phrases and attributes. One on which the rule agrees is the rule's own."""
    of_rule = {target.labelled: target for target in evidence.ruled}
    targets = (of_rule.get(one) or _new_target(*one, evidence) for one in found)
    return [with_fitting_attributes(target, schema) for target in targets]


def learned_record(
    model: LearnedAnnotator, ruled: Record, evidence: Evidence, answer: Answer, *, use_rule: bool
) -> Record | None:
    """The rule's record with the model's targets, each with a confidence. None if they do not obey the schema.

    Args:
        model: has the schema and the calibrations.
        ruled: the record as the rule labelled it.
        evidence: what the model read of it.
        answer: what the model made of that.
        use_rule: keep the rule's targets, and take only their confidences from the model.
    """
    found = sorted({one.labelled for one in ruled.targets}) if use_rule else obeying(model, ruled, evidence, answer)
    if found is None:
        return None
    targets = []
    for target in whole_targets(found, evidence, model.schema):
        confidence = model.about.of_targets(answer.probability(target.labelled))
        targets.append(target.but(rule_confidence=target.confidence, confidence=confidence))
    info: Json = {"confidence": model.about.of_records(record_probability(answer, found))}
    kept = set(found)
    if overruled := [target.to_json() for target in ruled.targets if target.labelled not in kept]:
        info[OVERRULED] = overruled
    if any(number in model.taught for number in sentence_hashes(ruled)):
        info[TRAINED_ON] = True
    return ruled.with_targets(targets).without_info(WAITING).with_info(info)


def record_probability(answer: Answer, targets: Sequence[Labelled]) -> float:
    """The model's probability that a record with just these targets is wholly right."""
    added = [answer.probability(target) for target in set(targets) - set(answer.targets)]
    dropped = [1 - answer.probability(target) for target in set(answer.targets) - set(targets)]
    return min([answer.flawless_probability, *added, *dropped])


def rules_record(learned: Record) -> Record:
    """A learned annotator's record as its rule made it."""
    agreed = [target for target in learned.targets if target.rule != LEARNED_RULE]
    targets = [target.but(confidence=target.rule_confidence, rule_confidence=None) for target in agreed]
    targets += map(Target.from_json, learned.info.get(OVERRULED, ()))
    return learned.with_targets(targets).without_info(OVERRULED, TRAINED_ON)
