"""Parts of speech."""

from typing import Literal

from pydantic import Field

from recast.annotation.records import Rejection
from recast.annotators.corpus_tasks import corpus_record, corpus_task, one_label_each, placed_words
from recast.core.errors import InputError
from recast.core.json_rows import Json
from recast.tasks.abilities import Surveying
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
    if labelled:
        item.seen["tags"] = {column}
    return corpus_record(item, labelled, Rejection("no-tag", f"no word has a tag in {column}"), tags=column)


def _refuse_mixed_tags(seen: dict[str, set[str]]) -> list[str]:
    """With both kinds, a word's label would depend on the source that it came from."""
    if len(seen.get("tags", ())) > 1:
        raise InputError("some sources have universal tags, and some only their own; choose --tags upos or --tags xpos")
    return []


def _layer(options: Json) -> Json:
    return {"tags": options.get("tags") or "upos"}


TASK = corpus_task(
    "pos", "tags", annotate, Surveying(_refuse_mixed_tags), options=TagOptions, layer=_layer, tallies=("tags",)
)
