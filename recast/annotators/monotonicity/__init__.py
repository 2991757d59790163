"""Monotonicity marks (Chen & Gao 2022, 4.4)."""

from typing import Self

from pydantic import model_validator

from recast.annotators.monotonicity.label_check import label_check
from recast.annotators.monotonicity.operators import operator_table, read_operators
from recast.annotators.monotonicity.polarity import MARKS, Effect, compose, operator_chains
from recast.annotators.options import FileText, TaskOptions
from recast.annotators.task import Drawing, Item, Spelling, Task, raised
from recast.core.records import Record, Target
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
    return item.record(
        targets, flags=flags + raised({"label-disagrees": agreement == "disagrees"}), label_check=agreement
    )


_SIGNS = {"+": "monotone", "-": "antitone", "=": "none"}


class MonotonicityOptions(TaskOptions):
    @model_validator(mode="after")
    def _read_operators(self) -> Self:
        if isinstance(self.operators, FileText):
            read_operators(self.operators, self.operators.name)
        return self


TASK = Task(
    load_schema("monotonicity"),
    annotate,
    tallies=("label_check",),
    options=MonotonicityOptions,
    drawing=Drawing(("monotone",), {"monotone": "↑", "antitone": "↓", "none": "="}, notes=("label_check",)),
    spelling=Spelling(lambda label: _SIGNS.get(label, label)),
)
