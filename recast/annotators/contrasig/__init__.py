"""Contradiction signatures (Chen & Gao 2022, 4.3): the phrase of each sentence that clashes with the other."""

from recast.annotators.contrasig.mismatch import mismatches
from recast.annotators.contrasig.negation import negation_clashes
from recast.annotators.task import Item, Task, token_targets
from recast.schemas.records import Record, Rejection
from recast.schemas.task_schema import load_schema
from recast.sources.examples import CONTRADICTION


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


TASK = Task(load_schema("contrasig"), annotate, labels=(CONTRADICTION,), tallies=("kind",))
