"""Semantic roles as an edge task."""

from recast.annotation.records import Rejection
from recast.annotation.sentence import Role
from recast.annotation.spans import Span
from recast.annotation.targets import Target
from recast.annotators.role_options import RoleOptions, item_roles
from recast.annotators.srl.rewrites import rewrite
from recast.core.json_rows import Json
from recast.parsing.roles import labeller_identity
from recast.parsing.roles.lexicon import role_name
from recast.schemas.task_schema import load_schema
from recast.tasks.abilities import Drawing, Origins
from recast.tasks.rewriting import Rewriting
from recast.tasks.task import Annotation, Annotator, Item, Task


def _phrase(role: Role) -> Span | None:
    """An argument's span. If a source's runs over the predicate, it is the part on the side of the argument's head."""
    if not role.span or role.argument == role.predicate or role.predicate not in range(*role.span):
        return role.span
    first, after_last = role.span
    return (
        (min(first, role.argument), role.predicate)
        if role.argument < role.predicate
        else (role.predicate + 1, max(after_last, role.argument + 1))
    )


def _target(role: Role, start: int) -> Target:
    phrase = _phrase(role)
    predicate = start + role.predicate
    argument = start + role.argument
    return Target(
        (predicate, predicate + 1),
        role.label,
        (argument, argument + 1),
        rule=role.rule,
        phrase=phrase and (start + phrase[0], start + phrase[1]),
        roleset=role.roleset,
        confidence=role.confidence,
    )


def _annotate(item: Item, roles: list[list[Role]]) -> Annotation:
    targets = [_target(role, start) for found, (_, start) in zip(roles, item.with_offsets()) for role in found]
    if not targets:
        return Rejection("no-predicate", "no predicate has an argument")
    confidences = [target.confidence for target in targets if target.confidence is not None]
    least: Json = {"confidence": min(confidences)} if confidences else {}
    return item.record(targets, flags=() if item.example.conllu else item.parse_flags(), **least)


def annotate_batch(items: list[Item]) -> list[Annotation]:
    """Each row's roles, as a record."""
    return list(map(_annotate, items, item_roles(items)))


def _gloss(target: Target) -> str | None:
    return role_name(str(target.roleset), target.label)


TASK = Task.of(
    load_schema("srl"),
    Annotator(
        annotate_batch=annotate_batch,
        options=RoleOptions,
        depends_on=lambda options: labeller_identity(options.roles),
        takes="roles",
        features=False,
        language="en",
        version=4,
    ),
    Origins("rule", {"propbank": "source", "learned": "model"}),
    Rewriting(rewrite),
    Drawing(gloss=_gloss),
)
