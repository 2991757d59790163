"""Relational alignment (Chen & Gao 2022, 4.2): where a premise states the relation of its hypothesis."""

from collections.abc import Iterable, Iterator
from functools import partial

from recast.annotation.examples import ENTAILMENT, NLI_LABELS, Example
from recast.annotation.records import Record, Rejection
from recast.annotation.sentence import Sentence
from recast.annotators.alignment_tasks import (
    ALIGNMENT_DRAWING,
    ALIGNMENT_SPELLING,
    DESIGN_LAYER,
    DesignOptions,
    design_advice,
)
from recast.annotators.sa_rk.distractors import distractor_tokens, lend_premises
from recast.annotators.sa_rk.spans import relation_marks
from recast.schemas.task_schema import load_schema
from recast.tasks.abilities import Origins
from recast.tasks.task import Annotator, Item, Task, token_targets

_DISTRACTOR_FIRST_SHARE = 0.5
_NO_DISTRACTOR = Rejection(
    "no-distractor", "no other entailed row has a premise about other entities; --design released needs none"
)


def _claim_length(hypothesis: Sentence) -> int:
    """The number of the hypothesis's words, less a final full stop or the like."""
    ends_with_stop = len(hypothesis) > 1 and hypothesis[-1].form in (".", "!", "?")
    return len(hypothesis) - 1 if ends_with_stop else len(hypothesis)


def _entailed_record(item: Item, rules: dict[int, str], flags: list[str], distractor: list[str]) -> Record | Rejection:
    """The record of an entailed pair. `rules` marks the premise's words, and a distractor goes before or after it."""
    premise, hypothesis = item.sentences
    if distractor and item.rng.random() < _DISTRACTOR_FIRST_SHARE:
        first_side = distractor + premise.tokens
        premise_start = len(distractor)
        distractor_start = 0
    else:
        first_side = premise.tokens + distractor
        premise_start = 0
        distractor_start = len(premise)
    added = [distractor_start, distractor_start + len(distractor)]
    marked = dict.fromkeys(range(*added), ("unaligned", "distractor"))
    marked |= {premise_start + index: ("aligned1", rule) for index, rule in rules.items()}
    marked |= {len(first_side) + index: ("aligned2", "hypothesis") for index in range(_claim_length(hypothesis))}
    targets = token_targets(len(first_side) + len(hypothesis), marked, otherwise="unaligned")
    if not distractor:
        return item.record(targets, flags=flags)
    return item.record(targets, flags=flags, sides=[first_side, hypothesis.tokens], added=added, made_up="distractor")


def annotate(item: Item) -> Record | Rejection:
    """Align an entailed hypothesis with the stretch of its premise that states it. In other pairs nothing aligns."""
    premise, hypothesis = item.sentences
    controlled = item.options.design == "controlled"
    if item.example.label != ENTAILMENT:
        if controlled:
            return Rejection("other-label", "the pair is not entailed; --design released takes any pair")
        count = len(premise) + len(hypothesis)
        marked = dict.fromkeys(range(count), ("unaligned", "not-entailed"))
        return item.record(token_targets(count, marked, otherwise=""))
    found = relation_marks(premise, hypothesis)
    if isinstance(found, Rejection):
        return found
    rules, flags = found
    distractor = distractor_tokens(item) if controlled else []
    # `recast annotate` has one example, with no source, and shows it by itself.
    if controlled and not distractor and item.example.source:
        return _NO_DISTRACTOR
    return _entailed_record(item, rules, flags, distractor)


def prepare(examples: Iterable[Example], options: DesignOptions) -> Iterator[Example]:
    """Give the rows their distractors, if the design is the controlled one."""
    return lend_premises(examples, options) if options.design == "controlled" else iter(examples)


_WEAKNESS = "most labels turn on whether the pair is entailed, which hides where the relation stands"
TASK = Task.of(
    load_schema("sa-rk"),
    Annotator(
        annotate=annotate,
        labels=NLI_LABELS,
        prepare=prepare,
        tallies=("made_up",),
        options=DesignOptions,
        advice=partial(design_advice, weakness=_WEAKNESS),
        version=2,
        language="en",
    ),
    Origins("rule"),
    ALIGNMENT_DRAWING,
    ALIGNMENT_SPELLING,
    DESIGN_LAYER,
    origin="Chen & Gao 2022",
)
