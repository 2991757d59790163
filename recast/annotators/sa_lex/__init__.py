"""Lexical alignment (Chen & Gao 2022, 4.2): different words or phrases that correspond, against unrelated ones."""

from collections.abc import Iterable, Iterator

from recast.annotators.alignment.aligner import Alignment
from recast.annotators.alignment.cosines import AlignerOptions, alignments, too_long_to_align
from recast.annotators.alignment_tasks import ALIGNMENT_DRAWING, DesignOptions, design_advice
from recast.annotators.models import NO_MODEL, model_identity, unavailable_advice, without_model
from recast.annotators.sa_lex.substitutions import LONG_EDIT, aligned_targets, note_replaceable_words, substitutions
from recast.annotators.sa_lex.twins import annotate_twin, with_twins
from recast.annotators.task import Annotation, Item, Task, one_at_a_time, raised
from recast.core.examples import Example
from recast.core.records import Rejection
from recast.dataset.manifest import Manifest
from recast.encoders.checkpoints import ModelUnavailable
from recast.schemas.task_schema import load_schema

LEAST_CONFIDENCE = 0.5
_NOT_ONE_EDIT = Rejection("not-one-substitution", "the sentences are the same, or differ in more than one short phrase")


class LexicalOptions(AlignerOptions, DesignOptions):
    pass


def _substituted(item: Item) -> Annotation | None:
    if not (edits := substitutions(*item.sentences)):
        return None
    targets = aligned_targets(item, edits, [{"rule": "substitution"} for _ in edits])
    longest = max(end - start for edit in edits for start, end in edit)
    flags = raised({"long-edit": longest > LONG_EDIT, "repeated-edit": len(edits) > 1})
    return targets if isinstance(targets, Rejection) else item.record(targets, flags=flags)


def _aligned(item: Item, alignment: Alignment) -> Annotation:
    if not (links := alignment.links(LEAST_CONFIDENCE)):
        return Rejection("no-alignment", "no two different words correspond")
    infos = [{"rule": "aligner", "confidence": round(link.confidence, 2)} for link in links]
    targets = aligned_targets(item, [link.spans for link in links], infos)
    return (
        targets if isinstance(targets, Rejection) else item.record(targets, confidence=round(links[-1].confidence, 2))
    )


def annotate_batch(items: list[Item]) -> list[Annotation]:
    options = items[0].options
    if options.design == "controlled":
        return list(map(annotate_twin, items))
    ruled = [
        _substituted(item) or (_NOT_ONE_EDIT if options.aligner == NO_MODEL else too_long_to_align(item))
        for item in items
    ]
    rest = [item for item, result in zip(items, ruled) if result is None]
    try:
        found = iter(list(map(_aligned, rest, alignments(rest) if rest else ())))
    except ModelUnavailable as error:
        found = iter([without_model(error, options, "aligner") for _ in rest])
    return [result or next(found) for result in ruled]


def prepare(examples: Iterable[Example], options: LexicalOptions) -> Iterator[Example]:
    return (with_twins if options.design == "controlled" else note_replaceable_words)(examples, options)


def _advice(about: Manifest) -> Iterator[str]:
    yield from unavailable_advice(about)
    yield from design_advice(about, "a replaced word stands where the old one did, so position can give the label away")


TASK = Task(
    load_schema("sa-lex"),
    one_at_a_time(annotate_batch),
    prepare=prepare,
    tallies=("made_up",),
    options=LexicalOptions,
    annotate_batch=annotate_batch,
    depends_on=lambda options: options.design == "released" and model_identity(options.aligner),
    advice=_advice,
    drawing=ALIGNMENT_DRAWING,
    origin="Chen & Gao 2022",
)
