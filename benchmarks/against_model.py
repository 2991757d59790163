"""Four tasks against the model-labelled texts of training/model_labels: against_model.py [read] [FILE...]

It scores the part that was set aside, or with `read` the part whose errors were read. The intervals are from a
bootstrap over texts.
"""

import re
import sys
from collections.abc import Iterator

import common  # noqa: F401
import numpy as np
from gold import annotated

from recast import Record
from training.labelled import Labelled, model_labelled, token_spans

FILES = ("srl", "srl-news", "semgraph", "whgap", "monotonicity")
BACKGROUND = ("monotone", "not-host", "no-relation")
DRAWS = 2000
# The guidelines that the model had put an auxiliary under the negation after it. People's gold marks do not.
UNMARKED = re.compile(
    r"\W*|do|does|did|am|is|are|was|were|has|have|had|can?|could|wo|will|would|should|may|might|must|'\w+"
)


def as_labelled(task: str, record: Record | None) -> Iterator[tuple]:
    """The record's targets, in the form of the files."""
    places = token_spans(record.tokens) if record else []
    for target in record.targets if record else ():
        spans = list(target.spans)
        if target.label in BACKGROUND or (task == "semgraph" and spans[0] > spans[1]):
            continue
        if task == "srl":
            spans[1] = target.phrase or spans[1]
        if task == "whgap":
            spans.append((target.info["filler"], target.info["filler"] + 1))
        yield target.label, *((places[start][0], places[end - 1][1]) for start, end in spans)


def compared(task: str, ours: set[tuple], labelled: Labelled) -> tuple[set[tuple], set[tuple]]:
    """Gaps are matched by host and filler. Roles are scored on the model's predicates, as they are on MASC's."""
    theirs = labelled.targets
    if task == "monotonicity":
        letters = "".join(labelled.text.lower().split())
        skipped = {mark for mark in ours | theirs if UNMARKED.fullmatch(letters[slice(*mark[1])])}
        return ours - skipped, theirs - skipped
    if task == "whgap":
        return {gap[2:] for gap in ours}, {gap[2:] for gap in theirs}
    if task == "srl":
        predicates = {role[1] for role in theirs}
        return {role for role in ours if role[1] in predicates}, theirs
    return ours, theirs


def answers(name: str, texts: list[Labelled], **options: object) -> list[tuple[set[tuple], set[tuple]]]:
    """For each text, our targets and the model's."""
    task = name.partition("-")[0]
    records = annotated(task, [{"text": one.text} for one in texts], pretokenized=name == "srl-news", **options)
    return [compared(task, set(as_labelled(task, record)), one) for record, one in zip(records, texts)]


def summary(pairs: list[tuple[set[tuple], set[tuple]]]) -> str:
    counts = np.array([(2 * len(ours & theirs), len(ours) + len(theirs)) for ours, theirs in pairs])
    drawn = counts[np.random.default_rng(0).integers(len(counts), size=(DRAWS, len(counts)))].sum(1)
    low, high = np.percentile(100 * drawn[:, 0] / drawn[:, 1], [2.5, 97.5])
    shared, total = counts.sum(0)
    same = sum(ours == theirs for ours, theirs in pairs)
    empty = sum(not theirs for _, theirs in pairs)
    score = f"F1 {100 * shared / total:.1f} ({low:.1f} to {high:.1f})"
    return f"{score}; {same} of {len(pairs)} texts the same; {empty} have no target"


if __name__ == "__main__":
    part = "read" if "read" in sys.argv else "set aside"
    for name in [name for name in FILES if name in sys.argv] or FILES:
        if texts := model_labelled(name, part):
            print(f"{name}: {summary(answers(name, texts))}", flush=True)
