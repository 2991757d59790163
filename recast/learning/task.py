"""A learned annotator as a task that `build` can run."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import create_model

from recast.annotation.records import Record, Rejection
from recast.core.errors import DataError, InputError
from recast.core.identity import identity_of
from recast.core.json_rows import Json
from recast.dataset.answering import TEACHERS
from recast.learning.annotator import Answer, LearnedAnnotator, RuleNote
from recast.learning.evidence import Evidence
from recast.learning.reading import LEARNING, EvidenceReader
from recast.learning.records import BROKE_SCHEMA, learned_record
from recast.models.encoder import DeviceOptions
from recast.storage.hashes import file_hash
from recast.tasks.abilities import Definition, Generator, Origins
from recast.tasks.blank import blank_task
from recast.tasks.options import TaskOptions
from recast.tasks.registry import TASKS, noted_task
from recast.tasks.task import Annotation, Item, Task
from recast.tasks.task_files import defined_task

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class BuiltOn:
    """The ability by which a learned task names its rule, so that one can learn again from what it has labelled."""

    rule: RuleNote | None


def _revised(record: Record | None, rule: Task) -> Record | None:
    """The record with the info that must follow from its targets, or None if the task refuses them."""
    if record is None:
        return None
    try:
        return record.with_info(rule.revised_info(record))
    except DataError:
        return None


def best_record(model: LearnedAnnotator, rule: Task, ruled: Record, evidence: Evidence, answer: Answer) -> Annotation:
    """The model's version of a record. Where that breaks the task's rules, the rule's version stands, with a flag.

    Args:
        model: the learned annotator.
        rule: the task that it learned from, which checks and completes its records.
        ruled: the record as that task labelled it.
        evidence: what the model read of it.
        answer: what the model made of that.
    """
    learned = _revised(learned_record(model, ruled, evidence, answer, use_rule=model.about.keeps_rule), rule)
    if learned:
        return learned
    kept = learned_record(model, ruled, evidence, answer, use_rule=True) if evidence.has_rule else None
    if not kept:
        return Rejection(BROKE_SCHEMA, "the model found no labels that the schema allows")
    kept.info["flags"] = [*kept.info.get("flags", ()), BROKE_SCHEMA]
    return kept


@dataclass(frozen=True)
class _Annotating:
    """An annotator that runs the rule, and then the model on what the rule gave. It travels to workers."""

    model: LearnedAnnotator
    rule: Task
    file_name: str
    file_hash: str

    def _require_same_files(self, options: TaskOptions) -> None:
        """Without a file that its rule had, such as one of operators, the model would read other labels."""
        note = self.model.about.rule
        for name, value in note.options.items() if note else ():
            is_file = isinstance(value, dict) and "sha256" in value and hasattr(options, name)
            if is_file and getattr(getattr(options, name), "sha256", None) != value["sha256"]:
                made_with = f"--{name} {value.get('name')}"
                raise InputError(f"{self.file_name} learned from labels made with {made_with}; give that file again")

    def batch(self, items: list[Item]) -> Sequence[Annotation]:
        rule = self.rule
        about = self.model.about
        options = items[0].options
        self._require_same_files(options)
        results = list(rule.annotator.annotate_all(items))
        # A row that the rule rejects stays rejected: no reviewer has seen such a row.
        kept = {number: result for number, result in enumerate(results) if isinstance(result, Record)}
        reader = EvidenceReader(
            about.encoder,
            rule.drawing.background,
            has_rule=about.rule is not None,
            trees=about.trees,
            revision=about.revision,
            device=DeviceOptions.among(options),
            cache=options.cache,
        )
        # The model was fitted and measured on the default parser's trees, so it must read no others, even better ones.
        parsed = [items[number].sentences for number in kept if items[number].has_default_trees]
        evidence = reader.read(list(kept.values()), parsed=parsed)
        note: Json = {"revision": self.file_hash}
        if about.teachers and not about.keeps_rule:
            note[TEACHERS] = [teacher.to_json() for teacher in about.teachers]
        for number, seen, answer in zip(kept, evidence, self.model.predict(evidence)):
            results[number] = best_record(self.model, rule, kept[number], seen, answer)
            items[number].models[self.file_name] = note
            items[number].models[about.encoder.partition("@")[0]] = {"revision": about.revision}
        return results

    def depends_on(self, options: TaskOptions) -> object:
        return (
            LEARNING,
            self.rule.code_identity(),
            self.rule.annotator.depends_on and self.rule.annotator.depends_on(options),
        )


def _options_as_learned(rule: Task, note: RuleNote | None) -> type[TaskOptions]:
    """The rule's options, with the values that they had in the reviewed dataset as their defaults."""
    fields = rule.options.model_fields
    changed: dict = {
        name: (fields[name].annotation, fields[name].merge_field_infos(fields[name], default=value))
        for name, value in (note.options if note else {}).items()
        if name in fields and isinstance(value, str | int | float) and value != fields[name].default
    }
    return create_model(rule.options.__name__, __base__=rule.options, **changed) if changed else rule.options


def _checked_rule(note: RuleNote, rule: Task | None, path: Path, *, named_by_user: bool) -> Task:
    if rule is None:
        raise InputError(f"{path} builds on the task {note.name}, which is not at hand; name its file with --rule")
    if rule.code_identity() != note.code:
        if not (note.installed or note.definition or named_by_user):
            advice = "build and learn again, or name its file with --rule to use it all the same"
            raise InputError(f"{path} learned from an earlier version of {note.name}; {advice}")
        logger.warning("%s learned from another version of %s, so its figures may no longer hold", path, note.name)
    return rule


def _rule_of(note: RuleNote) -> Task | None:
    """The task that a learned annotator builds on: patterns, an installed task, or one that was built with before.

    A model's file never says what code to run.
    """
    if note.definition:
        return defined_task(note.definition, note.name)
    if note.installed:
        return TASKS.load(note.name) if note.name in TASKS else None
    return noted_task(note.code)


def learned_task(path: Path, rule: Task | None = None) -> Task:
    """The task in a file that `learn` wrote. `rule` stands in for the one that it names."""
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    model = LearnedAnnotator.load(path)
    note = model.about.rule
    if note is None and rule:
        raise InputError(f"{path} learned from labels alone, so it reads no rule")
    if note:
        base = _checked_rule(note, rule or _rule_of(note), path, named_by_user=bool(rule))
    else:
        base = blank_task(model.schema)
    annotating = _Annotating(model, base, path.name, file_hash(path))
    abilities = [ability for ability in base.abilities if not isinstance(ability, Origins | Definition | Generator)]
    origins = base.ability(Origins) if model.about.keeps_rule else Origins("model")
    annotator = replace(
        base.annotator,
        annotate=None,
        annotate_batch=annotating.batch,
        options=_options_as_learned(base, note),
        depends_on=annotating.depends_on,
        # Its code is the same for every model, so the file tells one task from another.
        version=int(identity_of(annotating.file_hash)[:12], 16),
    )
    return Task.of(model.schema, annotator, *abilities, BuiltOn(note), *filter(None, [origins]), origin=base.origin)
