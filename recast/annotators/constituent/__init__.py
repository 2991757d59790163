"""The categories of phrases."""

from recast.annotation.records import Rejection
from recast.annotators.corpus_tasks import corpus_record, corpus_task, placed_phrases
from recast.tasks.task import Annotation, Item


def annotate(item: Item) -> Annotation:
    """A target for each phrase above the tags."""
    labelled = placed_phrases(item, [sentence.constituents for sentence in item.sentences])
    return corpus_record(item, labelled, Rejection("no-phrase", "the tree has no phrase above its tags"))


TASK = corpus_task("constituent", "constituents", annotate)
