"""Finding the rules of a schema that cannot all hold, so that some label could never be used as it is meant."""

from collections.abc import Iterator

from recast.patterns.request import EdgeClause, NodeClause
from recast.schemas.definition import Label
from recast.schemas.forbidden import compiled
from recast.schemas.guidelines import may_overlap
from recast.schemas.task_schema import TaskSchema

_UNLIMITED = float("inf")
_LEAST_CROSSING_WIDTH = 2  # A span needs one token inside the other, and one outside.


def _widths(label: Label, schema: TaskSchema) -> tuple[int, float]:
    """The least and the most tokens that the label's own rules and the task's leave to it."""
    rules = schema.constraints
    return max(label.min_width or 1, rules.min_width), min(label.max_width or _UNLIMITED, rules.max_width or _UNLIMITED)


def _is_always_forbidden(name: str, request: str) -> bool:
    """Whether a pattern asks for this label and for nothing else."""
    parsed = compiled(request).request
    match parsed.pattern.clauses:
        case [NodeClause(choices=[[test]])] if not parsed.filters:
            return test.feature == "label" and test.passes(name)
        case [EdgeClause(tests=[test], head=head, dependent=dependent)] if not parsed.filters and head != dependent:
            return test.feature == "label" and test.passes(f"edge:{name}")
    return False


def _why_no_edge(name: str, label: Label, schema: TaskSchema) -> Iterator[str]:
    rules = schema.constraints
    if 0 in (label.max_leaving, label.max_entering, rules.max_leaving, rules.max_entering):
        yield "max_leaving or max_entering is 0"
    if not label.inverse:
        return
    if rules.acyclic or (label.acyclic and label.inverse == name):
        yield f"it and its inverse {label.inverse!r} always form a cycle, and cycles are forbidden"
    if rules.span1_side and rules.span2_side and rules.span1_side != rules.span2_side:
        yield f"its inverse {label.inverse!r} would start in the {rules.span2_side}, where no edge may start"
    inverse = schema.labels[label.inverse]
    for ours, theirs in ((label.span1_labels, inverse.span2_labels), (label.span2_labels, inverse.span1_labels)):
        if ours and theirs and set(ours).isdisjoint(theirs) and not rules.multi_label:
            yield f"it needs {' or '.join(ours)} at an end where its inverse needs {' or '.join(theirs)}"


def _why_unusable(name: str, label: Label, schema: TaskSchema) -> Iterator[str]:
    """The reasons that lie in the label's own rules."""
    least, most = _widths(label, schema)
    if least > most:
        yield f"it must cover at least {least} tokens, and at most {most}"
    if label.max_count is not None and label.max_count < label.min_count:
        yield f"a record must have at least {label.min_count} of it, and at most {label.max_count}"
    for side in (schema.constraints.span1_side, schema.constraints.span2_side):
        if label.side and side and side != label.side:
            yield f"it must stand in the {label.side}, but the task has a span in the {side}"
    for rule in schema.forbidden:
        if _is_always_forbidden(name, rule.match):
            yield f"every use of it breaks the rule: {rule.description}"
    if schema.kind == "edge" and label is schema.labels.get(name):
        yield from _why_no_edge(name, label, schema)


def _needs(label: Label) -> list[tuple[str, ...]]:
    """The other labels that this one cannot do without. Of each tuple, one will do."""
    single = [(needed,) for needed in (label.inverse, *label.requires) if needed]
    return [choices for choices in (*single, label.span1_labels, label.span2_labels) if choices]


def _unusable_labels(schema: TaskSchema) -> dict[str, str]:
    """Each label that no valid record can have, and why. One that depends on such a label is one too."""
    labels = schema.all_labels
    reasons = {name: "; ".join(_why_unusable(name, label, schema)) for name, label in labels.items()}
    unusable = {name: reason for name, reason in reasons.items() if reason}
    retired = {name for name, label in labels.items() if label.max_count == 0}  # That alone may be meant.
    for _ in labels:  # Each round follows the dependencies one step further.
        absent = retired | unusable.keys()
        for name, label in labels.items():
            for choices in _needs(label) if name not in absent else ():
                if absent.issuperset(choices):
                    unusable[name] = f"it needs {' or '.join(choices)}, which no record can have"
        if absent == retired | unusable.keys():
            break
    return unusable


def _idle_permissions(name: str, label: Label, schema: TaskSchema) -> Iterator[str]:
    """What a label is allowed by one rule, and denied by another."""
    _, most = _widths(label, schema)
    if label.discontinuous and most == 1:
        yield "may be in parts, but may cover only one token"
    if (label.contains or label.overlaps) and schema.constraints.every_token and not schema.constraints.multi_label:
        yield "may share tokens with another span, but every_token gives each token just one label"
    for other in label.contains or ():
        least, _ = _widths(schema.all_labels[other], schema)
        if least >= most:
            yield f"may contain {other!r}, but covers at most {most} token(s), and {other!r} at least {least}"
    for other in label.overlaps or ():
        if not may_overlap(name, other, schema):
            yield f"may overlap {other!r}, whose own list does not name it"
        elif most < _LEAST_CROSSING_WIDTH:
            yield f"may overlap {other!r}, but may cover only one token"


def contradictions(schema: TaskSchema) -> Iterator[tuple[str, str]]:
    """Each label whose rules cannot all hold, with a message."""
    for name, reason in _unusable_labels(schema).items():
        consequence = ", so no record can be valid" if schema.all_labels[name].min_count else ""
        yield name, f"the label {name!r} can never be used{consequence}: {reason}"
    for name, label in schema.all_labels.items():
        for permission in _idle_permissions(name, label, schema):
            yield name, f"the label {name!r} {permission}"
