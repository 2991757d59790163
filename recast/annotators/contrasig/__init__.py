"""Contradiction signatures (Chen & Gao 2022, 4.3): the phrase of each sentence that clashes with the other."""

import re

from recast.annotators.contrasig.mismatch import mismatches
from recast.annotators.contrasig.negation import negation_clashes
from recast.annotators.task import Drawing, Item, Spelling, Task, token_targets
from recast.core.examples import CONTRADICTION
from recast.core.records import Record, Rejection
from recast.schemas.task_schema import load_schema


def annotate(item: Item) -> Record | Rejection:
    premise, hypothesis = item.sentences
    clashes = negation_clashes(premise, hypothesis) or mismatches(premise, hypothesis, item.options.wordnet)
    if isinstance(clashes, Rejection):
        return clashes
    marked: dict[int, tuple[str, str]] = {}
    for clash in clashes:
        marked |= dict.fromkeys(clash.first, ("contra-sig1", clash.rule))
        marked |= {len(premise) + index: ("contra-sig2", clash.rule) for index in clash.second}
    targets = token_targets(len(premise) + len(hypothesis), marked, otherwise="none")
    return item.record(targets, flags=[clash.doubt for clash in clashes if clash.doubt], kind=clashes[0].kind)


def _respelt(label: str) -> str:
    """Chen & Gao's seven labels reduce to three by their last digit."""
    kind = re.fullmatch(r"(?:negative|antonym|general)([12])", label)
    return f"contra-sig{kind[1]}" if kind else "none" if label == "unalign_word" else label


TASK = Task(
    load_schema("contrasig"),
    annotate,
    labels=(CONTRADICTION,),
    tallies=("kind",),
    drawing=Drawing(notes=("kind", "confidence")),
    spelling=Spelling(_respelt, unlabelled="none"),
)
