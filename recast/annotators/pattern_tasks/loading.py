"""From the settings of a file to a task, with a message for each mistake in them."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from pydantic import ValidationError

from recast.annotators.pattern_tasks.annotator import NEGATIVE_RULE, OTHERWISE_RULE, RuleAnnotator
from recast.annotators.pattern_tasks.definition import Rule, Rules, TargetRule, with_lists_inlined
from recast.annotators.pattern_tasks.layers import (
    EDGE_LAYERS,
    asked_features,
    layer_identities,
    layer_needs,
    most_used,
    used_layers,
)
from recast.annotators.pattern_tasks.rewrites import MistakeIn, rewriting_of
from recast.core.errors import InputError, describe, unknown_name
from recast.core.json_rows import Json
from recast.patterns import MATCHING, Pattern
from recast.patterns.vocabulary import Term, feature_term, terms_of
from recast.schemas.task_schema import TaskSchema, parse_schema
from recast.storage.reading import read_settings
from recast.tasks.abilities import Balance, Definition, Drawing, Layered, Origins, Surveying
from recast.tasks.blank import blank_task
from recast.tasks.likeness import require_keys
from recast.tasks.named_words import Naming
from recast.tasks.options import TaskOptions
from recast.tasks.task import Annotator, Task

VERSION = 1  # of the way in which rules give targets
MATCHED_BY_DEFAULT = ("distance", "upos")
_RESERVED_RULES = ("reviewer", NEGATIVE_RULE, OTHERWISE_RULE)
_ANY_VALUE = "value"  # Stands in the schema for labels that all come from a feature.


def _definition(settings: Json) -> Rules:
    try:
        definition = Rules.model_validate({key: settings[key] for key in Rules.model_fields if key in settings})
    except ValidationError as error:
        raise InputError(describe(error)) from error
    rules = [rule.model_copy(update={"name": rule.name or f"rule-{n}"}) for n, rule in enumerate(definition.rules, 1)]
    names = [rule.name for rule in rules]
    for name in names:
        if names.count(name) > 1 or name in _RESERVED_RULES or not name.isprintable():
            raise InputError(f"each rule needs a name of its own, and {name!r} is taken")
    return definition.model_copy(update={"rules": tuple(rules)})


def _stated_labels(definition: Rules) -> list[str]:
    labels = [target.label for rule in definition.rules for target in rule.targets]
    labels += [definition.otherwise, definition.negatives.label if definition.negatives else None]
    return list(dict.fromkeys(label for label in labels if label is not None))


def _features(rule: Rule) -> list[str]:
    return [target.feature for target in rule.targets if target.feature]


def _target_mistakes(target: TargetRule, pattern: Pattern, schema: TaskSchema) -> Iterator[str]:
    if (target.span2 is None) != (schema.kind == "vertex"):
        yield "a target of an edge task has span1 and span2, and one of a vertex task span1 alone"
    for name in (name for span in target.spans for name in span.names):
        if name not in pattern.word_names:
            yield f"{unknown_name('word', name, pattern.word_names)}, which its `pattern` declares"
    owner = (target.feature or "").partition(".")[0]
    if owner and owner not in (*pattern.word_names, *pattern.edge_names):
        yield str(unknown_name("word", owner, pattern.word_names))


def _pattern(rule: Rule, definition: Rules, schema: TaskSchema) -> Pattern:
    try:
        pattern = Pattern(rule.match, lists=definition.lists, layers=EDGE_LAYERS)
    except InputError as error:
        raise InputError(f"rule {rule.name}, {error}") from error
    for target in rule.targets:
        for mistake in _target_mistakes(target, pattern, schema):
            raise InputError(f"rule {rule.name}: {mistake}")
    return pattern


def _schema(settings: Json, definition: Rules, where: object) -> TaskSchema:
    """The task's schema. A file that lists no labels has those that its rules give."""
    stated = _stated_labels(definition)
    of_schema = {key: value for key, value in settings.items() if key not in Rules.model_fields}
    schema = parse_schema({"labels": stated or [_ANY_VALUE]} | of_schema, where)
    mistakes = [str(unknown_name("label", label, schema.labels)) for label in stated if label not in schema.labels]
    if definition.negatives and schema.kind != "edge":
        mistakes.append("negatives are for edge tasks; a vertex task labels its other tokens with `otherwise`")
    if definition.otherwise and schema.kind != "vertex":
        mistakes.append("`otherwise` is for vertex tasks; an edge task asks for negatives")
    if schema.constraints.every_token and not definition.otherwise:
        mistakes.append("every_token needs `otherwise`, the label of the tokens that no rule labels")
    if mistakes:
        raise InputError(f"{where}: {'; '.join(mistakes)}")
    return schema


def _abilities(settings: Json, annotator: RuleAnnotator) -> list[object]:
    definition = annotator.definition
    keys = definition.balance
    if keys is None:
        keys = MATCHED_BY_DEFAULT if definition.negatives else ()
    naming = Naming(tuple(dict.fromkeys(name for pattern in annotator.patterns for name in pattern.word_names)))
    require_keys(keys, annotator.schema.kind, naming)
    unmarked = [definition.otherwise, definition.negatives and definition.negatives.label, *Drawing().background]
    background = definition.background
    if background is None:
        background = tuple(label for label in unmarked if isinstance(label, str))
    return [
        Definition(settings),
        Origins("rule"),
        Balance(keys),
        naming,
        Layered(partial(_layer, definition)),
        Drawing(background=background),
        Surveying(partial(_advice, annotator)),
    ]


def _layer(definition: Rules, options: Json) -> Json | None:
    """A task whose labels are all the values of one feature asks another question once that feature is another."""
    features = {(target.feature or "").partition(".")[2] for rule in definition.rules for target in rule.targets}
    if len(features) > 1 or not any(features):
        return None
    feature = features.pop().lower()
    return {"feature": "deprel" if feature == "label" else feature}


def _advice(annotator: RuleAnnotator, seen: dict[str, set[str]]) -> Iterator[str]:
    for rule, pattern in zip(annotator.definition.rules, annotator.patterns):
        yield from (f"rule {rule.name}, {caution}" for caution in pattern.request.cautions)
    yield from annotator.advice(seen)


def _terms(rule: Rule, pattern: Pattern) -> list[Term]:
    references = (reference.partition(".") for reference in _features(rule))
    of_words = [name for owner, _, name in references if owner in pattern.word_names]
    return terms_of(pattern) + [term for name in of_words for term in feature_term(name)]


def _task(settings: Json, definition: Rules, schema: TaskSchema, *, is_tried: bool) -> Task:
    patterns = [_pattern(rule, definition, schema) for rule in definition.rules]
    references = [reference for rule in definition.rules for reference in _features(rule)]
    features = asked_features(patterns, references)
    layers = used_layers(patterns, features)
    terms = {rule.name: _terms(rule, pattern) for rule, pattern in zip(definition.rules, patterns) if not is_tried}
    has_open_labels = "labels" not in settings and bool(references)
    rules = RuleAnnotator(schema, definition, patterns, layers, terms, has_open_labels)
    spans = (span for rule in definition.rules for target in rule.targets for span in target.spans)
    has_subtrees = any(span.subtree for span in spans) or any(rule.pairs for rule in definition.rules)
    annotator = Annotator(
        annotate_batch=rules.annotate_batch,
        uses="dependencies" if has_subtrees else most_used(patterns, features),
        open_labels=has_open_labels,
        keeps_splits=True,
        depends_on=partial(_dependencies, layers),
        version=VERSION,
        **layer_needs(layers, features, definition.language),
    )
    abilities = _abilities(settings, rules)
    if rewriting := rewriting_of(definition):
        abilities.append(rewriting)
    return Task.of(schema, annotator, *abilities)


@contextmanager
def _errors_in(where: object) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        line = error.line_in(where) if isinstance(error, MistakeIn) and isinstance(where, Path) else ""
        raise InputError(f"{where}{line}: {error}") from error


def pattern_task(settings: Json, where: object, *, is_tried: bool = False) -> Task:
    """The task that a file's settings describe, once its word lists are inlined. It reads no file and runs no code.

    `where` names the settings in an error. A task that `is_tried` is not warned of relations that a source lacks.
    """
    with _errors_in(where):
        definition = _definition(settings)
    schema = _schema(settings, definition, where)
    with _errors_in(where):
        return _task(settings, definition, schema, is_tried=is_tried)


def _dependencies(layers: tuple[str, ...], options: TaskOptions) -> list[object]:
    return [MATCHING, *layer_identities(layers, options)]


def has_rules(settings: Json) -> bool:
    """Whether a file's settings are those of a pattern task, and not a bare schema."""
    return not settings.keys().isdisjoint(Rules.model_fields)


def task_in_settings(path: Path, *, is_tried: bool = False) -> Task:
    """The task of a schema file. Without rules its records wait for labels. Word lists are read from beside it."""
    settings = read_settings(path)
    if not has_rules(settings):
        return blank_task(parse_schema(settings, path))
    with _errors_in(path):
        inlined = with_lists_inlined(settings, path.parent)
    return pattern_task(inlined, path, is_tried=is_tried)
