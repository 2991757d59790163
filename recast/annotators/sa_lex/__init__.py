"""Lexical alignment (Chen & Gao 2022, 4.2): different words or phrases that correspond, against unrelated ones."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from recast.annotation.examples import Example
from recast.annotation.records import Rejection
from recast.annotation.spans import Span
from recast.annotators.alignment.aligner import Alignment
from recast.annotators.alignment.asking import ATTENTION, AlignerOptions, alignments, nli_attention, too_long_to_align
from recast.annotators.alignment_tasks import ALIGNMENT_DRAWING, DESIGN_LAYER, DesignOptions, design_advice
from recast.annotators.models import NO_MODEL, ask, needing_models
from recast.annotators.sa_lex.substitutions import (
    LONG_EDIT,
    aligned_targets,
    are_unrelated,
    note_replaceable_words,
    substitutions,
)
from recast.annotators.sa_lex.twins import annotate_twin, with_twins
from recast.core.json_rows import Json
from recast.rewriting.english import are_inflections
from recast.schemas.task_schema import load_schema
from recast.tasks.abilities import NegativeEdges, Origins
from recast.tasks.task import Annotation, Annotator, Item, Task, raised

LEAST_CONFIDENCE = 0.57
_NOT_ONE_EDIT = Rejection("not-one-substitution", "the sentences are the same, or differ in more than one short phrase")
_SAME_WORD = Rejection("same-word", "the sentences differ only in the form of a word")
_WITHOUT_MODELS = (
    "With --nli-model none a smaller encoder finds the links, and with --aligner none no model does; "
    "each gives other labels"
)
_WEAKNESS = "a replaced word stands where the old one did, so position can give the label away"


class LexicalOptions(AlignerOptions, DesignOptions):
    """The options of sa-lex."""


def _is_long(edits: list[tuple[Span, Span]]) -> bool:
    """In natural text, such an edit is seldom one phrase: it is a clause added, or several edits."""
    return any(end - start > LONG_EDIT for edit in edits for start, end in edit)


def _substituted(item: Item, edits: list[tuple[Span, Span]]) -> Annotation:
    old, new = (" ".join(side.tokens[slice(*span)]) for side, span in zip(item.sentences, edits[0]))
    if are_inflections(old, new):
        return _SAME_WORD
    targets = aligned_targets(item, edits, [{"rule": "substitution"} for _ in edits])
    flags = raised({"long-edit": _is_long(edits), "repeated-edit": len(edits) > 1})
    return targets if isinstance(targets, Rejection) else item.record(targets, flags=flags)


def _ruled(item: Item) -> Annotation | None:
    """None where the aligner should be asked."""
    unaided = _NOT_ONE_EDIT if item.options.aligner == NO_MODEL else too_long_to_align(item)
    edits = substitutions(*item.sentences)
    if edits and (unaided or not _is_long(edits)):
        return _substituted(item, edits)
    return unaided


def _aligned(item: Item, alignment: Alignment, nli_answer: Json | None) -> Annotation:
    probabilities = alignment.probabilities(np.array(nli_answer["odds"]) if nli_answer else None)
    links = alignment.links(probabilities, LEAST_CONFIDENCE)
    if not links:
        return Rejection("no-alignment", "no two different words correspond")
    rule = "aligner" if nli_answer else "aligner-without-attention"
    infos = [{"rule": rule, "confidence": round(link.confidence, 2)} for link in links]
    premise, hypothesis = item.sentences
    inflected = any(are_inflections(premise[link.heads[0]].form, hypothesis[link.heads[1]].form) for link in links)
    targets = aligned_targets(item, [link.spans for link in links], infos)
    if isinstance(targets, Rejection):
        return targets
    return item.record(targets, flags=raised({"inflection": inflected}), confidence=round(links[-1].confidence, 2))


def _by_models(items: list[Item]) -> list[Annotation]:
    nli_model = items[0].options.nli_model
    answers = [None] * len(items) if nli_model == NO_MODEL else ask(nli_model, items, nli_attention, ATTENTION)
    return list(map(_aligned, items, alignments(items, answers), answers))


def annotate_batch(items: list[Item]) -> list[Annotation]:
    """Each pair's record: from its one substitution if it has one, and else from the aligner."""
    options = items[0].options
    if options.design == "controlled":
        return list(map(annotate_twin, items))
    ruled = list(map(_ruled, items))
    rest = [item for item, result in zip(items, ruled) if result is None]
    with needing_models(_WITHOUT_MODELS):
        found = iter(_by_models(rest) if rest else [])
    return [result or next(found) for result in ruled]


def prepare(examples: Iterable[Example], options: LexicalOptions) -> Iterator[Example]:
    """The rows, each with what it needs to know of the others, and in the controlled design with its twin."""
    return (with_twins if options.design == "controlled" else note_replaceable_words)(examples, options)


def _model_identities(options: LexicalOptions) -> list[str | None]:
    return [] if options.design == "controlled" else options.model_identities()


TASK = Task.of(
    load_schema("sa-lex"),
    Annotator(
        annotate_batch=annotate_batch,
        prepare=prepare,
        tallies=("made_up",),
        options=LexicalOptions,
        depends_on=_model_identities,
        advice=partial(design_advice, weakness=_WEAKNESS),
        features=False,
        language="en",
        version=7,
    ),
    ALIGNMENT_DRAWING,
    DESIGN_LAYER,
    NegativeEdges(are_unrelated),
    Origins("rule", {"aligner*": "model"}),
    origin="Chen & Gao 2022",
)
