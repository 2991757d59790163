"""Monotonicity marks (Chen & Gao 2022, 4.4)."""

from recast.annotators.monotonicity.label_check import label_check
from recast.annotators.monotonicity.operators import operator_table
from recast.annotators.monotonicity.polarity import MARKS, Effect, compose, operator_chains
from recast.annotators.task import Item, Task
from recast.schemas.records import Record, Target
from recast.schemas.task_schema import load_schema

_ARROWS = {"down": "↓", "none": "="}


def _rule(chain: list[Effect]) -> str:
    return " > ".join(f"{effect.name} {_ARROWS[effect.direction]}" for effect in chain) if chain else "no operator"


def annotate(item: Item) -> Record:
    table = operator_table(item.options.operators)
    targets, marks = [], []
    for sentence, start in item.with_offsets():
        chains = operator_chains(sentence, table)
        marks.append([MARKS[compose(chain)] if chain else "monotone" for chain in chains])
        for index, (mark, chain) in enumerate(zip(marks[-1], chains), start):
            targets.append(Target((index, index + 1), mark, info={"rule": _rule(chain)}))
    flags = [] if item.example.conllu else item.parse_flags()
    if not (agreement := label_check(item, marks)):
        return item.record(targets, flags=flags)
    return item.record(targets, flags=flags + ["label-disagrees"] * (agreement == "disagrees"), label_check=agreement)


TASK = Task(load_schema("monotonicity"), annotate, tallies=("label_check",))
