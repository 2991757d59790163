"""The types of names."""

from pydantic import Field

from recast.annotation.given import UNANNOTATED
from recast.annotation.records import Rejection
from recast.annotation.unknown import Unknown
from recast.annotators.corpus_tasks import corpus_record, corpus_task, placed_phrases
from recast.core.config import Name
from recast.models.spacy_models import DEFAULT_MODEL
from recast.parsing.names import add_names
from recast.tasks.options import TaskOptions
from recast.tasks.task import Annotation, Item


class NameOptions(TaskOptions):
    """The options of `ner`. It reads the build's own `parser`, whose model finds the names that a source lacks."""

    parser: Name = Field(default=DEFAULT_MODEL)


def _record(item: Item) -> Annotation:
    """Where the source has names that were not read, or words that nobody annotated, no word is known to be outside."""
    given = item.example.given
    is_unfinished = given is not None and ("names" in given.unread or UNANNOTATED in given.meta)
    names = placed_phrases(item, [sentence.names for sentence in item.sentences])
    record = corpus_record(item, names, Rejection("no-name", "the sentence has no name"))
    return record if isinstance(record, Rejection) else record.with_unknown(Unknown(rest=is_unfinished))


def annotate_batch(items: list[Item]) -> list[Annotation]:
    """A target for each name."""
    add_names([sentence for item in items if item.parsed for sentence in item.sentences], items[0].options.parser)
    return list(map(_record, items))


TASK = corpus_task("ner", "names", None, annotate_batch=annotate_batch, options=NameOptions)
