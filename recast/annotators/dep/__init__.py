"""Dependency relations."""

from recast.annotation.records import Rejection
from recast.annotators.corpus_tasks import corpus_record, corpus_task, one_label_each, placed_words
from recast.tasks.task import Annotation, Item


def annotate(item: Item) -> Annotation:
    """A target from each word to its head."""
    labelled = one_label_each(item, (((span, head), word.deprel) for word, span, head in placed_words(item) if head))
    return corpus_record(item, labelled, Rejection("no-edge", "no word has a relation"))


TASK = corpus_task("dep", "dependencies", annotate)
