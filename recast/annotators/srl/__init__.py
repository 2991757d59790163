"""Semantic roles as an edge task."""

from recast.annotators.task import Item, Task
from recast.core.records import Record, Rejection, Target
from recast.parsing.roles import semantic_roles
from recast.schemas.task_schema import load_schema


def annotate(item: Item) -> Record | Rejection:
    targets = [
        Target((start + verb, start + verb + 1), label, (start + argument, start + argument + 1), {"rule": rule})
        for sentence, start in item.with_offsets()
        for verb, argument, label, rule in semantic_roles(sentence)
    ]
    if not targets:
        return Rejection("no-predicate", "no predicate has an argument")
    return item.record(targets, flags=() if item.example.conllu else item.parse_flags())


TASK = Task(load_schema("srl"), annotate)
