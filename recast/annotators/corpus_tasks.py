"""What the tasks share that take their labels from a source's own annotation."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from recast.annotation.given import Layer
from recast.annotation.records import Rejection
from recast.annotation.sentence import Phrase, Word
from recast.annotation.spans import Span, Spans
from recast.annotation.targets import Labelled, Target
from recast.annotation.unknown import Unknown
from recast.core.json_rows import Json
from recast.dataset.manifest import Manifest
from recast.schemas.task_schema import load_schema
from recast.tasks.abilities import Drawing, Layered
from recast.tasks.options import TaskOptions
from recast.tasks.task import Annotation, Annotator, Item, Task

CITATION = "Tenney et al. 2019"
LEFT_OUT = ""  # stands for the label of a place whose target is unknown


def placed_words(item: Item) -> Iterator[tuple[Word, Span, Span | None]]:
    """Each word as its treebank has it, with its span in the record and that of its head."""
    for sentence, offset in item.with_offsets():
        words = sentence.syntactic
        spans = [(offset + word.span[0], offset + word.span[1]) for word in words]
        for word, span in zip(words, spans):
            yield word, span, spans[word.head] if words.head(word) else None


def placed_phrases(item: Item, layers: Iterable[Sequence[Phrase] | None]) -> Iterator[Labelled]:
    """The phrases of each of the item's sentences, with their spans in the record."""
    for phrases, (_, offset) in zip(layers, item.with_offsets()):
        for start, end, label in phrases or ():
            yield ((offset + start, offset + end),), label


def one_label_each(item: Item, labelled: Iterable[Labelled]) -> list[Labelled]:
    """One label for each place. Each target that is left out is counted, and its place has the label LEFT_OUT.

    Such a target has no label, or lies in a contraction whose parts differ, as "in" and "dem" do in their tags.
    """
    labels: dict[Spans, list[str]] = defaultdict(list)
    for spans, label in labelled:
        labels[spans].append(label or "_")
    chosen = []
    for spans, given in labels.items():
        is_a_place = len(set(spans)) == len(spans)  # An edge within one token is none.
        is_kept = len(set(given)) == 1 and "_" not in given and is_a_place
        if is_a_place:
            chosen.append((spans, given[0] if is_kept else LEFT_OUT))
        unlabelled = given.count("_")
        item.note("targets were left out, because the source gives them no label", unlabelled)
        item.note("targets were left out, because they lie in a contraction", len(given) - unlabelled - is_kept)
    return chosen


def corpus_record(item: Item, labelled: Iterable[Labelled], lacking: Rejection, **info: str) -> Annotation:
    """The record of these targets, each with its origin, or `lacking` if there is none."""
    origin = "model" if item.parsed else "source"
    listed = list(labelled)
    distinct = sorted(set(listed))
    item.note("targets were left out, because they repeat another on the same words", len(listed) - len(distinct))
    targets = [Target.on(spans, label, origin=origin) for spans, label in distinct if label != LEFT_OUT]
    if not targets:
        return lacking
    record = item.record(targets, flags=item.parse_flags() if item.parsed else (), **info)
    return record.with_unknown(Unknown(frozenset(spans for spans, label in distinct if label == LEFT_OUT)))


def automatic_advice(about: Manifest) -> Iterator[str]:
    """A warning if the parser gave labels that the user may take for a corpus's own."""
    if count := about.counts.origins.get("model"):
        yield f"{count:,} labels are automatic: their sources give none, so they come from the parser"


def corpus_task(
    name: str,
    takes: Layer,
    annotate: Callable[[Item], Annotation] | None,
    *abilities: object,
    options: type[TaskOptions] = TaskOptions,
    layer: Callable[[Json], Json | None] = lambda options: None,
    **more: object,
) -> Task:
    """A task of any language that keeps a corpus's splits.

    Args:
        name: of its built-in schema.
        takes: the layer of the source that has its labels.
        annotate: labels one item. None if `more` has `annotate_batch`.
        *abilities: further ones, as for `Task.of`.
        options: the class of its options.
        layer: picks, from the recorded options, those that change its question.
        **more: further fields of its annotator.
    """
    settings: dict = {"advice": automatic_advice, "version": 2, **more}
    annotator = Annotator(
        annotate=annotate, takes=takes, options=options, open_labels=True, keeps_splits=True, **settings
    )
    return Task.of(load_schema(name), annotator, Drawing(background=()), Layered(layer), *abilities, origin=CITATION)
