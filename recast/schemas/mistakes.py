"""The mistakes for which a schema is refused as soon as it is read."""

from collections.abc import Iterator

from recast.schemas.definition import Label, SchemaDefinition

_FOR_EDGES = ("span1_labels", "span2_labels", "max_leaving", "max_entering", "acyclic")
_FOR_SPANS = ("contains", "overlaps")


def is_label_name(name: str) -> bool:
    """False for a name that is empty or padded, or holds a control character."""
    return bool(name) and name == name.strip() and name.isprintable()


def _reference_mistakes(name: str, label: Label, schema: SchemaDefinition) -> Iterator[str]:
    siblings = schema.labels if label is schema.labels.get(name) else schema.span_labels
    for other in filter(None, (label.inverse, *label.requires)):
        if other not in siblings:
            yield f"label {name!r} refers to {other!r}, which is not a label"
    for other in (*(label.contains or ()), *(label.overlaps or ()), *label.span1_labels, *label.span2_labels):
        if other not in schema.labels_of_spans:
            table = "span_labels" if schema.kind == "edge" else "labels"
            yield f"label {name!r} refers to {other!r}, which is not one of the {table}"
    if label.inverse in schema.labels and schema.labels[label.inverse].inverse != name:
        yield f"the inverse of {name!r} is {label.inverse!r}, but not the other way round"


def _label_mistakes(name: str, label: Label, schema: SchemaDefinition) -> Iterator[str]:
    is_edge = schema.kind == "edge" and label is schema.labels.get(name)
    if not is_label_name(name):
        yield f"label {name!r} is empty, padded or holds a control character"
    if label.inverse and not is_edge:
        yield f"label {name!r} has an inverse, which only an edge can have"
    if label.side and not schema.constraints.pair:
        yield f"label {name!r} has a side, which needs constraints.pair = true"
    if label is schema.span_labels.get(name) and (label.side or label.requires):
        yield f"label {name!r} is one of the span_labels, which have no side and require no other"
    stated = label.model_dump(exclude_defaults=True)
    for key in _FOR_SPANS if is_edge else _FOR_EDGES:
        if key in stated:
            yield f"label {name!r} has {key}, which only {'a span' if is_edge else 'an edge'} can have"


def _constraint_mistakes(schema: SchemaDefinition) -> Iterator[str]:
    rules = schema.constraints
    if rules.max_width and rules.max_width < rules.min_width:
        yield "max_width is below min_width"
    if schema.kind == "edge":
        yield from (f"{key} is for vertex tasks" for key in ("every_token", "by_word") if getattr(rules, key))
        if rules.chains and rules.chains not in schema.labels:
            yield f"chains refers to {rules.chains!r}, which is not a label"
        if not schema.span_labels and not (rules.nesting and rules.overlapping):
            yield "nesting and overlapping are for labelled spans, so an edge task needs span_labels for them"
    else:
        if rules.span2_side or not rules.self_edges:
            yield "span2_side and self_edges are for edge tasks"
        if rules.phrase_apart or rules.chains:
            yield "phrase_apart and chains are for edge tasks"
        if schema.span_labels or rules.acyclic or (rules.max_leaving, rules.max_entering) != (None, None):
            yield "span_labels, acyclic, max_leaving and max_entering are for edge tasks"
    if (rules.span1_side or rules.span2_side) and not rules.pair:
        yield "a span's side needs constraints.pair = true"


def _attribute_mistakes(schema: SchemaDefinition) -> Iterator[str]:
    for name, attribute in schema.attributes.items():
        for label in attribute.labels:
            if label not in schema.all_labels:
                yield f"attribute {name!r} refers to {label!r}, which is not a label"
        if attribute.values and attribute.default not in (None, *attribute.values):
            yield f"the default of attribute {name!r} is not one of its values"


def _asking_mistakes(schema: SchemaDefinition) -> Iterator[str]:
    asking = schema.asking
    if asking.otherwise and asking.otherwise not in schema.labels:
        yield f"asking.otherwise is {asking.otherwise!r}, which is not a label"
    if schema.kind == "vertex" and (asking.phrases or asking.transitive):
        yield "asking.phrases and asking.transitive are for edge tasks"


def schema_mistakes(schema: SchemaDefinition) -> Iterator[str]:
    """Names that refer to nothing, and keys where they have no meaning."""
    labels = schema.all_labels
    for table in (schema.labels, schema.span_labels):  # One name may be in both, as in brat.
        for name, label in table.items():
            yield from _label_mistakes(name, label, schema)
            yield from _reference_mistakes(name, label, schema)
    for old, new in schema.renamed.items():
        if old in labels or new not in labels:
            yield f"renamed must map a name that is gone to a label, not {old!r} to {new!r}"
    yield from _constraint_mistakes(schema)
    yield from _attribute_mistakes(schema)
    yield from _asking_mistakes(schema)
    for number, rule in enumerate(schema.forbidden, 1):
        from recast.schemas.forbidden import pattern_mistakes  # It loads the parser of patterns, which few need.

        yield from (f"forbidden pattern {number}: {mistake}" for mistake in pattern_mistakes(rule.match, schema))
