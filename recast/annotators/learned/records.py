"""From the model's answer to a record that obeys its schema, and from such a record back to the rule's."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from recast.annotation.records import Record
from recast.annotation.targets import Target
from recast.annotators.learned.annotator import Answer, LearnedAnnotator
from recast.annotators.learned.evidence import Evidence
from recast.core.findings import ERRORS
from recast.core.identity import digest
from recast.core.json_rows import Json
from recast.core.text import letters
from recast.dataset.decisions import OF_THE_FIRST_SPAN, PHRASE_KEY, lasting_info, phrase_of
from recast.dataset.gold import TRAINED_ON
from recast.dataset.overlay import Labelled, labelled_spans
from recast.schemas.marks import with_fitting_attributes
from recast.schemas.rules import ONLY_OF_THE_WHOLE, WAITING, record_problems
from recast.schemas.task_schema import TaskSchema

LEARNED_RULE = "learned-from-reviews"
OVERRULED = "overruled"  # In a learned record's info: the rule's targets that it lacks.
RULE_CONFIDENCE = "rule_confidence"  # In a learned target's info: what the rule's `confidence` was.
BROKE_SCHEMA = "learned-broke-schema"


def sentence_hashes(record: Record) -> list[int]:
    """A number for each side of a record, whatever its case, tokens and punctuation."""
    return [int.from_bytes(digest(letters("".join(side)))[:8]) for side in record.sides]


def _errors(record: Record, targets: Iterable[Labelled], schema: TaskSchema) -> set[str]:
    info = {key: value for key, value in record.info.items() if key != WAITING}
    said = {target.spans: target.info for target in record.targets} if schema.has_guidelines else {}
    made = [
        Target.on(spans, label, with_fitting_attributes(said.get(spans, {}), label, schema)) for spans, label in targets
    ]
    row = Record(record.id, record.text, made, info).to_json()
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
    missing = {needed for label in given if label in schema.labels for needed in schema.labels[label].requires} - given
    words = [((index, index + 1),) for index in range(len(record.tokens))]
    if schema.kind == "edge":
        return []
    return [max(((spans, label) for spans in words), key=answer.chance) for label in sorted(missing)]


def obeying(model: LearnedAnnotator, ruled: Record, evidence: Evidence, answer: Answer) -> list[Labelled] | None:
    """The answer's targets, less the least likely of any that clash. None if no such choice obeys the schema."""
    schema = model.schema
    # The reviews say nothing of a label that they never met, so there the rule stands.
    unmet = [(one.spans, one.label) for one in evidence.ruled if one.label not in (*model.labels, *evidence.background)]
    first = [*unmet, *_required(ruled, answer, schema)]
    targets = list(
        dict.fromkeys([*first, *sorted(answer.targets, key=lambda target: (-answer.chance(target), target))])
    )
    if _errors(ruled, targets, schema):
        targets = _surest_that_fit(ruled, targets, schema)
    if _errors(ruled, targets, schema):
        return None
    return sorted(targets)


def _new_info(target: Labelled, evidence: Evidence) -> Json:
    """What the rule would have said of a target besides its label."""
    spans = target[0]
    siblings = [one for one in evidence.ruled if one.span2 and one.span1 == spans[0]]
    info = {key: one.info[key] for one in siblings for key in OF_THE_FIRST_SPAN if key in one.info}
    if len(spans) > 1 and any(map(phrase_of, evidence.ruled)):
        start, end = evidence.phrase_of(spans[1][0], avoiding=spans[0])
        info[PHRASE_KEY] = [start, max(end, spans[1][1])]
    same_place = next((one for one in evidence.ruled if one.spans == spans), None)
    return {"rule": LEARNED_RULE} | info | (lasting_info(same_place) if same_place else {})


def _target(target: Labelled, evidence: Evidence, agreeing: Target | None, confidence: float) -> Target:
    info = dict(agreeing.info) if agreeing else _new_info(target, evidence)
    if "confidence" in info:
        info[RULE_CONFIDENCE] = info["confidence"]
    return Target.on(*target, info | {"confidence": confidence})


def learned_record(
    model: LearnedAnnotator, ruled: Record, evidence: Evidence, answer: Answer, *, use_rule: bool
) -> Record | None:
    """The rule's record with the model's targets, or with `use_rule` its own, and a confidence for each.

    None if the model's do not obey the schema.
    """
    targets = sorted(labelled_spans(ruled)) if use_rule else obeying(model, ruled, evidence, answer)
    if targets is None:
        return None
    of_rule = {(target.spans, target.label): target for target in ruled.targets}
    made = [_target(one, evidence, of_rule.get(one), model.about.of_targets(answer.chance(one))) for one in targets]
    for target in made:
        target.info = with_fitting_attributes(target.info, target.label, model.schema)
    info = {key: value for key, value in ruled.info.items() if key != WAITING}
    info["confidence"] = model.about.of_records(record_chance(answer, targets))
    kept = set(targets)
    if overruled := [target.to_json() for key, target in of_rule.items() if key not in kept]:
        info[OVERRULED] = overruled
    if any(number in model.taught for number in sentence_hashes(ruled)):
        info[TRAINED_ON] = True
    return replace(ruled, targets=made, info=info)


def record_chance(answer: Answer, targets: Sequence[Labelled]) -> float:
    """The model's chance that a record with just these targets is wholly right."""
    added = [answer.chance(target) for target in set(targets) - set(answer.targets)]
    dropped = [1 - answer.chance(target) for target in set(answer.targets) - set(targets)]
    return min([answer.flawless_chance, *added, *dropped])


def rules_record(learned: Record) -> Record:
    """A learned annotator's record as its rule made it."""
    agreed = [_as_ruled(target) for target in learned.targets if target.info.get("rule") != LEARNED_RULE]
    overruled = [Target.from_json(row) for row in learned.info.get(OVERRULED, ())]
    info = {key: value for key, value in learned.info.items() if key not in (OVERRULED, TRAINED_ON)}
    return replace(learned, targets=agreed + overruled, info=info)


def _as_ruled(target: Target) -> Target:
    info = {key: value for key, value in target.info.items() if key not in ("confidence", RULE_CONFIDENCE)}
    if RULE_CONFIDENCE in target.info:
        info["confidence"] = target.info[RULE_CONFIDENCE]
    return replace(target, info=info)
