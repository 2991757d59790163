"""Dependency relations."""

from collections import Counter

from recast.annotation.records import Rejection
from recast.annotators.corpus_tasks import LEFT_OUT, corpus_record, corpus_task, one_label_each, placed_words
from recast.tasks.task import Annotation, Item


def annotate(item: Item) -> Annotation:
    """A target from each word to its head."""
    words = list(placed_words(item))
    labelled = one_label_each(item, (((span, head), word.deprel) for word, span, head in words if head))
    # The parts of "gonna" have different heads, so no one arc is true of the token, and two could close a cycle.
    heads = Counter(span for span, head in {(span, head) for _, span, head in words} if head != span)
    torn = {spans for spans, label in labelled if heads[spans[0]] > 1 and label != LEFT_OUT}
    item.note("targets were left out, because they lie in a contraction", len(torn))
    labelled = [(spans, LEFT_OUT if spans in torn else label) for spans, label in labelled]
    return corpus_record(item, labelled, Rejection("no-edge", "no word has a relation"))


TASK = corpus_task("dep", "dependencies", annotate, version=3)
