"""Parts of speech."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from recast.annotation.records import Rejection
from recast.annotators.corpus_tasks import automatic_advice, corpus_record, corpus_task, one_label_each, placed_words
from recast.core.json_rows import Json
from recast.dataset.manifest import Manifest
from recast.tasks.options import TaskOptions
from recast.tasks.task import Annotation, Item


class TagOptions(TaskOptions):
    """The options of `pos`."""

    tags: Literal["upos", "xpos"] | None = Field(
        default=None,
        description="Universal tags, or a corpus's own. By default universal, where there are any.",
    )


def annotate(item: Item) -> Annotation:
    """A target for each word."""
    words = list(placed_words(item))
    column = item.options.tags or ("upos" if any(word.upos != "_" for word, _, _ in words) else "xpos")
    labelled = one_label_each(item, (((span,), getattr(word, column)) for word, span, _ in words))
    return corpus_record(item, labelled, Rejection("no-tag", f"no word has a tag in {column}"), tags=column)


def _advice(about: Manifest) -> Iterator[str]:
    yield from automatic_advice(about)
    if len((about.counts.model_extra or {}).get("tags", ())) > 1:
        yield "universal tags and a corpus's own are mixed; choose one kind with --tags upos or --tags xpos"


def _layer(options: Json) -> Json:
    return {"tags": options.get("tags") or "upos"}


TASK = corpus_task("pos", "tags", annotate, options=TagOptions, layer=_layer, tallies=("tags",), advice=_advice)
