"""The types of names."""

from pydantic import Field

from recast.annotation.records import Rejection
from recast.annotators.corpus_tasks import corpus_record, corpus_task, placed_phrases
from recast.core.config import Name
from recast.models.spacy_models import DEFAULT_MODEL
from recast.parsing.names import add_names
from recast.tasks.options import TaskOptions
from recast.tasks.task import Annotation, Item


class NameOptions(TaskOptions):
    """The options of `ner`. It reads the build's own `parser`, whose model finds the names that a source lacks."""

    parser: Name = Field(default=DEFAULT_MODEL)


def annotate_batch(items: list[Item]) -> list[Annotation]:
    """A target for each name."""
    add_names([sentence for item in items if item.parsed for sentence in item.sentences], items[0].options.parser)
    lacking = Rejection("no-name", "the sentence has no name")
    return [
        corpus_record(item, placed_phrases(item, [sentence.names for sentence in item.sentences]), lacking)
        for item in items
    ]


TASK = corpus_task("ner", "names", None, annotate_batch=annotate_batch, options=NameOptions)
